// A log's counts over all its runs, and the C of the block that is selected.

import type { JSX } from "preact";
import { CodeView } from "../../components/code/CodeView";
import { countColumn, shareColumn, textColumn } from "../../components/columns";
import { Table } from "../../components/Table";
import type { Column } from "../../components/table-layout";
import { Answered, Empty } from "../../components/text";
import { counted, decimal } from "../../format";
import type { Cycles, Operation } from "../../host/types";
import { type App, useApp, useQuery } from "../../state/app";
import { t } from "../../words/translate";
import { highlightOfFunction } from "./FunctionsTable";

function selectedBlock({ state, details }: App): string | undefined {
  return state.slice.value ? details.value.value?.name : state.highlight.value?.functions?.[0];
}

function columnsOf({ operations, tiled }: Cycles): Column<Operation>[] {
  const nests = operations.some((row) => row.self_cycles !== row.total_cycles);
  const tiles = (row: Operation) => tiled.find(({ name }) => name === row.name);
  const cycles = (heading: string, value: (row: Operation) => number | null, hint?: string) => ({
    ...countColumn(heading, value, hint),
    width: 100,
  });
  return [
    textColumn(t`Operation`, 170, (row) => row.label),
    textColumn(t`Type`, 80, (row) => row.op),
    countColumn(t`Count`, (row) => row.count),
    cycles(t`Total`, (row) => row.total_cycles),
    cycles(t`Self`, (row) => (nests ? row.self_cycles : null), t`Without the blocks and tiles that it holds`),
    shareColumn(nests ? t`Self share` : t`Share`, (row) => row.share),
    cycles(t`Min`, (row) => row.min_cycles),
    cycles(t`Median`, (row) => row.median_cycles),
    cycles(t`Max`, (row) => row.max_cycles),
    shareColumn(t`DMA share`, (row) => tiles(row)?.dma_share ?? null, t`Before and after the kernel`),
  ];
}

export function CyclesTable({ filter }: { filter: string }): JSX.Element {
  const app = useApp();
  const reply = useQuery(({ entry }) => (entry.value ? { kind: "cycles", run: entry.value.name } : null));
  const selected = selectedBlock(app);
  return (
    <Answered reply={reply}>
      {(cycles) => (
        <>
          <p class="panel-summary">
            <span class="ellipsis">
              {t`Cycles over ${counted(cycles.runs, "run")}`}
              {cycles.probe_cycles !== null && t`, less ${decimal(cycles.probe_cycles)} for each probe`}.{" "}
              {cycles.types
                .flatMap(({ name, share }) => (name ? `${name} ${decimal(share * 100, 1)}%` : []))
                .join(", ")}
            </span>
          </p>
          <Table
            label={t`Cycles`}
            rows={cycles.operations.toSorted((a, b) => b.total_cycles - a.total_cycles)}
            columns={columnsOf(cycles)}
            filter={filter}
            sortedBy={t`Total`}
            isSelected={(row) => row.label === selected}
            onSelect={(row) => app.light(highlightOfFunction(row))}
          />
        </>
      )}
    </Answered>
  );
}

export function BlockSourcePanel(): JSX.Element {
  const reply = useQuery((app) => {
    const [run, label] = [app.entry.value?.name, selectedBlock(app)];
    return run !== undefined && label !== undefined ? { kind: "block_source", run, label } : null;
  });
  if (selectedBlock(useApp()) === undefined) return <Empty>{t`Select a block to see its C.`}</Empty>;
  return (
    <Answered reply={reply}>
      {({ path, text, tile_loop }) => (
        <>
          <p class="panel-summary">
            <span class="ellipsis">{t`${path}, without probes`}</span>
          </p>
          <CodeView label={t`C source`} diff={text} lit={tile_loop === null ? [] : [tile_loop]} />
        </>
      )}
    </Answered>
  );
}
