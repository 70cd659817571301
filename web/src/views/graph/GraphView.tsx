import { useSignal } from "@preact/signals";
import { X } from "lucide-preact";
import type { ComponentChildren, JSX } from "preact";
import { useLayoutEffect, useMemo, useRef } from "preact/hooks";
import { useCommands } from "../../components/commands";
import { Button } from "../../components/controls";
import { pointIn } from "../../components/drag";
import { useSize } from "../../components/hooks";
import { Answered } from "../../components/text";
import { counted, decimal, taskName } from "../../format";
import type { Deps, Highlight, Picture, PictureEdge, PictureNode, TaskId } from "../../host/types";
import { type App, useApp, useArranged, useQuery } from "../../state/app";
import { useCriticalPath, useDeps } from "../../state/per-run";
import { t } from "../../words/translate";
import { EdgeReasons } from "../details/TaskDetails";
import { Camera, type Place } from "./camera";
import { Drawing } from "./Drawing";
import { cornerOf, NODE, sizeOf } from "./geometry";
import { GraphToolbar } from "./GraphToolbar";
import { Overview } from "./Overview";

const START = { x: 0, y: 0, scale: 1 };
const PAN_STEP = 80;

function askForPicture(app: App) {
  const { scope, focus, depth, edges, allocations } = app.state;
  const steps = scope.value === "around" ? Math.max(1, depth.value) : 1;
  return app.onRun({
    kind: "picture",
    options: {
      scope: scope.value,
      focus: focus.value,
      depth: steps,
      mode: edges.value,
      allocations: allocations.value,
    },
  });
}

export function GraphView(): JSX.Element {
  const app = useApp();
  const pane = useRef<HTMLDivElement>(null);
  const paneSize = useSize(pane);
  const run = app.entry.value?.name ?? "";
  const place = useArranged<Place>(`camera/${run}`, START);
  const camera = useMemo(() => new Camera(paneSize, place), []);
  const reply = useQuery(askForPicture);
  const summary = useDeps().value;
  const matches = useQuery(({ state: { search } }) =>
    search.value.trim() ? app.onRun({ kind: "find_tasks", text: search.value.trim() }) : null,
  );
  // Between folded nodes, it is one of `count` edges.
  const chosenEdge = useSignal<{ pred: TaskId; succ: TaskId; count: number } | null>(null);
  const edge = useQuery(
    () => chosenEdge.value && app.onRun({ kind: "edge", pred: chosenEdge.value.pred, succ: chosenEdge.value.succ }),
  ).value;
  const path = useCriticalPath(({ state }) => !!state.highlight.value?.path).value;
  const [picture, isDownward, task] = [reply.value, app.state.downward.value, app.task.value];

  const isFolded = picture?.scope === "functions";
  const selectedName = app.taskDetails.value.value?.name;
  const selected =
    picture?.nodes.findIndex((node) => (isFolded ? node.task.name === selectedName : node.task.id === task?.id)) ?? -1;
  const middleOf = (node: PictureNode | undefined) => {
    const { x, y } = node ? cornerOf(node, isDownward) : { x: 0, y: 0 };
    return { x: x + NODE.width / 2, y: y + NODE.height / 2 };
  };
  const fit = () => picture && camera.fit(sizeOf(picture, isDownward));

  // Another edge mode has the same nodes, and leaves the camera where it is.
  const nodesKey = picture && `${picture.scope}/${picture.nodes.length}/${app.state.focus.value}/${isDownward}`;
  const opened = useArranged(`picture under the camera/${run}`, "");
  useLayoutEffect(() => {
    if (!picture || paneSize.value.width === 0 || opened.peek() === nodesKey) return;
    opened.value = nodesKey ?? "";
    const first =
      picture.nodes[selected] ??
      picture.nodes.find((node) => node.task.id === app.state.focus.value) ??
      picture.nodes[0];
    camera.open(sizeOf(picture, isDownward), middleOf(first));
  }, [nodesKey, paneSize.value.width]);
  // A newly selected task that the picture lacks brings up its neighbourhood.
  const followed = useRef<TaskId | undefined>(app.state.scope.value ? task?.id : undefined);
  useLayoutEffect(() => {
    if (!picture || !task || followed.current === task.id) return;
    followed.current = task.id;
    if (isFolded || selected < 0) app.update({ scope: "around", focus: task.id });
    else camera.reveal(middleOf(picture.nodes[selected]));
  }, [task?.id, picture]);

  useCommands(t`Task graph`, [
    { keys: [t`Ctrl+wheel`, t`Drag`], label: t`Zoom and pan` },
    { keys: ["0", "f"], label: t`Fit everything`, run: fit },
    { keys: ["w", "s"], label: t`Zoom in and out`, run: (key) => camera.zoom(key === "w" ? 1.4 : 1 / 1.4) },
    {
      keys: ["a", "d"],
      label: t`Pan`,
      run: (key) =>
        isDownward
          ? camera.pan(0, key === "a" ? PAN_STEP : -PAN_STEP)
          : camera.pan(key === "a" ? PAN_STEP : -PAN_STEP, 0),
    },
    { keys: [t`Double-click`, "Shift+Enter"], label: t`Show a task's neighbourhood` },
  ]);

  const clickNode = (node: PictureNode, isDouble: boolean) => {
    if (isFolded && !isDouble && node.count > 1)
      return app.select({ highlight: { functions: node.functions }, search: "" });
    followed.current = node.task.id;
    app.goToTask({ run, id: node.task.id });
    if (isDouble) app.update({ scope: "around", focus: node.task.id });
  };
  const clickEdge = ({ from, to, example, count }: PictureEdge) => {
    const [pred, succ] = example ?? [picture?.nodes[from]?.task.id, picture?.nodes[to]?.task.id];
    chosenEdge.value = pred && succ ? { pred, succ, count } : null;
  };
  const highlight = app.chosenHighlight.value;
  const steps = highlight?.path && path?.[`${highlight.path}_path`];

  const foundTasks = new Set(matches.value?.tasks.map(({ id }) => id));
  const isFound = ({ task }: PictureNode) =>
    isFolded ? !!matches.value?.names.includes(task.name) : foundTasks.has(task.id);
  return (
    <div class="graph">
      <GraphToolbar picture={picture} summary={summary} matches={matches} camera={camera} onFit={fit} />
      <div class="graph-pane" ref={pane}>
        <Answered reply={reply}>
          {(picture) => (
            <Stage camera={camera} onBackground={() => app.select()}>
              <Drawing
                picture={picture}
                isDownward={isDownward}
                depth={app.state.depth.value}
                selected={selected}
                isLit={
                  highlight && (highlight.search ? isFound : (node) => isLit(node, highlight, steps ?? [], isFolded))
                }
                wrongTasks={app.dumps.wrongTasks.value.get(app.entry.value?.name ?? "")}
                onNode={clickNode}
                onEdge={clickEdge}
                onFocus={(node) => camera.reveal(middleOf(node))}
              />
            </Stage>
          )}
        </Answered>
        {picture && <Overview picture={picture} isDownward={isDownward} camera={camera} />}
        {edge && (
          <div class="edge-card neighbour" role="note">
            <Button label={t`Close`} icon={X} onClick={() => (chosenEdge.value = null)} />
            {(chosenEdge.value?.count ?? 1) > 1 && <p>{t`One of ${counted(chosenEdge.value?.count ?? 1, "edge")}:`}</p>}
            {taskName(edge.pred)} → {taskName(edge.succ)}
            <EdgeReasons edge={edge} />
          </div>
        )}
      </div>
      {picture && summary && <p class="panel-summary">{describe(picture, summary)}</p>}
    </div>
  );
}

function isLit(
  { task, functions }: PictureNode,
  highlight: Highlight,
  steps: { id: TaskId; name: string }[],
  isFolded: boolean,
): boolean {
  if (highlight.path) return steps.some((step) => (isFolded ? step.name === task.name : step.id === task.id));
  return highlight.tasks?.includes(task.id) ?? functions.some((name) => highlight.functions?.includes(name));
}

function describe({ nodes, edges }: Picture, summary: Deps): string {
  const { implied_edges, redundant_edges, redundant_dataflow_edges, kept_for_lifetime } = summary;
  const [tasks, pairs] = [nodes, edges].map((list) => list.reduce((sum, { count }) => sum + count, 0));
  const byDataFlow = (redundant_dataflow_edges ?? 0) - (redundant_edges ?? 0);
  const [redundant, kept] = [decimal(redundant_edges ?? 0), decimal(kept_for_lifetime ?? 0)];
  const parts = [
    t`${decimal(tasks ?? 0)} of ${counted(summary.tasks, "task")}`,
    t`${decimal(pairs ?? 0)} of ${counted(summary.edges, "edge")}`,
  ];
  if (implied_edges === null) {
    parts.push(t`a cycle, so no edge is redundant`);
  } else {
    const kinds = t`${redundant} redundant, ${kept} to keep a buffer alive`;
    parts.push(t`in the whole graph, longer paths imply ${decimal(implied_edges)} (dashed): ${kinds}`);
  }
  if (byDataFlow > 0) parts.push(t`${decimal(byDataFlow)} more are redundant by data flow`);
  return parts.join(" · ");
}

/** Pans and zooms what it holds, without drawing that again. */
function Stage({
  camera,
  onBackground,
  children,
}: {
  camera: Camera;
  onBackground: () => void;
  children: ComponentChildren;
}): JSX.Element {
  const { x, y, scale } = camera.place.value;
  const press = useRef<{ x: number; y: number; hasMoved: boolean } | null>(null);
  const move = (event: PointerEvent) => {
    const from = press.current;
    if (
      !from ||
      event.buttons === 0 ||
      (!from.hasMoved && Math.hypot(event.clientX - from.x, event.clientY - from.y) < 4)
    )
      return;
    // Capturing only once it is a drag lets a click reach its node.
    (event.currentTarget as Element).setPointerCapture(event.pointerId);
    camera.pan(event.clientX - from.x, event.clientY - from.y);
    press.current = { x: event.clientX, y: event.clientY, hasMoved: true };
  };
  const wheel = (event: WheelEvent) => {
    event.preventDefault();
    if (event.ctrlKey || event.metaKey)
      camera.zoom(Math.exp((-Math.sign(event.deltaY) * Math.min(60, Math.abs(event.deltaY))) / 250), pointIn(event));
    else if (event.shiftKey) camera.pan(-(event.deltaX || event.deltaY), 0);
    else camera.pan(-event.deltaX, -event.deltaY);
  };
  return (
    <svg
      role="group"
      aria-label={t`Task graph`}
      onPointerDown={(event) => (press.current = { x: event.clientX, y: event.clientY, hasMoved: false })}
      onPointerMove={move}
      onClick={(event) => event.target === event.currentTarget && !press.current?.hasMoved && onBackground()}
      onWheel={wheel}
    >
      <marker
        id="arrowhead"
        viewBox="0 0 6 6"
        refX={6}
        refY={3}
        markerWidth={7}
        markerHeight={7}
        markerUnits="userSpaceOnUse"
        orient="auto"
      >
        <path d="M0,0L6,3L0,6z" />
      </marker>
      <g transform={`translate(${x},${y}) scale(${scale})`}>{children}</g>
    </svg>
  );
}
