import type { Signal } from "@preact/signals";
import { Search, X } from "lucide-preact";
import type { JSX } from "preact";
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { wrapped } from "../../format";
import { t } from "../../words/translate";
import { Button, Spacer, Toolbar } from "../controls";
import { SearchField, stepped } from "../SearchField";
import type { Item } from "./items";

interface CodeSearchProps {
  /** Null while the search is closed. */
  search: Signal<string | null>;
  items: Item[];
  /** Takes the position of an item that matches. */
  onMatch: (at: number) => void;
  onClose: () => void;
}

/** Only the lines in sight are in the document, so the browser's own search would miss the rest. */
export function CodeSearch({ search, items, onMatch, onClose }: CodeSearchProps): JSX.Element {
  const root = useRef<HTMLDivElement>(null);
  const [position, setPosition] = useState<number | null>(null);
  const [openings, setOpenings] = useState(0);
  const matches = useMemo(
    () => items.flatMap(({ cells }, at) => (cells?.some((cell) => cell?.found.length) ? [at] : [])),
    [items],
  );
  const open = () => {
    search.value ??= "";
    setOpenings((count) => count + 1);
  };
  useLayoutEffect(() => {
    const frame = root.current?.parentElement;
    frame?.addEventListener("search", open);
    return () => frame?.removeEventListener("search", open);
  }, [search]);
  useLayoutEffect(() => void (openings > 0 && root.current?.querySelector("input")?.select()), [openings]);
  useLayoutEffect(() => setPosition(null), [search.value, items.length]);

  const step = (by: 1 | -1) => {
    const next = stepped(position, by);
    const at = matches[wrapped(next, matches.length)];
    if (at === undefined) return;
    setPosition(next);
    onMatch(at);
  };
  const close = () => {
    onClose();
    search.value = null;
    root.current?.parentElement?.querySelector<HTMLElement>(".code")?.focus();
  };
  const pressKey = (event: KeyboardEvent) => {
    if (event.key !== "Escape") return;
    // The window would take it to clear the line that has just been selected.
    event.stopPropagation();
    close();
  };
  if (search.value === null) {
    return (
      <div class="code-search closed" ref={root}>
        <Button label={t`Search in this code`} hint={t`Search in this code (Ctrl+F)`} icon={Search} onClick={open} />
      </div>
    );
  }
  return (
    <div class="code-search" ref={root} onKeyDownCapture={pressKey}>
      <Toolbar label={t`Search in this code`}>
        <SearchField
          label={t`Search in this code`}
          text={search.value}
          onChange={(text) => (search.value = text)}
          total={search.value.trim() === "" ? undefined : matches.length}
          position={position}
          onStep={step}
        />
        <Spacer />
        <Button label={t`Close the search`} icon={X} onClick={close} />
      </Toolbar>
    </div>
  );
}
