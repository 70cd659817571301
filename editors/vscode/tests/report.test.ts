import { readFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { afterAll, beforeAll, expect, test } from "vitest";
import { painted, ROOT } from "../../../web/tools/drive";
import { Editor, textOf } from "./editor";

const editor = new Editor();

beforeAll(async () => {
  const recording = join(ROOT, "crates/cli/tests/recorded/report/sm80/process.tscap.gz");
  const capture = gunzipSync(readFileSync(recording)).toString();
  editor.write("capture/process.tscap", capture.replaceAll("/home/user/work", editor.workspace));
  editor.copy("crates/cli/tests/recorded/report/kernels.py", "kernels.py");
  editor.copy("examples/feed-forward", "feed-forward");
  editor.write("other/deps.json", '{"left-pad": "1.0"}');
  // The hints must follow an edit since the capture.
  editor.write("kernels.py", `# A new first line.\n${editor.read("kernels.py")}`);
  await editor.start({ isTrusted: true });
});
afterAll(() => editor.stop());

test("a Triton kernel's report stands at the ends of its lines, and its findings are problems", async () => {
  await editor.openFile("kernels.py");
  await textOf(editor.sourceLine("tl.trans(tile)")).toContain("stores 128 bits, 1 conversion via shared");
  await textOf(editor.page.locator(".codelens-decoration", { hasText: "flip" })).toContain("12 blocks per SM");
  await editor.photograph("report");
  await editor.showProblems();
  await textOf(editor.page.locator(".markers-panel")).toMatch(/conversion-in-loop.*Ln 40/s);
});

test("a dump of passes opens on them, and another project's deps.json stays text", async () => {
  await editor.openFile("other/deps.json");
  await editor.sourceLine("left-pad").waitFor();
  await editor.row(/^feed-forward build/).click();
  await textOf(editor.view.locator('[role="tab"][aria-selected="true"]').first()).toBe("Passes");
});

test("a run's records are listed once when they are open", async () => {
  await editor.openFile("feed-forward/dfx_outputs/chip_swimlane_records.json");
  await painted(editor.view);
  expect(await editor.row(/chip_swimlane_records/).count()).toBe(0);
});

test("captures that failed do not push out a kernel's lenses", async () => {
  const failed = { name: "broken", status: "failed", stages: [] };
  for (let count = 0; count < 6; count++)
    editor.write(`${count}.tltrace.json`, JSON.stringify({ schemaVersion: 1, status: "failed", kernels: [failed] }));
  await editor.closeAll();
  await editor.showProblems();
  await textOf(editor.page.locator(".markers-panel")).toMatch(/^0\.tltrace\.json[^]*^5\.tltrace\.json/m);
  await editor.command("View: Toggle Panel Visibility");
  await editor.openFile("kernels.py");
  await textOf(editor.page.locator(".codelens-decoration", { hasText: "flip" })).toContain("12 blocks per SM");
});

test("a setting gives the sidebar and the views in Chinese", async () => {
  editor.configure({ "tilescope.language": "zh-CN" });
  await editor.row(/^解释器/).waitFor();
  await editor.openFile("feed-forward/dfx_outputs/deps.json");
  await textOf(editor.view.locator('[role="tab"][aria-selected="true"]').first()).toBe("任务图");
  await editor.photograph("chinese");
});
