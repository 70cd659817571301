import { ChevronDown, ChevronUp } from "lucide-preact";
import type { ComponentChildren, JSX, RefObject } from "preact";
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { clamp } from "../format";
import { useApp, useArranged } from "../state/app";
import { definitionOf } from "../words/terms";
import { drag } from "./drag";
import { useSize } from "./hooks";
import { useKeptScroll } from "./kept-scroll";
import { SaveCsv } from "./SaveCsv";

import { t } from "../words/translate";
import { arrange, type Column, fitColumns, NARROWEST_GROWING, type Order } from "./table-layout";
import { Empty } from "./text";

const ROW_HEIGHT = 24;
const SPARE_ROWS = 8;
const ROW_INDENT = 4;

interface TableProps<Row> {
  label: string;
  rows: Row[];
  columns: Column<Row>[];
  filter?: string;
  /** The heading of the column by which the rows already descend. */
  sortedBy?: string;
  isSelected?: (row: Row) => boolean;
  onSelect?: (row: Row) => void;
  /** Gets the rows as they are sorted and filtered. */
  inOrder?: RefObject<Row[]>;
  /** For a list too long to hold: `rows` are those from `start` on. It is neither sorted nor filtered here. */
  page?: { start: number; total: number; onScroll: (firstInSight: number) => void; all: () => Promise<Row[]> };
}

/** Sorts, filters and resizes. Only the rows in sight are in the document. */
export function Table<Row>({
  label,
  rows,
  columns: all,
  filter = "",
  sortedBy,
  isSelected,
  onSelect,
  inOrder,
  page,
}: TableProps<Row>): JSX.Element {
  const scroller = useRef<HTMLDivElement>(null);
  const { width, height } = useSize(scroller).value;
  const [scrollTop, setScrollTop] = useState(0);
  const name = `${label}/${all
    .map(({ heading }) => heading)
    .slice(0, 3)
    .join()}`;
  const chosenOrder = useArranged<Order | null>(`order/${name}`, null);
  const order = useMemo(
    () => chosenOrder.value ?? { heading: sortedBy, isAscending: false },
    [chosenOrder.value, sortedBy],
  );
  const [widths, setWidths] = useState<Record<string, number>>({});
  const columns = all.filter((column) => !!page || rows.length === 0 || rows.some((row) => column.value(row) !== null));
  const shown = useMemo(() => arrange(rows, columns, filter, order), [rows, filter, order]);

  const fitted = useMemo(
    () => fitColumns(rows, columns, widths, width - ROW_INDENT),
    [rows, columns.length, widths, width],
  );
  const alignments = fitted.map(({ isNumeric }) => (isNumeric ? "number" : ""));
  const gridTemplateColumns = fitted
    .map(({ width }) => (width === null ? `minmax(${NARROWEST_GROWING}px, 1fr)` : `${width}px`))
    .join(" ");
  const { start = 0, total = shown.length } = page ?? {};
  const inSight = clamp(Math.floor(scrollTop / ROW_HEIGHT) - SPARE_ROWS, 0, Math.max(0, total - 1));
  const first = Math.max(start, inSight);
  const visible = shown.slice(
    first - start,
    Math.max(0, inSight - start + Math.ceil(height / ROW_HEIGHT) + 2 * SPARE_ROWS),
  );
  useLayoutEffect(() => page?.onScroll(inSight), [inSight]);

  const kept = useKeptScroll(name, `${total}/${filter}`, scroller, height > 0);

  const sortBy = (column: Column<Row>, isNumeric: boolean) => {
    const isAscending = order.heading === column.heading ? !order.isAscending : !isNumeric;
    chosenOrder.value = { heading: column.heading, isAscending };
  };
  const resize = (column: Column<Row>, start: PointerEvent) => {
    const from = (start.currentTarget as Element).parentElement?.offsetWidth ?? column.width;
    drag(start, (event) =>
      setWidths({ ...widths, [column.heading]: Math.max(40, from + event.clientX - start.clientX) }),
    );
  };
  const scrollToRow = (index: number) =>
    scroller.current?.scrollTo({
      top: clamp(scroller.current.scrollTop, (index + 2) * ROW_HEIGHT - height, index * ROW_HEIGHT),
    });
  if (inOrder) inOrder.current = shown;
  const selected = isSelected ? shown.findIndex(isSelected) : -1;
  const followed = !page && height > 0 ? selected : -1;
  // The row that was last chosen here. Whether it is selected may be known only when an answer has come.
  const lastChoice = useArranged(`row/${name}`, { listing: "", index: -1 });
  const listing = JSON.stringify([useApp().title.value, filter, order, start, shown.length]);
  const chosen = lastChoice.value.listing === listing ? lastChoice.value.index : -1;
  const setChosen = (index: number) => {
    if (index !== chosen) lastChoice.value = { listing, index };
  };
  useLayoutEffect(() => void (selected >= 0 && setChosen(-1)), [selected]);
  const choose = (index: number) => {
    const row = shown[index];
    if (!row || !onSelect) return;
    setChosen(index === selected ? -1 : index);
    onSelect(row);
  };
  useLayoutEffect(() => void (followed >= 0 && scrollToRow(followed)), [followed, height]);
  const pressKey = (event: KeyboardEvent) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!step || !onSelect) return;
    event.preventDefault();
    const from = chosen >= 0 ? chosen : selected;
    const index = clamp(from + step, 0, shown.length - 1);
    if (index !== from) choose(index);
    scrollToRow(start + index);
  };

  const Arrow = order.isAscending ? ChevronUp : ChevronDown;
  const direction = order.isAscending ? "ascending" : "descending";
  const grid = (
    <div
      class={fitted.some(({ width }) => width === null) ? "table fills" : "table"}
      role="grid"
      tabIndex={0}
      aria-label={label}
      aria-rowcount={total + 1}
      ref={scroller}
      onScroll={(event) => {
        setScrollTop(event.currentTarget.scrollTop);
        kept.note();
      }}
      onKeyDown={pressKey}
    >
      <div class="table-head" role="row" style={{ gridTemplateColumns }}>
        {columns.map((column, at) => (
          <div
            key={column.heading}
            role="columnheader"
            class={alignments[at]}
            aria-sort={order.heading === column.heading ? direction : undefined}
          >
            <button
              type="button"
              title={`${column.heading}: ${column.hint ?? definitionOf(column.heading) ?? ""}`}
              disabled={!!page}
              onClick={() => sortBy(column, fitted[at]?.isNumeric ?? false)}
            >
              <span class="ellipsis">{column.heading}</span>
              {order.heading === column.heading && <Arrow size={12} aria-hidden />}
            </button>
            <span class="column-edge" onPointerDown={(event) => resize(column, event)} />
          </div>
        ))}
      </div>
      <div class="table-body" role="rowgroup" style={{ height: total * ROW_HEIGHT, paddingTop: first * ROW_HEIGHT }}>
        {visible.map((row, at) => (
          <div
            key={first + at}
            role="row"
            class={onSelect ? "table-row selectable" : "table-row"}
            aria-rowindex={first + at + 2}
            aria-selected={isSelected ? isSelected(row) : onSelect && first - start + at === chosen}
            style={{ gridTemplateColumns }}
            onClick={() => choose(first - start + at)}
          >
            {columns.map((column, at) => (
              <div key={column.heading} role="gridcell" class={alignments[at]}>
                {cellOf(row, column, fitted[at]?.textOf(row) ?? "")}
              </div>
            ))}
          </div>
        ))}
      </div>
    </div>
  );
  const cells = async () => [
    columns.map((column) => column.heading),
    ...(page ? await page.all() : shown).map((row) => columns.map((column) => (column.saved ?? column.value)(row))),
  ];
  return (
    <div class={total > 0 ? "table-frame" : "table-frame without-rows"}>
      {grid}
      {total > 0 ? (
        <SaveCsv name={label} cells={cells} />
      ) : (
        <Empty>{rows.length > 0 ? t`No row matches the filter.` : t`Nothing to list.`}</Empty>
      )}
    </div>
  );
}

function cellOf<Row>(row: Row, column: Column<Row>, text: string): ComponentChildren {
  const value = column.value(row);
  if (value === null) return "–";
  if (column.render) return column.render(row, text);
  return (
    <span class="ellipsis" title={typeof value === "string" ? value : undefined}>
      {text}
    </span>
  );
}
