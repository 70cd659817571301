import type { JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { prepare, readColours } from "../../components/canvas";
import { drag, pointIn } from "../../components/drag";
import { useSize } from "../../components/hooks";
import type { TensorPicture } from "../../host/types";
import { useApp } from "../../state/app";
import type { Part } from "../../state/view-state";
import { t } from "../../words/translate";
import { type Frame, moved, type Pair, placeAt, zoomed } from "./frame";
import { paintHeatMap } from "./paint";

const WHEEL_ZOOM = 1.25;

interface Props {
  picture: TensorPicture;
  part: Part;
  isWaiting: boolean;
  onPart: (part: Part) => void;
  onPointer: (place: Pair | null) => void;
}

export function HeatMap({ picture, part, isWaiting, onPart, onPointer }: Props): JSX.Element {
  const palette = useApp().palette.value;
  const [pane, canvas] = [useRef<HTMLDivElement>(null), useRef<HTMLCanvasElement>(null)];
  const frame: Frame = { part, ...useSize(pane).value };
  useLayoutEffect(() => {
    if (canvas.current) paintHeatMap(prepare(canvas.current, frame.width, frame.height), picture, frame, readColours());
  }, [picture, JSON.stringify(frame), palette]);

  const press = (start: PointerEvent) => {
    const from = placeAt(frame, pointIn(start));
    drag(start, (event) => {
      const to = placeAt(frame, pointIn(event));
      onPart(moved(part, picture.size, [from[0] - to[0], from[1] - to[1]]));
    });
  };
  const wheel = (event: WheelEvent) => {
    event.preventDefault();
    const factor = WHEEL_ZOOM ** Math.sign(event.deltaY);
    onPart(zoomed(part, picture.size, factor, placeAt(frame, pointIn(event))));
  };
  return (
    <div class="heat-map" ref={pane}>
      <canvas
        ref={canvas}
        role="img"
        aria-label={t`Heat map of ${picture.name}`}
        aria-busy={isWaiting}
        onPointerDown={press}
        onPointerMove={(event) => onPointer(placeAt(frame, pointIn(event)))}
        onPointerLeave={() => onPointer(null)}
        onWheel={wheel}
      />
    </div>
  );
}
