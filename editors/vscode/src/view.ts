// One editor tab with the page in it.

import { basename, join } from "node:path";
import * as vscode from "vscode";
import type { FromPage, ThemeChoice, ToPage } from "../../../web/src/host/editor-messages";
import type { Backend } from "./backend";
import { settings, workspaceFolders } from "./binary";

const attribute = (text: string) => text.replace(/[&"<>]/g, (letter) => `&#${letter.charCodeAt(0)};`);

export type Selection = Extract<FromPage, { kind: "stage" | "source" }>;

export class View {
  /** What is sent before the page listens would be lost. */
  private waiting: ToPage[] | null = [];
  private readonly cancels = new Map<number, () => void>();

  constructor(
    readonly panel: vscode.WebviewPanel,
    readonly backend: Backend,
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
      <body data-link="${attribute(page.link)}" data-paths="${attribute(JSON.stringify(backend.paths))}"><div id="app"></div></body></html>`;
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
    } else if (message.kind === "save") {
      void save(message.name, message.bytes);
    } else if (message.kind !== "request") {
      this.onSelect(this, message);
    } else if (message.request.type === "cancel") {
      this.cancels.get(message.request.id)?.();
    } else {
      const { id } = message.request;
      const cancel = this.backend.send(message.request, (message) => {
        this.cancels.delete(id);
        this.post({ kind: "reply", message });
      });
      this.cancels.set(id, cancel);
    }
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
