import type { JSX } from "preact";
import { Answered, Facts, Meter, Named, ProvenanceBadge } from "../../components/text";
import { counted, decimal, duration, fileName, percent } from "../../format";
import { useApp, useQuery } from "../../state/app";
import { definitionOf } from "../../words/terms";
import { t } from "../../words/translate";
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
              <p class="headline" title={definitionOf(t`Makespan`)}>
                {duration(run.makespan_us)} <span class="muted">{t`makespan`}</span>
              </p>
            )}
            <p class="muted">{t`${counted(run.slices, "slice")} on ${counted(run.cores, run.kind === "run" ? "core" : "thread")}`}</p>
          </header>
          {run.core_use.length > 0 && (
            <Facts
              title={t`Core use`}
              facts={run.core_use.map((it) => [
                `${it.engine}, ${counted(it.cores, it.are_all_cores ? "core" : "used core")}`,
                <Meter key={it.engine} share={it.busy} />,
              ])}
            />
          )}
          {run.gpu && <GpuFacts time={run.gpu} />}
          {!run.gpu && (
            <Facts title={run.kind === "run" ? t`Top functions` : t`Top names by self time`}>
              {run.top_functions.map((row, at) => (
                <button key={at} type="button" class="list-row" onClick={() => app.light(highlightOfFunction(row))}>
                  <Named hue={row.hue} name={row.label} />
                  <span class="number">{percent(row.share, 1)}</span>
                </button>
              ))}
            </Facts>
          )}
          <Facts
            title={t`Recording`}
            facts={[
              [t`File`, fileName(app.entry.value?.file ?? "")],
              [t`Program`, run.program],

              [t`Collection level`, run.level],
              [t`Epoch`, run.epoch],
              [t`Clock`, run.clock_hz !== null && run.clock_hz !== 1e9 && `${decimal(run.clock_hz / 1e6)} MHz`],
              ...run.schedulers.map(({ id, records, slices }) => {
                return [
                  t`Scheduler ${id}`,
                  counted(records, "phase") + (slices === null ? "" : `, ${counted(slices, "slice")}`),
                  t`The phases that this thread of the scheduler recorded, and the slices that it dispatched`,
                ] as const;
              }),
            ]}
          />
        </>
      )}
    </Answered>
  );
}
