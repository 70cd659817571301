// The numbers beside a heat map.

import type { JSX } from "preact";
import { Facts } from "../../components/text";
import { counted, decimal, significant } from "../../format";
import type { TensorPicture } from "../../host/types";
import { t } from "../../words/translate";
import { indexOf, type Pair } from "./frame";
import { cellAt } from "./paint";

export function UnderPointer({ picture, place }: { picture: TensorPicture; place: Pair | null }): JSX.Element {
  const cell = (place && cellAt(picture, place)) ?? -1;
  const [position, found, expected] = [picture.positions[cell], picture.found[cell], picture.expected?.[cell]];
  const error = typeof found === "number" && typeof expected === "number" ? found - expected : undefined;
  const [rows, columns] = picture.cell;
  return (
    <Facts
      title={t`Under the pointer`}
      facts={[
        [t`Index`, position === undefined ? "–" : `[${indexOf(position, picture.shape).join(", ")}]`],
        [t`Value`, significant(found ?? "–", 8)],
        [t`Expected`, picture.expected && significant(expected ?? "–", 8)],
        [t`Error`, picture.expected && significant(error ?? "–", 4)],
      ]}
    >
      {rows * columns > 1 && (
        <p class="muted">{t`A cell covers ${rows}×${columns} elements, and shows the one furthest from 0.`}</p>
      )}
    </Facts>
  );
}

export function InSight({ picture }: { picture: TensorPicture }): JSX.Element {
  const { statistics, histogram, full_shade } = picture;
  const [least, greatest] = [statistics.min ?? 0, statistics.max ?? 0];
  const edge = (bin: number) => significant(least + ((greatest - least) * bin) / histogram.length, 3);
  // Most errors are 0, and a linear scale would hide the others.
  const heightOf = (count: number) => (100 * Math.log1p(count)) / Math.log1p(Math.max(1, ...histogram));
  const known = (value: number | null) => value !== null && significant(value, 6);
  return (
    <Facts
      title={t`In sight`}
      facts={[
        [t`Least`, known(statistics.min)],
        [t`Greatest`, known(statistics.max)],
        [t`Mean`, known(statistics.mean)],
        [t`NaNs`, statistics.nan > 0 && decimal(statistics.nan)],
        [t`Infinite`, statistics.infinite > 0 && decimal(statistics.infinite)],
      ]}
    >
      <figure class="histogram large">
        <svg viewBox={`0 0 ${histogram.length} 100`} preserveAspectRatio="none" role="img" aria-label={t`Histogram`}>
          {histogram.map((count, bin) => (
            <rect key={bin} x={bin} y={100 - heightOf(count)} width={0.85} height={heightOf(count)}>
              <title>{t`${edge(bin)} to ${edge(bin + 1)}: ${counted(count, "element")}`}</title>
            </rect>
          ))}
        </svg>
        <figcaption>
          <span>{edge(0)}</span>
          <span>{t`log of the count`}</span>
          <span>{edge(histogram.length)}</span>
        </figcaption>
      </figure>
      <figure class="histogram shades">
        <div />
        <figcaption>
          <span>{significant(-full_shade, 3)}</span>
          <span>{picture.layer === "error" ? t`by the cube root` : t`colours`}</span>
          <span>{significant(full_shade, 3)}</span>
        </figcaption>
      </figure>
      {statistics.nan + statistics.infinite > 0 && <p class="muted">{t`What is not finite has the colour of text.`}</p>}
    </Facts>
  );
}
