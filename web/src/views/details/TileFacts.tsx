import type { JSX } from "preact";
import { type Fact, Facts } from "../../components/text";
import type { NamedTile, StageSide, TileBuffer } from "../../host/types";
import { useQuery } from "../../state/app";
import { t } from "../../words/translate";

export function typeFacts(tile: NamedTile | TileBuffer): Fact[] {
  return [
    [t`Type`, `${tile.shape.join(" × ")} ${tile.data_type}`],
    [t`Valid shape`, tile.valid_shape?.join(" × ")],
    ["blayout", tile.blayout],
    ["slayout", tile.slayout],
    ["fractal", tile.fractal],
    ["pad", tile.pad],
  ];
}

function TileHover({ name, side, line }: { name: string; side: StageSide; line: number }): JSX.Element | null {
  // The old side of a diff against another stage is not this stage's input.
  const tiles = useQuery(({ builds: { at }, comparison: { baseline } }) => {
    const other = side === "input" && typeof baseline.value !== "string" && baseline.value;
    return other ? { kind: "tiles", at: other, side: "output" } : at.value && { kind: "tiles", at: at.value, side };
  });
  const tile = tiles.value?.find((it) => it.name === name && it.first_line <= line && line <= it.last_line);
  return tile ? (
    <Facts title={name} facts={[[t`Space`, tile.space], ...typeFacts(tile), ["MemRef", tile.memref]]} />
  ) : null;
}

export function describeTile(name: string, side: StageSide, line: number): JSX.Element {
  return <TileHover key={side} name={name} side={side} line={line} />;
}
