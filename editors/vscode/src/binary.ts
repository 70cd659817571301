// Finds and starts the binary, and says what to do if that fails.

import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { once } from "node:events";
import { homedir } from "node:os";
import * as vscode from "vscode";
import { t } from "../../../web/src/words/translate";

export const settings = (): vscode.WorkspaceConfiguration => vscode.workspace.getConfiguration("tilescope");

export function workspaceFolders(): string[] {
  return (
    vscode.workspace.workspaceFolders?.filter(({ uri }) => uri.scheme === "file").map(({ uri }) => uri.fsPath) ?? []
  );
}

/** The user's or the remote machine's value. A workspace's would let a cloned repository choose what is run. */
export function ownSetting(name: "binary" | "python"): string {
  return (settings().inspect<string>(name)?.globalValue ?? "").trim().replace(/^~(?=\/)/, homedir());
}

export class Binary {
  private checked?: { path: string; problem: Promise<string | undefined> };

  constructor(private readonly context: vscode.ExtensionContext) {}

  private get path(): string {
    return (
      ownSetting("binary") || this.context.asAbsolutePath(`dist/tilescope${process.platform === "win32" ? ".exe" : ""}`)
    );
  }

  /** Throws, with a reason for the user, if it cannot run. */
  async start(args: string[]): Promise<ChildProcessWithoutNullStreams> {
    const { path } = this;
    if (this.checked?.path !== path) this.checked = { path, problem: check(path) };
    const problem = await this.checked.problem;
    if (problem) {
      this.checked = undefined;
      throw new Error(problem);
    }
    const child = spawn(path, args, { cwd: workspaceFolders()[0] ?? homedir() });
    // Its end is reported as "close", whatever was being written to it.
    child.stdin.on("error", () => undefined);
    await once(child, "spawn").catch((error: Error) => {
      this.checked = undefined;
      throw new Error(t`tilescope cannot start: ${error.message}`);
    });
    return child;
  }

  /** What it prints for this input, whatever its status. */
  async ask(args: string[], input: string): Promise<string> {
    const child = await this.start(args);
    child.stdin.end(input);
    return (await ended(child)).stdout;
  }

  /** What it prints. Throws if it fails. */
  async run(...args: string[]): Promise<string> {
    const { status, stdout, stderr } = await ended(await this.start(args));
    if (status !== 0) throw new Error(stderr.replace(/^error: /, "").trim());
    return stdout;
  }
}

async function ended(
  child: ChildProcessWithoutNullStreams,
): Promise<{ status: unknown; stdout: string; stderr: string }> {
  const output = { stdout: "", stderr: "" };
  for (const name of ["stdout", "stderr"] as const)
    child[name].setEncoding("utf8").on("data", (text: string) => (output[name] += text));
  const [status] = (await once(child, "close")) as unknown[];
  return { status, ...output };
}

async function check(path: string): Promise<string | undefined> {
  let cause: string;
  try {
    const { stdout } = await ended(spawn(path, ["--version"], { timeout: 20_000 }));
    if (stdout.startsWith("tilescope ")) return undefined;
    cause = t`is not a tilescope that runs on ${process.platform}-${process.arch}`;
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    cause =
      code === "ENOENT"
        ? t`is missing`
        : code === "EACCES"
          ? t`may not be run`
          : t`is not for ${process.platform}-${process.arch}`;
  }
  const problem = t`${path} ${cause}. Install the VSIX for this platform, or build tilescope and name it in the setting tilescope.binary.`;
  void vscode.window.showErrorMessage(problem, t`Open Settings`).then((choice) => {
    if (choice) void vscode.commands.executeCommand("workbench.action.openSettings", "tilescope.binary");
  });
  return problem;
}
