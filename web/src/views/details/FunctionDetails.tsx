import type { JSX } from "preact";
import { Histogram } from "../../components/Histogram";
import { type Fact, Facts, Swatch } from "../../components/text";
import { counted, decimal, duration, percent } from "../../format";
import type { FunctionRow, SliceRef } from "../../host/types";
import { useApp } from "../../state/app";
import { t } from "../../words/translate";
import { CompiledAs } from "../gpu/Compiled";
import { InBuild } from "./CompiledFunction";
import { InCoreTraces } from "./InCoreTraces";

export function FunctionDetails({ row }: { row: FunctionRow }): JSX.Element {
  const app = useApp();
  const known = (micros: number | null) => micros !== null && duration(micros);
  const jump = (micros: number, slice: SliceRef) => (
    <button type="button" class="link" onClick={() => app.goTo(slice, "zoom")}>
      {duration(micros)}
    </button>
  );
  const overheads: Fact[] = [
    [t`Setup`, known(row.mean_setup_us)],
    [t`Dispatch to start`, known(row.mean_head_us)],
    [t`End to finish`, known(row.mean_tail_us)],
    [t`Dispatch to finish`, known(row.mean_latency_us)],
  ];
  return (
    <>
      <header>
        <h2>
          <Swatch hue={row.hue} />
          {row.label}
        </h2>
        <p class="muted">{t`${counted(row.count, "slice")}, ${percent(row.share, 1)} of the time`}</p>
        <Histogram of={row} large />
      </header>
      {row.name !== null && <InBuild names={[row.name]} />}
      <CompiledAs label={row.label} />
      {row.name !== null && <InCoreTraces name={row.name} />}
      <Facts
        title={t`Duration`}
        facts={[
          [t`Total`, duration(row.total_us)],
          [t`Self`, known(row.self_us)],
          [t`With setup`, known(row.total_with_setup_us)],
          [t`Mean`, duration(row.mean_us)],
          [t`Median`, duration(row.p50_us)],
          [t`95th percentile`, duration(row.p95_us)],
          [t`Shortest`, jump(row.min_us, row.shortest)],
          [t`Longest`, jump(row.max_us, row.longest)],
        ]}
      />
      {row.by_core_kind.length > 0 && (
        <Facts
          title={t`Mean by kind of core`}
          facts={row.by_core_kind.map((part) => [
            `${part.kind}, ${counted(part.count, "slice")}`,
            duration(part.mean_us),
          ])}
        />
      )}
      {overheads.some(([, value]) => value) && <Facts title={t`Mean overheads`} facts={overheads} />}
      {row.pmu && (
        <Facts title={t`Mean PMU counters`} facts={row.pmu.counters.map(({ name, mean }) => [name, decimal(mean)])} />
      )}
    </>
  );
}
