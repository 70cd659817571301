import { effect, useSignal, useSignalEffect } from "@preact/signals";
import { ChevronsDownUp, FlagOff, ImageDown, Scan, ZoomIn, ZoomOut } from "lucide-preact";
import type { JSX } from "preact";
import { useLayoutEffect, useMemo, useRef } from "preact/hooks";
import { prepare } from "../../components/canvas";
import { Button, Select, Spacer, Toolbar } from "../../components/controls";
import { pointIn } from "../../components/drag";
import { useSize } from "../../components/hooks";
import { Menu } from "../../components/Menu";
import { Answered, Badge, Empty } from "../../components/text";
import type { Layout } from "../../host/types";
import { useApp } from "../../state/app";
import { t } from "../../words/translate";
import { sliceActions } from "../details/slice-actions";
import { DepthSelect } from "../graph/DepthSelect";
import { TimelineController } from "./controller";
import { press, useTimelineKeys, wheel } from "./gestures";
import { LaneHeaders } from "./LaneHeaders";
import { Minimap } from "./Minimap";
import { AXIS_HEIGHT, type Flag, paintAxis, paintLanes } from "./paint";
import { savePicture } from "./picture";
import { bandsInSight, tilesAcross, timeAt } from "./scene";
import { SearchBox } from "./SearchBox";
import { Tooltip } from "./Tooltip";

const LABEL_OPTIONS = [
  ["function", t`Label: function`],
  ["task", t`Label: task`],
  ["both", t`Label: both`],
  ["none", t`Label: none`],
] as const;

/** For one of two timelines that lie one above the other, and zoom together. */
export interface Pairing {
  lengthNs: number;
  /** A key must move their one window only once. */
  takesKeys: boolean;
}

export function TimelineView({ pairing }: { pairing?: Pairing }): JSX.Element | null {
  const app = useApp();
  const board = app.board.value?.id;
  if (board === undefined) return null;
  return (
    <Answered reply={app.layout.value}>
      {(layout) =>
        layout.groups.length === 0 ? (
          <Empty>{t`This file has no timed events.`}</Empty>
        ) : (
          <Timeline key={`${app.generation.value}/${board}`} board={board} layout={layout} pairing={pairing} />
        )
      }
    </Answered>
  );
}

function Keys({ controller }: { controller: TimelineController }): null {
  useTimelineKeys(controller);
  return null;
}

function Timeline({ board, layout, pairing }: { board: string; layout: Layout; pairing?: Pairing }): JSX.Element {
  const app = useApp();
  const controller = useMemo(() => new TimelineController(app, board, layout, pairing?.lengthNs), []);
  const [scroller, plot] = [useRef<HTMLDivElement>(null), useRef<HTMLDivElement>(null)];
  const [axis, lanes] = [useRef<HTMLCanvasElement>(null), useRef<HTMLCanvasElement>(null)];
  const flags = useRef<Flag[]>([]);
  const menuAt = useSignal<{ x: number; y: number } | null>(null);
  const [outer, inner] = [useSize(scroller), useSize(plot)];
  useSignalEffect(() => {
    controller.size.value = { width: inner.value.width, height: outer.value.height };
  });

  useLayoutEffect(() => {
    controller.scroller = scroller.current;
    // A link has the selection, and not how far the lanes were scrolled.
    if (app.state.slice.value && controller.scrollTop.value === 0) app.reveal.value ??= "lane";
    if (!axis.current || !lanes.current) return;
    const stops = [
      controller.followRequests(),
      keepPainted(controller, axis.current, lanes.current, (painted) => (flags.current = painted)),
    ];
    return () => stops.forEach((stop) => stop());
  }, []);

  const lastScrolledTo = useRef(0);
  const noteScroll = ({ scrollTop }: Element) => (controller.scrollTop.value = lastScrolledTo.current = scrollTop);
  useSignalEffect(() => {
    // Reload and Back set the place anew. The lanes may have become too short for it.
    const [element, top] = [scroller.current, controller.scrollTop.value];
    if (!element || outer.value.height === 0 || top === lastScrolledTo.current) return;
    element.scrollTo({ top });
    noteScroll(element);
  });

  const clickAxis = (x: number) => {
    const flag = flags.current.findLast(({ left, right }) => x >= left - 2 && x <= right);
    if (flag) app.update({ markers: app.state.markers.value.filter((at) => at !== flag.at) });
    else app.mark([Math.round(timeAt(controller.scene.value, x))]);
  };
  const selectAt = ({ x, y }: { x: number; y: number }) => {
    const slice = controller.hitAt(x, y)?.slice;
    app.select(slice && { slice, run: app.runToKeep(slice.run) });
    return slice;
  };
  const pressOn = (isAxis: boolean) => (event: PointerEvent) => {
    const point = pointIn(event);
    press(controller, event, isAxis, () => (isAxis ? clickAxis(point.x) : selectAt(point)));
  };
  const openMenu = (event: MouseEvent) => {
    event.preventDefault();
    if (selectAt(pointIn(event))) menuAt.value = { x: event.clientX, y: event.clientY };
  };
  const details = app.details.value.value;
  const { alignment } = layout;

  return (
    <div class="timeline" style={{ "--lane-names": `${controller.namesWidth}px` }}>
      {(pairing?.takesKeys ?? true) && <Keys controller={controller} />}
      {!pairing && <TimelineToolbar controller={controller} />}
      {!pairing && <Minimap controller={controller} />}
      <div class="timeline-strip" style={{ height: AXIS_HEIGHT + 1 }}>
        <div class="strip-title">
          {alignment.state !== "one_clock" && (
            <Badge hint={alignment.note}>
              {alignment.state === "aligned" ? t`aligned clocks` : t`unaligned clocks`}
            </Badge>
          )}
        </div>
        <canvas
          class="axis"
          ref={axis}
          role="img"
          aria-label={t`Time axis`}
          onPointerDown={pressOn(true)}
          onWheel={(event) => wheel(controller, event)}
        />
      </div>
      <div
        class="timeline-scroller"
        ref={scroller}
        tabIndex={0}
        role="group"
        aria-label={t`Lanes`}
        onScroll={(event) => noteScroll(event.currentTarget)}
      >
        <div style={{ height: controller.geometry.value.height + 1 }}>
          <div class="timeline-window" style={{ height: outer.value.height }}>
            <div class="timeline-plot" ref={plot}>
              <canvas
                class="lanes"
                ref={lanes}
                role="img"
                aria-label={t`Slices over time. The tables below list them.`}
                onPointerDown={pressOn(false)}
                onPointerMove={(event) => (controller.pointer.value = event.buttons ? null : pointIn(event))}
                onPointerLeave={() => (controller.pointer.value = null)}
                onDblClick={() => (app.reveal.value = app.state.slice.value && "zoom")}
                onContextMenu={openMenu}
                onWheel={(event) => wheel(controller, event)}
              />
              {!menuAt.value && <Tooltip controller={controller} />}
            </div>
            <LaneHeaders controller={controller} />
          </div>
        </div>
      </div>
      {menuAt.value && details && (
        <Menu {...menuAt.value} items={sliceActions(app, details)} onClose={() => (menuAt.value = null)} />
      )}
    </div>
  );
}

/** Paints at most once a frame, whenever the scene changes or a tile arrives. */
function keepPainted(
  controller: TimelineController,
  axis: HTMLCanvasElement,
  lanes: HTMLCanvasElement,
  onFlags: (flags: Flag[]) => void,
): () => void {
  let frame = 0;
  let isStale = false;
  const paint = () => {
    // A held key moves the scene during a frame. The next frame is booked already, so that it is not skipped.
    frame = isStale ? requestAnimationFrame(paint) : 0;
    if (!isStale) return;
    isStale = false;
    const [scene, start] = [controller.scene.value, performance.now()];
    if (scene.width === 0) return;
    const inSight = tilesAcross(scene, bandsInSight(scene));
    const stores = [scene.tiles, ...(scene.lit ? [scene.lit] : []), ...scene.wrong];
    stores.forEach((store) => store.want([...inSight, ...tilesAcross(scene, bandsInSight(scene), 1)]));
    onFlags(paintAxis(prepare(axis, scene.width, AXIS_HEIGHT), scene));
    paintLanes(prepare(lanes, scene.width, scene.sight.height), scene);
    lanes.setAttribute("aria-busy", String(!stores.every((store) => store.isSettled(inSight))));
    // For the browser's profiler and the benchmark, which observe it as it is made.
    performance.measure("timeline frame", { start });
    performance.clearMeasures("timeline frame");
  };
  const stop = effect(() => {
    void [controller.scene.value, controller.arrivals.value];
    lanes.setAttribute("aria-busy", "true");
    isStale = true;
    frame ||= requestAnimationFrame(paint);
  });
  return () => {
    stop();
    cancelAnimationFrame(frame);
  };
}

function TimelineToolbar({ controller }: { controller: TimelineController }): JSX.Element {
  const { app, layout } = controller;
  const { labels, setup, squeezed, markers } = app.state;
  const hasTasks = layout.parts.some((part) => part.has_tasks);
  const hasSetup = layout.parts.some((part) => part.has_setup);
  return (
    <Toolbar label={t`Timeline`}>
      <SearchBox controller={controller} />
      <Spacer />
      {markers.value.length > 0 && (
        <Button label={t`Remove all markers`} icon={FlagOff} onClick={() => app.update({ markers: [] })} />
      )}
      {app.entry.value?.has_graph && <DepthSelect noun={t`Arrows`} />}
      {hasTasks && (
        <Select
          label={t`Slice labels`}
          value={labels.value}
          options={LABEL_OPTIONS}
          onChange={(labels) => app.update({ labels })}
        />
      )}
      {hasTasks && (
        <Button
          label={t`Setup`}
          hint={t`Draw the time from receiving a task to starting it, in front of each slice`}
          pressed={setup.value && hasSetup}
          unavailable={!hasSetup && t`This generation of the records has no setup times`}
          onClick={() => app.update({ setup: !setup.value })}
        />
      )}
      <Button
        label={t`Squeeze lanes to fit`}
        icon={ChevronsDownUp}
        pressed={squeezed.value}
        onClick={() => app.update({ squeezed: !squeezed.value })}
      />
      <Button label={t`Zoom in`} hint={t`Zoom in (W)`} icon={ZoomIn} onClick={() => controller.zoom(0.5)} />
      <Button label={t`Zoom out`} hint={t`Zoom out (S)`} icon={ZoomOut} onClick={() => controller.zoom(2)} />
      <Button
        label={t`Fit everything`}
        hint={t`Fit everything (0)`}
        icon={Scan}
        onClick={() => controller.setWindow(controller.whole)}
      />
      <Button label={t`Save as PNG`} icon={ImageDown} onClick={() => void savePicture(controller)} />
    </Toolbar>
  );
}
