import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import type { Language } from "../../host/types";
import type { Cell } from "./items";
import { colours } from "./syntax";

/** Past this, colours would cost more than they help. */
const LONGEST_COLOURED = 10_000;

function pieces({ text, marks, found, hidden }: Cell, language: Language): (JSX.Element | string)[] {
  const coloured = colours(text.slice(0, LONGEST_COLOURED), language);
  const edges = [...coloured, ...hidden].flatMap(({ start, end }) => [start, end]);
  const cuts = [...new Set([0, text.length, ...edges, ...marks.flat(), ...found.flat()])].sort((a, b) => a - b);
  const next = { colour: 0, mark: 0, fold: 0, found: 0 };
  return cuts.slice(0, -1).flatMap((start, at): (JSX.Element | string)[] => {
    while ((coloured[next.colour]?.end ?? Infinity) <= start) next.colour++;
    while ((marks[next.mark]?.[1] ?? Infinity) <= start) next.mark++;
    while ((hidden[next.fold]?.end ?? Infinity) <= start) next.fold++;
    while ((found[next.found]?.[1] ?? Infinity) <= start) next.found++;
    const [colour, mark, fold] = [coloured[next.colour], marks[next.mark], hidden[next.fold]];
    if (fold && fold.start <= start) {
      const chip = (
        <span class="folded-type" title={text.slice(fold.start, fold.end)}>
          {fold.as}
        </span>
      );
      return fold.start === start && fold.as ? [chip] : [];
    }
    const isFound = (found[next.found]?.[0] ?? Infinity) <= start;
    const Tag = mark && mark[0] <= start ? "mark" : "span";
    // Colours are hard to read on a mark.
    const isColoured = Tag === "span" && colour && colour.start <= start;
    const style = isFound ? "found" : isColoured ? colour.as : undefined;
    const piece = text.slice(start, cuts[at + 1]);
    // An element for each plain piece would double the time to draw a screen.
    return [Tag === "span" && !style ? piece : <Tag class={style}>{piece}</Tag>];
  });
}

export function Line({ cell, language }: { cell: Cell; language: Language }): JSX.Element {
  return useMemo(() => <span class="code-text">{pieces(cell, language)}</span>, [cell, language]);
}

/** The name that the pointer is over. */
export function nameUnder(event: MouseEvent): string | undefined {
  const line = event.target instanceof Element ? event.target.closest(".code-text") : null;
  const caret = line && document.caretPositionFromPoint?.(event.clientX, event.clientY);
  if (!caret || !line.contains(caret.offsetNode)) return undefined;
  const before = new Range();
  before.setStart(line, 0);
  before.setEnd(caret.offsetNode, caret.offset);
  const at = before.toString().length;
  // Past the end of the line, the caret is at its end.
  if (at === line.textContent.length) return undefined;
  return [...line.textContent.matchAll(/\w+/g)].find(
    ({ index, 0: word }) => index <= at && at <= index + word.length,
  )?.[0];
}
