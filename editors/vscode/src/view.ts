// One editor tab with the page in it.

import { basename, join } from "node:path";
import * as vscode from "vscode";
import type { FromPage, ThemeChoice, ToPage } from "../../../web/src/host/editor-messages";
import type { ClientMessage, ServerMessage } from "../../../web/src/host/types";
import { language, t } from "../../../web/src/words/translate";
import type { Backend } from "./backend";
import { settings, workspaceFolders } from "./binary";
import type { BuiltFiles } from "./built-files";

const attribute = (text: string) => text.replace(/[&"<>]/g, (letter) => `&#${letter.charCodeAt(0)};`);

export type Selection = Extract<FromPage, { kind: "stage" | "source" }>;

export class View {
  /** What is sent before the page listens would be lost. */
  private waiting: ToPage[] | null = [];
  private readonly cancels = new Map<number, () => void>();

  constructor(
    readonly panel: vscode.WebviewPanel,
    readonly backend: Backend,
    private readonly builtFiles: BuiltFiles,
    page: { folder: vscode.Uri; link: string },
    private readonly onSelect: (view: View, selection: Selection) => void,
  ) {
    const { webview } = panel;
    const address = (name: string) =>
      attribute(webview.asWebviewUri(vscode.Uri.joinPath(page.folder, name)).toString());
    const policy = `default-src 'none'; script-src ${webview.cspSource}; style-src ${webview.cspSource}; img-src data: blob:`;
    webview.options = { enableScripts: true, localResourceRoots: [page.folder] };
    webview.html = `<!doctype html><html lang="en"><head><meta charset="utf-8">
      <meta http-equiv="Content-Security-Policy" content="${policy}">
      <link rel="stylesheet" href="${address("app.css")}"><script defer src="${address("app.js")}"></script></head>
      <body data-language="${language()}" data-link="${attribute(page.link)}" data-paths="${attribute(JSON.stringify(backend.paths))}"><div id="app"></div></body></html>`;
    const held = vscode.Disposable.from(
      backend.hold(),
      backend.onEvent((message) => this.post({ kind: "reply", message })),
      webview.onDidReceiveMessage((message: FromPage) => this.receive(message)),
      vscode.workspace.onDidChangeConfiguration((change) => {
        if (change.affectsConfiguration("tilescope.theme")) this.sendTheme();
        // A page that could not be answered asks again.
        if (
          change.affectsConfiguration("tilescope.binary") ||
          change.affectsConfiguration("tilescope.maxRecordSizeMiB")
        ) {
          this.post({ kind: "reply", message: { type: "loaded" } });
        }
      }),
    );
    panel.onDidDispose(() => {
      this.waiting = [];
      // Other views may keep the process, which must not go on working for this one.
      this.cancels.forEach((cancel) => cancel());
      held.dispose();
    });
  }

  post(message: ToPage): void {
    if (this.waiting) this.waiting.push(message);
    else void this.panel.webview.postMessage(message);
  }

  private sendTheme(): void {
    this.post({ kind: "theme", theme: settings().get<ThemeChoice>("theme", "auto") });
  }

  private receive(message: FromPage): void {
    if (message.kind === "ready") {
      const waiting = this.waiting ?? [];
      this.waiting = null;
      waiting.forEach((it) => this.post(it));
      this.sendTheme();
      // Another view of the same files may have been told before this one was opened.
      const files = this.backend.changedFiles;
      if (files.length > 0) this.post({ kind: "reply", message: { type: "changed", files } });
    } else if (message.kind === "save") {
      void save(message.name, message.bytes);
    } else if (message.kind !== "request") {
      this.onSelect(this, message);
    } else if (message.request.type === "cancel") {
      this.cancels.get(message.request.id)?.();
    } else {
      const { request } = message;
      const relay = (reply: ServerMessage) => this.post({ kind: "reply", message: reply });
      const finish = async (reply: ServerMessage) => {
        this.cancels.delete(request.id);
        if (reply.type === "answer" && reply.answer.kind === "source")
          await this.builtFiles.learnIfUnknown(this.backend);
        this.restoreSource(request, reply);
        relay(reply);
      };
      const cancel = this.backend.send(request, (reply) => void finish(reply), relay);
      this.cancels.set(request.id, cancel);
    }
  }

  /** The binary can only show an edited file as it is now, where the IR's line numbers mean other lines. */
  private restoreSource(request: ClientMessage, reply: ServerMessage): void {
    if (request.type !== "query" || reply.type !== "answer") return;
    if (reply.answer.kind === "marks") this.builtFiles.learn(this.backend, reply.answer.value.files);
    if (request.query.kind !== "source" || reply.answer.kind !== "source") return;
    const { path, text } = reply.answer.value;
    const lines = path && this.builtFiles.version(this.backend, request.query.kernel.build, path)?.lines;
    if (!lines || lines.length === 0 || lines.includes(null)) return;
    const isEdited = lines.length !== text.rows.length || lines.some((line, index) => line !== text.rows[index]?.text);
    text.note = isEdited ? t`As it was built. The file has been edited since.` : null;
    text.rows = lines.map((line, index) => ({ change: "same", before: null, after: index + 1, text: line ?? "" }));
  }
}

export function askWhereToSave(name: string): Thenable<vscode.Uri | undefined> {
  const folder = workspaceFolders()[0];
  return vscode.window.showSaveDialog({
    defaultUri: folder ? vscode.Uri.file(join(folder, basename(name))) : undefined,
  });
}

async function save(name: string, bytes: Uint8Array): Promise<void> {
  const target = await askWhereToSave(name);
  if (target) await vscode.workspace.fs.writeFile(target, bytes);
}
