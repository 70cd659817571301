// From layers and places to pixels.

import type { Picture, PictureEdge, PictureNode } from "../../host/types";

export const NODE = { width: 140, height: 38 };
export const GAPS = { along: 36, across: 18 };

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
    const seen = new Set(frontier);
    for (let step = 0; step < depth && frontier.size > 0; step++) {
      const steps = edges.filter((edge) => frontier.has(edge[own]));
      frontier = new Set(steps.map((edge) => edge[other]).filter((reached) => !seen.has(reached)));
      frontier.forEach((reached) => seen.add(reached));
      steps.forEach((edge) => near.edges.add(edge));
      frontier.forEach((reached) => near.nodes.add(reached));
    }
  }
  return near;
}
