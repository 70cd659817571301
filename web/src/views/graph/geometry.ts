// From layers and places to pixels.

import { clamp } from "../../format";
import type { Picture, PictureEdge, PictureNode } from "../../host/types";

export const NODE = { width: 132, height: 36 };
const GAPS = { along: 40, across: 12 };

export interface Point {
  x: number;
  y: number;
}

export function cornerOf({ layer, across }: PictureNode, isDownward: boolean): Point {
  return isDownward
    ? { x: across * (NODE.width + GAPS.across), y: layer * (NODE.height + GAPS.along) }
    : { x: layer * (NODE.width + GAPS.along), y: across * (NODE.height + GAPS.across) };
}

export function sizeOf({ nodes }: Picture, isDownward: boolean): Point {
  const corners = nodes.map((node) => cornerOf(node, isDownward));
  return {
    x: Math.max(0, ...corners.map(({ x }) => x)) + NODE.width,
    y: Math.max(0, ...corners.map(({ y }) => y)) + NODE.height,
  };
}

/** An SVG path. An edge that passes other layers, or runs back, bows out so that it is not lost behind the nodes. */
export function pathOf({ nodes }: Picture, edge: PictureEdge, isDownward: boolean): string {
  const [from, to] = [nodes[edge.from], nodes[edge.to]];
  if (!from || !to) return "";
  const [length, breadth] = isDownward ? [NODE.height, NODE.width] : [NODE.width, NODE.height];
  const local = (node: PictureNode) => {
    const { x, y } = cornerOf(node, isDownward);
    return isDownward ? ([y, x + breadth / 2] as const) : ([x, y + breadth / 2] as const);
  };
  const at = (along: number, across: number) => (isDownward ? `${across},${along}` : `${along},${across}`);
  const [[a0, c0], [a1, c1]] = [local(from), local(to)];
  const layers = to.layer - from.layer;
  if (layers <= 0) {
    const [side0, side1, out] = [
      c0 - breadth / 2,
      c1 - breadth / 2,
      Math.min(c0, c1) - breadth / 2 - 20 - 10 * Math.min(-layers, 8),
    ];
    const [start, end] = [a0 + length * 0.7, a1 + length * 0.3];
    return `M${at(start, side0)}C${at(start, out)} ${at(end, out)} ${at(end, side1)}`;
  }
  const start = a0 + length;
  const bow = layers > 1 && Math.abs(c1 - c0) < breadth ? breadth * clamp(0.5 + layers / 6, 0.9, 2.5) : 0;
  const reach = Math.min((a1 - start) / 2, bow ? 60 : 200);
  return `M${at(start, c0)}C${at(start + reach, c0 + bow)} ${at(a1 - reach, c1 + bow)} ${at(a1, c1)}`;
}

/** The nodes within `depth` steps before or after one, and the edges that lead to them. */
export function neighbourhood(
  { edges }: Picture,
  node: number,
  depth: number,
): { nodes: Set<number>; edges: Set<PictureEdge> } {
  const near = { nodes: new Set([node]), edges: new Set<PictureEdge>() };
  for (const [own, other] of [
    ["from", "to"],
    ["to", "from"],
  ] as const) {
    let frontier = new Set([node]);
    for (let step = 0; step < depth; step++) {
      const steps = edges.filter((edge) => frontier.has(edge[own]));
      frontier = new Set(steps.map((edge) => edge[other]));
      steps.forEach((edge) => near.edges.add(edge));
      frontier.forEach((reached) => near.nodes.add(reached));
    }
  }
  return near;
}
