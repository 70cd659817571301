// Leads each edge around the nodes. An edge runs straight through a layer, in a gap between its nodes, and changes its
// place only between two layers:
//
//   [a]──▶[b]──▶[c]──▶[d]
//     ╰──────────────╯
//
// "Along" is the way from layer to layer, and "across" the way within one.

import type { Picture, PictureEdge, PictureNode } from "../../host/types";
import { cornerOf, GAPS, NODE } from "./geometry";

/** The least distance from a node, and how much further out an edge runs for each layer that it passes. */
const CLEARANCE = 7;
const SPREAD = 4;
const FURTHEST = 30;

/** Gives a function from an edge to its SVG path. */
export function router({ nodes }: Picture, isDownward: boolean): (edge: PictureEdge) => string {
  const [length, breadth] = isDownward ? [NODE.height, NODE.width] : [NODE.width, NODE.height];
  const middleOf = (node: PictureNode) => cornerOf(node, isDownward)[isDownward ? "x" : "y"] + breadth / 2;
  const startOf = (layer: number) => layer * (length + GAPS.along);
  const at = (along: number, across: number) => (isDownward ? `${across},${along}` : `${along},${across}`);
  const middles: number[][] = [];
  for (const node of nodes) (middles[node.layer] ??= []).push(middleOf(node));
  middles.forEach((own) => own.sort((a, b) => a - b));

  /** `across` if no node of the layer is in the way, and else the gap beside that node, on the side of `toward`. */
  const passing = (layer: number, across: number, toward: number, distance: number) => {
    const own = middles[layer] ?? [];
    const blocking = own.findIndex((middle) => Math.abs(middle - across) < breadth / 2 + CLEARANCE);
    const middle = own[blocking];
    if (middle === undefined) return across;
    const side = toward < middle ? -1 : 1;
    const gap = Math.abs((own[blocking + side] ?? Infinity) - middle) - breadth;
    return middle + side * (breadth / 2 + Math.min(distance, gap / 2));
  };
  const bend = (from: number, to: number, before: number, after: number) =>
    `L${at(from, before)}C${at((from + to) / 2, before)} ${at((from + to) / 2, after)} ${at(to, after)}`;
  const turnRound = (along: number, out: number, before: number, after: number) =>
    `L${at(along, before)}C${at(along + out, before)} ${at(along + out, after)} ${at(along, after)}`;

  return (edge) => {
    const [from, to] = [nodes[edge.from], nodes[edge.to]];
    if (!from || !to) return "";
    const target = middleOf(to);
    const distance = Math.min(FURTHEST, CLEARANCE + SPREAD * Math.abs(to.layer - from.layer - 1));
    let across = middleOf(from);
    let path = `M${at(startOf(from.layer) + length, across)}`;
    if (to.layer > from.layer) {
      for (let layer = from.layer + 1; layer <= to.layer; layer++) {
        const next = layer === to.layer ? target : passing(layer, across, target, distance);
        if (next !== across || layer === to.layer)
          path += bend(startOf(layer) - GAPS.along, startOf(layer), across, next);
        across = next;
      }
      return path;
    }
    // In a folded graph an edge may run back. It takes the other side of the nodes.
    for (let layer = from.layer; layer >= to.layer; layer--) {
      const [next, end] = [passing(layer, across, target - 1, distance), startOf(layer) + length];
      if (layer === from.layer) path += turnRound(end, GAPS.along / 2, across, next);
      else if (next !== across) path += bend(end + GAPS.along, end, across, next);
      across = next;
    }
    return path + turnRound(startOf(to.layer), -GAPS.along / 2, across, target);
  };
}
