// A click in a view opens its line in an editor, and an editor's cursor lights its IR in the views.

import { realpath } from "node:fs/promises";
import * as vscode from "vscode";
import type { KernelRef, SourcePlace } from "../../../web/src/host/types";
import { workspaceFolders } from "./binary";
import type { View } from "./view";
import type { Views } from "./views";

const RECORDED = "tilescope-recorded";

/** The binary resolves links, and the editor does not. */
export const realPathOf = ({ fsPath }: vscode.Uri): Promise<string> => realpath(fsPath).catch(() => fsPath);

export async function uriOf(realPath: string): Promise<vscode.Uri> {
  for (const folder of workspaceFolders()) {
    const real = await realPathOf(vscode.Uri.file(folder));
    if (realPath.startsWith(`${real}/`)) return vscode.Uri.file(folder + realPath.slice(real.length));
  }
  return vscode.Uri.file(realPath);
}

export function linkSources(views: Views): vscode.Disposable {
  const recorded = new Map<string, string>();

  /** A file that is not here opens as the trace has it, if it does. */
  async function documentOf({ backend }: View, kernel: KernelRef, file: string): Promise<vscode.Uri> {
    const path = await backend.query({ kind: "locate", build: kernel.build, file });
    if (path) return uriOf(path);
    const { rows } = (await backend.query({ kind: "source", kernel, file })).text;
    const uri = vscode.Uri.from({
      scheme: RECORDED,
      path: file.replace(/^\/*/, "/"),
      query: JSON.stringify([backend.paths, kernel]),
    });
    recorded.set(uri.toString(), "\n".repeat((rows[0]?.after ?? 1) - 1) + rows.map(({ text }) => text).join("\n"));
    return uri;
  }

  async function show(view: View, kernel: KernelRef, { file, line }: SourcePlace): Promise<void> {
    const uri = await documentOf(view, kernel, file);
    const others = vscode.window.visibleTextEditors.filter((it) => it.viewColumn !== undefined);
    const editor = others.find((it) => it.document.uri.toString() === uri.toString()) ?? others[0];
    const at = new vscode.Position(Math.max(0, line - 1), 0);
    const viewColumn = editor?.viewColumn ?? (view.panel.viewColumn ?? 1) + 1;
    await vscode.window.showTextDocument(uri, { viewColumn, preserveFocus: true, selection: new vscode.Range(at, at) });
  }

  async function tell({
    textEditor,
    selections: [selection],
    kind,
  }: vscode.TextEditorSelectionChangeEvent): Promise<void> {
    // Our own moves have no kind. In an edited file, lines are no longer where they were.
    if (kind === undefined || !selection || textEditor.document.uri.scheme !== "file" || textEditor.document.isDirty)
      return;
    const visible = [...views.all].filter(({ panel }) => panel.visible);
    if (visible.length === 0 || vscode.window.activeTextEditor !== textEditor) return;
    const path = await realPathOf(textEditor.document.uri);
    visible.forEach((view) => view.post({ kind: "cursor", path, line: selection.active.line + 1 }));
  }

  return vscode.Disposable.from(
    vscode.workspace.registerTextDocumentContentProvider(RECORDED, {
      provideTextDocumentContent: (uri) => recorded.get(uri.toString()),
    }),
    vscode.window.onDidChangeTextEditorSelection((event) => void tell(event)),
    views.onSelect(([view, it]) => {
      if (it.kind !== "source") return;
      show(view, it.kernel, it.place).catch((error: Error) => vscode.window.setStatusBarMessage(error.message, 8000));
    }),
  );
}
