// The questions that commands answer for every run. The window asks them about the one whose tables are shown.

import { type AnswerOf, MAX_ROWS } from "../host/host";
import type { Finding } from "../host/types";
import { type App, useQuery } from "./app";
import { type Outcome, partOf } from "./resource";

type OfRun<Kind extends "critical_path" | "scheduling" | "deps" | "gpu"> = AnswerOf<Kind>["runs"][number];
type WithFindings<Value> = Outcome<Value> & { findings: Finding[] };

function ofOnlyRun<Run>(outcome: Outcome<{ runs: Run[]; findings: Finding[] }>): WithFindings<Run> {
  return { ...partOf(outcome, ({ runs }) => runs[0]), findings: outcome.value?.findings ?? [] };
}

/** It takes the longest gaps, however short they are, so that a change of the threshold needs no new answer. */
export function useCriticalPath(isWanted: (app: App) => boolean = () => true): WithFindings<OfRun<"critical_path">> {
  return ofOnlyRun(
    useQuery((app) => (isWanted(app) ? app.onRun({ kind: "critical_path", gap: 0, top: MAX_ROWS }) : null)),
  );
}

export function useEstimate(): Outcome<OfRun<"critical_path">["what_if"]> {
  const outcome = useQuery((app) => {
    const scale = app.state.scales.value;
    return scale.length > 0 ? app.onRun({ kind: "critical_path", gap: 0, top: 0, scale }) : null;
  });
  return partOf(outcome, ({ runs }) => runs[0]?.what_if);
}

export function useScheduling(): WithFindings<OfRun<"scheduling">> {
  return ofOnlyRun(useQuery((app) => app.onRun({ kind: "scheduling", top: MAX_ROWS })));
}

export function useGpuTime(): WithFindings<OfRun<"gpu">> {
  return ofOnlyRun(useQuery((app) => app.onRun({ kind: "gpu", top: MAX_ROWS })));
}

export function useDeps(): WithFindings<OfRun<"deps">> {
  return ofOnlyRun(useQuery((app) => app.onRun({ kind: "deps" })));
}
