import { computed, effect, type ReadonlySignal, type Signal, signal, untracked } from "@preact/signals";
import { readColours } from "../../components/canvas";
import type { Size } from "../../components/hooks";
import { clamp } from "../../format";
import type { Highlight, Layout, Placed, SliceRef } from "../../host/types";
import type { App } from "../../state/app";
import type { Span } from "../../state/view-state";
import { dependencyArrowsQuery, pathArrowsQuery } from "./arrows";
import {
  arrange,
  type Geometry,
  GROUP_HEIGHT,
  hasRow,
  inSight,
  type Lane,
  listLanes,
  rowsInSight,
  whereIs,
} from "./lanes";
import { bandOf, type Scene, tilesAcross, xOf } from "./scene";
import { type Mark, ROWS_PER_BAND, TileStore } from "./tiles";

const SHORTEST_WINDOW_NS = 20;
/** How far from a thin slice a click still finds it. */
const REACH = 4;

export interface Hit {
  slice: SliceRef;
  mark: Mark;
}

/** One timeline's window, lanes and tiles. Components draw what it computes, and send it gestures. */
export class TimelineController {
  readonly size = signal<Size>({ width: 0, height: 0 });
  readonly scrollTop: Signal<number>;
  /** The pointer's place over the lanes, about which keys zoom. */
  readonly pointer = signal<{ x: number; y: number } | null>(null);
  /** Rises as tiles arrive. */
  readonly arrivals = signal(0);
  readonly lanes: Lane[];
  readonly whole: Span;
  /** The width of the lanes' names. */
  readonly namesWidth: number;
  scroller: HTMLElement | null = null;
  private readonly tiles: TileStore;
  private readonly dependencyArrows;
  private readonly pathArrows;
  private readonly arrowsAgainstTime;

  constructor(
    readonly app: App,
    readonly board: string,
    readonly layout: Layout,
    /** Of a timeline that shares its window with another. That counts from its first slice, and reaches so far. */
    sharedLengthNs?: number,
  ) {
    this.scrollTop = app.arrangement.field(`scroll/${board}`, 0);
    this.dependencyArrows = app.resource(() => dependencyArrowsQuery(app, board));
    this.pathArrows = app.resource(() => pathArrowsQuery(app, board));
    this.arrowsAgainstTime = app.resource(() => {
      const { code, run } = app.finding.value ?? {};
      return code === "edge-against-time" && run ? { kind: "arrows_against_time", board, run } : null;
    });
    // Half a window has no room for the groups that start folded.
    this.lanes = listLanes(layout).filter((lane) => sharedLengthNs === undefined || !lane.group.starts_folded);
    this.namesWidth = clamp(
      this.lanes.reduce((widest, lane) => Math.max(widest, 30 + 6 * lane.name.length), 0),
      128,
      220,
    );
    const origin = sharedLengthNs === undefined ? 0 : app.axisZeroNs.peek();
    this.whole = [
      origin,
      origin + Math.max(SHORTEST_WINDOW_NS, Math.ceil((sharedLengthNs ?? layout.duration_ns) * 1.005)),
    ];
    this.tiles = new TileStore(
      (key, abort) => app.host.query({ kind: "tile", board, key }, { abort }),
      this.noteArrival,
    );
  }

  private readonly noteArrival = (): void => void this.arrivals.value++;

  readonly window = computed((): Span => {
    const [chosen, origin] = [this.app.state.window.value, this.whole[0]];
    return chosen ? this.allowed([origin + chosen[0], origin + chosen[1]]) : this.whole;
  });

  readonly geometry = computed(() => {
    const { pinned, toggled, squeezed } = this.app.state;
    return arrange(this.lanes, {
      pinned: pinned.value,
      toggled: toggled.value,
      squeezed: squeezed.value,
      room: this.size.value.height,
    });
  });

  readonly sight = computed(() => inSight(this.geometry.value, this.scrollTop.value, this.size.value.height));
  private readonly rows = computed(() => rowsInSight(this.sight.value));
  readonly colours = computed(() => (void this.app.palette.value, readColours()));
  private readonly highlightText = computed(() => JSON.stringify(this.app.highlight.value));

  private readonly litTiles = computed(() => {
    const highlight = this.highlightText.value && untracked(() => this.app.highlight.value);
    return highlight ? this.tilesOf(highlight) : null;
  });

  private readonly wrongTiles = computed(() => {
    const shown = [...this.app.dumps.wrongTasks.value].filter(([run]) =>
      this.layout.parts.some((it) => it.run === run),
    );
    return shown.map(([run, tasks]) => this.tilesOf({ run, tasks: tasks.map(({ id }) => id) }));
  });

  private tilesOf(highlight: Highlight): TileStore {
    const board = this.board;
    return new TileStore(
      (key, abort) => this.app.host.query({ kind: "lit_tile", board, key, highlight }, { abort }),
      this.noteArrival,
    );
  }

  /** A trace's flows, the selected task's dependencies, the steps of a path that is lit, and a finding's edges. */
  private readonly arrows = computed(() => [
    ...(this.app.details.value.value?.links.map((link) => link.arrow) ?? []),
    ...(this.dependencyArrows.value.value ?? []),
    ...(this.pathArrows.value.value ?? []),
    ...(this.arrowsAgainstTime.value.value ?? []),
  ]);

  readonly scene: ReadonlySignal<Scene> = computed(() => {
    const { state, details } = this.app;
    const [geometry, scrollTop] = [this.geometry.value, this.scrollTop.value];
    return {
      width: this.size.value.width,
      ratio: devicePixelRatio,
      window: this.window.value,
      duration: this.layout.duration_ns,
      zero: this.app.axisZeroNs.value,
      sight: this.sight.value,
      rows: this.rows.value,
      whereIs: (row) => whereIs(row, this.lanes, geometry, scrollTop),
      tiles: this.tiles,
      lit: this.litTiles.value,
      wrong: this.wrongTiles.value,
      colours: this.colours.value,
      labels: state.labels.value,
      showsSetup: state.setup.value,
      selected: details.value.value?.placed,
      arrows: this.arrows.value,
      range: state.range.value,
      stretches: this.app.stretches.value,
      markers: state.markers.value,
    };
  });

  /** The same scene through a window that is as tall as all the lanes, or `tallest`. */
  unscrolledScene(tallest: number): Scene {
    const geometry: Geometry = this.geometry.value;
    const sight = inSight(geometry, 0, Math.min(geometry.height + 1, tallest));
    return {
      ...this.scene.value,
      sight,
      rows: rowsInSight(sight),
      whereIs: (row) => whereIs(row, this.lanes, geometry, 0),
    };
  }

  /** Serves the app's requests to reveal the selection, until the returned function is called. */
  followRequests(): () => void {
    return effect(() => {
      const how = this.app.reveal.value;
      const [range, firstSlice] = [
        this.app.state.range.value,
        how === "task" && this.app.taskDetails.value.value?.timing?.first_slice,
      ];
      if (firstSlice) return untracked(() => this.app.goTo(firstSlice));
      if (how === "range" && range) {
        return untracked(() => {
          this.fit(range.span, 1);
          this.app.reveal.value = this.app.state.slice.value ? "scroll" : "lit";
        });
      }
      const placed = how === "lit" ? this.app.matches.value.value?.hit : this.app.details.value.value?.placed;
      if (!how || how === "task" || !placed || this.size.value.width === 0) return;
      untracked(() => {
        this.app.reveal.value = null;
        if (how === "lit" || how === "lane") this.scrollTo(placed.row);
        else this.reveal(placed, how === "zoom");
      });
    });
  }

  private allowed([start, end]: Span): Span {
    const length = clamp(end - start, SHORTEST_WINDOW_NS, this.whole[1] - this.whole[0]);
    const from = clamp(start, this.whole[0], this.whole[1] - length);
    return [from, from + length];
  }

  setWindow(wanted: Span): void {
    const [start, end] = this.allowed(wanted);
    // Finer than a pixel, and short enough for a link.
    const round = (time: number) => (end - start > 1e4 ? Math.round(time) : Math.round(time * 1e3) / 1e3);
    const [origin, last] = this.whole;
    this.app.update({ window: end - start >= last - origin ? null : [round(start - origin), round(end - origin)] });
  }

  /** A factor below 1 zooms in. What is at `x` stays there. */
  zoom(factor: number, x = this.pointer.value?.x ?? this.size.value.width / 2): void {
    const [start, end] = this.window.value;
    const along = x / this.size.value.width;
    const length = Math.max(SHORTEST_WINDOW_NS, (end - start) * factor);
    const from = start + (end - start - length) * along;
    this.setWindow([from, from + length]);
  }

  pan(pixels: number): void {
    const [start, end] = this.window.value;
    const shift = (pixels / this.size.value.width) * (end - start);
    this.setWindow([start + shift, end + shift]);
  }

  /** Shows the span with `margin` times its length on each side. */
  fit([start, end]: Span, margin = 0.1): void {
    const spare = Math.max((end - start) * margin, end === start ? 500 : 0);
    this.setWindow([start - spare, end + spare]);
  }

  /** The selected range, or the selected slice. */
  selectedSpan(): Span | undefined {
    const placed = this.app.details.value.value?.placed;
    return this.app.state.range.value?.span ?? (placed && [placed.start_ns, placed.end_ns]);
  }

  toggle(list: "pinned" | "toggled", key: string): void {
    const keys = this.app.state[list].value;
    this.app.update({ [list]: keys.includes(key) ? keys.filter((other) => other !== key) : [...keys, key] });
  }

  /** Unfolds, scrolls and pans until the slice is in sight. */
  reveal(placed: Placed, zooms: boolean): void {
    const [start, end] = this.window.value;
    const length = placed.end_ns - placed.start_ns;
    if (zooms) {
      this.fit([placed.start_ns, placed.end_ns], 3);
    } else if (this.app.state.range.value) {
      // The window was chosen for the range.
    } else if (length > 0 && xOf(this.scene.value, start + length) < 2) {
      this.fit([placed.start_ns, placed.end_ns], 20);
    } else if (placed.start_ns > end - (end - start) / 50 || placed.end_ns < start + (end - start) / 50) {
      const from = placed.start_ns - Math.max(end - start - length, (end - start) / 5) / 2;
      this.setWindow([from, from + end - start]);
    }
    this.scrollTo(placed.row);
  }

  scrollTo(row: number): void {
    const lane = this.lanes.find((lane) => hasRow(lane, row));
    const place = () => whereIs(row, this.lanes, this.geometry.value, 0);
    if (!lane) return;
    const isPinned = this.app.state.pinned.value.includes(lane.key);
    const isGroupFolded = this.geometry.value.groups.some((box) => box.group === lane.group && box.isFolded);
    if (isGroupFolded && !isPinned) this.toggle("toggled", lane.group.key);
    if (place().isHidden) this.toggle("toggled", lane.key);
    const { y, height } = place();
    const [top, bottom] = [this.geometry.value.pinnedHeight + GROUP_HEIGHT, this.size.value.height];
    const isInSight = y - this.scrollTop.value >= top && y + height - this.scrollTop.value <= bottom;
    // After the next render, which may have made the lanes taller.
    if (!isPinned && !isInSight) requestAnimationFrame(() => this.scroller?.scrollTo({ top: y - (top + bottom) / 2 }));
  }

  /** The slice nearest to a point, taking lit ones first. */
  hitAt(x: number, y: number): Hit | undefined {
    const scene = this.scene.value;
    const found = scene.rows.findLast((row) => y >= row.y && y < row.y + row.box.rowHeight);
    const track = found?.box.lane.track;
    if (!found || track == null) return undefined;
    const distance = (mark: Mark) => {
      const outside = Math.max(xOf(scene, mark.start) - x, x - xOf(scene, mark.end), 0);
      const isOnSetup = scene.showsSetup && x >= xOf(scene, mark.start - mark.setup) && x <= xOf(scene, mark.start);
      return isOnSetup ? Math.min(outside, 1) : outside;
    };
    const keys = tilesAcross(scene, [bandOf(found.row)]);
    const pieces = [scene.lit, scene.tiles].flatMap((store) => keys.flatMap((key) => store?.piecesFor(key) ?? []));
    const near = pieces
      .flatMap(({ tile }) => tile.marks[found.row % ROWS_PER_BAND] ?? [])
      .filter((mark) => distance(mark) <= REACH);
    const [mark] = near.sort((a, b) => distance(a) - distance(b));
    return mark && { mark, slice: { run: found.box.lane.group.run, track, index: mark.index } };
  }
}
