import type { JSX } from "preact";
import { countColumn, nameColumn, shareColumn, timeColumn } from "../../components/columns";
import { Table } from "../../components/Table";
import type { Column } from "../../components/table-layout";
import { Answered } from "../../components/text";
import { MICROSECONDS, unitForAll } from "../../format";
import type { FunctionRow, Highlight } from "../../host/types";
import { useApp } from "../../state/app";
import { t } from "../../words/translate";
import { durationColumns, lighting } from "./duration-columns";
import { RaceSummary, trafficColumns } from "./traffic";

/** In every run on the timeline, so that ranks can be compared. */
export function highlightOfFunction({ label }: { label: string }): Highlight {
  return { functions: [label] };
}

export function FunctionsTable({ filter }: { filter: string }): JSX.Element {
  const app = useApp();
  return (
    <Answered reply={app.functions.value}>
      {({ runs }) => {
        const rows = runs[0]?.functions ?? [];
        const [unit, small] = [unitForAll(rows.map((row) => row.mean_us)), MICROSECONDS];
        const counters = rows.find((row) => row.pmu)?.pmu?.counters ?? [];
        const share = shareColumn<FunctionRow>(
          runs[0]?.kind === "run" ? t`Share` : t`Self share`,
          (row) => row.share,
          t`Of all functions' time; in a trace, of self time`,
        );
        const columns: Column<FunctionRow>[] = [
          nameColumn(t`Function`, (row) => row.label, runs[0]?.kind === "run" ? 170 : 280),
          ...durationColumns<FunctionRow>(app, unit, highlightOfFunction, [
            timeColumn(t`Self`, unit, (row) => row.self_us),
            share,
            ...trafficColumns(app.verification.races.value.value),
          ]),
          { heading: t`Cores`, width: 92, value: (row) => row.by_core_kind.map((part) => part.kind).join(" ") || null },
          timeColumn(t`With setup`, unit, (row) => row.total_with_setup_us, t`The total, from receiving each task`),
          timeColumn(t`Setup`, small, (row) => row.mean_setup_us, t`Mean time from receiving the task to starting it`),
          timeColumn(t`Dispatch to start`, small, (row) => row.mean_head_us, t`Mean time from dispatch to start`),
          timeColumn(
            t`End to finish`,
            small,
            (row) => row.mean_tail_us,
            t`Mean time from the end until the scheduler saw it`,
          ),
          ...counters.map(({ name }, at) =>
            countColumn<FunctionRow>(name, (row) => row.pmu?.counters[at]?.mean ?? null, t`Mean for a slice`),
          ),
        ];
        return (
          <>
            <RaceSummary />
            <Table
              label={t`Functions`}
              rows={rows}
              columns={columns}
              filter={filter}
              sortedBy={`${t`Total`} ${unit.name}`}
              {...lighting<FunctionRow>(app, highlightOfFunction)}
            />
          </>
        );
      }}
    </Answered>
  );
}
