// Where each group and lane lies from top to bottom.

import { clamp } from "../../format";
import type { GroupLayout, LaneLayout, Layout } from "../../host/types";

export const GROUP_HEIGHT = 22;
const COUNTER_HEIGHT = 28;
const ROW_HEIGHTS = { squeezed: 1, least: 15, most: 24 };
const PINNED_GAP = 3;

export interface Group extends GroupLayout {
  key: string;
  /** With its run, on a timeline of several. */
  title: string;
}

export interface Lane extends LaneLayout {
  key: string;
  /** Its position in the layout's order. */
  number: number;
  group: Group;
}

export interface GroupBox {
  group: Group;
  y: number;
  isFolded: boolean;
}

export interface LaneBox {
  lane: Lane;
  y: number;
  height: number;
  rowHeight: number;
  /** One if it is folded. */
  rows: number;
  isPinned: boolean;
}

export interface Geometry {
  groups: GroupBox[];
  /** They scroll, and start below the pinned ones. */
  lanes: LaneBox[];
  pinned: LaneBox[];
  pinnedHeight: number;
  height: number;
}

export function listLanes(layout: Layout): Lane[] {
  const uses = new Map<string, number>();
  // Names make keys that survive a reload, but a trace may repeat them.
  const unique = (name: string) => {
    const count = uses.get(name) ?? 0;
    uses.set(name, count + 1);
    return count === 0 ? name : `${name}#${count}`;
  };
  let number = 0;
  return layout.groups.flatMap((own) => {
    const title = layout.parts.length > 1 ? `${own.run} · ${own.name}` : own.name;
    const group = { ...own, title, key: unique(title) };
    return own.lanes.map((lane) => ({ ...lane, group, number: number++, key: unique(`${group.key}/${lane.name}`) }));
  });
}

interface Arrangement {
  pinned: string[];
  toggled: string[];
  squeezed: boolean;
  /** The height that the rows may grow or shrink to fill. */
  room: number;
}

export function arrange(all: Lane[], { pinned, toggled, squeezed, room }: Arrangement): Geometry {
  const isToggled = new Set(toggled);
  const isFolded = (group: Group) => group.starts_folded !== isToggled.has(group.key);
  const rowsOf = (lane: Lane) => (isToggled.has(lane.key) ? 1 : lane.rows);
  const pinnedLanes = pinned.flatMap((key) => all.find((lane) => lane.key === key) ?? []);
  const isOpen = (lane: Lane) => !isFolded(lane.group) && !pinnedLanes.includes(lane);

  const shown = [...pinnedLanes, ...all.filter(isOpen)];
  const counters = shown.filter((lane) => lane.scale).length;
  const fixed = new Set(all.map((lane) => lane.group)).size * GROUP_HEIGHT + counters * COUNTER_HEIGHT + PINNED_GAP;
  const fitting = Math.floor(
    (room - fixed) /
      Math.max(
        1,
        shown.reduce((sum, lane) => sum + rowsOf(lane), -counters),
      ),
  );
  const sliceHeight = clamp(fitting, squeezed ? ROW_HEIGHTS.squeezed : ROW_HEIGHTS.least, ROW_HEIGHTS.most);

  let y = 0;
  const place = (lane: Lane, isPinned: boolean): LaneBox => {
    const rowHeight = lane.scale ? COUNTER_HEIGHT : isPinned ? Math.max(sliceHeight, ROW_HEIGHTS.least) : sliceHeight;
    const box = { lane, y, rows: rowsOf(lane), rowHeight, height: rowsOf(lane) * rowHeight, isPinned };
    y += box.height;
    return box;
  };
  const pinnedBoxes = pinnedLanes.map((lane) => place(lane, true));
  y += y > 0 ? PINNED_GAP : 0;
  const geometry: Geometry = { groups: [], lanes: [], pinned: pinnedBoxes, pinnedHeight: y, height: 0 };
  for (const lane of all) {
    if (geometry.groups.at(-1)?.group !== lane.group) {
      geometry.groups.push({ group: lane.group, y, isFolded: isFolded(lane.group) });
      y += GROUP_HEIGHT;
    }
    if (isOpen(lane)) geometry.lanes.push(place(lane, false));
  }
  return { ...geometry, height: y };
}

/** The same geometry as seen through a window: only what is in sight, with `y` from the window's top. */
export function inSight(geometry: Geometry, scrollTop: number, height: number): Geometry {
  const top = scrollTop + geometry.pinnedHeight;
  const shift = <Box extends { y: number }>(box: Box) => ({ ...box, y: box.y - scrollTop });
  const lanes = geometry.lanes.filter((box) => box.y + box.height > top && box.y < scrollTop + height);
  const groups = geometry.groups.filter((box) => box.y > top && box.y < scrollTop + height);
  // The heading of the group at the top stays there until the next pushes it out.
  const current = geometry.groups.findLast((box) => box.y <= top);
  if (current) groups.unshift({ ...current, y: Math.min(top, (groups[0]?.y ?? Infinity) - GROUP_HEIGHT) });
  return { ...geometry, groups: groups.map(shift), lanes: lanes.map(shift), height };
}

export interface RowBox {
  /** Among all the timeline's rows. */
  row: number;
  y: number;
  box: LaneBox;
}

/** The rows in sight. Pinned ones come last, as they are drawn over the rest. */
export function rowsInSight(sight: Geometry): RowBox[] {
  return [...sight.lanes, ...sight.pinned].flatMap((box) => {
    const first = clamp(Math.floor(-box.y / box.rowHeight), 0, box.rows);
    const last = clamp(Math.ceil((sight.height - box.y) / box.rowHeight), first, box.rows);
    const rowAt = (depth: number) => ({ row: box.lane.first_row + depth, y: box.y + depth * box.rowHeight, box });
    return Array.from({ length: last - first }, (_, at) => rowAt(first + at));
  });
}

export function hasRow(lane: Lane, row: number): boolean {
  return row >= lane.first_row && row < lane.first_row + lane.rows;
}

/** The top and height of a row in the window, or of what hides it: its folded lane, or its folded group's heading. */
export function whereIs(
  row: number,
  all: Lane[],
  geometry: Geometry,
  scrollTop: number,
): { y: number; height: number; isHidden: boolean } {
  const box = geometry.pinned.find((it) => hasRow(it.lane, row)) ?? geometry.lanes.find((it) => hasRow(it.lane, row));
  if (box) {
    const depth = row - box.lane.first_row;
    const y = box.y + Math.min(depth, box.rows - 1) * box.rowHeight - (box.isPinned ? 0 : scrollTop);
    return { y, height: box.rowHeight, isHidden: depth >= box.rows };
  }
  const group = all.find((lane) => hasRow(lane, row))?.group;
  return {
    y: (geometry.groups.find((it) => it.group === group)?.y ?? 0) - scrollTop,
    height: GROUP_HEIGHT,
    isHidden: true,
  };
}
