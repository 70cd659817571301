/** Follows the pointer from a press until it is let go, wherever it moves. */
export function drag(
  press: PointerEvent,
  move: (event: PointerEvent) => void,
  release?: (event: PointerEvent) => void,
): void {
  const target = press.currentTarget as HTMLElement;
  const done = new AbortController();
  target.setPointerCapture(press.pointerId);
  target.addEventListener("pointermove", move, { signal: done.signal });
  target.addEventListener("pointerup", (event) => release?.(event), { signal: done.signal });
  target.addEventListener("lostpointercapture", () => done.abort(), { signal: done.signal });
}

export function pointIn(event: MouseEvent, element = event.currentTarget as Element): { x: number; y: number } {
  const box = element.getBoundingClientRect();
  return { x: event.clientX - box.left, y: event.clientY - box.top };
}
