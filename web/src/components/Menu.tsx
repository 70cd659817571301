import type { JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { useWindowEvent } from "./hooks";

export interface MenuItem {
  label: string;
  run: () => void;
}

interface MenuProps {
  x: number;
  y: number;
  items: MenuItem[];
  onClose: () => void;
}

export function Menu({ x, y, items, onClose }: MenuProps): JSX.Element {
  const menu = useRef<HTMLDivElement>(null);
  useWindowEvent("pointerdown", (event) => !menu.current?.contains(event.target as Node) && onClose());
  useLayoutEffect(() => {
    if (!menu.current) return;
    menu.current.style.left = `${Math.min(x, innerWidth - menu.current.offsetWidth - 4)}px`;
    menu.current.style.top = `${Math.min(y, innerHeight - menu.current.offsetHeight - 4)}px`;
    menu.current.querySelector("button")?.focus();
  }, [x, y, items.length]);
  const pressKey = (event: KeyboardEvent) => {
    const current = event.target as HTMLElement;
    const next = { ArrowDown: current.nextElementSibling, ArrowUp: current.previousElementSibling }[event.key];
    (next as HTMLElement | null | undefined)?.focus();
    if (event.key === "Escape") onClose();
    event.stopPropagation();
  };
  const choose = (item: MenuItem) => {
    onClose();
    item.run();
  };
  return (
    <div class="menu" role="menu" ref={menu} onKeyDown={pressKey}>
      {items.map((item) => (
        <button key={item.label} type="button" role="menuitem" onClick={() => choose(item)}>
          {item.label}
        </button>
      ))}
    </div>
  );
}
