export const HUES = 13;

const TOKENS = [
  "surface",
  "raised",
  "line",
  "grid",
  "text",
  "muted",
  "accent",
  "marker",
  "error",
  "slice-text",
  "font",
] as const;

type Tokens = Record<(typeof TOKENS)[number], string>;

/** The style sheet's tokens, for what is drawn on a canvas. */
export type Colours = Tokens & {
  hues: string[];
  /** The hues as `ImageData` holds them, without alpha. */
  pixels: number[];
};

export function readColours(): Colours {
  const style = getComputedStyle(document.documentElement);
  const token = (name: string) => style.getPropertyValue(`--${name}`).trim();
  const hues = Array.from({ length: HUES }, (_, hue) => token(`hue-${hue}`));
  const probe = contextOf(document.createElement("canvas"));
  hues.forEach((hue, x) => {
    probe.fillStyle = hue;
    probe.fillRect(x, 0, 1, 1);
  });
  const pixels = [...new Uint32Array(probe.getImageData(0, 0, HUES, 1).data.buffer)].map((pixel) => pixel & 0xffffff);
  return { ...(Object.fromEntries(TOKENS.map((name) => [name, token(name)])) as Tokens), hues, pixels };
}

export function contextOf(canvas: HTMLCanvasElement): CanvasRenderingContext2D {
  const context = canvas.getContext("2d");
  if (!context) throw new Error("this browser cannot draw on a canvas");
  return context;
}

/** Sizes a canvas to the device's pixels, clears it, and returns a context that takes CSS pixels. */
export function prepare(
  canvas: HTMLCanvasElement,
  width: number,
  height: number,
  ratio = devicePixelRatio,
): CanvasRenderingContext2D {
  const [deviceWidth, deviceHeight] = [Math.round(width * ratio), Math.round(height * ratio)];
  if (canvas.width !== deviceWidth || canvas.height !== deviceHeight) {
    Object.assign(canvas, { width: deviceWidth, height: deviceHeight });
    Object.assign(canvas.style, { width: `${width}px`, height: `${height}px` });
  }
  const context = contextOf(canvas);
  context.setTransform(ratio, 0, 0, ratio, 0, 0);
  context.clearRect(0, 0, width, height);
  return context;
}
