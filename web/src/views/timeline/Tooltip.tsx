import { useComputed } from "@preact/signals";
import type { JSX } from "preact";
import { Named } from "../../components/text";
import { counted, duration } from "../../format";
import { useQuery } from "../../state/app";
import { t } from "../../words/translate";
import type { TimelineController } from "./controller";

export function Tooltip({ controller }: { controller: TimelineController }): JSX.Element | null {
  const hit = useComputed(
    () => controller.pointer.value && controller.hitAt(controller.pointer.value.x, controller.pointer.value.y),
  );
  const details = useQuery((app) => (hit.value ? app.onBoard({ kind: "hover", slice: hit.value.slice }) : null)).value;
  const pointer = controller.pointer.value;
  if (!hit.value || !pointer) return null;
  const { mark } = hit.value;
  const { width, height } = controller.size.value;
  const across = pointer.x > width / 2 ? { right: width - pointer.x + 12 } : { left: pointer.x + 12 };
  const down = pointer.y > height - 64 ? { bottom: height - pointer.y + 8 } : { top: pointer.y + 16 };
  const length = mark.isUnfinished
    ? t`never ended`
    : mark.isInstant
      ? t`instant`
      : duration(details?.duration_us ?? (mark.end - mark.start) / 1000);
  const facts = [
    length,
    details?.task?.label ?? mark.caption?.[1],
    mark.count > 1 && t`longest of ${counted(mark.count, "slice")} here`,
  ];
  return (
    <div class="tooltip" role="tooltip" style={{ ...across, ...down }}>
      <Named hue={mark.hue} name={details?.name ?? mark.caption?.[0] ?? ""} />
      <span class="muted">{facts.filter(Boolean).join(" · ")}</span>
    </div>
  );
}
