// What to run, as rows that a click edits.

import { basename, resolve } from "node:path";
import * as vscode from "vscode";
import { t } from "../../../web/src/words/translate";
import { ownSetting, workspaceFolders } from "./binary";
import { askForText } from "./questions";

export interface Entry {
  script: string;
  python: string;
  args: string[];
  cwd: string;
  usesCache: boolean;
}

type ScriptOptions = Pick<Entry, "args" | "cwd">;

interface PythonExtension {
  environments: { getActiveEnvironmentPath: (file?: vscode.Uri) => { path: string } };
}

const EMPTY: Entry = { script: "", python: "", args: [], cwd: "", usesCache: false };

function listIn(text: string): string[] | undefined {
  try {
    const list: unknown = JSON.parse(text.trim() || "[]");
    return Array.isArray(list) && list.every((it) => typeof it === "string") ? list : undefined;
  } catch {
    return undefined;
  }
}

export class CaptureForm implements vscode.TreeDataProvider<vscode.TreeItem> {
  private readonly changes = new vscode.EventEmitter<undefined>();
  readonly onDidChangeTreeData = this.changes.event;
  private isRunning = false;

  constructor(private readonly context: vscode.ExtensionContext) {
    context.subscriptions.push(
      vscode.window.registerTreeDataProvider("tilescope.capture", this),
      vscode.workspace.onDidChangeConfiguration(() => this.changes.fire(undefined)),
    );
  }

  get entry(): Entry {
    return { ...EMPTY, ...this.context.workspaceState.get<Partial<Entry>>("entry") };
  }

  /** Each script keeps its own arguments and folder. `firstTime` is for one that has never been chosen. */
  async chooseScript(script: string, firstTime: Partial<ScriptOptions> = {}): Promise<void> {
    const { script: previous, args, cwd } = this.entry;
    const byScript: Record<string, ScriptOptions | undefined> = {
      ...this.context.workspaceState.get<Record<string, ScriptOptions>>("optionsByScript"),
      [previous]: { args, cwd },
    };
    await this.context.workspaceState.update("optionsByScript", byScript);
    await this.change({ script, ...(byScript[script] ?? { args: [], cwd: "", ...firstTime }) });
  }

  private async change(changes: Partial<Entry>): Promise<void> {
    await this.context.workspaceState.update("entry", { ...this.entry, ...changes });
    this.changes.fire(undefined);
  }

  setRunning(isRunning: boolean): void {
    this.isRunning = isRunning;
    void vscode.commands.executeCommand("setContext", "tilescope.isCapturing", isRunning);
    this.changes.fire(undefined);
  }

  /** Empty leaves the choice to the binary. */
  async interpreter(): Promise<string> {
    const chosen = this.entry.python || ownSetting("python");
    if (chosen) return chosen;
    const extension = await vscode.extensions.getExtension<PythonExtension>("ms-python.python")?.activate();
    const path = extension?.environments.getActiveEnvironmentPath(vscode.Uri.file(this.entry.script)).path ?? "";
    return path === "python" ? "" : path;
  }

  async edit(field: keyof Entry): Promise<void> {
    const { entry } = this;
    const ask = (prompt: string, value: string, validateInput?: (text: string) => string | undefined) =>
      askForText({ prompt, value, validateInput });
    if (field === "usesCache") return this.change({ usesCache: !entry.usesCache });
    if (field === "script") {
      const [file] = (await vscode.window.showOpenDialog({ filters: { Python: ["py"] }, openLabel: t`Choose` })) ?? [];
      if (file) await this.chooseScript(file.fsPath);
    } else if (field === "args") {
      const prompt = t`A JSON list, such as ["--size", "128"]. No shell reads it`;
      const text = await ask(prompt, JSON.stringify(entry.args), (text) => (listIn(text) ? undefined : prompt));
      if (text !== undefined) await this.change({ args: listIn(text) ?? [] });
    } else {
      const what =
        field === "cwd"
          ? t`The working folder; empty for the workspace's`
          : t`The interpreter; empty for the active one`;
      const text = (await ask(what, entry[field]))?.trim();
      const isPath = !!text && (field === "cwd" || /[\\/]/.test(text));
      if (text !== undefined)
        await this.change({ [field]: isPath ? resolve(workspaceFolders()[0] ?? "", text) : text });
    }
  }

  getTreeItem(item: vscode.TreeItem): vscode.TreeItem {
    return item;
  }

  getChildren(): vscode.TreeItem[] {
    const { script, python, args, cwd, usesCache } = this.entry;
    const row = (label: string, icon: string, command: string, description?: string, ...args: unknown[]) => ({
      label,
      description,
      iconPath: new vscode.ThemeIcon(icon),
      command: { title: label, command: `tilescope.${command}`, arguments: args },
    });
    return [
      this.isRunning ? row(t`Cancel`, "debug-stop", "cancel") : row(t`Save and run`, "play", "capture"),
      {
        ...row(t`Script`, "file-code", "editEntry", basename(script) || t`none`, "script"),
        tooltip: script,
        contextValue: script && "script",
      },
      row(t`Interpreter`, "terminal", "editEntry", python || ownSetting("python") || t`the active one`, "python"),
      row(t`Arguments`, "symbol-array", "editEntry", JSON.stringify(args), "args"),
      row(t`Working folder`, "folder-opened", "editEntry", cwd || t`the workspace's`, "cwd"),
      row(t`Cache`, "database", "editEntry", usesCache ? t`on` : t`off`, "usesCache"),
    ];
  }
}
