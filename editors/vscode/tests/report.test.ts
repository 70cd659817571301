import { readFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { afterAll, beforeAll, test } from "vitest";
import { ROOT } from "../../../web/tools/drive";
import { Editor, textOf } from "./editor";

const editor = new Editor();
const sourceLine = (text: string) => editor.page.locator(".monaco-editor .view-line", { hasText: text }).first();

beforeAll(async () => {
  const recording = join(ROOT, "crates/cli/tests/recorded/report/sm80/process.tscap.gz");
  const capture = gunzipSync(readFileSync(recording)).toString();
  editor.write("capture/process.tscap", capture.replaceAll("/home/user/work", editor.workspace));
  editor.copy("crates/cli/tests/recorded/report/kernels.py", "kernels.py");
  // The hints must follow an edit since the capture.
  editor.write("kernels.py", `# A new first line.\n${editor.read("kernels.py")}`);
  await editor.start({ isTrusted: true });
});
afterAll(() => editor.stop());

test("a Triton kernel's report stands at the ends of its lines, and its findings are problems", async () => {
  await editor.openFile("kernels.py");
  await textOf(sourceLine("tl.trans(tile)")).toContain("stores 128 bits, 1 conversion via shared");
  await textOf(editor.page.locator(".codelens-decoration", { hasText: "flip" })).toContain("12 blocks per SM");
  await editor.photograph("report");
  await editor.command("View: Focus Problems");
  await textOf(editor.page.locator(".markers-panel")).toMatch(/conversion-in-loop.*Ln 40/s);
});
