// The layouts on the selected line of TTGIR, as pictures.

import { useSignal } from "@preact/signals";
import type { JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { prepare, readColours } from "../../components/canvas";
import { Button, Spacer, Tabs, Toolbar } from "../../components/controls";
import { pointIn } from "../../components/drag";
import type { Panel } from "../../components/Drawer";
import { Prose } from "../../components/text";
import type { LayoutCells, LayoutPicture } from "../../host/types";
import { type App, useApp } from "../../state/app";
import { t } from "../../words/translate";

const SMALL_CELL = { width: 8, height: 8 };
/** In these steps round the colour wheel, neighbouring numbers get unlike colours. */
const HUE_STEP = 137.5;

function labelOf(cells: LayoutCells, at: number): string {
  return cells.memory === "shared" ? String(cells.banks[at]) : `T${cells.threads[at]}:${cells.registers[at]}`;
}

function inWords(cells: LayoutCells, at: number): string {
  if (cells.memory === "shared") return t`byte ${cells.offsets[at] ?? ""}, in bank ${cells.banks[at] ?? ""}`;
  const thread = cells.threads[at] ?? 0;
  const [warp, lane] = [Math.floor(thread / cells.lanes), thread % cells.lanes];
  return t`thread ${thread} (warp ${warp}, lane ${lane}), register ${cells.registers[at] ?? ""}`;
}

interface GridProps {
  cells: LayoutCells;
  size: [number, number];
  hasLabels: boolean;
  pointed: number | null;
  onPoint: (at: number | null) => void;
}

/** A colour stands for a thread or a bank. Pointing at an element dims those of all others. */
function Grid({ cells, size: [rows, columns], hasLabels, pointed, onPoint }: GridProps): JSX.Element {
  const { palette, theme } = useApp();
  const canvas = useRef<HTMLCanvasElement>(null);
  const { width, height } = hasLabels ? { width: cells.memory === "shared" ? 22 : 54, height: 16 } : SMALL_CELL;
  const owners = cells.memory === "shared" ? cells.banks : cells.threads;
  const lit = owners[pointed ?? -1];
  useLayoutEffect(() => {
    if (!canvas.current) return;
    const context = prepare(canvas.current, columns * width, rows * height, Math.min(devicePixelRatio, 2));
    const colours = readColours();
    Object.assign(context, { font: `10px ${colours.font}`, textAlign: "center", textBaseline: "middle" });
    owners.forEach((owner, at) => {
      const [x, y] = [(at % columns) * width, Math.floor(at / columns) * height];
      context.globalAlpha = lit === undefined || owner === lit ? 1 : 0.25;
      context.fillStyle = `hsl(${owner * HUE_STEP}deg 50% ${theme.value === "dark" ? 34 : 76}%)`;
      context.fillRect(x, y, width - 1, height - 1);
      context.fillStyle = colours["slice-text"];
      if (hasLabels) context.fillText(labelOf(cells, at), x + width / 2, y + height / 2);
    });
  }, [cells, hasLabels, lit, palette.value]);
  const point = (event: PointerEvent) => {
    const { x, y } = pointIn(event);
    onPoint(Math.min(rows - 1, Math.floor(y / height)) * columns + Math.min(columns - 1, Math.floor(x / width)));
  };
  return (
    <div class="layout-grid" tabIndex={0}>
      <canvas
        ref={canvas}
        role="img"
        aria-label={t`Layout`}
        onPointerMove={point}
        onPointerLeave={() => onPoint(null)}
      />
    </div>
  );
}

function Layouts({ pictures }: { pictures: LayoutPicture[] }): JSX.Element | null {
  // A line's last type is mostly that of its result.
  const [chosen, pointed, hasLabels] = [
    useSignal(pictures.length - 1),
    useSignal<number | null>(null),
    useSignal(true),
  ];
  const picture = pictures[chosen.value];
  if (!picture) return null;
  const { cells, size, summary } = picture;
  const at = pointed.value;
  return (
    <>
      <Toolbar label={t`Layouts`}>
        <Tabs
          label={t`Types`}
          tabs={pictures.map(({ title }, position) => ({ id: String(position), title }))}
          current={String(chosen.value)}
          onChange={(id) => (chosen.value = Number(id))}
        />
        <Spacer />
        <Button label={t`Numbers`} pressed={hasLabels.value} onClick={() => (hasLabels.value = !hasLabels.value)} />
      </Toolbar>
      <p class="panel-summary" role="status" aria-label={t`Layout`}>
        <span class="ellipsis">
          {cells && at !== null ? (
            `[${Math.floor(at / size[1])}, ${at % size[1]}]: ${inWords(cells, at)}`
          ) : (
            <Prose text={summary} />
          )}
        </span>
      </p>
      {cells && (
        <Grid
          cells={cells}
          size={size}
          hasLabels={hasLabels.value}
          pointed={at}
          onPoint={(at) => (pointed.value = at)}
        />
      )}
    </>
  );
}

function LayoutPanel(): JSX.Element {
  const pictures = useApp().builds.layouts.value.value ?? [];
  return <Layouts key={pictures.map(({ title }) => title).join()} pictures={pictures} />;
}

/** It is offered while the selected line has a layout. */
export function layoutPanel({ builds }: App): Panel | false {
  return (
    !!builds.layouts.value.value?.length && { id: "layout", title: t`Layout`, Content: LayoutPanel, isWhole: true }
  );
}
