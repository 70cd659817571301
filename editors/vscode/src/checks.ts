// `tilescope check` on a PyPTO file's text, as it is typed. The file is parsed and never run, so this needs no trust.

import * as vscode from "vscode";
import type { Finding } from "../../../web/src/host/types";
import { type Binary, settings } from "./binary";

const SETTLE_MS = 300;
const { Error, Warning, Hint } = vscode.DiagnosticSeverity;
const SEVERITIES = { error: Error, warning: Warning, note: Hint };

function diagnostic({ location, excerpt, severity, code, message, remedy }: Finding): vscode.Diagnostic {
  const line = Math.max(0, (location?.line ?? 1) - 1);
  // The binary counts characters, and the editor UTF-16 units.
  const column = (at: number) => [...(excerpt?.text ?? "")].slice(0, at).join("").length;
  const range = new vscode.Range(line, column(excerpt?.start ?? 0), line, excerpt ? column(excerpt.end) : 1e4);
  const text = remedy ? `${message} ${remedy}` : message;
  return Object.assign(new vscode.Diagnostic(range, text, SEVERITIES[severity]), { code, source: "tilescope" });
}

export class Checks {
  private readonly problems = vscode.languages.createDiagnosticCollection("tilescope check");
  private readonly timers = new Map<vscode.TextDocument, NodeJS.Timeout>();
  /** An entry's findings may lie in a file that it imports. */
  private readonly found = new Map<vscode.TextDocument, Finding[]>();
  /** The user has been told why, and need not be told at each key. */
  private cannotStart = false;

  constructor(
    context: vscode.ExtensionContext,
    private readonly binary: Binary,
  ) {
    const all = () => vscode.workspace.textDocuments.forEach((it) => this.later(it));
    context.subscriptions.push(
      this.problems,
      vscode.workspace.onDidOpenTextDocument((it) => this.later(it)),
      vscode.workspace.onDidChangeTextDocument((it) => this.later(it.document)),
      vscode.workspace.onDidCloseTextDocument((it) => this.later(it)),
      vscode.workspace.onDidSaveTextDocument(all),
      vscode.workspace.onDidChangeConfiguration(
        (it) => it.affectsConfiguration("tilescope") && ((this.cannotStart = false), all()),
      ),
    );
    all();
  }

  private later(document: vscode.TextDocument): void {
    if (document.uri.scheme !== "file" || (document.languageId !== "python" && !this.found.has(document))) return;
    clearTimeout(this.timers.get(document));
    this.timers.set(
      document,
      setTimeout(() => void this.update(document), SETTLE_MS),
    );
  }

  private async update(document: vscode.TextDocument): Promise<void> {
    this.timers.delete(document);
    const [version, text] = [document.version, document.getText()];
    const isWanted = () => settings().get("check", true) && !document.isClosed && !this.cannotStart;
    const findings =
      isWanted() && /^\s*(import|from) (pypto|tilescope)\b/m.test(text)
        ? await this.check(document.uri.fsPath, text)
        : [];
    if (document.version !== version) return;
    if (findings.length > 0 && isWanted()) this.found.set(document, findings);
    else this.found.delete(document);

    const distinct = [...new Map([...this.found.values()].flat().map((it) => [JSON.stringify(it), it])).values()];
    this.problems.clear();
    this.problems.set(distinct.map((it) => [vscode.Uri.file(it.location?.file ?? ""), [diagnostic(it)]] as const));
  }

  private async check(path: string, text: string): Promise<Finding[]> {
    const platform = `--platform=${settings().get("platform", "a2a3")}`;
    try {
      const reply = await this.binary.ask(["check", "--stdin", "--json", platform, path], text);
      return (JSON.parse(reply || "{}") as { findings?: Finding[] }).findings ?? [];
    } catch {
      this.cannotStart = true;
      return [];
    }
  }
}
