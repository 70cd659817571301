import type { RefObject } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { useArranged } from "../state/app";

export interface KeptScroll {
  /** Whether the content has been scrolled before, and is now where it was left. */
  isRestored: boolean;
  /** To be called whenever the element has scrolled. */
  note: () => void;
}

/** Reload, Back and a return to the view bring back how far an element was scrolled, if it has the same `content`. */
export function useKeptScroll(
  name: string,
  content: string,
  element: RefObject<HTMLElement>,
  isReady: boolean,
): KeptScroll {
  const kept = useArranged<{ content: string; top: number } | null>(`scroll/${name}`, null);
  const place = kept.value?.content === content ? kept.value : null;
  const lastNoted = useRef<unknown>();
  useLayoutEffect(() => {
    if (isReady && place && place !== lastNoted.current) element.current?.scrollTo({ top: place.top });
  }, [place, isReady]);
  const note = () => (lastNoted.current = kept.value = { content, top: element.current?.scrollTop ?? 0 });
  return { isRestored: place !== null, note };
}
