// Problems and code lenses, from what is open and from the workspace's newest recordings.

import * as vscode from "vscode";
import { bytes, percent, roughDuration } from "../../../web/src/format";
import type { Destination } from "../../../web/src/host/editor-messages";
import type { Marks, Problem, Site } from "../../../web/src/host/types";
import { type Backend, type Backends, DEMO } from "./backend";
import type { Recordings } from "./recordings";
import { realPathOf, uriOf } from "./source-links";
import type { Views } from "./views";

/** Each is read without being asked for, so they are few. */
const NEWEST = 5;
const SETTLE_MS = 1000;
const { Error, Warning, Information } = vscode.DiagnosticSeverity;
const SEVERITIES = { error: Error, warning: Warning, note: Information };

function diagnostic({ line, severity, code, message }: Problem): vscode.Diagnostic {
  const at = Math.max(0, (line ?? 1) - 1);
  return Object.assign(new vscode.Diagnostic(new vscode.Range(at, 0, at, 1e4), message, SEVERITIES[severity]), {
    code,
    source: "tilescope",
  });
}

function figures(site: Site): [string, Destination][] {
  const { build, compilation, fullest, time_us, time_provenance, shared_bytes, registers, compile_ms, run } = site;
  const at = { build, compilation, function: site.function ?? undefined };
  const label = time_provenance === "recorded" ? "" : ` (${time_provenance})`;
  const resources = [
    shared_bytes !== null && `${bytes(shared_bytes)} shared`,
    registers !== null && `${registers} registers`,
  ].filter(Boolean);
  const all: ([string, Destination] | false)[] = [
    [`${site.name}: IR`, { view: "source", ...at }],
    time_us !== null && [
      roughDuration(time_us) + label,
      run ? { view: "timeline", run, function: site.name } : { view: "kernels", ...at },
    ],
    !!fullest?.limit_bytes && [
      `${fullest.space} ${percent(fullest.peak_bytes / fullest.limit_bytes)} full`,
      { view: "memory", ...at },
    ],
    resources.length > 0 && [resources.join(", "), { view: "kernels", ...at }],
    compile_ms !== null && [`compiled in ${roughDuration(compile_ms * 1e3)}`, { view: "passes", ...at }],
  ];
  return all.filter((it) => !!it);
}

export class SourceMarks implements vscode.CodeLensProvider {
  private readonly changes = new vscode.EventEmitter<void>();
  readonly onDidChangeCodeLenses = this.changes.event;
  private readonly problems = vscode.languages.createDiagnosticCollection("tilescope");
  private readonly known = new Map<Backend, { modified?: number; marks: Promise<Marks | undefined> }>();
  /** The newest comes first. */
  private shown: { backend: Backend; marks: Marks }[] = [];
  private timer?: NodeJS.Timeout;

  constructor(
    context: vscode.ExtensionContext,
    private readonly recordings: Recordings,
    private readonly backends: Backends,
    private readonly views: Views,
  ) {
    let isStale = false;
    const finish = () => {
      this.timer = undefined;
      if (isStale) again();
    };
    const again = () => {
      isStale = !!this.timer;
      this.timer ??= setTimeout(() => ((isStale = false), void this.update().finally(finish)), SETTLE_MS);
    };
    context.subscriptions.push(
      this.problems,
      vscode.languages.registerCodeLensProvider({ language: "python", scheme: "file" }, this),
      recordings.onChange(again),
      views.onOpenOrClose(again),
      backends.onChange((backend) => (this.known.delete(backend), again())),
    );
  }

  async provideCodeLenses({ uri }: vscode.TextDocument): Promise<vscode.CodeLens[]> {
    const [path, seen] = [await realPathOf(uri), new Set<string>()];
    return this.shown.flatMap(({ backend, marks }) =>
      // Of a kernel's variants: one that has a time, or else the last.
      marks.sites
        .filter((site) => site.path === path)
        .reverse()
        .sort((a, b) => Number(a.time_us === null) - Number(b.time_us === null))
        .filter(({ name }) => !seen.has(name) && seen.add(name))
        .flatMap((site) => {
          const line = Math.max(0, site.place.line - 1);
          const lens = ([title, to]: [string, Destination]) =>
            new vscode.CodeLens(new vscode.Range(line, 0, line, 0), {
              title,
              command: "tilescope.go",
              arguments: [backend.paths, to],
            });
          return figures(site).map(lens);
        }),
    );
  }

  private async update(): Promise<void> {
    const { all } = this.recordings;
    const newest = all.filter(({ kind }) => kind !== "run").slice(0, NEWEST);
    const opened = [...this.views.all].map(({ backend }) => backend).filter(({ paths }) => paths[0] !== DEMO);
    const shown = [];
    for (const backend of new Set([...newest.map(({ path }) => this.backends.of(path)), ...opened])) {
      // A run that comes later gives its build times.
      const folder = backend.paths[0]?.replace(/passes_dump[^\\/]*$/, "") ?? "";
      const modified = all.find(({ path }) => path.startsWith(folder))?.modified;
      if (!this.known.has(backend) || this.known.get(backend)?.modified !== modified) {
        backend.forget();
        this.known.set(backend, { modified, marks: backend.query({ kind: "marks" }).catch(() => undefined) });
      }
      const marks = await this.known.get(backend)?.marks;
      if (marks) shown.push({ backend, marks });
    }
    const lensesOf = (all: typeof this.shown) =>
      JSON.stringify(all.map(({ backend, marks }) => [backend.paths, marks.sites]));
    // A click on a lens that is being redrawn is lost.
    const isSame = lensesOf(shown) === lensesOf(this.shown);
    this.shown = shown;
    if (!isSame) this.changes.fire();
    await this.showProblems();
  }

  /** A file's problems are those of the newest recording that it is part of, so that a mended one goes away. */
  private async showProblems(): Promise<void> {
    const byFile = new Map<string, Problem[]>();
    for (const { problems, sites } of this.shown.map(({ marks }) => marks)) {
      for (const { path } of [...problems, ...sites]) {
        if (path && !byFile.has(path))
          byFile.set(
            path,
            problems.filter((it) => it.path === path),
          );
      }
    }
    const entries = await Promise.all(
      [...byFile].map(async ([path, own]) => [await uriOf(path), own.map(diagnostic)] as const),
    );
    this.problems.clear();
    entries.forEach(([uri, diagnostics]) => this.problems.set(uri, diagnostics));
  }
}
