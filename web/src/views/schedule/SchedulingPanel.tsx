import type { ComponentChildren, JSX } from "preact";
import { countColumn, shareColumn, textColumn, timeColumn } from "../../components/columns";
import { Select } from "../../components/controls";
import { Table } from "../../components/Table";
import type { Column } from "../../components/table-layout";
import { Answered, Empty } from "../../components/text";
import { percent, rowCount, taskName, MICROSECONDS as US } from "../../format";
import type { Chain, CoreSwitches, EarlyDispatch, Overhead, Ranked, Setup } from "../../host/types";
import { useApp, useArranged } from "../../state/app";
import { useScheduling } from "../../state/per-run";
import { t } from "../../words/translate";

const REPORTS = [
  ["chains", t`Single-dependency chains`],
  ["early_dispatch", t`Early dispatch`],
  ["longest_setups", t`Longest setups`],
  ["largest_setup_shares", t`Largest shares of setup`],
  ["overhead", t`Scheduler overhead`],
] as const;
type Report = (typeof REPORTS)[number][0];

const NO_SETUP = t`These records have no setup times; the runtime has written them since June 2026.`;
const NEEDS: Record<Report, string> = {
  chains: t`Chains need the task graph. Record it with enable_dep_gen=True.`,
  early_dispatch: t`This needs collection level 2, and a task graph with early_dispatch marks.`,
  longest_setups: NO_SETUP,
  largest_setup_shares: NO_SETUP,
  overhead: t`This needs collection level 2 and the task graph: enable_chip_swimlane=2, enable_dep_gen=True.`,
};

const CHAIN_COLUMNS: Column<Chain>[] = [
  textColumn(t`Chain`, 520, (chain) => chain.tasks.map(taskName).join(" → ")),
  countColumn(t`Tasks`, (chain) => chain.length),
  timeColumn(t`Gaps`, US, (chain) => chain.gaps_us, t`The time between its tasks, which merging them would save`),
];
const EARLY_COLUMNS: Column<EarlyDispatch>[] = [
  textColumn(t`Task`, 280, taskName),
  textColumn(t`Early slices`, 110, (row) =>
    row.early_slices === null ? t`unknown` : t`${row.early_slices} of ${row.slices}`,
  ),
  timeColumn(t`Lead`, US, (row) => row.lead_us, t`From its first dispatch to its predecessors' last finish`),
];
const SETUP_COLUMNS: Column<Setup>[] = [
  textColumn(t`Task`, 240, taskName),
  textColumn(t`Core`, 80, (row) => row.core),
  timeColumn(t`Setup`, US, (row) => row.setup_us),
  timeColumn(t`Duration`, US, (row) => row.duration_us),
  shareColumn(t`Share`, (row) => row.share),
];
const SWITCH_COLUMNS: Column<CoreSwitches>[] = [
  textColumn(t`Core`, 100, (row) => row.label),
  countColumn(t`Switches`, (row) => row.count, t`From one slice's end to the start of one that was already dispatched`),
  timeColumn(t`Mean`, US, (row) => row.mean_us),
  timeColumn(t`Total`, US, (row) => row.total_us),
];

function describeOverhead({ engines, all_overhead, has_overhead }: Overhead): string {
  const shares = [
    ...engines.map(({ engine, share }) => [engine, share] as const),
    [t`on every engine`, all_overhead],
    [t`on every engine that had work`, has_overhead],
  ] as const;
  const listed = shares.map(([name, share]) => `${name} ${percent(share, 1)}`).join(" · ");
  return t`Share of the run in which a task waited beside an idle core: ${listed}`;
}

export function SchedulingPanel({ filter }: { filter: string }): JSX.Element {
  const app = useApp();
  const report = useArranged<Report>("report on scheduling", "chains");
  const run = app.entry.value?.name ?? "";
  const frame = (summary: string, content: ComponentChildren) => (
    <>
      <div class="panel-summary">
        <Select
          label={t`Report`}
          value={report.value}
          options={REPORTS}
          onChange={(chosen) => (report.value = chosen)}
        />
        {summary}
      </div>
      {content}
    </>
  );
  const missing = () => frame("", <Empty>{NEEDS[report.value]}</Empty>);
  const list = <Row,>(ranked: Ranked<Row> | null, columns: Column<Row>[], onSelect: (row: Row) => void) => {
    if (!ranked) return missing();
    return frame(
      rowCount(ranked.rows.length, ranked.total),
      <Table
        key={report.value}
        label={t`Report`}
        rows={ranked.rows}
        columns={columns}
        filter={filter}
        onSelect={onSelect}
      />,
    );
  };
  const showChain = ({ tasks, window_us }: Chain) => {
    const highlight = { run, tasks: tasks.map(({ id }) => id) };
    if (window_us && app.view.value === "timeline") app.showStretch(run, window_us, { highlight });
    else app.light(highlight);
  };
  const showLead = ({ id, window_us }: EarlyDispatch) => {
    if (window_us) app.showStretch(run, window_us, { task: { run, id }, highlight: { run, tasks: [id] } });
    else app.goToTask({ run, id });
  };
  return (
    <Answered reply={useScheduling()}>
      {(reports) => {
        switch (report.value) {
          case "chains":
            return list(reports.chains, CHAIN_COLUMNS, showChain);
          case "early_dispatch":
            return list(reports.early_dispatch, EARLY_COLUMNS, showLead);
          case "overhead":
            if (!reports.overhead) return missing();
            return frame(
              describeOverhead(reports.overhead),
              <Table label={t`Switches`} rows={reports.overhead.switches} columns={SWITCH_COLUMNS} filter={filter} />,
            );
          default:
            return list(reports[report.value], SETUP_COLUMNS, ({ slice }) => app.goTo(slice, "zoom"));
        }
      }}
    </Answered>
  );
}
