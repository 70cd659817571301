// Rank against function. The ranks that hold the others up come first, and so do the functions that differ most.

import { ListFilter, TriangleAlert } from "lucide-preact";
import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import { textColumn, timeColumn } from "../../components/columns";
import { TextBox, Toolbar } from "../../components/controls";
import type { Column } from "../../components/table-layout";
import { Table } from "../../components/Table";
import { Answered, Empty, Facts } from "../../components/text";
import { clamp, counted, duration, roughDuration, unitForAll } from "../../format";
import type { RankedFunction, RankRow, RankTable } from "../../host/types";
import { App, useApp, useArranged } from "../../state/app";
import { t } from "../../words/translate";
import { GpuRanks } from "../gpu/GpuRanks";

const MAX_FUNCTIONS = 40;

/** Lights a function on one rank, among all the ranks' lanes. */
function showRank(app: App, table: RankTable, run: string, name: string | null): void {
  app.show(table.name);
  app.update({ view: "timeline", run });
  app.light(name === null ? { run } : { run, functions: [name] });
}

function columnsOf(app: App, table: RankTable): Column<RankRow>[] {
  const unit = unitForAll(table.functions.map(({ max_us }) => max_us));
  // One scale for all functions, so that the strongest colour is the greatest difference.
  const widest = Math.max(...table.functions.map(({ min_us, max_us }) => max_us - min_us), Number.MIN_VALUE);
  const functionColumn = ({ name, median_us }: RankedFunction, at: number): Column<RankRow> => {
    const hint = t`The time during which it ran on any core. Its median is ${duration(median_us)}`;
    const column = timeColumn<RankRow>(name, unit, (rank) => rank.function_us[at] ?? null, hint);
    const render = (rank: RankRow, text: string) => {
      const excess = ((rank.function_us[at] ?? median_us) - median_us) / widest;
      const show = (event: MouseEvent) => {
        event.stopPropagation();
        showRank(app, table, rank.name, name);
      };
      return (
        <button
          type="button"
          class={excess < 0 ? "heat less" : "heat more"}
          style={{ "--strength": Math.abs(excess) }}
          tabIndex={-1}
          onClick={show}
        >
          {text}
        </button>
      );
    };
    return { ...column, width: clamp(column.width, 88, 168), render };
  };
  const rankName = (rank: RankRow, text: string) => (
    <span class="named" title={rank.name}>
      <span class="ellipsis">{text}</span>
      {rank.is_straggler && <TriangleAlert size={14} class="severity warning" role="img" aria-label={t`straggler`} />}
    </span>
  );
  return [
    { ...textColumn<RankRow>(t`Rank`, 168, (rank) => rank.name), render: rankName },
    timeColumn(t`Makespan`, unit, (rank) => rank.makespan_us),
    timeColumn(t`Excess`, unit, (rank) => rank.excess_us),
    textColumn(t`Slowest in`, 128, (rank) => rank.excess_function),
    ...table.functions.slice(0, MAX_FUNCTIONS).map(functionColumn),
  ];
}

function DispatchRanks({ table, filter }: { table: RankTable; filter: string }): JSX.Element {
  const app = useApp();
  const columns = useMemo(() => columnsOf(app, table), [table]);
  return (
    <Table
      label={t`Ranks`}
      rows={table.ranks}
      columns={columns}
      filter={filter}
      isSelected={(rank) => rank.name === app.state.run.value}
      onSelect={(rank) => showRank(app, table, rank.name, rank.excess_function)}
    />
  );
}

export function RanksPanel({ filter }: { filter: string }): JSX.Element {
  const app = useApp();
  const [table, job] = [app.rankTable.value, app.gpuJob.value];
  if (table) return <DispatchRanks table={table} filter={filter} />;
  if (job) return <GpuRanks job={job} filter={filter} />;
  return (
    <Answered reply={app.summary.value}>
      {() => <Empty>{t`Open the folder that holds the runs or the traces of all ranks.`}</Empty>}
    </Answered>
  );
}

export function RanksView(): JSX.Element {
  const table = useApp().rankTable.value;
  const filter = useArranged("filter of ranks", "");
  return (
    <>
      <Toolbar label={t`Ranks`}>
        <TextBox
          label={t`Search ranks`}
          icon={ListFilter}
          value={filter.value}
          onChange={(text) => (filter.value = text)}
        />
        {table && (
          <span class="muted ellipsis">
            {t`${counted(table.ranks.length, "rank")}. Orange is longer than the function's median, and blue is shorter.`}{" "}
            {table.functions.length > MAX_FUNCTIONS && t`The ${MAX_FUNCTIONS} functions that differ most are shown.`}
          </span>
        )}
      </Toolbar>
      <RanksPanel filter={filter.value} />
    </>
  );
}

/** What the details say of all ranks together, until one is chosen. */
export function RanksDetails(): JSX.Element {
  const app = useApp();
  const table = app.rankTable.value;
  if (!table) return <Answered reply={app.summary.value}>{() => null}</Answered>;
  const makespans = table.ranks.flatMap(({ makespan_us }) => makespan_us ?? []);
  const straggler = table.ranks.find(({ is_straggler }) => is_straggler);
  return (
    <>
      <header>
        <h2>{table.name}</h2>
        <p class="headline">{counted(table.ranks.length, "rank")}</p>
      </header>
      <Facts
        facts={[
          [
            t`Makespan`,
            makespans.length > 0 && t`${duration(Math.min(...makespans))} to ${duration(Math.max(...makespans))}`,
          ],
          [t`Straggler`, straggler?.name ?? t`none`],
        ]}
      />
      <Facts title={t`Functions that differ most`}>
        {table.functions.slice(0, 8).map(({ name, min_us, max_us }) => (
          <button
            key={name}
            type="button"
            class="list-row"
            title={name}
            onClick={() => app.light({ functions: [name] })}
          >
            <span class="ellipsis">{name}</span>
            <span class="number muted">{t`by ${roughDuration(max_us - min_us)}`}</span>
          </button>
        ))}
      </Facts>
    </>
  );
}
