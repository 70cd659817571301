// What the extension shows and writes once files, selections and source have changed.

import { readdirSync, readFileSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { afterAll, afterEach, beforeAll, expect, test } from "vitest";
import { painted } from "../../../web/tools/drive";
import { Editor, lineOf, textOf } from "./editor";

const editor = new Editor();
const KERNEL = "feed-forward/kernel.py";

function writeCapture(name: string, hoursAgo: number): void {
  editor.copy("examples/tilelang-softmax", name);
  const log = editor.read(`${name}/run.tscap`);
  editor.write(`${name}/run.tscap`, log.replace('"args":[]', '"args":["--token","hunter2"]'));
  const time = Date.now() / 1000 - hoursAgo * 3600;
  for (const file of readdirSync(join(editor.workspace, name)))
    utimesSync(join(editor.workspace, name, file), time, time);
}

/** The text of the source line that lies right under a lens. */
function lineUnderLens(title: string) {
  return expect.poll(async () => {
    const lens = await editor.page.locator(".codelens-decoration", { hasText: title }).boundingBox();
    const lines = await editor.page
      .locator(".monaco-editor .view-line")
      .evaluateAll((all) => all.map((line) => ({ top: line.getBoundingClientRect().top, text: line.textContent })));
    const below = lines.filter(({ top }) => lens && top > lens.y).sort((a, b) => a.top - b.top);
    return below[0]?.text?.replaceAll("\u00a0", " ");
  });
}

beforeAll(async () => {
  editor.copy("examples/feed-forward", "feed-forward");
  editor.copy("examples/decode", "decode");
  writeCapture("older", 2);
  writeCapture("newer", 1);
  await editor.start({ isTrusted: true });
});
afterEach(({ task }) => editor.tidyAfter(task));
afterAll(() => editor.stop());

test("a run that was overwritten opens with its new numbers", async () => {
  const shown = () => textOf(editor.view.locator("main"));
  await editor.row(/^decode run/).click();
  await editor.view.getByRole("tab", { name: "Functions" }).click();
  await shown().toContain("attention_aiv");
  editor.copy("examples/feed-forward/dfx_outputs", "decode/dfx_outputs");
  await textOf(editor.view.locator(".notice")).toContain("changed on disk");

  await editor.closeEditors();
  await editor.row(/^decode run/).click();
  await editor.view.getByRole("tab", { name: "Functions" }).click();
  await shown().toContain("gated_aiv");
  await shown().not.toContain("attention_aiv");
  await editor.photograph("overwritten");
});

test("a second view of files that have changed offers to reload them too", async () => {
  const file = "decode/dfx_outputs/chip_swimlane_records.json";
  await editor.openFile(file);
  await painted(editor.view);
  editor.copy("examples/decode-tuned/dfx_outputs", "decode/dfx_outputs");
  await textOf(editor.view.locator(".notice")).toContain("changed on disk");
  await editor.command("View: Split Editor Right");
  await expect.poll(() => editor.page.locator("iframe.webview.ready:visible").count()).toBe(2);
  await textOf(editor.view.locator(".notice")).toContain("changed on disk");
});

test("the record that is exported is the one that is shown, without the script's arguments", async () => {
  await editor.row(/^older capture/).click();
  await textOf(editor.page.locator(".tabs-container .tab.active")).toContain("older");
  await editor.view.locator(".stage-heading").waitFor();
  await editor.command("tilescope: Export a Record…");
  await editor.choosePath("chosen.tltrace.json");
  await textOf(editor.notifications).toMatch(/Exported older\..*Left out: the script's arguments/);
  expect(JSON.parse(editor.read("chosen.tltrace.json"))).toMatchObject({ id: "older", entry: { args: [] } });
  await editor.photograph("exported");
  await editor.page.getByRole("button", { name: "Include Private Data" }).click();
  await expect.poll(() => editor.read("chosen.tltrace.json")).toContain("hunter2");
});

test("the example script keeps its edits and its arguments", async () => {
  await editor.command("tilescope: Open the Example Script");
  await editor.sourceLine("import sys").click();
  await editor.page.keyboard.press("End");
  await editor.page.keyboard.insertText("  # my own note");
  await editor.command("File: Save");
  const script = join(editor.home, "user/User/globalStorage/tilescope.tilescope/example.py");
  await expect.poll(() => readFileSync(script, "utf8")).toContain("my own note");
  await editor.row(/^Arguments/).click();
  await editor.answer('["256"]');
  await textOf(editor.row(/^Arguments/)).toContain("256");
  await editor.closeAll();

  await editor.command("tilescope: Open the Example Script");
  await editor.sourceLine("my own note").waitFor();
  expect(readFileSync(script, "utf8")).toContain("my own note");
  await textOf(editor.row(/^Arguments/)).toContain("256");
  await editor.photograph("example");
});

test("lenses, hints and the cursor stay with their kernels as lines are inserted", async () => {
  const original = editor.read(KERNEL);
  const hintLine = (line: number) => textOf(editor.page.locator(".markers-panel")).toContain(`[Ln ${line},`);
  const firstHint = lineOf(original, "raw = pl.matmul");
  await editor.openFile(KERNEL);
  await lineUnderLens("rms_norm: IR").toMatch(/rms_norm|rows = x/);

  // Seven lines are as many as lie between two of the kernels.
  await editor.sourceLine("STRIP = 128").click();
  await editor.page.keyboard.press("Home");
  for (let count = 0; count < 7; count++) await editor.page.keyboard.press("Enter");
  await lineUnderLens("rms_norm: IR").toMatch(/rms_norm|rows = x/);
  await editor.showProblems();
  await hintLine(firstHint + 7);

  // A saved edit is followed after a reload too, when only the extension knows what the file was.
  await editor.command("File: Save All Files");
  await expect.poll(() => editor.read(KERNEL)).not.toBe(original);
  await editor.page.reload();
  await editor.showSidebar();
  // A reload may come before VS Code has stored which editors are open.
  await editor.openFile(KERNEL);
  // VS Code may still have its backup of the unsaved text, and then restores the file as unsaved.
  await editor.sourceLine("STRIP = 128").waitFor();
  await editor.command("File: Revert File");
  await editor.showProblems();
  await hintLine(firstHint + 7);
  await editor.photograph("edited-hints");
  await editor.command("View: Toggle Panel Visibility");
  await lineUnderLens("rms_norm: IR").toMatch(/rms_norm|rows = x/);
  await lineUnderLens("gated: IR").toMatch(/"gated"|raw = pl\.matmul/);

  const lens = editor.page.locator(".codelens-decoration").getByText("rms_norm: IR");
  // VS Code first shows the lenses that it remembers, which do nothing.
  // The reload may also have brought back tabs that earlier tests closed.
  const viewTab = editor.tabs.filter({ hasText: /^\s*feed-forward/ });
  await expect.poll(async () => (await lens.click(), viewTab.count()), { interval: 1000 }).toBe(1);
  const shownSource = editor.view.getByRole("region", { name: "Source", exact: true });
  await textOf(shownSource.locator('[aria-current="true"]')).toMatch(/rms_norm|rows = x/);
  await editor.photograph("edited-lens");

  await editor.putCursorOn(KERNEL, "damping = pl.add");
  await textOf(editor.view.locator(".lit")).toContain("pl.tile.exp(");
  await shownSource.getByText("row_expand_div").click();
  await expect.poll(() => editor.cursorLine()).toBe(lineOf(editor.read(KERNEL), "row_expand_div"));
  await editor.photograph("edited-cursor");
}, 480_000);

test("in a file that was edited unseen, a lens goes by its kernel's name and a hint claims no line", async () => {
  editor.copy("examples/feed-forward", "unseen");
  const source = "unseen/block.py";
  editor.write(source, "\n".repeat(7) + editor.read("unseen/kernel.py"));
  const later = Date.now() / 1000 + 60;
  utimesSync(join(editor.workspace, source), later, later);
  const naming = [
    "report/perf_hints.log",
    "kernels/gated.pto",
    "kernels/aiv/rms_norm.pto",
    "kernels/aic/down_proj.pto",
  ];
  for (const file of naming) editor.write(`unseen/${file}`, editor.read(`unseen/${file}`).replaceAll(KERNEL, source));
  await editor.openFile(source);
  await lineUnderLens("rms_norm: IR").toContain('name_hint="rms_norm"');
  await editor.showProblems();
  await textOf(editor.page.locator(".markers-panel")).toContain("On line 26, before the file was edited: tile.load");
  await editor.photograph("edited-unseen");
  await editor.command("View: Toggle Panel Visibility");
});
