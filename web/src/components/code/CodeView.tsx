import type { ComponentChildren, JSX, Ref } from "preact";
import { useImperativeHandle, useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { counted } from "../../format";
import type { DiffRow, StageSide, TextDiff } from "../../host/types";
import { useArranged } from "../../state/app";
import { translated } from "../../words/translate";
import { useSize } from "../hooks";
import { useKeptScroll } from "../kept-scroll";
import { wordsOf } from "../searching";
import { CodeSearch } from "./CodeSearch";
import { arrange, type Cell, drawnText, type Item, wrappedLines } from "./items";
import { Line, nameUnder } from "./Line";

const LINE_HEIGHT = 18;
const SPARE_HEIGHT = 120;
/** Below this, two columns would be too narrow to read. */
const NARROWEST_SPLIT = 820;

export interface CodeHandle {
  /** Scrolls to the next or the previous change, or run of lit lines if there is no change. */
  step: (by: 1 | -1) => void;
}

interface CodeViewProps {
  label: string;
  diff: TextDiff;
  prefersSplit?: boolean;
  /** What the two sides of a diff are called, where their stages do not tell them apart. */
  sideNames?: [string, string];
  wraps?: boolean;
  foldsTypes?: boolean;
  /** Line numbers on one side. The first selected line, or else the first lit one, is brought into sight. */
  side?: StageSide;
  selected?: number[];
  lit?: number[];
  /** The line to start at if there is no such line. By default, the first change. */
  startLine?: number;
  onSelect?: (side: StageSide, line: number) => void;
  describe?: (name: string, side: StageSide, line: number) => ComponentChildren;
  /** Text of a fixed number of characters, to go beside each line's number. */
  notes?: { width: number; of: (line: number) => string };
  handle?: Ref<CodeHandle>;
}

/** A text or a diff. Only the lines in sight are in the document; in a monospaced font the others' heights are known. */
export function CodeView(props: CodeViewProps): JSX.Element {
  const { diff, wraps = false, foldsTypes = false, side = "output", selected = [], lit = [] } = props;
  const [scroller, probe] = [useRef<HTMLDivElement>(null), useRef<HTMLSpanElement>(null)];
  const { width, height } = useSize(scroller).value;
  const [scroll, setScroll] = useState({ top: 0, left: 0 });
  const [opened, setOpened] = useState({ diff, runs: [] as [number, number][] });
  const [hover, setHover] = useState<{ name: string; cell: Cell; x: number; y: number } | null>(null);
  const search = useArranged<string | null>(`search in code/${props.label}`, null);
  const [match, setMatch] = useState<Item>();
  const isDiff = diff.before !== null && diff.added + diff.removed > 0;
  const isSplit = isDiff && !!props.prefersSplit && width >= NARROWEST_SPLIT;
  const numberOn = (row: DiffRow) => (side === "input" && !diff.is_input ? row.before : row.after) ?? -1;
  const [wanted, litLines] = [[...selected, ...lit], new Set(lit)];

  const items = useMemo(() => {
    const [runs, lines] = [opened.diff === diff ? opened.runs : [], new Set(wanted)];
    const isKept = (row: DiffRow, at: number) =>
      lines.has(numberOn(row)) || runs.some(([from, to]) => from <= at && at < to);
    return arrange(diff, { isSplit, foldsTypes, words: wordsOf(search.value ?? ""), isKept });
  }, [diff, isSplit, foldsTypes, opened, isDiff && wanted.join(), side, search.value]);

  const letter = useMemo(() => (probe.current?.getBoundingClientRect().width ?? 72) / 10, [width]);
  const digits = useMemo(
    () => String(diff.rows.reduce((most, row) => Math.max(most, row.before ?? 0, row.after ?? 0), 0)).length,
    [diff],
  );
  const gutter = (digits + 1) * (isDiff && !isSplit ? 2 : 1) + 3 + (props.notes ? props.notes.width + 1 : 0);
  const columns = Math.max(8, Math.floor((isSplit ? (width - 1) / 2 : width) / letter) - gutter - 1);
  const [tops, longest] = useMemo(() => {
    const tops = [0];
    let longest = 0;
    for (const { cells = [] } of items) {
      let lines = 1;
      for (const cell of cells) {
        const text = drawnText(cell);
        longest = Math.max(longest, text.length);
        if (wraps) lines = Math.max(lines, wrappedLines(text, columns));
      }
      tops.push((tops.at(-1) ?? 0) + LINE_HEIGHT * lines);
    }
    return [tops, longest];
  }, [items, wraps, columns]);
  const topOf = (at: number) => tops[at] ?? 0;
  const itemAt = (y: number) =>
    Math.max(
      0,
      tops.findLastIndex((top) => top <= y),
    );

  const scrollTo = (top: number) => {
    scroller.current?.scrollTo({ top });
    setScroll({ top: scroller.current?.scrollTop ?? 0, left: scroller.current?.scrollLeft ?? 0 });
  };
  const lead = 4 * LINE_HEIGHT;
  const kept = useKeptScroll(props.label, `${diff.before}/${diff.after}/${diff.rows.length}`, scroller, width > 0);
  const shown = useRef<TextDiff>();
  useLayoutEffect(() => {
    if (width === 0) return;
    const isNew = shown.current !== diff && !kept.isRestored;
    const holds = ({ cells }: Item) =>
      cells?.some((cell) => cell?.side === side && cell.number === (wanted[0] ?? (isNew ? props.startLine : -1)));
    const target = items.findIndex(holds);
    const top = scroller.current?.scrollTop ?? 0;
    const isInSight = topOf(target + 1) > top && topOf(target) + LINE_HEIGHT <= top + height;
    if (target >= 0 && (isNew || !isInSight)) scrollTo(topOf(target) - Math.min(lead, height / 3));
    else if (isNew)
      scrollTo(
        topOf(
          Math.max(
            0,
            items.findIndex((item) => item.cells && item.startsChange),
          ),
        ) - lead,
      );
    if (shown.current !== diff)
      setScroll({ top: scroller.current?.scrollTop ?? 0, left: scroller.current?.scrollLeft ?? 0 });
    shown.current = diff;
  }, [diff, wanted[0], side, width === 0]);
  useImperativeHandle(props.handle ?? null, () => ({
    step: (by) => {
      const startsLit = (line = -1) => !isDiff && litLines.has(line) && !litLines.has(line - 1);
      const starts = items.flatMap((item, at) =>
        item.cells && (item.startsChange || startsLit(item.cells[0]?.number)) ? [Math.max(0, topOf(at) - lead)] : [],
      );
      const next = by > 0 ? starts.find((top) => top > scroll.top + 1) : starts.findLast((top) => top < scroll.top - 1);
      if (next !== undefined) scrollTo(next);
    },
  }));

  const pressKey = (event: KeyboardEvent) => {
    if (!props.onSelect || !["ArrowDown", "ArrowUp"].includes(event.key)) return;
    event.preventDefault();
    const linesFrom = (from: number) =>
      items
        .slice(from)
        .flatMap(({ cells = [] }) => cells.flatMap((cell) => (cell?.side === side ? [cell.number] : [])));
    const [current] = selected;
    let line = linesFrom(itemAt(scroll.top))[0];
    if (current !== undefined) {
      const lines = linesFrom(0);
      line = event.key === "ArrowDown" ? lines.find((it) => it > current) : lines.findLast((it) => it < current);
    }
    if (line !== undefined) props.onSelect(side, line);
  };

  const drawCell = (cell: Cell | null, at: number) => {
    if (!cell) return <div key={at} class="code-cell absent" />;
    const number = cell.side === side ? cell.number : side === "input" ? cell.oldNumber : null;
    const numbers =
      isDiff && !isSplit
        ? cell.change === "removed"
          ? [cell.number, ""]
          : [cell.oldNumber ?? "", cell.number]
        : [cell.number];
    const point = (event: MouseEvent) => {
      const name = props.describe && nameUnder(event);
      if (name !== hover?.name) setHover(name ? { name, cell, x: event.clientX, y: event.clientY } : null);
    };
    return (
      <div
        key={at}
        class={`code-cell ${cell.change}${litLines.has(number ?? -1) ? " lit" : ""}`}
        data-line={cell.number}
        data-side={cell.side}
        aria-current={selected.includes(number ?? -1)}
        onPointerDown={() => scroller.current?.setAttribute("data-selecting", isSplit ? cell.side : "")}
        onClick={() => getSelection()?.isCollapsed && props.onSelect?.(cell.side, cell.number)}
        onMouseMove={point}
      >
        <span class="code-gutter" style={{ width: `${gutter}ch` }}>
          {numbers.map((it) => String(it).padStart(digits + 1)).join("")}
          {props.notes && <span class="code-note">{props.notes.of(cell.number)}</span>}{" "}
          {{ same: " ", added: "+", removed: "−" }[cell.change]}
        </span>
        <span class="code-window">
          <Line cell={cell} language={diff.language} />
        </span>
      </div>
    );
  };
  const unfold = (from: number, count: number) =>
    setOpened({ diff, runs: [...(opened.diff === diff ? opened.runs : []), [from, from + count]] });

  const first = itemAt(scroll.top - SPARE_HEIGHT);
  // A new text is first scrolled to its place, so that its lines are drawn only once.
  const inSight = shown.current === diff ? items.slice(first, itemAt(scroll.top + height + SPARE_HEIGHT) + 1) : [];
  const description = hover && props.describe?.(hover.name, hover.cell.side, hover.cell.number);
  const code = (
    <div
      class={`code${wraps ? " wraps" : ""}${props.onSelect ? " selectable" : ""}`}
      role="region"
      aria-label={props.label}
      tabIndex={0}
      ref={scroller}
      onScroll={({ currentTarget }) => {
        const { scrollTop: top, scrollLeft: left } = currentTarget;
        if (top !== scroll.top || left !== scroll.left) setScroll({ top, left });
        setHover(null);
        kept.note();
      }}
      onMouseLeave={() => setHover(null)}
      onKeyDown={pressKey}
    >
      <span class="code-probe" ref={probe} aria-hidden>
        0123456789
      </span>
      <div
        style={{
          height: topOf(items.length),
          paddingTop: topOf(first),
          width: width + (wraps ? 0 : Math.max(0, longest - columns) * letter),
        }}
      >
        <div class="code-rows" style={{ width, "--shift": `${-scroll.left}px`, "--columns": `${columns + 0.5}ch` }}>
          {inSight.map((item, at) =>
            item.cells ? (
              <div key={`${diff.after}/${first + at}`} class={item === match ? "code-row match" : "code-row"}>
                {item.cells.map(drawCell)}
              </div>
            ) : (
              <button key={first + at} type="button" class="code-fold" onClick={() => unfold(item.row, item.folded)}>
                {counted(item.folded, "unchanged line")}
              </button>
            ),
          )}
        </div>
      </div>
      {description && (
        <div
          class="tooltip"
          role="tooltip"
          style={{ left: Math.min(hover.x, innerWidth - 340), top: Math.min(hover.y + 16, innerHeight - 170) }}
        >
          {description}
        </div>
      )}
    </div>
  );
  const showMatch = (at: number) => {
    setMatch(items[at]);
    scrollTo(topOf(at) - height / 3);
  };
  const selectMatch = () => {
    const cell = match?.cells?.findLast((cell) => cell?.found.length);
    if (match && cell && items.includes(match)) props.onSelect?.(cell.side, cell.number);
  };
  const [beforeName, afterName] = props.sideNames ?? [diff.before, diff.after];
  return (
    <div class="code-frame">
      <CodeSearch search={search} items={items} onMatch={showMatch} onClose={selectMatch} />
      {isDiff && (
        <p class={isSplit ? "code-sides split" : "code-sides"}>
          <span class="ellipsis">− {translated(beforeName ?? "")}</span>
          <span class="ellipsis">+ {afterName}</span>
        </p>
      )}
      {code}
    </div>
  );
}
