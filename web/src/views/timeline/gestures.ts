// The pointer and the keys, with Perfetto's meanings.

import { useMemo } from "preact/hooks";
import { isForSomethingElse, useCommands } from "../../components/commands";
import { drag, pointIn } from "../../components/drag";
import { useWindowEvent } from "../../components/hooks";
import { clamp } from "../../format";
import type { SliceRef } from "../../host/types";
import { t } from "../../words/translate";
import type { TimelineController } from "./controller";
import { useFollowing } from "./following";
import { timeAt } from "./scene";

const DRAG_FROM = 4;
const PAN_PIXELS_PER_MS = 1.1;
const ZOOM_PER_MS = 1 / 260;
/** The time for which the briefest tap counts. */
const TAP_MS = 40;

/** A drag pans or selects a range; a press that does not move is a click. On the axis, a range takes all lanes. */
export function press(controller: TimelineController, start: PointerEvent, isOnAxis: boolean, click: () => void): void {
  if (start.button > 1) return;
  const element = start.currentTarget as Element;
  const from = pointIn(start);
  const timeOf = (x: number) => Math.round(timeAt(controller.scene.value, clamp(x, 0, controller.size.value.width)));
  const fromTime = timeOf(from.x);
  const pans = start.shiftKey || start.ctrlKey || start.metaKey || start.button === 1;
  let last = from;
  let hasMoved = false;
  const move = (event: PointerEvent) => {
    const to = pointIn(event, element);
    hasMoved ||= Math.hypot(to.x - from.x, to.y - from.y) >= DRAG_FROM;
    if (!hasMoved) return;
    if (pans) {
      controller.pan(last.x - to.x);
      controller.scroller?.scrollBy(0, last.y - to.y);
      last = to;
      return;
    }
    const { lanes, pinned } = controller.sight.value;
    const crossed = [...pinned, ...lanes].filter(
      (box) => box.y <= Math.max(from.y, to.y) && box.y + box.height > Math.min(from.y, to.y),
    );
    const chosen = isOnAxis || start.altKey || crossed.length === 0 ? null : crossed.map((box) => box.lane.number);
    const range = {
      span: [Math.min(fromTime, timeOf(to.x)), Math.max(fromTime, timeOf(to.x))] as [number, number],
      lanes: chosen,
    };
    controller.app.update({ range, slice: null, task: null, panel: "range" });
  };
  if (start.button === 1) start.preventDefault();
  drag(start, move, () => !hasMoved && !pans && click());
}

export function wheel(controller: TimelineController, event: WheelEvent): void {
  const pixels = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 32;
  if (event.ctrlKey || event.metaKey) {
    controller.zoom(Math.exp(clamp(event.deltaY * pixels, -60, 60) / 200), pointIn(event).x);
  } else if (event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY)) {
    controller.pan((event.deltaX || event.deltaY) * pixels);
  } else {
    return;
  }
  event.preventDefault();
}

/** W, A, S and D act for as long as they are held. They go by position, so that they work on any layout. */
function useHeldKeys(controller: TimelineController): void {
  const held = useMemo(() => new Set<string>(), []);
  const act = (code: string, ms: number) => {
    if (code === "KeyA" || code === "KeyD") controller.pan((code === "KeyA" ? -ms : ms) * PAN_PIXELS_PER_MS);
    else controller.zoom(Math.exp((code === "KeyW" ? -ms : ms) * ZOOM_PER_MS));
  };
  const animate = (before: number) =>
    requestAnimationFrame((now) => {
      held.forEach((code) => act(code, clamp(now - before, 0, 50)));
      if (held.size > 0) animate(now);
    });
  useWindowEvent("keydown", (event) => {
    if (!/^Key[WASD]$/.test(event.code) || held.has(event.code) || isForSomethingElse(event)) return;
    event.preventDefault();
    if (held.size === 0) animate(performance.now());
    held.add(event.code);
    act(event.code, TAP_MS);
  });
  useWindowEvent("keyup", (event) => held.delete(event.code));
  useWindowEvent("blur", () => held.clear());
}

export function useTimelineKeys(controller: TimelineController): void {
  const { app } = controller;
  const details = () => app.details.value.value;
  const goTo = (slice: SliceRef | null | undefined) => slice && app.goTo(slice);
  const { follow, takeOther } = useFollowing(app);
  const fitSelection = () => {
    controller.fit(controller.selectedSpan() ?? controller.whole);
    if (details()) controller.scrollTo(details()?.placed.row ?? 0);
  };
  const markSelection = () => {
    const pointer = controller.pointer.value;
    app.mark(controller.selectedSpan() ?? (pointer ? [Math.round(timeAt(controller.scene.value, pointer.x))] : []));
  };
  useHeldKeys(controller);
  useCommands(t`Timeline`, [
    { keys: ["W", "S", t`Ctrl+wheel`], label: t`Zoom in and out` },
    { keys: ["A", "D", t`Shift+drag`], label: t`Pan` },
    { keys: ["f"], label: t`Fit the selection`, run: fitSelection },
    { keys: ["0"], label: t`Fit everything`, run: () => controller.setWindow(controller.whole) },

    {
      keys: [",", "."],
      label: t`Previous and next slice in the lane`,
      run: (key) => goTo(key === "," ? details()?.previous : details()?.next),
    },
    {
      keys: ["[", "]"],
      label: t`Follow an arrow back and forward`,
      run: (key) => follow(key === "["),
    },
    {
      keys: ["{", "}"],
      label: t`Take the previous or next arrow in its place`,
      run: (key) => takeOther(key === "{" ? -1 : 1),
    },
    { keys: [t`Drag`], label: t`Measure a range; on the axis or with Alt, across all cores` },
    { keys: ["m"], label: t`Mark the selection's start and end`, run: markSelection },
    { keys: ["M"], label: t`Mark the bounds of the whole task`, run: () => app.mark(details()?.task?.bounds_ns ?? []) },
    { keys: [t`Click the axis`], label: t`Add a marker; click its flag to remove it` },
  ]);
}
