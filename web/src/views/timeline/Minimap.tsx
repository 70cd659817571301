import { useSignalEffect } from "@preact/signals";
import type { JSX } from "preact";
import { useRef } from "preact/hooks";
import { prepare } from "../../components/canvas";
import { drag, pointIn } from "../../components/drag";
import { t } from "../../words/translate";
import type { TimelineController } from "./controller";
import { timeAt, xOf } from "./scene";

const HEIGHT = 36;

/** Core use over the whole run. Drag the window to pan, or elsewhere to choose a new one. */
export function Minimap({ controller }: { controller: TimelineController }): JSX.Element {
  const canvas = useRef<HTMLCanvasElement>(null);
  const { minimap, duration_ns } = controller.layout;
  const whole = { window: controller.whole, width: controller.size.value.width };

  useSignalEffect(() => {
    const [width, colours] = [controller.size.value.width, controller.colours.value];
    if (!canvas.current || width === 0) return;
    const context = prepare(canvas.current, width, HEIGHT);
    const height = HEIGHT / minimap.length;
    Object.assign(context, { fillStyle: colours.accent, globalAlpha: 0.55 });
    minimap.forEach(({ percent }, series) => {
      const step = xOf({ window: controller.whole, width }, duration_ns) / percent.length;
      context.beginPath();
      percent.forEach((busy, at) =>
        context.rect(at * step, (series + 1) * height, step, -(busy && Math.max(1, (busy / 100) * (height - 3)))),
      );
      context.fill();
    });
  });

  const press = (start: PointerEvent) => {
    const element = start.currentTarget as Element;
    const timeOf = (event: PointerEvent) => timeAt(whole, pointIn(event, element).x);
    const [from, [left, right]] = [timeOf(start), controller.window.value];
    const isOnWindow = from >= left && from <= right && controller.app.state.window.value !== null;
    let hasMoved = false;
    const move = (event: PointerEvent) => {
      const to = timeOf(event);
      hasMoved ||= Math.abs(event.clientX - start.clientX) > 3;
      if (hasMoved)
        controller.setWindow(
          isOnWindow ? [left + to - from, right + to - from] : [Math.min(from, to), Math.max(from, to)],
        );
    };
    drag(start, move, () => !hasMoved && controller.setWindow([from - (right - left) / 2, from + (right - left) / 2]));
  };

  return (
    <div class="timeline-strip minimap" style={{ height: HEIGHT + 1 }}>
      <div class="strip-title">
        {minimap.map(({ name }) => (
          <span key={name}>{t`${name} busy`}</span>
        ))}
      </div>
      <div
        class="minimap-plot"
        style={{ width: whole.width }}
        onPointerDown={press}
        onDblClick={() => controller.setWindow(controller.whole)}
      >
        <canvas ref={canvas} role="img" aria-label={t`Core use over the whole timeline`} />
        <MinimapWindow controller={controller} />
      </div>
    </div>
  );
}

function MinimapWindow({ controller }: { controller: TimelineController }): JSX.Element | null {
  const [start, end] = controller.window.value;
  const along = (time: number) => `${(time / controller.whole[1]) * 100}%`;
  return (
    controller.app.state.window.value && (
      <div class="minimap-window" style={{ left: along(start), width: along(end - start) }} />
    )
  );
}
