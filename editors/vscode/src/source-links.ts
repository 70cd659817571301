// A click in a view opens its line in an editor, and an editor's cursor lights its IR in the views.

import * as vscode from "vscode";
import type { KernelRef, SourcePlace } from "../../../web/src/host/types";
import { t } from "../../../web/src/words/translate";
import { type BuiltFiles, linesOf } from "./built-files";
import { LineMap } from "./line-map";
import { realPathOf, uriOf } from "./paths";
import type { View } from "./view";
import type { Views } from "./views";

const RECORDED = "tilescope-recorded";

export function linkSources(views: Views, builtFiles: BuiltFiles): vscode.Disposable {
  const recorded = new Map<string, string>();
  const recordedChanges = new vscode.EventEmitter<vscode.Uri>();

  /** A file that is not here opens as the trace has it, if it does. */
  async function recordedDocument({ backend }: View, kernel: KernelRef, file: string): Promise<vscode.Uri> {
    const { rows } = (await backend.query({ kind: "source", kernel, file })).text;
    const uri = vscode.Uri.from({
      scheme: RECORDED,
      path: file.replace(/^\/*/, "/"),
      query: JSON.stringify([backend.paths, kernel]),
    });
    recorded.set(uri.toString(), "\n".repeat((rows[0]?.after ?? 1) - 1) + rows.map(({ text }) => text).join("\n"));
    recordedChanges.fire(uri);
    return uri;
  }

  async function show(view: View, kernel: KernelRef, place: SourcePlace): Promise<void> {
    const path = await view.backend.query({ kind: "locate", build: kernel.build, file: place.file });
    const line = path ? await builtFiles.lineNow(view.backend, kernel.build, path, place.line) : place.line;
    if (line === undefined)
      throw new Error(t`Line ${place.line} cannot be found: the file was edited after the build.`);
    const uri = path ? await uriOf(path) : await recordedDocument(view, kernel, place.file);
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
    // Our own moves have no kind.
    if (kind === undefined || !selection || textEditor.document.uri.scheme !== "file") return;
    const visible = [...views.all].filter(({ panel }) => panel.visible);
    if (visible.length === 0 || vscode.window.activeTextEditor !== textEditor) return;
    const path = await realPathOf(textEditor.document.uri);
    for (const view of visible) {
      for (const { build, lines } of builtFiles.versions(view.backend, path)) {
        const line = new LineMap(lines, linesOf(textEditor.document.getText())).atBuild(selection.active.line + 1);
        if (line !== undefined) view.post({ kind: "cursor", build, path, line });
      }
    }
  }

  return vscode.Disposable.from(
    vscode.workspace.registerTextDocumentContentProvider(RECORDED, {
      onDidChange: recordedChanges.event,
      provideTextDocumentContent: (uri) => recorded.get(uri.toString()),
    }),
    vscode.window.onDidChangeTextEditorSelection((event) => void tell(event)),
    views.onSelect(([view, it]) => {
      if (it.kind !== "source") return;
      show(view, it.kernel, it.place).catch((error: Error) => vscode.window.setStatusBarMessage(error.message, 8000));
    }),
  );
}
