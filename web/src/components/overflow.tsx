// What does not fit in a row goes into a menu at its end.

import { Ellipsis } from "lucide-preact";
import type { ComponentChildren, JSX, RefObject } from "preact";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";

const MENU_WIDTH = 240;

/**
 * How many of a row's items fit in it. It takes one away for as long as the row overflows, and starts again with all
 * whenever `room` changes its width, or `content` changes.
 */
export function useFittingCount(
  row: RefObject<HTMLElement>,
  room: "own" | "parent",
  count: number,
  content: string,
): number {
  const [width, setWidth] = useState(0);
  useLayoutEffect(() => {
    const measured = room === "own" ? row.current : row.current?.parentElement;
    if (!measured) return;
    const observer = new ResizeObserver(() => setWidth(measured.clientWidth));
    observer.observe(measured);
    return () => observer.disconnect();
  }, []);
  const circumstances = `${width}/${count}/${content}`;
  const [last, setLast] = useState({ circumstances, fitting: count });
  const fitting = last.circumstances === circumstances ? last.fitting : count;
  const takeOneAway = () => {
    const overflows = row.current && row.current.scrollWidth > row.current.clientWidth + 1;
    if (overflows && fitting > 1) setLast({ circumstances, fitting: fitting - 1 });
  };
  useLayoutEffect(takeOneAway, [circumstances, fitting]);
  // An item may have grown. Before the frame, measuring would lay out the whole page once more.
  useEffect(takeOneAway);
  return fitting;
}

export function MoreMenu({ label, children }: { label: string; children: ComponentChildren }): JSX.Element {
  const [opener, menu] = [useRef<HTMLButtonElement>(null), useRef<HTMLDivElement>(null)];
  useLayoutEffect(() => {
    if (opener.current) opener.current.popoverTargetElement = menu.current;
  }, []);
  const place = () => {
    if (!opener.current || !menu.current) return;
    const { top, right, bottom } = opener.current.getBoundingClientRect();
    const opensDownward = bottom < innerHeight * 0.6;
    Object.assign(menu.current.style, {
      top: opensDownward ? `${bottom + 2}px` : "auto",
      bottom: opensDownward ? "auto" : `${innerHeight - top + 2}px`,
      right: `${Math.min(innerWidth - right, innerWidth - MENU_WIDTH)}px`,
    });
  };
  const closeAfterChoice = ({ target }: MouseEvent) => {
    if (!(target instanceof Element) || !target.closest("button")) return;
    menu.current?.hidePopover();

    opener.current?.focus();
  };
  const items = () => [...(menu.current?.querySelectorAll<HTMLElement>(":is(button, input, select):enabled") ?? [])];
  const enter = ({ newState }: ToggleEvent) => void (newState === "open" && items()[0]?.focus());
  const step = (event: KeyboardEvent) => {
    const by = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!by || !(event.target instanceof HTMLButtonElement)) return;
    event.preventDefault();
    items()[items().indexOf(event.target) + by]?.focus();
  };
  const closeWhenLeft = ({ relatedTarget: next }: FocusEvent) => {
    if (next instanceof Node && next !== opener.current && !menu.current?.contains(next))
      menu.current?.togglePopover(false);
  };
  return (
    <>
      <button ref={opener} type="button" class="button icon-only" aria-label={label} title={label} onClick={place}>
        <Ellipsis size={14} aria-hidden />
      </button>
      <div
        ref={menu}
        class="more-menu"
        popover="auto"
        onClick={closeAfterChoice}
        onToggle={enter}
        onKeyDown={step}
        onFocusOut={closeWhenLeft}
      >
        {children}
      </div>
    </>
  );
}
