import { existsSync } from "node:fs";
import { copyFile, mkdir } from "node:fs/promises";
import { join } from "node:path";
import * as vscode from "vscode";
import type { Destination } from "../../../web/src/host/editor-messages";
import { setLanguage, t, translated } from "../../../web/src/words/translate";
import { Backends, DEMO } from "./backend";
import { Binary, settings } from "./binary";
import { BuiltFiles } from "./built-files";
import { CaptureForm, type Entry } from "./capture-form";
import { asPlainText, Capturing } from "./capturing";
import { Checks } from "./checks";
import { exportRecord } from "./exporting";
import { SourceMarks } from "./marks";
import { askToChoose } from "./questions";
import { Recordings } from "./recordings";
import { type Node, Sidebar } from "./sidebar";
import { linkSources } from "./source-links";
import { titleOf, Views } from "./views";

/** From the explorer, or from our sidebar. */
type Chosen = vscode.Uri | Node;

const pathOf = (chosen: Chosen) => (chosen instanceof vscode.Uri ? chosen.fsPath : chosen.path);

async function askForPath(
  openLabel: string,
  options: vscode.OpenDialogOptions = { canSelectFolders: true },
): Promise<string | undefined> {
  return (await vscode.window.showOpenDialog({ canSelectFiles: true, openLabel, ...options }))?.[0]?.fsPath;
}

function followLanguage(): void {
  const chosen = settings().get<string>("language", "auto");
  setLanguage(chosen === "auto" ? vscode.env.language : chosen);
}

export function activate(context: vscode.ExtensionContext): void {
  followLanguage();
  context.subscriptions.push(vscode.workspace.onDidChangeConfiguration(followLanguage));
  const binary = new Binary(context);
  const [backends, recordings, form] = [new Backends(binary), new Recordings(context), new CaptureForm(context)];
  const builtFiles = new BuiltFiles(context);
  const views = new Views(context, backends, builtFiles);
  const sidebar = new Sidebar(context, recordings, backends, views);
  const capturing = new Capturing({ binary, form, recordings, backends, views });
  new Checks(context, binary);
  new SourceMarks(context, recordings, backends, views, builtFiles);

  const open = (path?: string) => void (path && views.open([path]));

  async function compare(first?: Chosen, all: Chosen[] = []): Promise<void> {
    const before = all.length === 2 ? pathOf(all[0] as Chosen) : first ? pathOf(first) : await askForPath(t`Before`);
    const known = recordings.all
      .filter(({ path }) => path !== before)
      .map(({ path, kind }) => ({ label: titleOf(path), description: translated(kind), path }));
    const pick = async () => {
      const choice = await askToChoose(t`Compare with`, [...known, { label: t`Another file or folder…`, path: "" }]);
      return choice && (choice.path || askForPath(t`After`));
    };
    const after = before && (all.length === 2 ? pathOf(all[1] as Chosen) : await pick());
    if (before && after) views.open([before, after], { to: { view: "compare" } });
  }

  async function openExample(): Promise<void> {
    const script = join(context.globalStorageUri.fsPath, "example.py");
    await mkdir(context.globalStorageUri.fsPath, { recursive: true });
    // Once it is there, it is the user's own.
    if (!existsSync(script)) await copyFile(context.asAbsolutePath("media/example.py"), script);
    await form.chooseScript(script, { args: ["128"] });
    await vscode.window.showTextDocument(vscode.Uri.file(script));
  }

  const commands: Record<string, (...args: never[]) => unknown> = {
    open: async (chosen?: Chosen) => open(chosen ? pathOf(chosen) : await askForPath(t`Open in tilescope`)),
    import: async () => open(await askForPath(t`Import`, { filters: { Records: ["json", "jsonl", "tscap"] } })),
    demo: () => open(DEMO),
    go: (paths: string[], to?: Destination) => views.open(paths, { to, beside: true }),
    reopenAsText: (uri: vscode.Uri) => vscode.commands.executeCommand("vscode.openWith", uri, "default"),
    compare,
    export: (node?: Node) => exportRecord({ binary, backends, recordings, sidebar, views }, node),
    refresh: () => recordings.refresh(),
    searchStages: () => sidebar.askForSearch(),
    hideUnchanged: () => sidebar.filter({ hidesUnchanged: true }),
    showUnchanged: () => sidebar.filter({ hidesUnchanged: false }),
    capture: () => capturing.run(),
    captureFile: (file = vscode.window.activeTextEditor?.document.uri) => capturing.run(file),
    cancel: () => capturing.cancel(),
    editEntry: (field: keyof Entry) => form.edit(field),
    editScript: () => vscode.window.showTextDocument(vscode.Uri.file(form.entry.script)),
    example: openExample,
  };
  const register = ([name, run]: [string, (...args: never[]) => unknown]) =>
    vscode.commands.registerCommand(`tilescope.${name}`, async (...args: never[]) => {
      try {
        await run(...args);
      } catch (error) {
        void vscode.window.showErrorMessage(asPlainText((error as Error).message));
      }
    });
  context.subscriptions.push(
    backends,
    capturing,
    linkSources(views, builtFiles),
    ...Object.entries(commands).map(register),
  );
}
