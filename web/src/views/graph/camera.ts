import { type ReadonlySignal, type Signal } from "@preact/signals";
import type { Size } from "../../components/hooks";
import { clamp } from "../../format";
import type { Point } from "./geometry";

const MARGIN = 36;
/** Below this, names cannot be read. */
const LEGIBLE = 0.92;

export interface Place extends Point {
  scale: number;
}

/** Which part of the drawing is in the pane: a point is shown at `point * scale + offset`. */
export class Camera {
  constructor(
    readonly pane: ReadonlySignal<Size>,
    readonly place: Signal<Place>,
  ) {}

  pan(x: number, y: number): void {
    const place = this.place.value;
    this.place.value = { ...place, x: place.x + x, y: place.y + y };
  }

  zoom(factor: number, about: Point = { x: this.pane.value.width / 2, y: this.pane.value.height / 2 }): void {
    const { x, y, scale: before } = this.place.value;
    const scale = clamp(before * factor, 0.02, 3);
    this.place.value = {
      scale,
      x: about.x - ((about.x - x) * scale) / before,
      y: about.y - ((about.y - y) * scale) / before,
    };
  }

  fit(size: Point): void {
    this.centre({ x: size.x / 2, y: size.y / 2 }, this.fitting(size));
  }

  /** All of the drawing if that is legible, and otherwise as much as is, around `start`. */
  open(size: Point, start: Point): void {
    const { width, height } = this.pane.value;
    const scale = Math.max(LEGIBLE, this.fitting(size));
    const within = (wanted: number, length: number, room: number) => {
      const half = (room / 2 - MARGIN) / scale;
      return length <= 2 * half ? length / 2 : clamp(wanted, half, length - half);
    };
    this.centre({ x: within(start.x, size.x, width), y: within(start.y, size.y, height) }, scale);
  }

  reveal(point: Point): void {
    const [{ x, y, scale }, { width, height }] = [this.place.value, this.pane.value];
    const [left, top] = [point.x * scale + x, point.y * scale + y];
    if (left < MARGIN || top < MARGIN || left > width - MARGIN || top > height - MARGIN)
      this.centre(point, Math.max(LEGIBLE, scale));
  }

  private fitting(size: Point): number {
    return clamp(
      Math.min((this.pane.value.width - 2 * MARGIN) / size.x, (this.pane.value.height - 2 * MARGIN) / size.y),
      0.02,
      1,
    );
  }

  centre(point: Point, scale: number): void {
    this.place.value = {
      scale,
      x: this.pane.value.width / 2 - point.x * scale,
      y: this.pane.value.height / 2 - point.y * scale,
    };
  }
}
