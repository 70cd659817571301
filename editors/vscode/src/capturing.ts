// Runs `tilescope capture`. It belongs to the window and not to a view, so closing one cancels nothing.

import type { ChildProcessWithoutNullStreams } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { rm } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import * as vscode from "vscode";
import { t } from "../../../web/src/words/translate";
import type { Backends } from "./backend";
import { type Binary, settings, workspaceFolders } from "./binary";
import type { CaptureForm } from "./capture-form";
import type { Recordings } from "./recordings";
import type { Views } from "./views";

const MOST_KEPT = 10;

interface Parts {
  binary: Binary;
  form: CaptureForm;
  recordings: Recordings;
  backends: Backends;
  views: Views;
}

export class Capturing implements vscode.Disposable {
  private readonly output = vscode.window.createOutputChannel("tilescope");
  private child?: Promise<ChildProcessWithoutNullStreams>;

  constructor(private readonly parts: Parts) {}

  async run(file?: vscode.Uri): Promise<void> {
    const { form } = this.parts;
    if (!vscode.workspace.isTrusted) return refuse();
    const active = vscode.window.activeTextEditor?.document;
    const chosen = file ?? (!form.entry.script && active?.languageId === "python" ? active.uri : undefined);
    if (chosen && chosen.scheme !== "file") throw new Error(t`Save the script as a file first.`);
    if (chosen) await form.chooseScript(chosen.fsPath);
    if (!form.entry.script) await form.edit("script");
    if (!form.entry.script) return;
    if (this.child) throw new Error(t`A capture is running. Cancel it first.`);
    const folder = join(this.parts.recordings.captures, nameFor(form.entry.script));
    this.child = this.start(folder);
    form.setRunning(true);
    try {
      const title = t`Capturing ${basename(form.entry.script)}`;
      const child = await this.child;
      await vscode.window.withProgress({ location: vscode.ProgressLocation.Window, title }, () =>
        this.follow(child, folder),
      );
    } finally {
      this.child = undefined;
      form.setRunning(false);
    }
    await this.removeOld();
  }

  /** The binary ends the script once its input closes, which also happens if this process is killed. */
  cancel(): void {
    this.child?.then((child) => child.stdin.end()).catch(() => undefined);
  }

  dispose(): void {
    this.cancel();
    this.output.dispose();
  }

  private async start(folder: string): Promise<ChildProcessWithoutNullStreams> {
    const { form, binary } = this.parts;
    const [{ script, args, cwd, usesCache }, python] = [form.entry, await form.interpreter()];
    if (cwd && !existsSync(cwd)) throw new Error(t`The working folder ${cwd} does not exist.`);
    // The kernel may be in another file than the script.
    if (!(await saveFiles())) throw new Error(t`A file could not be saved, so nothing was run.`);
    const options = [
      `--cwd=${cwd || (workspaceFolders()[0] ?? dirname(script))}`,
      python && `--python=${python}`,
      !usesCache && "--no-cache",
    ];
    return binary.start([
      "capture",
      "--supervised",
      `--out=${folder}`,
      ...options.filter((it): it is string => !!it),
      script,
      ...args,
    ]);
  }

  private async follow(child: ChildProcessWithoutNullStreams, folder: string): Promise<void> {
    const { recordings, views, backends } = this.parts;
    let [last, hasEnded] = ["", false];
    this.output.clear();
    for (const stream of [child.stdout, child.stderr])
      stream.setEncoding("utf8").on("data", (text: string) => this.output.append((last = text)));
    const ended = once(child, "close").finally(() => (hasEnded = true));
    const hasBegun = () => existsSync(join(folder, "run.tscap"));
    do await sleep(200);
    while (!hasEnded && !hasBegun());
    if (!hasBegun()) throw new Error(inWordsOfTheForm(last.replace(/^error: /, "").trim()));
    views.open([folder], { beside: true });
    await Promise.all([recordings.refresh(), ended]);
    const backend = backends.of(folder);
    await new Promise((resolve) => backend.send({ type: "reload", id: 0 }, resolve));
    const { findings } = await backend.query({ kind: "summary" });
    const failure = findings.find(({ code }) => code === "compile-failed");
    if (failure?.build) {
      const { name: build, compilation, stage } = failure.build;
      views.open([folder], { beside: true, to: { view: "passes", build, compilation, stage: stage ?? undefined } });
      void vscode.window
        .showErrorMessage(asPlainText(failure.message), t`Show Output`)
        .then((it) => it && this.output.show());
    }
  }

  private async removeOld(): Promise<void> {
    const { recordings, views } = this.parts;
    await recordings.refresh();
    // A view may show it as one side of a comparison.
    const shown = [...views.all].flatMap(({ backend }) => backend.paths);
    const own = recordings.all.filter(
      ({ path }) => dirname(path) === recordings.captures && !settings().get("keepCaptures"),
    );
    for (const { path } of own.slice(MOST_KEPT).filter(({ path }) => !shown.includes(path)))
      await rm(path, { recursive: true, force: true });
    await recordings.refresh();
  }
}

/** A notification makes a link of `[text](address)`, and such a link can run a command. */
export const asPlainText = (message: string): string => message.replaceAll("](", "] (");

/** The binary names its own flags, which a user of the form has never typed. */
function inWordsOfTheForm(message: string): string {
  return message.replace("with --python", `in the row “${t`Interpreter`}”`);
}

function nameFor(script: string): string {
  const local = new Date(Date.now() - new Date().getTimezoneOffset() * 60_000).toISOString();
  return `${basename(script, ".py")}-${local.slice(0, 19).replace(/[-:]/g, "").replace("T", "-")}`;
}

async function saveFiles(): Promise<boolean> {
  const edited = vscode.workspace.textDocuments.filter(
    (it) => it.isDirty && !it.isUntitled && it.languageId === "python",
  );
  return (await Promise.all(edited.map((it) => Promise.resolve(it.save())))).every(Boolean);
}

function refuse(): void {
  const message = t`tilescope runs no script in a workspace that you have not trusted. Everything can still be viewed.`;
  void vscode.window
    .showWarningMessage(message, t`Manage Trust`)
    .then((it) => it && vscode.commands.executeCommand("workbench.trust.manage"));
}
