import type { Signal } from "@preact/signals";
import { type ComponentChildren, Fragment, type JSX, toChildArray } from "preact";
import { useRef } from "preact/hooks";
import { clamp } from "../format";
import { usePreference } from "../state/app";
import { t } from "../words/translate";
import { drag } from "./drag";

const SMALLEST = 96;
const STEP = 24;

interface HandleProps {
  label: string;
  /** Whether the panes lie one above the other. */
  isStacked: boolean;
  /** The size of one of them, as a share of the room. */
  share: number;
  /** Starts a move. The function that it gives takes the pixels moved since, to the right or down. */
  begin: () => (moved: number) => void;
}

export function Handle({ label, isStacked, share, begin }: HandleProps): JSX.Element {
  const along = (event: PointerEvent) => (isStacked ? event.clientY : event.clientX);
  const press = (start: PointerEvent) => {
    const move = begin();
    start.preventDefault();
    drag(start, (event) => move(along(event) - along(start)));
  };
  const pressKey = (event: KeyboardEvent) => {
    if (!event.key.startsWith("Arrow")) return;
    event.preventDefault();
    begin()(/Left|Up/.test(event.key) ? -STEP : STEP);
  };
  return (
    <div
      class="splitter"
      role="separator"
      tabIndex={0}
      aria-label={label}
      aria-valuenow={Math.round(share * 100)}
      aria-orientation={isStacked ? "horizontal" : "vertical"}
      onPointerDown={press}
      onKeyDown={pressKey}
    />
  );
}

interface SplitterProps {
  label: string;
  /** The side on which the pane that it sizes lies. */
  pane: "left" | "right";
  width: Signal<number>;
}

/** Beside a pane that keeps its width when the window changes. */
export function Splitter({ label, pane, width }: SplitterProps): JSX.Element {
  const begin = () => {
    const from = width.value;
    return (moved: number) =>
      (width.value = clamp(from + (pane === "left" ? moved : -moved), SMALLEST, innerWidth * 0.7));
  };
  return <Handle label={label} isStacked={false} share={width.value / innerWidth} begin={begin} />;
}

interface PanesProps {
  /** Under which their sizes are remembered. */
  name: string;
  isStacked?: boolean;
  /** Their sizes at first, in any unit. One that is left out is 1. */
  weights?: number[];
  children: ComponentChildren;
}

/** Panes that share their room in a proportion which the user can change. */
export function Panes({ name, isStacked = false, weights = [], children }: PanesProps): JSX.Element {
  const panes = toChildArray(children);
  const frame = useRef<HTMLDivElement>(null);
  const chosen = usePreference<number[] | null>(`${name}/${panes.length}${isStacked ? " stacked" : ""}`, null);
  const sizes = panes.map((_, at) => chosen.value?.[at] ?? weights[at] ?? 1);
  const total = sizes.reduce((sum, size) => sum + size, 0);
  const beginAfter = (at: number) => () => {
    const room = (isStacked ? frame.current?.clientHeight : frame.current?.clientWidth) ?? 1;
    const pixels = sizes.map((size) => Math.round((size / total) * room));
    const [first = 0, second = 0] = pixels.slice(at);
    return (moved: number) => {
      const allowed = Math.round(clamp(moved, Math.min(0, SMALLEST - first), Math.max(0, second - SMALLEST)));
      chosen.value = pixels.toSpliced(at, 2, first + allowed, second - allowed);
    };
  };
  return (
    <div class={isStacked ? "panes stacked" : "panes"} ref={frame}>
      {panes.map((pane, at) => (
        <Fragment key={(typeof pane === "object" && (pane.key as unknown)) || `pane ${at}`}>
          {at > 0 && (
            <Handle
              label={t`Size of pane ${at}`}
              isStacked={isStacked}
              share={(sizes[at - 1] ?? 0) / total}
              begin={beginAfter(at - 1)}
            />
          )}
          <div class="pane" style={{ flexGrow: (100 * (sizes[at] ?? 1)) / total }}>
            {pane}
          </div>
        </Fragment>
      ))}
    </div>
  );
}
