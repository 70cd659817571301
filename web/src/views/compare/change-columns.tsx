import type { Highlight } from "../../host/types";
import type { Column } from "../../components/table-layout";
import { decimal, percent } from "../../format";
import type { Change, Spread } from "../../host/types";
import { t } from "../../words/translate";

export interface ChangeRow {
  name: string;
  hue: number;
  change: Change;
  decimals: number;
  shortName?: string;
  /** What it is on the timelines. */
  lit: Highlight | null;
}

/** With one run a side, less than this share is not worth a word. */
const LEAST_CHANGE = 0.01;

function verdictOf({ verdict, difference, relative }: Change): string {
  if (verdict !== "unconfirmed")
    return { same: t`same`, noise: t`noise`, lower: t`lower`, higher: t`higher`, new: t`new`, vanished: t`vanished` }[
      verdict
    ];
  if (Math.abs(relative ?? 1) < LEAST_CHANGE) return t`about the same`;
  return difference < 0 ? t`lower, unconfirmed` : t`higher, unconfirmed`;
}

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
      heading: key === "before" ? t`Range before` : t`Range after`,
      width: 160,
      value: (row) => (hasRepeats ? (row.change[key]?.min ?? null) : null),
      render: ({ change, decimals }) => (
        <span class="muted">{t`${decimal(change[key]?.min ?? 0, decimals)} to ${decimal(change[key]?.max ?? 0, decimals)}`}</span>
      ),
    },
  ];
  return [
    ...side(t`Before`, "before"),
    ...side(t`After`, "after"),
    {
      heading: t`Change`,
      width: 100,
      value: (row) => row.change.difference,
      text: ({ change, decimals }) => signed(change.difference, decimal(change.difference, decimals)),
    },
    {
      heading: "%",
      hint: t`The change, as a share of the value before`,
      width: 76,
      value: (row) => row.change.relative,
      text: ({ change }) => signed(change.difference, percent(change.relative ?? 0, 1)),
    },
    {
      heading: t`Verdict`,
      width: 150,
      hint: t`Whether it differs by more than repeated runs do. With few runs, that is unconfirmed`,
      value: (row) => verdictOf(row.change),
    },
    {
      heading: t`Before, after`,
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
