import type { JSX } from "preact";
import { countColumn, nameColumn, shareColumn, timeColumn } from "../../components/columns";
import { useLastSettled } from "../../components/hooks";
import { Table } from "../../components/Table";
import type { Column } from "../../components/table-layout";
import { Answered, Empty } from "../../components/text";
import { counted, duration, percent, time, unitForAll } from "../../format";
import type { RangeRow } from "../../host/types";
import { useApp, useQuery } from "../../state/app";
import { t } from "../../words/translate";

export function RangeTable({ filter }: { filter: string }): JSX.Element {
  const app = useApp();
  const latest = useQuery(() => {
    const range = app.state.range.value;
    return (
      range &&
      app.onBoard({
        kind: "range",
        start_ns: Math.round(range.span[0]),
        end_ns: Math.round(range.span[1]),
        lanes: range.lanes,
      })
    );
  });
  const shown = useLastSettled(latest);
  const range = app.state.range.value;
  if (!range) return <Empty>{t`Drag across the timeline to measure a range and see what ran in it.`}</Empty>;
  const start = range.span[0] - app.axisZeroNs.value;
  const end = range.span[1] - app.axisZeroNs.value;
  return (
    <Answered reply={shown}>
      {({ rows, slices, lanes, usage, rows_left_out }) => {
        const unit = unitForAll(rows.map((row) => row.mean_us));
        const varies = (key: "run" | "group") => rows.some((row) => row[key] !== rows[0]?.[key]);
        const [hasRuns, hasGroups] = [varies("run"), varies("group")];
        const columns: Column<RangeRow>[] = [
          nameColumn(t`Name`, (row) => row.name, 220),
          { heading: t`Run`, width: 100, value: (row) => (hasRuns ? row.run : null) },
          { heading: t`Lanes`, width: 150, value: (row) => (hasGroups ? row.group : null) },
          countColumn(t`Count`, (row) => row.count, t`Slices that touch the range`),
          timeColumn(t`In range`, unit, (row) => row.inside_us),
          shareColumn(t`Share`, (row) => row.share, t`Of the time that its group of lanes was busy in the range`),
          timeColumn(t`Mean`, unit, (row) => row.mean_us, t`Of the whole slices`),
        ];
        const facts = [
          t`${time(start)} to ${time(end)}`,
          t`${counted(slices, "slice")} in ${counted(lanes, "lane")}`,
          ...usage.map(({ name, busy }) => t`${name} ${percent(busy)} busy`),
          rows_left_out > 0 && t`${counted(rows_left_out, "shorter name")} not listed`,
        ];
        return (
          <>
            <p class="panel-summary">
              <strong>{duration((end - start) / 1000)}</strong> {facts.filter(Boolean).join(" · ")}
            </p>
            <Table
              label={t`Range`}
              rows={rows}
              columns={columns}
              filter={filter}
              isSelected={(row) => app.state.highlight.value?.functions?.[0] === row.name}
              onSelect={(row) => app.update({ highlight: { functions: [row.name] }, search: "" })}
            />
          </>
        );
      }}
    </Answered>
  );
}
