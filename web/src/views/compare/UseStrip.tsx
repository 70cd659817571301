import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import { ProvenanceBadge } from "../../components/text";
import { counted, duration } from "../../format";
import type { Side, Spread } from "../../host/types";
import { useApp } from "../../state/app";
import { t } from "../../words/translate";

interface UseStripProps {
  title: string;
  side: Side;
  makespan: Spread | null;
  /** The time across the strip, which both sides share. */
  longestUs: number;
}

/** A side's makespan, and the core use of its first run from that run's first slice. */
export function UseStrip({ title, side, makespan, longestUs }: UseStripProps): JSX.Element {
  const app = useApp();
  const board = side.runs[0] ?? "";
  const layout = useMemo(() => app.resource(() => ({ kind: "layout", board })), [board]).value.value;
  const zero = (layout?.parts[0]?.first_slice_ns ?? 0) / 1000;
  const steps = (percents: number[], series: number) => {
    const [width, floor] = [(layout?.duration_ns ?? 0) / 1000 / percents.length, (series + 1) * 110];
    return `M0,${floor}${percents.map((busy, at) => `V${floor - busy}H${(at + 1) * width}`).join("")}V${floor}z`;
  };

  return (
    <section class="use-strip" aria-label={title}>
      <header>
        <h3>{title}</h3>
        <p class="headline">{makespan && duration(makespan.mean)}</p>
        <p class="muted">
          {makespan &&
            makespan.runs > 1 &&
            t`${counted(makespan.runs, "run")}, ${duration(makespan.min)} to ${duration(makespan.max)}`}
        </p>
        <ProvenanceBadge provenance={side.provenance} />
      </header>
      <button type="button" title={t`Core use of ${board}. Click for its timeline`} onClick={() => app.show(board)}>
        <span class="strip-title">
          {layout?.minimap.map(({ name }) => (
            <span key={name}>{name}</span>
          ))}
        </span>
        <svg
          viewBox={`${zero} 0 ${longestUs || 1} ${110 * (layout?.minimap.length || 1)}`}
          preserveAspectRatio="none"
          aria-hidden
        >
          {layout?.minimap.map(({ name, percent }, series) => (
            <path key={name} d={steps(percent, series)} />
          ))}
        </svg>
      </button>
    </section>
  );
}
