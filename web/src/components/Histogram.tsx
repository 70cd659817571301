import type { JSX } from "preact";
import { counted, duration } from "../format";
import type { Histogram as Bins, Hue } from "../host/types";
import { t } from "../words/translate";

interface HistogramProps {
  of: { histogram: Bins; min_us: number; max_us: number; hue: Hue };
  /** A large one has an axis, and says what each bar holds. */
  large?: boolean;
}

export function Histogram({ of: { histogram, min_us, max_us, hue }, large }: HistogramProps): JSX.Element {
  const { counts, logarithmic } = histogram;
  const tallest = Math.max(...counts);
  const edge = (bin: number) => {
    const along = bin / counts.length;
    return duration(logarithmic ? min_us * (max_us / min_us) ** along : min_us + (max_us - min_us) * along);
  };
  const width = Math.max(counts.length, 24);
  const bars = counts.map((count, bin) => {
    // A lone outlier must stay visible beside thousands.
    const height = Math.max((count / tallest) * 100, large ? 3 : 12);
    return count === 0 ? null : (
      <rect key={bin} x={bin + (width - counts.length) / 2} y={100 - height} width={0.85} height={height}>
        {large && <title>{t`${edge(bin)} to ${edge(bin + 1)}: ${counted(count, "slice")}`}</title>}
      </rect>
    );
  });
  const label = t`Durations from ${duration(min_us)} to ${duration(max_us)}`;
  return (
    <figure class={large ? "histogram large" : "histogram"}>
      <svg
        viewBox={`0 0 ${width} 100`}
        preserveAspectRatio="none"
        role="img"
        aria-label={label}
        style={{ fill: `var(--hue-${hue})` }}
      >
        {bars}
      </svg>
      {large && (
        <figcaption>
          <span>{duration(min_us)}</span>
          <span>{logarithmic && t`log scale`}</span>
          <span>{duration(max_us)}</span>
        </figcaption>
      )}
    </figure>
  );
}
