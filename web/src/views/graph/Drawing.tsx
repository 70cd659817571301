import { Flame, Star } from "lucide-preact";
import type { JSX } from "preact";
import { useMemo, useState } from "preact/hooks";
import { counted, decimal, taskName } from "../../format";
import type { CheckedTask, Picture, PictureEdge, PictureNode } from "../../host/types";
import { t } from "../../words/translate";
import { kindName } from "../details/task-kinds";
import { cornerOf, neighbourhood, NODE } from "./geometry";
import { router } from "./routing";

const LETTERS = 17;

interface DrawingProps {
  picture: Picture;
  isDownward: boolean;
  depth: number;
  selected: number;
  /** Null if nothing is lit. */
  isLit: ((node: PictureNode) => boolean) | null;
  wrongTasks: CheckedTask[] | undefined;
  onNode: (node: PictureNode, isDouble: boolean) => void;
  onEdge: (edge: PictureEdge) => void;
  onFocus: (node: PictureNode) => void;
}

/** Hovering lights a node's neighbours to `depth`. They are drawn again on top, so that the rest need not change. */
export function Drawing(props: DrawingProps): JSX.Element {
  const { picture, isDownward, depth, selected, isLit, wrongTasks, onNode, onEdge } = props;
  const [hovered, setHovered] = useState<{ picture: Picture; node: number } | null>(null);
  const isFolded = picture.scope === "functions";
  const paths = useMemo(() => {
    const route = router(picture, isDownward);
    return new Map(picture.edges.map((edge) => [edge, route(edge)]));
  }, [picture, isDownward]);
  const drawEdge = (edge: PictureEdge) => (
    <g key={`${edge.from}/${edge.to}`} class={edge.is_implied ? "edge implied" : "edge"} onClick={() => onEdge(edge)}>
      <title>{t`${counted(edge.count, "edge")}. Click to see why`}</title>
      <path class="reach" d={paths.get(edge)} />
      <path d={paths.get(edge)} style={{ strokeWidth: Math.min(3, 1 + Math.log10(edge.count) / 2) }} />
    </g>
  );
  const drawNode = (node: PictureNode, index: number, isCopy = false) => {
    const { x, y } = cornerOf(node, isDownward);
    const isWrong = wrongTasks?.some((task) =>
      isFolded ? task.function === node.task.name : task.id === node.task.id,
    );
    return (
      <g
        key={index}
        class={`node ${node.kind}${isWrong ? " wrong" : ""}`}
        role="button"
        tabIndex={isCopy ? undefined : 0}
        aria-label={isFolded ? node.task.name : taskName(node.task)}
        aria-pressed={index === selected}
        aria-description={isWrong ? t`Wrong on its own inputs` : undefined}
        transform={`translate(${x},${y})`}
        onClick={(event) => onNode(node, event.detail > 1)}
        onKeyDown={(event) => event.key === "Enter" && onNode(node, event.shiftKey)}
        onFocus={(event) => event.currentTarget.matches(":focus-visible") && props.onFocus(node)}
        onPointerEnter={() => setHovered({ picture, node: index })}
        onPointerLeave={() => setHovered(null)}
      >
        <NodeFace node={node} isFolded={isFolded} />
      </g>
    );
  };
  const whole = useMemo(
    () => [picture.edges.map(drawEdge), picture.nodes.map((node, index) => drawNode(node, index))],
    [picture, isDownward, selected, wrongTasks],
  );
  const near = hovered?.picture === picture && depth > 0 ? neighbourhood(picture, hovered.node, depth) : null;
  const lit = picture.nodes.flatMap((node, index) =>
    (near ? near.nodes.has(index) : isLit?.(node)) ? [drawNode(node, index, true)] : [],
  );
  const own = near ? [...near.edges] : picture.edges.filter(({ from, to }) => from === selected || to === selected);
  // A neighbourhood is there to be read, so what is lit in it is only outlined.
  const dims = lit.length > 0 && (near !== null || picture.scope !== "around");
  return (
    <>
      <g class={dims ? "whole dimmed" : "whole"}>{whole}</g>
      <g class={dims ? "lit" : "lit outlined"} aria-hidden>
        {own.map(drawEdge)}
        {lit}
      </g>
    </>
  );
}

function NodeFace({ node, isFolded }: { node: PictureNode; isFolded: boolean }): JSX.Element {
  const { name, label } = node.task;
  const hasKernels = node.functions.length > 0;
  const kind = hasKernels ? kindName(isFolded && node.count > 1 ? { ...node, blocks: null } : node) : "";
  const marks = [node.allows_early_dispatch && hasKernels && Flame, node.eligible_for_early_dispatch && Star].filter(
    (it) => !!it,
  );
  const hints = [
    node.functions.join(", ") || name,
    node.allows_early_dispatch && t`Flame: its consumers may be dispatched early`,
    node.eligible_for_early_dispatch && t`Star: eligible for early dispatch`,
    node.hidden_edges > 0 && `${counted(node.hidden_edges, "more edge")}`,
    t`Double-click for its neighbourhood`,
  ];
  const room = LETTERS - 2 * marks.length;
  return (
    <>
      <title>{hints.filter(Boolean).join("\n")}</title>
      {(isFolded ? node.count : (node.blocks ?? 1)) > 1 && <rect x={3} y={3} {...NODE} />}
      <rect class="face" {...NODE} style={hasKernels ? { fill: `var(--hue-${node.hue})` } : undefined} />
      <text class="name" x={8} y={16}>
        {name.length > room ? `${name.slice(0, room - 8)}…${name.slice(-7)}` : name}
      </text>
      <text x={8} y={31}>
        {[isFolded && node.count > 1 ? counted(node.count, "task") : label, kind].filter(Boolean).join(" · ")}
      </text>
      {marks.map((Mark, at) => (
        <Mark key={at} size={11} x={NODE.width - 15 - 13 * at} y={5} />
      ))}
      {node.hidden_edges > 0 && (
        <text class="hidden-edges" x={NODE.width} y={-2}>
          +{decimal(node.hidden_edges)}
        </text>
      )}
    </>
  );
}
