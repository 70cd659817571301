import type { Column } from "../../components/Table";
import { decimal, percent } from "../../format";
import type { Change, Spread, Verdict } from "../../host/types";

export interface ChangeRow {
  name: string;
  hue: number;
  change: Change;
  decimals: number;
}

const VERDICTS: Record<Verdict, string> = {
  same: "same",
  noise: "noise",
  unconfirmed: "too few runs",
  lower: "lower",
  higher: "higher",
  new: "new",
  vanished: "vanished",
};

export function changeColumns(rows: ChangeRow[], hasBars: boolean): Column<ChangeRow>[] {
  const greatest = rows.reduce(
    (most, { change }) => Math.max(most, change.before?.max ?? 0, change.after?.max ?? 0),
    0,
  );
  const hasRepeats = rows.some(({ change }) => (change.before?.runs ?? 1) > 1 || (change.after?.runs ?? 1) > 1);
  const signed = (value: number, text: string) => (value > 0 ? `+${text}` : text);
  const along = (value: number) => `${(value / (greatest || 1)) * 100}%`;
  const bar = (side: Spread | null, fill: string) => (
    <span>
      {side && <span class="bar" style={{ width: along(side.mean), background: fill }} />}
      {side && side.max > side.min && (
        <span class="whisker" style={{ left: along(side.min), width: along(side.max - side.min) }} />
      )}
    </span>
  );
  const side = (heading: string, key: "before" | "after"): Column<ChangeRow>[] => [
    {
      heading,
      width: 100,
      value: (row) => row.change[key]?.mean ?? null,
      render: (row) => decimal(row.change[key]?.mean ?? 0, row.decimals),
    },
    {
      heading: `Range ${key}`,
      width: 160,
      value: (row) => (hasRepeats ? (row.change[key]?.min ?? null) : null),
      render: ({ change, decimals }) => (
        <span class="muted">{`${decimal(change[key]?.min ?? 0, decimals)} to ${decimal(change[key]?.max ?? 0, decimals)}`}</span>
      ),
    },
  ];
  return [
    ...side("Before", "before"),
    ...side("After", "after"),
    {
      heading: "Change",
      width: 100,
      value: (row) => row.change.difference,
      render: ({ change, decimals }) => signed(change.difference, decimal(change.difference, decimals)),
    },
    {
      heading: "%",
      width: 76,
      value: (row) => row.change.relative,
      render: ({ change }) => signed(change.difference, percent(change.relative ?? 0, 1)),
    },
    { heading: "Verdict", width: 116, value: (row) => VERDICTS[row.change.verdict] },
    {
      heading: "Before, after",
      width: 180,
      value: (row) => (hasBars ? (row.change.after?.mean ?? 0) : null),
      render: ({ change, hue }) => (
        <span class="pair-of-bars">
          {bar(change.before, "var(--hue-12)")}
          {bar(change.after, `var(--hue-${hue})`)}
        </span>
      ),
    },
  ];
}
