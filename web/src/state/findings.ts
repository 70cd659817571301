// Which findings are alike, and where each one leads.

import type { Code, Finding, Highlight } from "../host/types";
import type { App } from "./app";

/** With its number, by which a link names it. */
export type NumberedFinding = [index: number, finding: Finding];

/** Those that a Triton kernel's report raises, each at a source line. */
const REPORT_CODES: Code[] = ["narrow-access", "no-matrix-units", "conversion-in-loop", "register-spills"];

/** The table that explains a finding about a run. */
const PANEL_OF: Partial<Record<Code, string>> = {
  "runtime-failure": "failures",
  "unchecked-task": "dump",
  "open-scope": "rings",
  "bound-by-pipe": "pipes",
  "idle-pipes": "pipes",
  "gpu-launched-late": "gaps",
  "gpu-synchronised": "gaps",
  "gpu-waiting": "gaps",
  "exposed-communication": "gpu",
  "exposed-copies": "gpu",
  "dominant-kernel": "gpu",
  "straggler-rank": "ranks",
};

/** Findings of one code are alike if they are about the ranks of one job, or about one build. */
export function likeFindings(app: App, findings: NumberedFinding[]): NumberedFinding[][] {
  const { dispatches = [], gpu_jobs = [] } = app.summary.value.value ?? {};
  const jobOfRun = new Map<string | null, number>();
  [...dispatches, ...gpu_jobs].forEach(({ ranks }, job) => ranks.forEach(({ name }) => jobOfRun.set(name, job)));
  const groups = new Map<string, NumberedFinding[]>();
  for (const [index, finding] of findings) {
    const key = JSON.stringify([finding.code, finding.build?.name ?? jobOfRun.get(finding.run) ?? [index]]);
    const group = groups.get(key) ?? [];
    group.push([index, finding]);
    groups.set(key, group);
  }
  return [...groups.values()];
}

/** `crates/export/src/page/highlights.rs` records the same for a page. */
function highlightOf(app: App, finding: Finding): Highlight | null {
  const { functions = [], tasks = [], static_path, stretches } = finding.evidence ?? {};
  // A straggler is seen by comparing ranks, so its functions are lit in all of them.
  const run = finding.code === "straggler-rank" ? undefined : (finding.run ?? undefined);
  if (static_path) return { run, path: "static" };
  // The one task is only that after the longest stretch.
  if (stretches && tasks.length === 1) return null;
  if (tasks.length > 0 && !app.entry.value?.is_log) return { run, tasks };
  return functions.length > 0 ? { run, functions } : null;
}

/** Goes to a finding's run or build, and shows its evidence. */
export function showFinding(app: App, [index, finding]: NumberedFinding): void {
  const { build, location, code, run } = finding;
  if (build && location?.line && REPORT_CODES.includes(code)) {
    const source = { file: location.file, line: location.line };
    return app.builds.showPlace(build, { view: "source", source, innermost: false, finding: index, panel: "details" });
  }
  if (build) {
    const panel = code === "perf-hint" ? "hints" : build.space ? "ir" : "details";
    return app.builds.showPlace(build, { finding: index, panel });
  }
  if (run !== null && !app.isAboutShown(finding)) app.show(run);
  const { tasks = [], window_us, argument, stretches } = finding.evidence ?? {};
  if (argument && tasks[0] && run !== null) {
    app.select({ finding: index, search: "" });
    return app.dumps.showTensor({ of: "task", run, task: tasks[0], argument: argument[0], stage: argument[1] });
  }
  if (PANEL_OF[code]) app.update({ panel: PANEL_OF[code] });
  const highlight = highlightOf(app, finding);
  const selection = { finding: index, highlight, search: "", run: run && app.runToKeep(run) };
  if (window_us && run && !stretches) return app.showStretch(run, window_us, selection);
  app.select({ ...selection, window: null, view: code === "dependency-cycle" ? "graph" : "timeline" });
  app.reveal.value = highlight && "lit";
}
