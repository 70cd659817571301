import { useSignal } from "@preact/signals";
import { X } from "lucide-preact";
import type { ComponentChildren, JSX } from "preact";
import { useLayoutEffect, useMemo, useRef } from "preact/hooks";
import { pointIn } from "../../components/drag";
import { useCommands, SEARCH_BOX } from "../../components/commands";
import { Button } from "../../components/controls";
import { useSize } from "../../components/hooks";
import { Answered } from "../../components/text";
import { counted, decimal, taskName } from "../../format";
import type { Deps, Highlight, Picture, PictureEdge, PictureNode, TaskId } from "../../host/types";
import { type App, useApp, useQuery } from "../../state/app";
import { useCriticalPath, useDeps } from "../../state/per-run";
import { EdgeReasons } from "../details/TaskDetails";
import { Camera } from "./camera";
import { Drawing } from "./Drawing";
import { cornerOf, NODE, sizeOf } from "./geometry";
import { GraphToolbar } from "./GraphToolbar";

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
  const camera = useMemo(() => new Camera(paneSize), []);
  const reply = useQuery(askForPicture);
  const summary = useDeps().value;
  const chosenEdge = useSignal<{ pred: TaskId; succ: TaskId } | null>(null);
  const edge = useQuery(() => chosenEdge.value && app.onRun({ kind: "edge", ...chosenEdge.value })).value;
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
  const opened = useRef<string>();
  useLayoutEffect(() => {
    if (!picture || paneSize.value.width === 0 || opened.current === nodesKey) return;
    opened.current = nodesKey;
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

  useCommands("Task graph", [
    { keys: ["Ctrl+wheel", "Drag"], label: "Zoom and pan" },
    { keys: ["0", "f"], label: "Fit everything", run: fit },
    {
      keys: ["/"],
      label: "Search; then Enter and Shift+Enter",
      run: () => document.querySelector<HTMLInputElement>(`#${SEARCH_BOX}`)?.select(),
    },
    { keys: ["Double-click"], label: "Show a task's neighbourhood" },
  ]);

  const clickNode = (node: PictureNode, isDouble: boolean) => {
    const run = app.entry.peek()?.name ?? "";
    if (isFolded && !isDouble && node.count > 1)
      return app.select({ highlight: { functions: node.functions }, search: "" });
    followed.current = node.task.id;
    app.goToTask({ run, id: node.task.id });
    if (isDouble) app.update({ scope: "around", focus: node.task.id });
  };
  const clickEdge = ({ from, to }: PictureEdge) => {
    const [pred, succ] = [picture?.nodes[from]?.task.id, picture?.nodes[to]?.task.id];
    chosenEdge.value = pred && succ && !isFolded ? { pred, succ } : null;
  };
  const highlight = app.chosenHighlight.value;
  const steps = highlight?.path && path?.[`${highlight.path}_path`];

  return (
    <div class="graph">
      <GraphToolbar picture={picture} summary={summary} camera={camera} onFit={fit} />
      <div class="graph-pane" ref={pane}>
        <Answered reply={reply}>
          {(picture) => (
            <Stage camera={camera} onBackground={() => app.select()}>
              <Drawing
                picture={picture}
                isDownward={isDownward}
                depth={app.state.depth.value}
                selected={selected}
                isLit={highlight && ((node) => isLit(node, highlight, steps ?? [], isFolded))}
                wrongTasks={app.dumps.wrongTasks.value.get(app.entry.value?.name ?? "")}
                onNode={clickNode}
                onEdge={clickEdge}
              />
            </Stage>
          )}
        </Answered>
        {edge && (
          <div class="edge-card neighbour" role="note">
            <Button label="Close" icon={X} onClick={() => (chosenEdge.value = null)} />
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
  const search = highlight.search?.toLowerCase();
  if (search)
    return task.label === search || [task.name, ...functions].some((name) => name.toLowerCase().includes(search));
  if (highlight.path) return steps.some((step) => (isFolded ? step.name === task.name : step.id === task.id));
  return highlight.tasks?.includes(task.id) ?? functions.some((name) => highlight.functions?.includes(name));
}

function describe({ nodes, edges }: Picture, summary: Deps): string {
  const { implied_edges, redundant_edges, redundant_dataflow_edges, kept_for_lifetime } = summary;
  const [tasks, pairs] = [nodes, edges].map((list) => list.reduce((sum, { count }) => sum + count, 0));
  const implied =
    implied_edges === null
      ? "a cycle, so nothing is reduced"
      : `${decimal(implied_edges)} implied (dashed): ${decimal(redundant_edges ?? 0)} redundant, ${decimal(kept_for_lifetime ?? 0)} kept for lifetime` +
        `, of which dataflow frees ${decimal((redundant_dataflow_edges ?? 0) - (redundant_edges ?? 0))}`;
  return `${decimal(tasks ?? 0)} of ${counted(summary.tasks, "task")} · ${decimal(pairs ?? 0)} of ${counted(summary.edges, "edge")} · ${implied}`;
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
      aria-label="Task graph"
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
