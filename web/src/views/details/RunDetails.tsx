import type { JSX } from "preact";
import { Answered, Facts, Meter, Named, ProvenanceBadge } from "../../components/text";
import { counted, decimal, duration, percent } from "../../format";
import { useApp, useQuery } from "../../state/app";
import { GpuFacts } from "../gpu/GpuFacts";
import { highlightOfFunction } from "../tables/FunctionsTable";

export function RunDetails(): JSX.Element {
  const app = useApp();
  return (
    <Answered reply={useQuery(() => app.onRun({ kind: "overview" }))}>
      {(run) => (
        <>
          <header>
            <h2>
              {run.name} <ProvenanceBadge provenance={run.provenance} />
            </h2>
            {run.makespan_us !== null && (
              <p class="headline" title="From the first start to the last end">
                {duration(run.makespan_us)} <span class="muted">makespan</span>
              </p>
            )}
            <p class="muted">
              {counted(run.slices, "slice")} on {counted(run.cores, run.kind === "run" ? "core" : "thread")}
            </p>
          </header>
          {run.core_use.length > 0 && (
            <Facts
              title="Core use"
              facts={run.core_use.map((it) => [
                `${it.engine}, ${counted(it.cores, it.are_all_cores ? "core" : "used core")}`,
                <Meter key={it.engine} share={it.busy} />,
              ])}
            />
          )}
          {run.gpu && <GpuFacts time={run.gpu} />}
          {!run.gpu && (
            <Facts title={run.kind === "run" ? "Top functions" : "Top names by self time"}>
              {run.top_functions.map((row, at) => (
                <button key={at} type="button" class="list-row" onClick={() => app.light(highlightOfFunction(row))}>
                  <Named hue={row.hue} name={row.label} />
                  <span class="number">{percent(row.share, 1)}</span>
                </button>
              ))}
            </Facts>
          )}
          <Facts
            title="Capture"
            facts={[
              ["Program", run.program],
              ["Format", run.format],
              ["Level", run.level],
              ["Epoch", run.epoch],
              ["Clock", run.clock_hz !== null && run.clock_hz !== 1e9 && `${decimal(run.clock_hz / 1e6)} MHz`],
              ...run.schedulers.map(({ id, records, slices }) => {
                return [
                  `Scheduler ${id}`,
                  counted(records, "phase") + (slices === null ? "" : `, ${counted(slices, "slice")}`),
                ] as const;
              }),
            ]}
          />
        </>
      )}
    </Answered>
  );
}
