// The viewer with no install, beside the binary. `scripts/test-viewer` builds it, and runs these tests.

import { once } from "node:events";
import {
  cpSync,
  existsSync,
  readdirSync,
  readFileSync,
  statSync,
  symlinkSync,
  truncateSync,
  writeFileSync,
} from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { extname, join } from "node:path";
import { pathToFileURL } from "node:url";
import type { Page } from "playwright-core";
import { describe, expect, onTestFinished, test } from "vitest";
import { ROOT } from "../tools/drive";
import { settle } from "../tools/screens";
import { button, DECODE, dropText, newPage, openAt, scratchFolder, tab, tableRow, textOf } from "./window";

const DIST = process.env.TILESCOPE_VIEWER ?? "";
const example = (name: string) => join(ROOT, "examples", name);
const TRACE = '[{"ph": "X", "name": "work", "ts": 0, "dur": 5}]';
const TYPES = { ".html": "text/html", ".js": "text/javascript", ".css": "text/css" };

/** A plain static server, which lists a folder that has no index.html. */
async function serveFolder(root: string, headers = {}) {
  const requests: string[] = [];
  const server = createServer(({ url = "", method }, response) => {
    requests.push(`${method} ${url}`);
    let path = join(root, decodeURIComponent(url.split("?")[0]));
    if (existsSync(join(path, "index.html"))) path = join(path, "index.html");
    if (!existsSync(path)) return void response.writeHead(404, headers).end();
    if (statSync(path).isFile())
      return void response
        .writeHead(200, { ...headers, "content-type": TYPES[extname(path)] ?? "" })
        .end(readFileSync(path));
    const names = readdirSync(path, { withFileTypes: true }).map((it) => it.name + (it.isDirectory() ? "/" : ""));
    response.writeHead(200, headers).end(["../", "?sort=size", ...names].map((it) => `<a href="${it}">.</a>`).join(""));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/`, requests };
}

async function openViewer(address = "") {
  const [page, site] = [await newPage(1440, 900), await serveFolder(join(DIST, "viewer"))];
  const origins = new Set<string>();
  page.context().on("request", (request) => origins.add(new URL(request.url()).origin));
  await page.goto(site.url + address);
  await settle(page);
  return { page, site, origins };
}

/** As from a file manager, which a script in the page cannot imitate for a folder. */
async function dropPaths(page: Page, ...files: string[]) {
  const input = await page.context().newCDPSession(page);
  for (const type of ["dragEnter", "dragOver", "drop"] as const)
    await input.send("Input.dispatchDragEvent", {
      type,
      x: 600,
      y: 400,
      data: { items: [], files, dragOperationsMask: 1 },
    });
}

/** The findings, the tables and the code. */
async function figures(page: Page) {
  await settle(page);
  return page.locator("main").innerText();
}

describe.skipIf(DIST === "")("the viewer, if TILESCOPE_VIEWER names the folder that it was built in", () => {
  test.each([
    ["decode", "attention_aiv", ["Critical path", "Phases", "Scheduling", "Task graph"]],
    ["triton-mlp/triton-sm90", "mix", ["Autotuning", "Passes", "Linked source"]],
    ["feed-forward/passes_dump", "MemoryReuse", ["Memory"]],
  ])("a drop of %s shows what the binary shows, and nothing leaves the browser", async (name, word, tabs) => {
    const { page, site, origins } = await openViewer();
    // A copy has no other files around it, which the binary would find and the viewer could not.
    const dropped = scratchFolder(example(name));
    await dropPaths(page, dropped);
    await page.locator("main").getByText(word).first().waitFor();
    const binary = await openAt("", [dropped], 1440, 900);
    expect(await figures(page)).toBe(await figures(binary));
    for (const next of tabs) {
      for (const each of [page, binary])
        await tab(each, new RegExp(`^${next}`))
          .first()
          .click();
      expect(await figures(page), next).toBe(await figures(binary));
    }
    expect([...origins]).toEqual([new URL(site.url).origin]);
    expect(site.requests.sort()).toEqual(["GET /", "GET /app.css", "GET /app.js", "GET /engine.bin"]);
  });

  test("it verifies a build, and finds the pass that breaks the result", async () => {
    const { page } = await openViewer();
    await dropPaths(page, join(ROOT, "crates/cli/tests/recorded/rotation"));
    await button(page, "Verify").click();
    await page
      .getByText(/right by value and wrong in memory/)
      .first()
      .waitFor();
  });

  test("the single file works from disk, with no request at all", async () => {
    const page = await newPage();
    const requests: string[] = [];
    page.on("request", (request) => /^http/.test(request.url()) && requests.push(request.url()));
    await page.goto(pathToFileURL(join(DIST, "tilescope-viewer.html")).href);
    await page.getByText("Drop a file or a folder here").waitFor();
    await dropText(page, "trace.json", readFileSync(example("serving/serving-strace-swimlane.json"), "utf8"));
    await page.locator(".table-row").first().waitFor();
    await dropPaths(page, DECODE);
    await textOf(page.getByRole("alert")).toContain("Choose the folder with Open");
    await button(page, "Open").click();
    const [chooser] = await Promise.all([page.waitForEvent("filechooser"), page.getByText("Folder…").click()]);
    await chooser.setFiles(DECODE);
    await tableRow(page, "attention_aiv").waitFor();
    expect(requests).toEqual([]);
  });

  test("a URL names a file or a folder on another server, and the link's view is kept", async () => {
    const files = await serveFolder(join(ROOT, "examples"), { "access-control-allow-origin": "*" });
    const { page } = await openViewer(`?url=${files.url}feed-forward/#view=memory&fn=gated_aiv`);
    await page.locator(".tile").first().waitFor();
    expect(files.requests.filter((request) => !/^GET \/feed-forward\/[^?]*$/.test(request))).toEqual([]);

    const single = await openViewer(`?url=${files.url}mlp-cycles/mlp.log`);
    await tableRow(single.page, "hidden").first().waitFor();
  });

  test("a URL that cannot be read is named, with the cause", async () => {
    const allowing = await serveFolder(DECODE, { "access-control-allow-origin": "*" });
    const missing = await openViewer(`?url=${allowing.url}none.json`);
    await textOf(missing.page.getByRole("alert")).toMatch(/none.json cannot be read: its server answered 404/);
    const refused = await openViewer(`?url=${(await serveFolder(DECODE)).url}dfx_outputs/deps.json`);
    await textOf(refused.page.getByRole("alert")).toMatch(/deps.json cannot be read .*CORS/);
  });

  test("one file of a folder that fails is named, and addresses that differ in their queries give two runs", async () => {
    const folder = scratchFolder(example("feed-forward"));
    symlinkSync("nowhere", join(folder, "broken.json"));
    const files = await serveFolder(folder, { "access-control-allow-origin": "*" });
    const { page } = await openViewer(`?url=${files.url}`);
    await textOf(page.getByRole("alert")).toMatch(/broken.json cannot be read/);

    writeFileSync(join(folder, "100%.json"), TRACE);
    const address = (query: string) => encodeURIComponent(`${files.url}100%25.json?${query}`);
    const two = await openViewer(`?url=${address("first")}&url=${address("second")}`);
    await tab(two.page, "Compare").waitFor();
  });

  test("a run that is recorded again into the same folder can be compared with the first", async () => {
    const [{ page }, folder] = [await openViewer(), scratchFolder(DECODE)];
    await dropPaths(page, folder);
    await tableRow(page, "attention_aiv").waitFor();
    cpSync(example("decode-tuned"), folder, { recursive: true });
    await dropPaths(page, folder);
    await tab(page, "Compare").click();
    await page.getByText("8.5% faster").waitFor();
  });

  test("two drops at once get two names", async () => {
    const { page } = await openViewer();
    await Promise.all([dropText(page, "trace.json", TRACE), dropText(page, "trace.json", TRACE)]);
    await button(page, "Close trace 2").waitFor();
  });

  test("the site's examples open", async () => {
    const { page } = await openViewer();
    await button(page, "Open the examples").click();
    await tableRow(page, "attention_aiv").waitFor();
  });

  test("too much is refused with the command to use, and files that are never read do not count", async () => {
    const { page } = await openViewer();
    const folder = scratchFolder(DECODE);
    const sparse = (name: string, start: string) => {
      writeFileSync(join(folder, name), start);
      truncateSync(join(folder, name), 2 ** 31 + 1);
      return join(folder, name);
    };
    sparse("weights.safetensors", "");
    await dropPaths(page, folder);
    await tableRow(page, "attention_aiv").waitFor();
    await dropPaths(page, sparse("trace.json", '{"traceEvents": [{"ph": "X", "name": "a", "ts": 0, "dur": 5},'));
    await textOf(page.getByRole("alert")).toMatch(/can open 2 GiB in all.*tilescope PATH/s);
    await tableRow(page, "attention_aiv").waitFor();
  });

  test("bad input is named, and files can be completed, named and closed", async () => {
    const { page } = await openViewer();
    await dropText(page, "notes.txt", "nothing");
    await textOf(page.getByRole("alert")).toMatch(/^None of that is/);
    await dropText(page, "broken.json", '{"traceEvents": [\n{"ph": X}]}');
    await textOf(page.getByRole("alert")).toMatch(/^broken.json:2:8: expected value/);
    await dropPaths(page, ...["chip_swimlane_records.json", "deps.json"].map((it) => join(DECODE, "dfx_outputs", it)));
    await page.locator(".table-row").first().waitFor();
    await dropPaths(page, join(DECODE, "dfx_outputs/name_map.json"));
    await tableRow(page, "attention_aiv").waitFor();
    const name = page.getByRole("textbox", { name: /^Name of/ });
    await name.fill("baseline");
    await name.press("Enter");
    await button(page, "Close baseline").click();
    await page.getByText("Drop a file or a folder here").waitFor();
  });

  test("cancelling work that does not end starts the engine again, with the same files", async () => {
    const { page } = await openViewer();
    await dropPaths(page, join(ROOT, "crates/cli/tests/fixtures/endless"));
    await button(page, "Verify").click();
    const restarted = page.waitForEvent("worker");
    await button(page, "Cancel").click();
    await restarted;
    await page.keyboard.press("k");
    await textOf(page.locator("main")).toContain("pl.range");
  });
});
