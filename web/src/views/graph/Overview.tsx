import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import { drag, pointIn } from "../../components/drag";
import type { Picture } from "../../host/types";
import { t } from "../../words/translate";
import { Camera } from "./camera";
import { cornerOf, NODE, sizeOf } from "./geometry";

const LARGEST = { width: 220, height: 110 };

/** The whole graph in small, with a frame around what is in sight. It shows only while some of it is not. */
export function Overview({
  picture,
  isDownward,
  camera,
}: {
  picture: Picture;
  isDownward: boolean;
  camera: Camera;
}): JSX.Element | null {
  const size = useMemo(() => sizeOf(picture, isDownward), [picture, isDownward]);
  const nodes = useMemo(
    () =>
      picture.nodes.map((node, at) => (
        <rect key={at} {...cornerOf(node, isDownward)} {...NODE} fill={`var(--hue-${node.hue})`} />
      )),
    [picture, isDownward],
  );
  const { x, y, scale } = camera.place.value;
  const { width, height } = camera.pane.value;
  if (x >= 0 && y >= 0 && x + size.x * scale <= width && y + size.y * scale <= height) return null;
  const reduction = Math.min(LARGEST.width / size.x, LARGEST.height / size.y);
  const press = (start: PointerEvent) => {
    const element = start.currentTarget as Element;
    const goTo = (event: PointerEvent) => {
      const point = pointIn(event, element);
      camera.centre({ x: point.x / reduction, y: point.y / reduction }, scale);
    };
    goTo(start);
    drag(start, goTo);
  };
  return (
    <div class="graph-overview" title={t`The whole graph. Drag to move the view`}>
      <svg
        width={size.x * reduction}
        height={size.y * reduction}
        viewBox={`0 0 ${size.x} ${size.y}`}
        aria-hidden
        onPointerDown={press}
      >
        {nodes}
        <rect class="in-sight" x={-x / scale} y={-y / scale} width={width / scale} height={height / scale} />
      </svg>
    </div>
  );
}
