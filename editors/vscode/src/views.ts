// Opens views: as the editor of a file, for any paths, and again after a reload.

import { basename, dirname } from "node:path";
import * as vscode from "vscode";
import type { Destination } from "../../../web/src/host/editor-messages";
import { t } from "../../../web/src/words/translate";
import { type Backends, DEMO } from "./backend";
import type { BuiltFiles } from "./built-files";
import { type Selection, View } from "./view";

const PANEL = "tilescope.view";
/** The second is offered, and never chosen unasked, for names that other projects use too. */
const EDITORS = ["tilescope.editor", "tilescope.optionalEditor"];
const KEEPS_STATE = { retainContextWhenHidden: true };

export class Views {
  /** The one that was last opened, chosen or clicked comes last. */
  readonly all = new Set<View>();
  private readonly selections = new vscode.EventEmitter<[View, Selection]>();
  private readonly openings = new vscode.EventEmitter<void>();
  readonly onSelect = this.selections.event;
  readonly onOpenOrClose = this.openings.event;

  constructor(
    private readonly context: vscode.ExtensionContext,
    private readonly backends: Backends,
    private readonly builtFiles: BuiltFiles,
  ) {
    const editor: vscode.CustomReadonlyEditorProvider = {
      openCustomDocument: (uri) => ({ uri, dispose: () => undefined }),
      resolveCustomEditor: ({ uri: { fsPath: path } }, panel) =>
        void this.fill(panel, [path.endsWith(".tscap") ? dirname(path) : path], firstLink(path)),
    };
    context.subscriptions.push(
      ...EDITORS.map((viewType) =>
        vscode.window.registerCustomEditorProvider(viewType, editor, {
          webviewOptions: KEEPS_STATE,
          supportsMultipleEditorsPerDocument: true,
        }),
      ),
      vscode.window.registerWebviewPanelSerializer(PANEL, {
        deserializeWebviewPanel: (panel, state?: { paths?: string[] }) =>
          Promise.resolve(void (state?.paths ? this.fill(panel, state.paths, "") : panel.dispose())),
      }),
    );
  }

  /** The view that the user is looking at. One that was opened from the sidebar or a lens does not have the focus. */
  get shown(): View | undefined {
    return [...this.all].filter(({ panel }) => panel.visible).at(-1);
  }

  /** Uses the view of these paths if there is one. `beside` leaves the focus and the source where they are. */
  open(paths: string[], { to, beside = false }: { to?: Destination; beside?: boolean } = {}): void {
    let view = [...this.all].find(({ backend }) => backend === this.backends.of(...paths));
    view?.panel.reveal(undefined, beside);
    if (!view) {
      const title = paths[0] === DEMO ? t`tilescope demo` : paths.map(titleOf).join(" ↔ ");
      const ours = [...this.all].find(({ panel }) => panel.visible)?.panel.viewColumn;
      const hasSource = beside && vscode.window.visibleTextEditors.some((it) => it.viewColumn !== undefined);
      const viewColumn = ours ?? (hasSource ? vscode.ViewColumn.Beside : vscode.ViewColumn.Active);
      view = this.fill(
        vscode.window.createWebviewPanel(PANEL, title, { viewColumn, preserveFocus: beside }, KEEPS_STATE),
        paths,
        firstLink(paths[0] ?? ""),
      );
    }
    this.putLast(view);
    if (to) view.post({ kind: "go", to });
  }

  private putLast(view: View): void {
    if (this.all.delete(view)) this.all.add(view);
  }

  private fill(panel: vscode.WebviewPanel, paths: string[], link: string): View {
    const page = { folder: vscode.Uri.joinPath(this.context.extensionUri, "dist/page"), link };
    const view = new View(panel, this.backends.of(...paths), this.builtFiles, page, (...event) =>
      this.selections.fire(event),
    );
    panel.iconPath = vscode.Uri.joinPath(this.context.extensionUri, "media/icon.svg");
    this.all.add(view);
    panel.onDidChangeViewState(() => panel.active && this.putLast(view));
    panel.onDidDispose(() => (this.all.delete(view), this.openings.fire()));
    this.openings.fire();
    return view;
  }
}

/** The run or build around a file is opened with it, so this says which part was asked for. */
function firstLink(path: string): string {
  if (basename(path) === "deps.json") return "view=graph";
  return basename(path).startsWith("passes_dump") ? "view=passes" : "";
}

/** Every build has a folder of these names. A `passes_dump_…` keeps its own, which tells it from the others of its build. */
export function titleOf(path: string): string {
  return /^(dfx_outputs|passes_dump)$/.test(basename(path)) ? basename(dirname(path)) : basename(path);
}
