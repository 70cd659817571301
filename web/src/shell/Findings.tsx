import { ChevronDown, ChevronUp } from "lucide-preact";
import type { JSX } from "preact";
import { Button } from "../components/controls";
import { findingTitle, SeverityIcon } from "../components/findings";
import { Answered, Prose } from "../components/text";
import { counted, roughDuration } from "../format";
import type { Finding, Highlight } from "../host/types";
import { type App, useApp, usePreference } from "../state/app";
import { REPORT_CODES } from "../views/kernels/ReportPanel";

const CHIEF = 3;
const MOST_LISTED = 200;

/** The table that explains a finding about a run. */
const PANEL_OF: Partial<Record<Finding["code"], string>> = {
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
};

/** Goes to a finding's run, and lights its evidence. */
function showFinding(app: App, finding: Finding, index: number): void {
  if (app.state.finding.value === index && !app.state.slice.value) return app.select();
  if (finding.build && finding.location?.line && REPORT_CODES.includes(finding.code)) {
    const source = { file: finding.location.file, line: finding.location.line };
    return app.builds.showPlace(finding.build, {
      view: "source",
      source,
      innermost: false,
      finding: index,
      panel: "details",
    });
  }
  if (finding.build) {
    const panel = finding.code === "perf-hint" ? "hints" : finding.build.space ? "ir" : "details";
    return app.builds.showPlace(finding.build, { finding: index, panel });
  }
  if (finding.run !== null && !app.isAboutShown(finding)) app.show(finding.run);
  const { functions = [], tasks = [], static_path, window_us, argument } = finding.evidence ?? {};
  if (argument && tasks[0] && finding.run !== null) {
    app.select({ finding: index, search: "" });
    return app.dumps.showTensor({
      of: "task",
      run: finding.run,
      task: tasks[0],
      argument: argument[0],
      stage: argument[1],
    });
  }
  if (PANEL_OF[finding.code]) app.update({ panel: PANEL_OF[finding.code] });
  if (finding.code === "straggler-rank" && app.entry.value?.has_gpu_events) app.update({ panel: "ranks" });
  // A straggler is seen by comparing ranks, so its functions are lit in all of them.
  const run = finding.code === "straggler-rank" ? undefined : (finding.run ?? undefined);
  const highlight: Highlight | null = static_path
    ? { run, path: "static" }
    : tasks.length > 0 && !app.entry.value?.is_log
      ? { run, tasks }
      : functions.length > 0
        ? { run, functions }
        : null;
  const selection = { finding: index, highlight, search: "", run: finding.run && app.runToKeep(finding.run) };
  // The window is placed on the axis, which a run that has only just been shown does not have yet.
  if (window_us && finding.run && app.layout.value.value) return app.showStretch(finding.run, window_us, selection);
  app.select({ ...selection, window: null, view: finding.code === "dependency-cycle" ? "graph" : "timeline" });
  app.reveal.value = highlight && "lit";
}

function FindingButton({
  finding,
  index,
  isBrief,
}: {
  finding: Finding;
  index: number;
  isBrief: boolean;
}): JSX.Element {
  const app = useApp();
  const hasSeveralRuns = isBrief
    ? (app.catalog.value.value?.entries.length ?? 0) > 1
    : (app.board.value?.runs.length ?? 0) > 1;
  const ofBuild = isBrief && (app.catalog.value.value?.builds.length ?? 0) > 1 && finding.build?.name;
  const run =
    ofBuild ||
    (hasSeveralRuns && finding.run !== null && (isBrief || !finding.message.startsWith(finding.run)) && finding.run);
  return (
    <button
      type="button"
      class="list-row"
      aria-current={app.state.finding.value === index}
      title={finding.message}
      onClick={() => showFinding(app, finding, index)}
    >
      <SeverityIcon finding={finding} />
      <span class="ellipsis">
        {!isBrief && run && <span class="muted">{run} </span>}
        {isBrief ? findingTitle(finding) : <Prose text={finding.message} />}
        {isBrief && run && <span class="muted"> {run}</span>}
      </span>
      {finding.at_stake_us !== null && (
        <span
          class="number muted"
          title={finding.is_lower_bound ? "A lower bound on the run's length" : "The time at stake"}
        >
          {finding.is_lower_bound && (isBrief ? "≥ " : "lower bound ")}
          {roughDuration(finding.at_stake_us)}
        </span>
      )}
    </button>
  );
}

/** The few that matter most to what is shown. */
export function ChiefFindings(): JSX.Element | null {
  const app = useApp();
  const own = app.rankedFindings.value.filter(
    // The memory map says this itself, where it can be changed.
    ([, finding]) => app.isAboutShown(finding) && finding.code !== "assumed-platform",
  );
  const isFolded = usePreference("findings are folded", false);
  const worst = own[0]?.[1];
  if (!worst) return null;
  return (
    <section class="chief-findings" aria-label="Chief findings">
      {isFolded.value ? (
        <p class="list-row muted">
          <SeverityIcon finding={worst} />
          {counted(own.length, "finding")}
        </p>
      ) : (
        own
          .slice(0, CHIEF)
          .map(([index, finding]) => <FindingButton key={index} finding={finding} index={index} isBrief={false} />)
      )}
      <Button
        label={isFolded.value ? "Unfold the findings" : "Fold the findings"}
        icon={isFolded.value ? ChevronDown : ChevronUp}
        onClick={() => (isFolded.value = !isFolded.value)}
      />
    </section>
  );
}

export function AllFindings(): JSX.Element {
  const app = useApp();
  return (
    <Answered reply={app.findings.value}>
      {(findings) => (
        <>
          {app.rankedFindings.value.slice(0, MOST_LISTED).map(([index, finding]) => (
            <FindingButton key={index} finding={finding} index={index} isBrief />
          ))}
          {findings.length === 0 && <p class="list-row muted">None</p>}
          {findings.length > MOST_LISTED && <p class="list-row muted">and {findings.length - MOST_LISTED} more</p>}
        </>
      )}
    </Answered>
  );
}
