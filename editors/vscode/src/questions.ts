// Questions in VS Code's quick input.

import * as vscode from "vscode";

// A view takes the focus back a moment after the palette closes, which would close the question at once.
const STAYS_OPEN = { ignoreFocusOut: true };

export function askForText(options: vscode.InputBoxOptions): Thenable<string | undefined> {
  return vscode.window.showInputBox({ ...options, ...STAYS_OPEN });
}

export function askToChoose<Choice extends vscode.QuickPickItem>(
  title: string,
  choices: Choice[],
): Thenable<Choice | undefined> {
  return vscode.window.showQuickPick(choices, { title, ...STAYS_OPEN });
}
