import { countColumn, timeColumn } from "../../components/columns";
import { Histogram } from "../../components/Histogram";
import type { Column } from "../../components/table-layout";
import type { Unit } from "../../format";
import type { FunctionRow, Highlight, WorkerRow } from "../../host/types";
import type { App } from "../../state/app";
import { definitionOf } from "../../words/terms";
import { t } from "../../words/translate";

type Row = FunctionRow | WorkerRow;

/** How a row lights its slices. */
export function lighting<Own>(
  app: App,
  highlightOf: (row: Own) => Highlight,
): { isSelected: (row: Own) => boolean; onSelect: (row: Own) => void } {
  const isSelected = (row: Own) => JSON.stringify(app.state.highlight.value) === JSON.stringify(highlightOf(row));
  return { isSelected, onSelect: (row) => (isSelected(row) ? app.select() : app.light(highlightOf(row))) };
}

/** The columns that functions and workers share. `share` goes after the total. */
export function durationColumns<Own extends Row>(
  app: App,
  unit: Unit,
  highlightOf: (row: Own) => Highlight,
  share: Column<Own>[] = [],
): Column<Own>[] {
  const extreme = (name: string, value: "min_us" | "max_us", which: "shortest" | "longest"): Column<Own> => {
    const column = timeColumn<Own>(
      name,
      unit,
      (row) => row[value],
      which === "longest"
        ? t`The longest slice. Click a value to go there`
        : t`The shortest slice. Click a value to go there`,
    );
    const jump = (row: Own) => (event: MouseEvent) => {
      event.stopPropagation();
      app.select({ highlight: highlightOf(row), search: "" });
      app.goTo(row[which], "zoom");
    };
    return {
      ...column,
      render: (row, text) => (
        <button
          type="button"
          class="link"
          title={which === "longest" ? t`Go to the longest slice` : t`Go to the shortest slice`}
          onClick={jump(row)}
        >
          {text}
        </button>
      ),
    };
  };
  return [
    countColumn(t`Count`, (row) => row.count),
    { ...timeColumn<Own>(t`Total`, unit, (row) => row.total_us), width: 100 },
    ...share,
    timeColumn(t`Mean`, unit, (row) => row.mean_us),
    extreme(t`Min`, "min_us", "shortest"),
    extreme(t`Max`, "max_us", "longest"),
    {
      heading: t`Spread`,
      hint: t`Durations from the shortest to the longest. Sorts by their ratio`,
      width: 96,
      value: (row) => row.max_us / Math.max(row.min_us, 1e-3),
      render: (row) => <Histogram of={row} />,
    },
    timeColumn("p50", unit, (row) => row.p50_us, definitionOf(t`Median`)),
    timeColumn("p95", unit, (row) => row.p95_us, definitionOf(t`95th percentile`)),
  ];
}
