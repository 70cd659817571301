import { type ReadonlySignal, useSignal } from "@preact/signals";
import type { RefObject } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { isSettled, type Outcome } from "../state/resource";

export interface Size {
  width: number;
  height: number;
}

/** An element's inner size, without its scroll bars. */
export function useSize(element: RefObject<HTMLElement>): ReadonlySignal<Size> {
  const size = useSignal<Size>({ width: 0, height: 0 });
  useLayoutEffect(() => {
    const target = element.current;
    if (!target) return;
    const measure = () => (size.value = { width: target.clientWidth, height: target.clientHeight });
    const observer = new ResizeObserver(measure);
    observer.observe(target);
    measure();
    return () => observer.disconnect();
  }, []);
  return size;
}

/** Listens on the window for as long as the component is mounted. */
export function useWindowEvent<Type extends keyof WindowEventMap>(
  type: Type,
  listener: (event: WindowEventMap[Type]) => void,
): void {
  const latest = useRef(listener);
  latest.current = listener;
  useLayoutEffect(() => {
    const call = (event: WindowEventMap[Type]) => latest.current(event);
    addEventListener(type, call);
    return () => removeEventListener(type, call);
  }, [type]);
}

/** Below this width, a window has no room for the details, or for a second pane, beside the view. */
export const NARROW = 1000;

export function useWindowSize(): Size {
  const size = useSignal({ width: innerWidth, height: innerHeight });
  // A hidden editor has no size, and must come back as it was.
  useWindowEvent("resize", () => innerHeight > 0 && (size.value = { width: innerWidth, height: innerHeight }));
  return size.value;
}

/** The last answer or failure stays until the next has come, so that a view does not flicker. */
export function useLastSettled<Value>(reply: Outcome<Value>): Outcome<Value> {
  const last = useRef(reply);
  if (isSettled(reply) || !isSettled(last.current)) last.current = reply;
  return last.current;
}
