// The binary resolves links, and the editor does not.

import { realpath } from "node:fs/promises";
import * as vscode from "vscode";
import { workspaceFolders } from "./binary";

export const realPathOf = ({ fsPath }: vscode.Uri): Promise<string> => realpath(fsPath).catch(() => fsPath);

export async function uriOf(realPath: string): Promise<vscode.Uri> {
  for (const folder of workspaceFolders()) {
    const real = await realPathOf(vscode.Uri.file(folder));
    if (realPath.startsWith(`${real}/`)) return vscode.Uri.file(folder + realPath.slice(real.length));
  }
  return vscode.Uri.file(realPath);
}
