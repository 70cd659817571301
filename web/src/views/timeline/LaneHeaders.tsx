import { ChevronDown, ChevronRight, Pin, PinOff } from "lucide-preact";
import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import { abbreviator } from "../../components/abbreviating";
import { Button } from "../../components/controls";
import { Badge } from "../../components/text";
import { counted } from "../../format";
import { t, translated, translatedParts } from "../../words/translate";
import type { TimelineController } from "./controller";
import { GROUP_HEIGHT, type LaneBox } from "./lanes";

const SHORTEST_NAMED = 11;

export function LaneHeaders({ controller }: { controller: TimelineController }): JSX.Element {
  const { groups, lanes, pinned, pinnedHeight } = controller.sight.value;
  const { alignment, parts } = controller.layout;
  const shorten = useMemo(
    () =>
      abbreviator(
        controller.lanes.map(({ name }) => translated(name)),
        Math.floor((controller.namesWidth - 30) / 6),
      ),
    [controller],
  );
  const header = (box: LaneBox) => (
    <LaneHeader key={box.lane.key} box={box} name={shorten(translated(box.lane.name))} controller={controller} />
  );
  return (
    <>
      {lanes.map(header)}
      {groups.map(({ group, y, isFolded }) => (
        <button
          key={group.key}
          type="button"
          class="group-header"
          aria-expanded={!isFolded}
          style={{ top: y, height: GROUP_HEIGHT, clipPath: `inset(${Math.max(0, pinnedHeight - y)}px 0 0)` }}
          onClick={() => controller.toggle("toggled", group.key)}
        >
          {isFolded ? <ChevronRight size={14} aria-hidden /> : <ChevronDown size={14} aria-hidden />}
          <span class="ellipsis">{translatedParts(group.title)}</span>
          <span class="muted ellipsis">
            {group.detail ? translated(group.detail) : counted(group.lanes.length, "lane")}
          </span>
          {alignment.state === "unaligned" && parts.length > 1 && !group.starts_folded && (
            <Badge hint={alignment.note}>{t`own clock`}</Badge>
          )}
        </button>
      ))}
      {pinned.length > 0 && (
        <div class="pinned-lanes" style={{ height: pinnedHeight }}>
          {pinned.map(header)}
        </div>
      )}
    </>
  );
}

function LaneHeader({
  box,
  name,
  controller,
}: {
  box: LaneBox;
  name: string;
  controller: TimelineController;
}): JSX.Element {
  const { lane, y, height, rows, isPinned } = box;
  const fullName = translatedParts(`${lane.group.title} · ${lane.name}`);
  const isFolded = rows < lane.rows;
  // A pinned lane has left its heading behind.
  const detail = isPinned
    ? lane.group.title.replace(/( · )?Worker View.*/, "")
    : isFolded
      ? `+${lane.rows - 1}`
      : lane.detail?.replace(/^AIV(\d)$/, (_, half: string) => t`half ${half}`);
  return (
    <div class="lane-header" title={fullName} style={{ top: y, height }}>
      {height >= SHORTEST_NAMED && (
        <div class="lane-title" style={{ height: Math.min(height, box.rowHeight) }}>
          <span class="lane-fold">
            {lane.rows > 1 && (
              <Button
                label={`${isFolded ? t`Unfold` : t`Fold`} ${fullName}`}
                icon={isFolded ? ChevronRight : ChevronDown}
                onClick={() => controller.toggle("toggled", lane.key)}
              />
            )}
          </span>
          <span class="lane-name ellipsis">{name}</span>
          <span class="lane-detail ellipsis">{detail}</span>
          <span class="lane-pin">
            <Button
              label={`${isPinned ? t`Unpin` : t`Pin`} ${fullName}`}
              icon={isPinned ? PinOff : Pin}
              onClick={() => controller.toggle("pinned", lane.key)}
            />
          </span>
        </div>
      )}
    </div>
  );
}
