import { Flame, Star } from "lucide-preact";
import type { JSX } from "preact";
import { useMemo, useState } from "preact/hooks";
import { counted, decimal, taskName } from "../../format";
import type { CheckedTask, Picture, PictureEdge, PictureNode } from "../../host/types";
import { cornerOf, neighbourhood, NODE, pathOf } from "./geometry";
import { kindName } from "../details/task-kinds";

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
}

/** Hovering lights a node's neighbours to `depth`. They are drawn again on top, so that the rest need not change. */
export function Drawing(props: DrawingProps): JSX.Element {
  const { picture, isDownward, depth, selected, isLit, wrongTasks, onNode, onEdge } = props;
  const [hovered, setHovered] = useState<{ picture: Picture; node: number } | null>(null);
  const isFolded = picture.scope === "functions";
  const drawEdge = (edge: PictureEdge) => (
    <g key={`${edge.from}/${edge.to}`} class={edge.is_implied ? "edge implied" : "edge"} onClick={() => onEdge(edge)}>
      <title>{isFolded ? counted(edge.count, "edge") : "Click to see why"}</title>
      <path class="reach" d={pathOf(picture, edge, isDownward)} />
      <path
        d={pathOf(picture, edge, isDownward)}
        style={{ strokeWidth: Math.min(3, 1 + Math.log10(edge.count) / 2) }}
      />
    </g>
  );
  const drawNode = (node: PictureNode, index: number) => {
    const { x, y } = cornerOf(node, isDownward);
    const isWrong = wrongTasks?.some((task) =>
      isFolded ? task.function === node.task.name : task.id === node.task.id,
    );
    return (
      <g
        key={index}
        class={`node ${node.kind}${isWrong ? " wrong" : ""}`}
        role="button"
        aria-label={isFolded ? node.task.name : taskName(node.task)}
        aria-pressed={index === selected}
        aria-description={isWrong ? "Wrong on its own inputs" : undefined}
        transform={`translate(${x},${y})`}
        onClick={(event) => onNode(node, event.detail > 1)}
        onPointerEnter={() => setHovered({ picture, node: index })}
        onPointerLeave={() => setHovered(null)}
      >
        <NodeFace node={node} isFolded={isFolded} />
      </g>
    );
  };
  const whole = useMemo(
    () => [picture.edges.map(drawEdge), picture.nodes.map(drawNode)],
    [picture, isDownward, selected, wrongTasks],
  );
  const near = hovered?.picture === picture && depth > 0 ? neighbourhood(picture, hovered.node, depth) : null;
  const lit = picture.nodes.flatMap((node, index) =>
    (near ? near.nodes.has(index) : isLit?.(node)) ? [drawNode(node, index)] : [],
  );
  const own = near ? [...near.edges] : picture.edges.filter(({ from, to }) => from === selected || to === selected);
  return (
    <>
      <g class={lit.length > 0 ? "whole dimmed" : "whole"}>{whole}</g>
      <g class="lit" aria-hidden>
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
    node.allows_early_dispatch && "Flame: its consumers may be dispatched early",
    node.eligible_for_early_dispatch && "Star: eligible for early dispatch",
    node.hidden_edges > 0 && `${counted(node.hidden_edges, "more edge")}`,
    "Double-click for its neighbourhood",
  ];
  const room = LETTERS - 2 * marks.length;
  return (
    <>
      <title>{hints.filter(Boolean).join("\n")}</title>
      {(isFolded ? node.count : (node.blocks ?? 1)) > 1 && <rect class="stack" x={3} y={3} {...NODE} />}
      <rect class="face" {...NODE} style={hasKernels ? { fill: `var(--hue-${node.hue})` } : undefined} />
      <text class="name" x={8} y={15}>
        {name.length > room ? `${name.slice(0, room - 1)}…` : name}
      </text>
      <text x={8} y={29}>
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
