import type { Signal } from "@preact/signals";
import type { JSX } from "preact";
import { clamp } from "../format";
import { drag } from "./drag";

const SMALLEST = 120;
const STEP = 24;

interface SplitterProps {
  label: string;
  /** The side on which the pane that it sizes lies. */
  pane: "left" | "right" | "below";
  size: Signal<number>;
}

export function Splitter({ label, pane, size }: SplitterProps): JSX.Element {
  const along = (event: PointerEvent) => (pane === "below" ? event.clientY : event.clientX);
  const resize = (from: number, moved: number) => {
    const room = pane === "below" ? innerHeight : innerWidth;
    size.value = clamp(from + (pane === "left" ? moved : -moved), SMALLEST, room * 0.7);
  };
  const press = (start: PointerEvent) => {
    const from = size.value;
    start.preventDefault();
    drag(start, (event) => resize(from, along(event) - along(start)));
  };
  const pressKey = (event: KeyboardEvent) => {
    if (!event.key.startsWith("Arrow")) return;
    event.preventDefault();
    resize(size.value, /Left|Up/.test(event.key) ? -STEP : STEP);
  };
  return (
    <div
      class="splitter"
      role="separator"
      tabIndex={0}
      aria-label={label}
      aria-valuenow={size.value}
      aria-orientation={pane === "below" ? "horizontal" : "vertical"}
      onPointerDown={press}
      onKeyDown={pressKey}
    />
  );
}
