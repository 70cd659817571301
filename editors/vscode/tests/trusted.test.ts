import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { afterAll, afterEach, beforeAll, expect, test } from "vitest";
import { painted } from "../../../web/tools/drive";
import { Editor, textOf } from "./editor";

const editor = new Editor();
const SETTINGS = { "tilescope.python": process.env.PYTHON };
const heading = () => textOf(editor.view.locator(".stage-heading"));
const captureThisFile = () => editor.page.getByRole("button", { name: "Capture This File" }).click();
const isAlive = (pid: number) => existsSync(`/proc/${pid}`);

beforeAll(async () => {
  editor.copy("examples/feed-forward", "feed-forward");
  editor.copy("examples/decode", "decode");
  editor.copy("examples/decode-tuned", "tuned");
  editor.copy("editors/vscode/media/example.py", "average.py");
  const wait = 'import os, time\nopen("pid", "w").write(str(os.getpid()))\ntime.sleep(600)\n';
  editor.write("endless.py", editor.read("average.py") + wait);
  editor.write(
    "broken.py",
    editor.read("average.py").replace("(left[i] + right[i])", 'T.call_extern("float32", "nowhere", left[i])'),
  );
  await editor.start({ isTrusted: true, settings: SETTINGS });
});
afterEach(({ task }) => editor.tidyAfter(task));
afterAll(() => editor.stop());

test("a run opens in its own editor, a slice leads to its source line, and the cursor lights the IR", async () => {
  await editor.openFile("feed-forward/dfx_outputs/chip_swimlane_records.json");
  await painted(editor.view);
  await editor.view.getByRole("textbox", { name: "Search function or task" }).fill("rms_norm");
  await editor.page.keyboard.press("Enter");
  await editor.photograph("timeline");
  await editor.view.getByRole("button", { name: /^kernel\.py:\d+$/ }).click();
  await textOf(editor.tabs).toContain("kernel.py");
  await textOf(editor.page.locator(".active-line-number")).toMatch(/^(17|18)$/);

  await textOf(editor.page.locator(".codelens-decoration")).toContain("gated");
  await editor.putCursorOn("feed-forward/kernel.py", "damping = pl.add");
  await textOf(editor.view.locator(".lit")).toContain("pl.tile.exp(");
  await editor.photograph("source");
});

test("a lens gives a kernel's time and memory and opens them, and hints are problems", async () => {
  await editor.openFile("feed-forward/kernel.py");
  const lenses = editor.page.locator(".codelens-decoration", { hasText: "rms_norm" });
  await textOf(lenses).toMatch(/[\d.]+ µs \(synthetic\).*Vec [\d.]+% full/s);
  // VS Code first shows the lenses that it remembers, which do nothing.
  await expect
    .poll(async () => (await lenses.getByText(/Vec/).click(), editor.tabs.count()), { interval: 1000 })
    .toBe(2);
  await heading().toContain("rms_norm");
  await editor.view.locator(".tile").first().waitFor();

  await editor.showProblems();
  await textOf(editor.page.locator(".markers-panel")).toMatch(/kernel\.py.*perf-hint/s);
  await editor.photograph("memory");
  await editor.command("View: Toggle Panel Visibility");
});

test("the sidebar and the viewer step through the passes together", async () => {
  await editor.expand(/^feed-forward build/);
  await editor.row(/4 ConvertToSSA/).click();
  await heading().toMatch(/^4 ConvertToSSA/);
  await editor.view.locator(".stage-heading").click({ position: { x: 4, y: 4 } });
  await editor.page.keyboard.press("J");
  await heading().toMatch(/^7 FlattenCallExpr/);
  await textOf(editor.page.locator('.sidebar [aria-selected="true"]')).toContain("7 FlattenCallExpr");
  await editor.photograph("passes");

  const sidebar = () => textOf(editor.page.locator(".sidebar"));
  await sidebar().toMatch(/^5 Simplify/m);
  await editor.command("tilescope: Hide Unchanged Stages");
  await sidebar().not.toMatch(/^5 Simplify/m);
  await editor.command("tilescope: Search Stages…");
  await editor.answer("outline");
  await sidebar().not.toContain("ConvertToSSA");
  await sidebar().toContain("OutlineIncoreScopes");
  await editor.command("tilescope: Search Stages…");
  // The question stays open when the view takes the focus.
  await editor.question.waitFor();
  await editor.view.locator(".pane-footer").click({ position: { x: 2, y: 2 } });
  await editor.page.waitForTimeout(500);
  await editor.answer("");
  await editor.command("tilescope: Show Unchanged Stages");

  // A hidden tab keeps its place.
  await editor.openFile("average.py");
  await editor.tabs.filter({ hasText: "feed-forward" }).click();
  await heading().toMatch(/^7 FlattenCallExpr/);
});

test("a kernel is checked as it is typed, and the problem goes with the mistake", async () => {
  await editor.openFile("feed-forward/kernel.py");
  await editor.putCursorOn("feed-forward/kernel.py", "damping = pl.add");
  await editor.page.keyboard.press("End");
  await editor.page.keyboard.insertText("; extra = pl.expp(damping)");
  await editor.showProblems();
  const problems = () => textOf(editor.page.locator(".markers-panel"));
  await problems().toMatch(/no operation `pl\.expp`\. Did you mean `exp`\?.*unknown-operation/s);
  await editor.page.locator(".markers-panel").getByText("pl.expp").click();
  await editor.page.locator(".squiggly-error").waitFor();
  await editor.photograph("check");
  await editor.command("File: Revert File");
  await problems().not.toContain("unknown-operation");
  await editor.command("View: Toggle Panel Visibility");
});

test("a graph opens as one, and as text when asked", async () => {
  await editor.openFile("feed-forward/dfx_outputs/deps.json");
  await textOf(editor.view.locator('[role="tab"][aria-selected="true"]').first()).toContain("Task graph");
  await editor.photograph("graph");
  await editor.page.getByRole("button", { name: "Reopen as Text" }).click();
  await editor.sourceLine('"tasks"').waitFor();
});

test("the sidebar follows the disk, and two runs are compared", async () => {
  editor.copy("examples/serving", "later");
  await textOf(editor.page.locator('.sidebar [aria-label="Runs and builds"] [role="treeitem"]').first()).toContain(
    "serving",
  );
  await editor.row(/^decode run/).click({ button: "right" });
  await editor.page.getByRole("menuitem", { name: /Compare with/ }).click({ delay: 300 });
  await editor.pick("tuned", "tuned");
  await textOf(editor.view.locator("main")).toMatch(/[\d.]+% faster.*attention_aiv/s);
  await editor.photograph("compare");
});

test("a TileLang script is captured, exported and imported, and outlasts a reload", async () => {
  await editor.openFile("average.py");
  await captureThisFile();
  await editor.row(/^Cancel/).waitFor();
  await editor.row(/^Save and run/).waitFor();
  await textOf(editor.view.locator(".pane-footer")).toMatch(/\d+ of \d+ passes changed/);
  await textOf(editor.page.locator(".codelens-decoration")).toContain("compiled in");
  await editor.photograph("capture");

  await editor.command("tilescope: Export a Record…");
  await editor.choosePath("kept.tltrace.json");
  await editor.row(/^kept\.tltrace\.json/).waitFor();
  expect(JSON.parse(editor.read("kept.tltrace.json"))).toMatchObject({ schemaVersion: 1, status: "succeeded" });

  await editor.reload();
  await editor.row(/^average-\d+-\d+ capture/).waitFor();
  await textOf(editor.view.locator(".pane-footer")).toMatch(/\d+ of \d+ passes changed/);

  await editor.closeAll();
  await editor.command("tilescope: Import a Record…");
  await editor.choosePath("kept.tltrace.json");
  await textOf(editor.view.locator(".pane-footer")).toMatch(/\d+ of \d+ passes changed/);
});

test("a failure selects the stage that failed", async () => {
  await editor.openFile("broken.py");
  await captureThisFile();
  await textOf(editor.notifications).toMatch(/fail/);
  await heading().toMatch(/native_compile|module_load/);
  await textOf(editor.view.locator("main")).toContain("nowhere");
  await editor.photograph("failure");
});

test("closing the view cancels nothing, and cancelling ends the script and keeps its stages", async () => {
  await editor.openFile("endless.py");
  await captureThisFile();
  await editor.view.locator(".stage-heading").waitFor();
  await editor.closeAll();
  await expect.poll(() => Number(editor.read("pid"))).toBeGreaterThan(0);
  const pid = Number(editor.read("pid"));
  expect(isAlive(pid)).toBe(true);

  await editor.row(/^Cancel/).click();
  await editor.row(/^Save and run/).waitFor();
  expect(isAlive(pid)).toBe(false);
  await editor.row(/^endless-/).click();
  await textOf(editor.view.locator(".pane-footer")).toMatch(/\d+ of \d+ passes changed/);
});

test("the demo follows the theme, unless one is chosen", async () => {
  await editor.command("tilescope: Open the Demo");
  await painted(editor.view);
  const background = () =>
    expect.poll(() => editor.view.locator("body").evaluate((it) => getComputedStyle(it).backgroundColor));
  await background().toBe("rgb(255, 255, 255)");
  for (const [theme, colour] of [
    ["Default High Contrast", "rgb(0, 0, 0)"],
    ["Dark Modern", "rgb(31, 31, 31)"],
  ] as const) {
    editor.configure({ ...SETTINGS, "workbench.colorTheme": theme });
    await background().toBe(colour);
    await editor.photograph(theme.toLowerCase().replaceAll(" ", "-"));
  }
  editor.configure({ ...SETTINGS, "workbench.colorTheme": "Dark Modern", "tilescope.theme": "light" });
  await background().toBe("rgb(255, 255, 255)");
  editor.configure(SETTINGS);
});

test("a binary that dies is restarted, and one that is missing or foreign is named", async () => {
  await editor.row(/^decode run/).click();
  await painted(editor.view);
  // An idle one may end by itself meanwhile, for which `process.kill` would throw.
  spawnSync("sh", ["-c", `kill -KILL ${editor.processes().join(" ")}`]);
  await textOf(editor.notifications).toContain("ended with SIGKILL, and was restarted");
  await editor.view.getByRole("tab", { name: "Functions" }).click();
  await editor.view.locator(".table-row").first().waitFor();

  await editor.closeAll();
  // The sidebar shows the interpreter, and so tells when the settings have arrived.
  editor.configure({ "tilescope.python": "marker", "tilescope.binary": join(editor.home, "absent") });
  await textOf(editor.row(/^Interpreter/)).toContain("marker");
  await editor.row(/^tuned run/).click();
  await textOf(editor.notifications).toMatch(/absent is missing.*tilescope\.binary/);
  await editor.photograph("missing");
  editor.configure({ ...SETTINGS, "tilescope.binary": process.execPath });
  await textOf(editor.notifications).toContain("is not a tilescope");
  editor.configure(SETTINGS);
  await painted(editor.view);
});

test("no process outlives the window", async () => {
  editor.write("pid", "");
  await editor.openFile("endless.py");
  await captureThisFile();
  await expect.poll(() => Number(editor.read("pid"))).toBeGreaterThan(0);
  expect(editor.processes()).not.toEqual([]);
  await editor.page.goto("about:blank");
  await editor.page.close();
  await expect.poll(() => editor.processes()).toEqual([]);
  expect(isAlive(Number(editor.read("pid")))).toBe(false);
});
