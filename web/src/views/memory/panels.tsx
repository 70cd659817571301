// What lies under and beside the memory map.

import type { JSX } from "preact";
import { CodeView } from "../../components/code/CodeView";
import { countColumn, textColumn } from "../../components/columns";
import { Button } from "../../components/controls";
import { Table } from "../../components/Table";
import type { Column } from "../../components/table-layout";
import { Answered, Facts } from "../../components/text";
import { decimal, placeName } from "../../format";
import type { BuildMap, TileBuffer } from "../../host/types";
import { useApp, useQuery } from "../../state/app";
import { t } from "../../words/translate";
import { ShownFunction } from "../details/CompiledFunction";
import { describeTile, typeFacts } from "../details/TileFacts";
import { overlap } from "./scales";
import { selectedTile, selectLine, selectTile } from "./selection";

const MOST_SHARERS = 12;

export function IrPanel(): JSX.Element {
  const app = useApp();
  const reply = useQuery(({ builds: { at, functionName } }) => {
    const focus = { function: functionName.value, ignores_numbering: false };
    return at.value && { kind: "text", at: at.value, baseline: "nothing", focus };
  });
  const [selected, lit] = [app.state.lines.value, selectedTile(app)?.uses ?? app.builds.linesOfSource.value];
  return (
    <Answered reply={reply}>
      {(diff) => (
        <CodeView
          label={t`IR`}
          diff={diff}
          foldsTypes
          startLine={app.builds.map.value?.buffers.reduce((first, tile) => Math.min(first, tile.first_line), Infinity)}
          selected={selected}
          lit={lit}
          onSelect={(_, line) => selectLine(app, line)}
          describe={describeTile}
        />
      )}
    </Answered>
  );
}

const TILE_COLUMNS: Column<TileBuffer>[] = [
  textColumn(t`Tile`, 220, (tile) => tile.name),
  textColumn(t`Operation`, 110, (tile) => tile.operation),
  textColumn(t`Buffer`, 110, (tile) => tile.base),
  countColumn(t`Address`, (tile) => tile.offset),
  countColumn(t`Bytes`, (tile) => tile.used_bytes),
  countColumn(t`Copies`, (tile) => tile.copies ?? null),
  countColumn(t`Source line`, (tile) => tile.source?.line ?? null),
  countColumn(t`From line`, (tile) => tile.first_line),
  countColumn(t`To line`, (tile) => tile.last_line),
  textColumn(t`Type`, 140, (tile) => `${tile.shape.join(" × ")} ${tile.data_type}`),
];

export function TilesPanel({ filter }: { filter: string }): JSX.Element | null {
  const app = useApp();
  const [map, selected] = [app.builds.map.value, selectedTile(app)];
  if (!map) return null;
  return (
    <Table
      label={t`Tiles`}
      rows={map.buffers}
      filter={filter}
      columns={TILE_COLUMNS}
      isSelected={(tile) => tile === selected}
      onSelect={(tile) => selectTile(app, map, tile)}
    />
  );
}

export function MemoryDetails(): JSX.Element {
  const app = useApp();
  const [map, tile] = [app.builds.map.value, selectedTile(app)];
  return (
    <>
      {map && tile && <TileDetails map={map} tile={tile} />}
      {map?.space === "Shared" ? <OtherGpus /> : <ShownFunction />}
    </>
  );
}

function OtherGpus(): JSX.Element {
  const gpus = useApp().builds.plan.value.value?.gpus ?? [];
  return (
    <Facts
      title={t`As compiled, on each GPU`}
      facts={gpus.map(({ name, products, limit_bytes, fits }) => [
        `${name}, ${products}`,
        <span key={name} class={fits ? "" : "severity error"} title={t`It allows ${decimal(limit_bytes)} bytes`}>
          {fits ? t`fits` : t`too large`}
        </span>,
      ])}
    />
  );
}

function TileDetails({ map, tile }: { map: BuildMap; tile: TileBuffer }): JSX.Element {
  const app = useApp();
  const { builds } = app;
  const distance = (other: TileBuffer) => Math.abs(other.first_line - tile.first_line);
  const sharers = map.buffers.filter((other) => other !== tile && tile.offset !== null && overlap(other, tile));
  const nearest = sharers.toSorted((a, b) => distance(a) - distance(b)).slice(0, MOST_SHARERS);
  const showHistory = () =>
    builds.select({
      view: "passes",
      stage: builds.at.value?.stage,
      fn: map.function,
      lines: [tile.first_line],
      panel: "line",
    });
  return (
    <>
      <header>
        <h2>{tile.name}</h2>
        <p class="muted">
          {[tile.operation, tile.is_alias && t`another name for a tile's bytes`].filter(Boolean).join(", ")}
        </p>
        <div class="actions">
          <Button label={t`Which pass made it?`} onClick={showHistory} />
          {tile.source && <Button label={placeName(tile.source)} onClick={() => app.update({ panel: "source" })} />}
        </div>
      </header>
      <Facts
        facts={[
          [t`Buffer`, tile.base],
          [t`Address`, tile.offset === null ? t`not known` : decimal(tile.offset)],
          [t`Copies`, tile.copies],
          [
            t`Bytes`,
            tile.size === tile.used_bytes
              ? decimal(tile.size)
              : t`${decimal(tile.used_bytes)} of ${decimal(tile.size)}`,
          ],
          [t`Lines`, t`${tile.first_line} to ${tile.last_line}`],
          ...typeFacts(tile),
        ]}
      />
      {sharers.length > 0 && (
        <Facts title={t`Shares its bytes with`}>
          {sharers
            .filter((other) => nearest.includes(other))
            .map((other, at) => (
              <button key={at} type="button" class="list-row" onClick={() => selectTile(app, map, other)}>
                <span class="ellipsis">{other.name}</span>
                <span class="number muted">{other.first_line}</span>
              </button>
            ))}
          {sharers.length > nearest.length && <p class="muted">{t`and ${sharers.length - nearest.length} more`}</p>}
        </Facts>
      )}
    </>
  );
}
