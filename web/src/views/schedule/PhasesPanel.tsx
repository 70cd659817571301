import type { JSX } from "preact";
import { countColumn, shareColumn, textColumn, timeColumn } from "../../components/columns";
import { type Column, Table } from "../../components/Table";
import { Answered } from "../../components/text";
import { duration, MICROSECONDS as US } from "../../format";
import type { Limit, Phase } from "../../host/types";
import { useApp, useQuery } from "../../state/app";

export const LIMIT_NAMES: Record<Limit, string> = {
  "cube-cores": "cube capacity",
  "vector-cores": "vector capacity",
  threads: "threads",
  dependencies: "dependencies",
  scheduling: "scheduling",
};

export function PhasesPanel({ filter }: { filter: string }): JSX.Element {
  const app = useApp();
  const show = ({ window_us, functions }: Phase) => {
    const run = app.entry.value?.name ?? "";
    app.showStretch(run, window_us, { highlight: functions.length > 0 ? { run, functions } : null });
  };
  return (
    <Answered reply={useQuery(() => app.onRun({ kind: "limits" }))}>
      {({ phases, binding, dependency_bound_us, engine_bounds }) => {
        const repeats = phases.some((phase) => phase.count > 1);
        const columns: Column<Phase>[] = [
          textColumn("Functions", 250, (phase) => phase.names.join(", ") || "(idle)"),
          textColumn("Limit", 120, (phase) => LIMIT_NAMES[phase.limit]),
          timeColumn("From", US, (phase) => phase.window_us[0], "Its first occurrence"),
          timeColumn("Length", US, (phase) => phase.total_us, "Of all its occurrences"),
          countColumn("Times", (phase) => (repeats ? phase.count : null)),
          shareColumn("Cube use", (phase) => phase.cube_use),
          shareColumn("Vector use", (phase) => phase.vector_use),
        ];
        const bounds = [
          `dependency path ${duration(dependency_bound_us)}`,
          ...engine_bounds.map((it) => `${it.engine} work ${duration(it.bound_us)} a core`),
        ];
        return (
          <>
            <p class="panel-summary">
              <strong>Bound by {LIMIT_NAMES[binding]}</strong> {bounds.join(" · ")}
            </p>
            <Table label="Phases" rows={phases} columns={columns} filter={filter} onSelect={show} />
          </>
        );
      }}
    </Answered>
  );
}
