import { ChevronDown, ChevronUp } from "lucide-preact";
import type { ComponentChildren, JSX, RefObject } from "preact";
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { clamp } from "../format";
import { drag } from "./drag";
import { useSize } from "./hooks";
import { SaveCsv } from "./SaveCsv";
import { Empty } from "./text";

const ROW_HEIGHT = 24;
const SPARE_ROWS = 8;

export interface Column<Row> {
  heading: string;
  hint?: string;
  width: number;
  /** Whether it takes whatever room the others leave, until it is resized. */
  grows?: boolean;
  /** What it sorts by. Text is also what the filter looks at. A column of nothing but nulls is left out. */
  value: (row: Row) => string | number | null;
  render?: (row: Row) => ComponentChildren;
  /** For CSV, where `value` is not in the heading's unit. */
  saved?: (row: Row) => number | null;
}

interface TableProps<Row> {
  label: string;
  rows: Row[];
  columns: Column<Row>[];
  filter?: string;
  /** The heading of the column by which the rows already descend. */
  sortedBy?: string;
  isSelected?: (row: Row) => boolean;
  onSelect?: (row: Row) => void;
  /** Whether to scroll to a row that was selected elsewhere. */
  followsSelection?: boolean;
  /** Gets the rows as they are sorted and filtered. */
  inOrder?: RefObject<Row[]>;
  /** For a list too long to hold: `rows` are those from `start` on. It is neither sorted nor filtered here. */
  page?: { start: number; total: number; onScroll: (firstInSight: number) => void; all: () => Promise<Row[]> };
}

interface Order {
  heading: string | undefined;
  isAscending: boolean;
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
  followsSelection,
  inOrder,
  page,
}: TableProps<Row>): JSX.Element {
  const scroller = useRef<HTMLDivElement>(null);
  const { height } = useSize(scroller).value;
  const [scrollTop, setScrollTop] = useState(0);
  const [order, setOrder] = useState<Order>({ heading: sortedBy, isAscending: false });
  const [widths, setWidths] = useState<Record<string, number>>({});
  const columns = all.filter((column) => !!page || rows.length === 0 || rows.some((row) => column.value(row) !== null));
  const shown = useMemo(() => arrange(rows, columns, filter, order), [rows, filter, order]);

  const isNumeric = (column: Column<Row>) => rows.every((row) => typeof column.value(row) !== "string");
  const alignments = useMemo(
    () => columns.map((column) => (isNumeric(column) ? "number" : "")),
    [rows, columns.length],
  );
  const widthOf = (column: Column<Row>) => widths[column.heading] ?? column.width;
  const grows = (column: Column<Row>) => column.grows && !(column.heading in widths);
  const gridTemplateColumns = columns
    .map((column) => (grows(column) ? "minmax(64px, 1fr)" : `${widthOf(column)}px`))
    .join(" ");
  const { start = 0, total = shown.length } = page ?? {};
  const inSight = clamp(Math.floor(scrollTop / ROW_HEIGHT) - SPARE_ROWS, 0, Math.max(0, total - 1));
  const first = Math.max(start, inSight);
  const visible = shown.slice(
    first - start,
    Math.max(0, inSight - start + Math.ceil(height / ROW_HEIGHT) + 2 * SPARE_ROWS),
  );
  useLayoutEffect(() => page?.onScroll(inSight), [inSight]);

  const sortBy = (column: Column<Row>) => {
    const isAscending = order.heading === column.heading ? !order.isAscending : !isNumeric(column);
    setOrder({ heading: column.heading, isAscending });
  };
  const resize = (column: Column<Row>, start: PointerEvent) => {
    const from = (start.currentTarget as Element).parentElement?.offsetWidth ?? widthOf(column);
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
  const followed = followsSelection && height > 0 ? selected : -1;
  // The row that was last chosen here. Whether it is selected may be known only when an answer has come.
  const [chosen, setChosen] = useState(-1);
  useLayoutEffect(() => setChosen(-1), [filter, order, start, shown.length]);
  useLayoutEffect(() => void (selected >= 0 && setChosen(-1)), [selected]);
  const choose = (index: number) => {
    const row = shown[index];
    if (!row || !onSelect) return;
    setChosen(index === selected ? -1 : index);
    onSelect(row);
  };
  useLayoutEffect(() => void (followed >= 0 && scrollToRow(followed)), [followed]);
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
      class={columns.some(grows) ? "table fills" : "table"}
      role="grid"
      tabIndex={0}
      aria-label={label}
      aria-rowcount={total + 1}
      ref={scroller}
      onScroll={(event) => setScrollTop(event.currentTarget.scrollTop)}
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
              title={column.hint ?? column.heading}
              disabled={!!page}
              onClick={() => sortBy(column)}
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
                {column.value(row) === null
                  ? "–"
                  : (column.render?.(row) ?? (
                      <span class="ellipsis" title={String(column.value(row))}>
                        {column.value(row)}
                      </span>
                    ))}
              </div>
            ))}
          </div>
        ))}
      </div>
      {total === 0 && <Empty>{rows.length > 0 ? "No row matches the filter." : "Nothing to list."}</Empty>}
    </div>
  );
  const cells = async () => [
    columns.map((column) => column.heading),
    ...(page ? await page.all() : shown).map((row) => columns.map((column) => (column.saved ?? column.value)(row))),
  ];
  return (
    <div class="table-frame">
      {grid}
      {total > 0 && <SaveCsv name={label} cells={cells} />}
    </div>
  );
}

function arrange<Row>(rows: Row[], columns: Column<Row>[], filter: string, order: Order): Row[] {
  const words = filter.toLowerCase().split(/\s+/).filter(Boolean);
  const matches = (row: Row) => {
    const text = columns.map((column) => column.value(row)).filter((value) => typeof value === "string");
    return words.every((word) => text.some((cell) => cell.toLowerCase().includes(word)));
  };
  const kept = words.length > 0 ? rows.filter(matches) : [...rows];
  const value = columns.find((column) => column.heading === order.heading)?.value;
  if (!value) return kept;
  const collator = new Intl.Collator("en", { numeric: true });
  return kept.sort((first, second) => {
    const [a, b] = [value(first), value(second)];
    // Unknown values go last, whichever way the rest go.
    if (a === null || b === null) return Number(a === null) - Number(b === null);
    const ascending = typeof a === "number" && typeof b === "number" ? a - b : collator.compare(String(a), String(b));
    return order.isAscending ? ascending : -ascending;
  });
}
