import { chmodSync, existsSync } from "node:fs";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { painted } from "../../../web/tools/drive";
import { Editor, textOf } from "./editor";

const editor = new Editor();
afterAll(() => editor.stop());

test("an untrusted workspace is viewed, and nothing of it is run", async () => {
  const [witness, planted] = [join(editor.workspace, "ran"), join(editor.workspace, "planted")];
  editor.copy("examples/decode", "decode");
  editor.write("script.py", `open(${JSON.stringify(witness)}, "w")\n`);
  editor.write("planted", `#!/bin/sh\ntouch ${witness}\n`);
  chmodSync(planted, 0o755);
  editor.write(".vscode/settings.json", JSON.stringify({ "tilescope.binary": planted, "tilescope.python": planted }));
  await editor.start({ isTrusted: false });
  await textOf(editor.page.locator(".statusbar")).toContain("Restricted Mode");
  await textOf(editor.row(/^Interpreter/)).toContain("the active one");

  await editor.row(/^decode run/).click();
  await painted(editor.view);
  await editor.openFile("script.py");
  await editor.page.getByRole("button", { name: "Capture This File" }).click();
  await textOf(editor.notifications).toContain("runs no script in a workspace that you have not trusted");
  expect(existsSync(witness)).toBe(false);
});
