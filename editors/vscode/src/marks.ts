// Problems, code lenses and inlay hints, from what is open and from the workspace's newest recordings.

import * as vscode from "vscode";
import { bytes, counted, fullness, percent, roughDuration } from "../../../web/src/format";
import type { Destination } from "../../../web/src/host/editor-messages";
import type { Marks, Problem, Site } from "../../../web/src/host/types";
import { t, translated } from "../../../web/src/words/translate";
import { type Backend, type Backends, DEMO } from "./backend";
import { type BuiltFiles, currentLines, linesOf } from "./built-files";
import { LineMap } from "./line-map";
import { realPathOf, uriOf } from "./paths";
import type { Recordings } from "./recordings";
import type { Views } from "./views";

/** Each is read without being asked for, so they are few. One that failed does not count, or it would push out the last that worked. */
const NEWEST = 5;
const MOST_READ = 20;
const SETTLE_MS = 1000;
const { Error, Warning, Information } = vscode.DiagnosticSeverity;
const SEVERITIES = { error: Error, warning: Warning, note: Information };

/** `lines` follows the edits since the build. Without it, the problem is not in a source file. */
function diagnostic({ line, severity, code, message }: Problem, lines?: LineMap): vscode.Diagnostic {
  const lineNow = lines && line !== null ? lines.now(line) : line;
  const text = lineNow === undefined ? t`On line ${String(line)}, before the file was edited: ${message}` : message;
  const row = Math.max(0, (lineNow ?? 1) - 1);
  const range = new vscode.Range(row, 0, row, lineNow === undefined ? 0 : 1e4);
  return Object.assign(new vscode.Diagnostic(range, text, SEVERITIES[severity]), { code, source: "tilescope" });
}

/** The one line that defines a kernel or gives a scope its name, if there is just one. */
function lineNaming(name: string, lines: string[]): number | undefined {
  const forms = [`def ${name}(`, `name_hint="${name}"`, `name_hint='${name}'`];
  const found = lines.flatMap((line, index) => (forms.some((form) => line.includes(form)) ? [index + 1] : []));
  return found.length === 1 ? found[0] : undefined;
}

function figures(site: Site): [string, Destination][] {
  const { build, compilation, fullest, time_us, time_provenance, shared_bytes, registers, compile_ms, run } = site;
  const { residency } = site;
  const at = { build, compilation, function: site.function ?? undefined };
  const label = time_provenance === "recorded" ? "" : ` (${translated(time_provenance)})`;
  const resources = [
    shared_bytes !== null && t`${bytes(shared_bytes)} shared`,
    registers !== null && t`${registers} registers`,
    residency && t`${counted(residency.blocks_per_unit, "block")} per SM (limit: ${translated(residency.limited_by)})`,
  ].filter(Boolean);
  const all: ([string, Destination] | false)[] = [
    [`${site.name}: IR`, { view: "source", ...at }],
    time_us !== null && [
      roughDuration(time_us) + label,
      run ? { view: "timeline", run, function: site.name } : { view: "kernels", ...at },
    ],
    !!fullest?.limit_bytes && [t`${fullest.space} ${percent(fullness(fullest))} full`, { view: "memory", ...at }],
    resources.length > 0 && [resources.join(", "), { view: "kernels", ...at }],
    compile_ms !== null && [t`compiled in ${roughDuration(compile_ms * 1e3)}`, { view: "passes", ...at }],
  ];
  return all.filter((it) => !!it);
}

export class SourceMarks implements vscode.CodeLensProvider, vscode.InlayHintsProvider {
  private readonly changes = new vscode.EventEmitter<void>();
  readonly onDidChangeCodeLenses = this.changes.event;
  readonly onDidChangeInlayHints = this.changes.event;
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
    private readonly builtFiles: BuiltFiles,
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
      vscode.languages.registerInlayHintsProvider({ language: "python", scheme: "file" }, this),
      recordings.onChange(again),
      views.onOpenOrClose(again),
      vscode.workspace.onDidChangeTextDocument(({ document }) => document.uri.scheme === "file" && again()),
      // Closing a file drops the edits that were not saved, and opening one shows those made by other programs.
      vscode.workspace.onDidCloseTextDocument(again),
      vscode.workspace.onDidOpenTextDocument(again),
      backends.onChange((backend) => (this.known.delete(backend), again())),
    );
  }

  async provideCodeLenses(document: vscode.TextDocument): Promise<vscode.CodeLens[]> {
    const lines = linesOf(document.getText());
    const lenses = [];
    for (const { backend, site, lineMap } of await this.sitesIn(document)) {
      const line = lineMap?.now(site.place.line) ?? lineNaming(site.name, lines);
      if (line === undefined) continue;
      const range = new vscode.Range(line - 1, 0, line - 1, 0);
      for (const [title, to] of figures(site))
        lenses.push(new vscode.CodeLens(range, { title, command: "tilescope.go", arguments: [backend.paths, to] }));
    }
    return lenses;
  }

  /** A Triton kernel's report, at the end of each line that it is about. */
  async provideInlayHints(document: vscode.TextDocument, range: vscode.Range): Promise<vscode.InlayHint[]> {
    const hints = [];
    for (const { site, lineMap } of await this.sitesIn(document)) {
      for (const [builtLine, summary] of site.report) {
        const line = lineMap?.now(builtLine);
        if (line === undefined || line > document.lineCount) continue;
        const { end } = document.lineAt(line - 1).range;
        if (!range.contains(end)) continue;
        const tooltip = t`${summary} (${site.name}, kernel ${site.compilation + 1} of ${site.build})`;
        hints.push(Object.assign(new vscode.InlayHint(end, summary), { paddingLeft: true, tooltip }));
      }
    }
    return hints;
  }

  /** One for each kernel of the file, from the newest recording that has it. */
  private async sitesIn(document: vscode.TextDocument) {
    const path = await realPathOf(document.uri);
    const lines = linesOf(document.getText());
    const found = new Map<string, { backend: Backend; site: Site; lineMap: LineMap | undefined }>();
    for (const { backend, marks } of this.shown) {
      const lineMaps = this.lineMaps(backend, path, lines);
      // Of a kernel's variants, one that has a time is shown, or else the last.
      const sites = marks.sites.filter((site) => site.path === path).reverse();
      sites.sort((a, b) => Number(a.time_us === null) - Number(b.time_us === null));
      for (const site of sites)
        if (!found.has(site.name)) found.set(site.name, { backend, site, lineMap: lineMaps.get(site.build) });
    }
    return found.values();
  }

  /** For each of a backend's builds, from the file as it was built to these lines. */
  private lineMaps(backend: Backend, path: string, lines: string[]): Map<string | null, LineMap> {
    return new Map(this.builtFiles.versions(backend, path).map((file) => [file.build, new LineMap(file.lines, lines)]));
  }

  private async marksOf(backend: Backend): Promise<Marks | undefined> {
    // A run that comes later gives its build times.
    const folder = backend.paths[0]?.replace(/passes_dump[^\\/]*$/, "") ?? "";
    const modified = this.recordings.all.find(({ path }) => path.startsWith(folder))?.modified;
    if (!this.known.has(backend) || this.known.get(backend)?.modified !== modified) {
      backend.forget();
      this.known.set(backend, { modified, marks: backend.query({ kind: "marks" }).catch(() => undefined) });
    }
    return this.known.get(backend)?.marks;
  }

  private async update(): Promise<void> {
    const wanted = new Set<Backend>();
    let useful = 0;
    for (const { path } of this.recordings.all.filter(({ kind }) => kind !== "run").slice(0, MOST_READ)) {
      const backend = this.backends.of(path);
      wanted.add(backend);
      const marks = await this.marksOf(backend);
      if (marks?.sites.length && !marks.problems.some(({ code }) => code === "compile-failed")) useful++;
      if (useful === NEWEST) break;
    }
    for (const { backend } of this.views.all) if (backend.paths[0] !== DEMO) wanted.add(backend);
    // Nothing watches the files of the others.
    for (const backend of this.known.keys()) if (!wanted.has(backend)) this.known.delete(backend);
    const shown = [];
    for (const backend of wanted) {
      const marks = await this.marksOf(backend);
      if (!marks) continue;
      if (!this.shown.some((old) => old.marks === marks)) this.builtFiles.learn(backend, marks.files);
      shown.push({ backend, marks });
    }
    const lensesOf = (all: typeof this.shown) =>
      JSON.stringify(
        all.map(({ backend, marks }) => [backend.paths, marks.sites, marks.files.map((file) => file.built_at)]),
      );
    // A click on a lens that is being redrawn is lost.
    const isSame = lensesOf(shown) === lensesOf(this.shown);
    this.shown = shown;
    if (!isSame) this.changes.fire();
    await this.showProblems();
  }

  /** A file's problems are those of the newest recording that it is part of, so that a mended one goes away. */
  private async showProblems(): Promise<void> {
    const byFile = new Map<string, [vscode.Uri, vscode.Diagnostic[]]>();
    for (const { backend, marks } of this.shown) {
      for (const { path } of [...marks.problems, ...marks.sites]) {
        if (!path || byFile.has(path)) continue;
        const problems = marks.problems.filter((problem) => problem.path === path);
        const isSource = problems.length > 0 && this.builtFiles.versions(backend, path).length > 0;
        const lineMaps = this.lineMaps(backend, path, isSource ? await currentLines(path) : []);
        const diagnostics = problems.map((problem) => diagnostic(problem, lineMaps.get(problem.build)));
        byFile.set(path, [await uriOf(path), diagnostics]);
      }
    }
    this.problems.clear();
    byFile.forEach(([uri, diagnostics]) => this.problems.set(uri, diagnostics));
  }
}
