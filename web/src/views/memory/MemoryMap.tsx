import type { JSX } from "preact";
import { useLayoutEffect, useMemo, useRef } from "preact/hooks";
import { HUES } from "../../components/canvas";
import { useSize } from "../../components/hooks";
import { decimal } from "../../format";
import type { BuildMap, TileBuffer } from "../../host/types";
import { useApp } from "../../state/app";
import { t } from "../../words/translate";
import { addressScale, binaryBytes, lineTicks, overlap, startOf } from "./scales";
import { isLit, selectedTile, selectTile } from "./selection";

const AXIS = 68;
const MARGIN = 10;
const LIVE_HEIGHT = 36;
const TICKS_HEIGHT = 20;
const LETTER = 6.4;

/** Addresses rise and lines run to the right. A tile's bar reaches from the middle of its first line to that of its last. */
export function MemoryMap({ map, zoom }: { map: BuildMap; zoom: number }): JSX.Element {
  const app = useApp();
  const scroller = useRef<HTMLDivElement>(null);
  const size = useSize(scroller).value;
  const scale = app.state.addresses.value;
  const [share, edges] = useMemo(() => addressScale(map, scale), [map, scale]);
  const bases = useMemo(() => [...new Set(map.buffers.map(({ base }) => base))], [map]);
  const tiles = useMemo(() => [...map.buffers].sort((a, b) => a.first_line - b.first_line), [map]);

  const first = tiles[0]?.first_line ?? map.first_line;
  const last = tiles.reduce((last, tile) => Math.max(last, tile.last_line), tiles.length > 0 ? first : map.last_line);
  const [width, floor] = [size.width * zoom, Math.max(MARGIN, size.height - LIVE_HEIGHT - TICKS_HEIGHT - MARGIN)];
  const lineWidth = Math.max(0, width - MARGIN) / (last - first + 1);
  const x = (line: number) => (line - first + 0.5) * lineWidth;
  const y = (address: number) => floor - share(address) * (floor - MARGIN);
  const [selected, lines] = [selectedTile(app), app.state.lines.value];
  useLayoutEffect(() => {
    const [element, centre] = [scroller.current, x(lines[0] ?? first)];
    const isInSight = element && centre > element.scrollLeft && centre < element.scrollLeft + size.width;
    if (!isInSight) element?.scrollTo({ left: centre - size.width / 2 });
  }, [lines[0], zoom]);

  const stepFrom = (at: number, event: KeyboardEvent) => {
    const step = { Enter: 0, ArrowRight: 1, ArrowLeft: -1 }[event.key];
    const tile = step === undefined ? undefined : tiles[at + step];
    if (!tile) return;
    event.preventDefault();
    selectTile(app, map, tile);
    scroller.current?.querySelectorAll<SVGElement>(".tile")[tiles.indexOf(tile)]?.focus();
  };
  const drawTile = (tile: TileBuffer, at: number) => {
    const [left, bottom] = [x(tile.first_line), y(startOf(tile))];
    const length = Math.max(3, lineWidth / 2, x(tile.last_line) - left);
    const height = Math.max(2, bottom - y(startOf(tile) + tile.used_bytes));
    // A later tile at the same address is drawn over this one.
    const cover = tiles.slice(at + 1, at + 40).find((it) => overlap(it, tile));
    const address = tile.offset === null ? "" : t` at ${decimal(tile.offset)} in ${tile.base}`;
    const letters = Math.floor((Math.min(length, cover ? x(cover.first_line) - left : length) - 8) / LETTER);
    const label = tile.name.length <= letters ? tile.name : letters >= 4 && `…${tile.name.slice(1 - letters)}`;
    return (
      <g
        key={at}
        class={`tile${height < 6 ? " thin" : tile.is_alias ? " alias" : ""}${isLit(app, tile) ? "" : " dimmed"}`}
        role="button"
        tabIndex={tile === (selected ?? tiles[0]) ? 0 : -1}
        onKeyDown={(event) => stepFrom(at, event)}
        aria-label={tile.name}
        aria-pressed={tile === selected}
        style={{ "--hue": `var(--hue-${(bases.indexOf(tile.base) * 5) % (HUES - 1)})` }}
        onClick={(event) => (event.stopPropagation(), selectTile(app, map, tile))}
      >
        <title>{t`${tile.name}\n${decimal(tile.used_bytes)} bytes${address}, lines ${tile.first_line} to ${tile.last_line}`}</title>
        <rect
          class="spare"
          x={left}
          width={length}
          y={y(startOf(tile) + tile.size)}
          height={bottom - y(startOf(tile) + tile.size)}
        />
        <rect class="used" x={left} width={length} y={bottom - height} height={height} rx={2} />
        {label && height >= 13 && (
          <text x={left + 4} y={bottom - height / 2 + 4}>
            {label}
          </text>
        )}
      </g>
    );
  };

  const liveFloor = size.height - TICKS_HEIGHT;
  const liveY = (bytes: number) => liveFloor - (bytes / Math.max(1, map.peak_live_bytes)) * (LIVE_HEIGHT - 6);
  const live = map.live_bytes.map(([line, bytes]) => `H${Math.max(0, x(line - 0.5))}V${liveY(bytes)}`).join("");
  const limit = map.limit_bytes !== null && map.limit_bytes <= (edges.at(-1) ?? 0) && map.limit_bytes;
  let lastLabel = -Infinity;
  const labelled = edges
    .toReversed()
    .filter(
      (edge) => y(edge) - lastLabel >= 14 && (edge === 0 || floor - y(edge) >= 14) && ((lastLabel = y(edge)), true),
    );
  return (
    <div class="memory-map">
      <svg width={AXIS} height={size.height} aria-hidden>
        {labelled.map((edge) => (
          <text key={edge} x={AXIS - 6} y={y(edge) + 4} text-anchor="end">
            {binaryBytes(edge)}
          </text>
        ))}
        <text x={AXIS - 6} y={liveFloor - 10} text-anchor="end">{t`Live`}</text>
        <text x={AXIS - 6} y={size.height - 6} text-anchor="end">{t`IR line`}</text>
      </svg>
      <div class="memory-scroller" ref={scroller}>
        <svg
          width={width}
          height={size.height}
          role="group"
          aria-label={t`Memory map`}
          onClick={() => app.builds.select({ fn: map.function, space: map.space })}
        >
          {labelled.map((edge) => (
            <path key={edge} class="grid" d={`M0 ${y(edge)}H${width}`} />
          ))}
          {map.reserved.map((ring) => (
            <g key={ring.name} class="ring">
              <rect
                x={0}
                width={Math.max(0, width - MARGIN)}
                y={y(ring.offset + ring.size)}
                height={y(ring.offset) - y(ring.offset + ring.size)}
              />
              <text x={6} y={y(ring.offset) - 5}>
                {y(ring.offset) - y(ring.offset + ring.size) >= 14 &&
                  t`Reserved: ${ring.name}, ${binaryBytes(ring.size)}`}
              </text>
            </g>
          ))}
          {tiles.map(drawTile)}
          {limit && (
            <g class={map.peak_bytes > limit ? "limit exceeded" : "limit"}>
              <path d={`M0 ${y(limit)}H${width}`} />
              <text
                x={size.width - MARGIN - 4}
                y={y(limit) + 13}
                text-anchor="end"
              >{t`Capacity ${binaryBytes(limit)}`}</text>
            </g>
          )}
          <path class="live" d={`M0 ${liveFloor}${live}H${Math.max(0, width - MARGIN)}V${liveFloor}Z`}>
            <title>{t`Bytes that hold needed data, at most ${decimal(map.peak_live_bytes)}`}</title>
          </path>
          {lineTicks(first, last, 56 / Math.max(lineWidth, 0.01)).map((line) => (
            <text key={line} x={x(line)} y={size.height - 6} text-anchor="middle">
              {line}
            </text>
          ))}
          {lines.map((line) => (
            <path key={line} class="cursor" d={`M${x(line)} 0V${liveFloor}`} />
          ))}
          <pattern id="overwritten" width={6} height={6} patternUnits="userSpaceOnUse" patternTransform="rotate(45)">
            <rect width={2} height={6} />
          </pattern>
          {map.clobbers.map(({ write_line, read_line, offset, size, read_as }, at) => {
            const height = Math.max(6, y(offset) - y(offset + size));
            const length = Math.max(6, Math.abs(x(read_line) - x(write_line)));
            return (
              <rect
                key={at}
                class="clobber"
                role="img"
                aria-label={t`Line ${write_line} overwrites ${read_as}, which line ${read_line} reads`}
                x={x(Math.min(write_line, read_line))}
                width={length}
                y={y(offset) - height}
                height={height}
              />
            );
          })}
        </svg>
      </div>
    </div>
  );
}
