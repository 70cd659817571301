import { decimal, SECONDS, type Unit } from "../format";
import type { Hue } from "../host/types";
import { definitionOf } from "../words/terms";
import type { Column } from "./table-layout";
import { Meter, Named, ShortenedInMiddle } from "./text";

type Value<Row> = (row: Row) => number | null;

/** A Chinese character is about as wide as two letters. */
function roomFor(heading: string): number {
  return heading.replace(/\p{Script=Han}/gu, "xx").length * 7 + 28;
}

export function nameColumn<Row extends { hue: Hue }>(
  heading: string,
  name: (row: Row) => string,
  width = 190,
): Column<Row> {
  return { heading, width, value: name, render: (row, text) => <Named hue={row.hue} name={text} title={name(row)} /> };
}

export function textColumn<Row>(heading: string, width: number, value: (row: Row) => string | null): Column<Row> {
  return { heading, width, value };
}

/** For a text whose end tells it apart, such as `kernel.py:109`. */
export function endingColumn<Row>(heading: string, width: number, value: (row: Row) => string | null): Column<Row> {
  return { heading, width, value, render: (row) => <ShortenedInMiddle text={value(row) ?? ""} /> };
}

/** Takes the room that is left, for code or a long value. */
export function codeColumn<Row>(heading: string, value: (row: Row) => string | null): Column<Row> {
  const render = (row: Row) => (
    <code class="ellipsis" title={value(row) ?? ""}>
      {value(row)}
    </code>
  );
  return { heading, width: 300, grows: true, value, render };
}

export function countColumn<Row>(heading: string, value: Value<Row>, hint?: string): Column<Row> {
  return {
    heading,
    hint,
    width: Math.max(72, roomFor(heading)),
    value,
    text: (row) => decimal(value(row) ?? 0),
  };
}

/** `value` is in microseconds. */
export function timeColumn<Row>(name: string, unit: Unit, value: Value<Row>, hint?: string): Column<Row> {
  const heading = `${name} ${unit.name}`;
  hint ??= definitionOf(name);
  const saved = (row: Row) => {
    const micros = value(row);
    return micros === null ? null : Math.round(micros * 1e6) / (unit.nanos * 1e3);
  };
  const text = (row: Row) => decimal(saved(row) ?? 0, unit === SECONDS ? 3 : 2);
  return { heading, hint, width: Math.max(76, roomFor(heading)), value, text, saved };
}

export function shareColumn<Row>(heading: string, value: Value<Row>, hint?: string): Column<Row> {
  return { heading, hint, width: 108, value, render: (row) => <Meter share={value(row) ?? 0} decimals={1} /> };
}
