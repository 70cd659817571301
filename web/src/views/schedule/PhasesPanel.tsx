import type { JSX } from "preact";
import { countColumn, shareColumn, textColumn, timeColumn } from "../../components/columns";
import { Table } from "../../components/Table";
import type { Column } from "../../components/table-layout";
import { Answered } from "../../components/text";
import { duration, MICROSECONDS as US } from "../../format";
import type { Limit, Limits, Phase } from "../../host/types";
import { useApp } from "../../state/app";
import { useCriticalPath } from "../../state/per-run";
import { t } from "../../words/translate";

export const LIMIT_NAMES: Record<Limit, string> = {
  "cube-cores": t`cube capacity`,
  "vector-cores": t`vector capacity`,
  threads: t`threads`,
  dependencies: t`dependencies`,
  scheduling: t`scheduling`,
};

/** The times from which the limit was chosen. It is the greatest of them. */
function describeBounds(limits: Limits): string[] {
  const path = limits.is_path_queued
    ? t`dependency path ${duration(limits.unqueued_path_us)} if no block waited for a core`
    : t`dependency path ${duration(limits.dependency_bound_us)}`;
  const engines = limits.engine_bounds.map(({ engine, limit, bound_us }) =>
    limit === "threads"
      ? t`${engine} work ${duration(bound_us)} a thread`
      : t`${engine} work ${duration(bound_us)} a core`,
  );
  const stall = limits.binding === "scheduling" ? [t`stall ${duration(limits.bound_us)}`] : [];
  return [...stall, path, ...engines];
}

export function PhasesPanel({ filter }: { filter: string }): JSX.Element {
  const app = useApp();
  const show = ({ window_us, functions }: Phase) => {
    const run = app.entry.value?.name ?? "";
    app.showStretch(run, window_us, { highlight: functions.length > 0 ? { run, functions } : null });
  };
  return (
    <Answered reply={useCriticalPath()}>
      {({ limits }) => {
        const { phases, binding, engine_bounds } = limits;
        const offsetUs = app.reportOffsetUs.value;
        const isOnCpu = engine_bounds.some(({ limit }) => limit === "threads");
        const repeats = phases.some((phase) => phase.count > 1);
        const columns: Column<Phase>[] = [
          textColumn(t`Functions`, 250, (phase) => phase.names.join(", ") || t`(idle)`),
          textColumn(t`Limit`, 120, (phase) => LIMIT_NAMES[phase.limit]),
          timeColumn(
            t`From`,
            US,
            (phase) => phase.window_us[0] + offsetUs,
            t`Its first occurrence, on the timeline's axis`,
          ),
          timeColumn(t`Length`, US, (phase) => phase.total_us, t`Of all its occurrences`),
          countColumn(t`Times`, (phase) => (repeats ? phase.count : null)),
          shareColumn(t`Cube use`, (phase) => (isOnCpu ? null : phase.cube_use)),
          shareColumn(isOnCpu ? t`Thread use` : t`Vector use`, (phase) => phase.vector_use),
        ];
        return (
          <>
            <p class="panel-summary">
              <strong>{t`Bound by ${LIMIT_NAMES[binding]}`}</strong> {describeBounds(limits).join(" · ")}
            </p>
            <Table label={t`Phases`} rows={phases} columns={columns} filter={filter} onSelect={show} />
          </>
        );
      }}
    </Answered>
  );
}
