// What a log of the runtime holds: the calls that failed, and the times of the others.

import type { JSX } from "preact";
import { countColumn, textColumn, timeColumn } from "../../components/columns";
import { Table } from "../../components/Table";
import { Answered, Facts, Prose } from "../../components/text";
import { counted, decimal, duration, MICROSECONDS } from "../../format";
import type { Benchmark, CallFailure, Invocation, NamedTask } from "../../host/types";
import { useApp, useQuery } from "../../state/app";
import { t } from "../../words/translate";

const MOST_WAITING = 12;

function Failure({ failure }: { failure: CallFailure }): JSX.Element {
  const app = useApp();
  const { run, stuck, waiting, source, needed } = failure;
  const taskLink = ({ id, label, function: name }: NamedTask) => {
    const text = name ? `${name} ${label}` : label;
    if (run === null) return <span key={id}>{text} </span>;
    const show = () => {
      app.show(run);
      app.goToTask({ run, id });
    };
    return (
      <span key={id}>
        <button type="button" class="link" onClick={show}>
          {text}
        </button>{" "}
      </span>
    );
  };
  const waiters = waiting.length > 0 && (
    <>
      {waiting.slice(0, MOST_WAITING).map(taskLink)}
      {waiting.length > MOST_WAITING && t`and ${decimal(waiting.length - MOST_WAITING)} more`}
    </>
  );
  return (
    <Facts
      title={t`Line ${failure.line}: ${failure.name ?? t`failure`}, code ${failure.code}`}
      facts={[
        [t`Cause`, <Prose key="cause" text={failure.cause} />],
        [t`Stuck task`, stuck && taskLink(stuck)],
        [t`Its source`, source && `${source.file}:${source.line}`],
        [t`It holds up`, waiters],
        [t`Least size`, needed !== null && decimal(needed)],
        [t`What to do`, <Prose key="remedy" text={failure.remedy} />],
      ]}
    />
  );
}

export function FailuresPanel(): JSX.Element {
  const log = useApp().entry.value?.name;
  return (
    <Answered reply={useQuery(() => ({ kind: "diagnose" }))}>
      {({ failures }) => (
        <div class="details failures" tabIndex={0}>
          {failures.map((failure) => failure.log === log && <Failure key={failure.line} failure={failure} />)}
        </div>
      )}
    </Answered>
  );
}

const CALL_COLUMNS = [
  textColumn<Invocation>(t`Process`, 90, (call) => String(call.pid)),
  countColumn<Invocation>(t`Call`, (call) => call.number),
  textColumn<Invocation>(t`Program`, 150, (call) => call.program),
  timeColumn<Invocation>(t`Host`, MICROSECONDS, (call) => call.host_us, t`The whole call, as the host saw it`),
  timeColumn<Invocation>(t`Binding`, MICROSECONDS, (call) => call.bind_us),
  timeColumn<Invocation>(t`Device`, MICROSECONDS, (call) => call.device_us, t`While the device had the call`),
  timeColumn<Invocation>(t`Effective`, MICROSECONDS, (call) => call.effective_us, t`Orchestration and scheduling`),
  timeColumn<Invocation>(t`Orchestration`, MICROSECONDS, (call) => call.orch_us),
  timeColumn<Invocation>(t`Scheduling`, MICROSECONDS, (call) => call.sched_us),
];

function benchmarkInWords({ line, effective_us: times }: Benchmark): string {
  if (!times) return t`The benchmark at line ${line} measured nothing.`;
  const range = t`from ${duration(times.min)} to ${duration(times.max)}`;
  return t`The benchmark at line ${line} takes ${duration(times.mean)} on average, ${range} in ${counted(times.rounds, "round")}.`;
}

export function CallsPanel({ filter }: { filter: string }): JSX.Element {
  return (
    <Answered reply={useQuery((app) => app.onRun({ kind: "calls" }))}>
      {({ invocations, benchmarks }) => (
        <>
          {benchmarks.length > 0 && <p class="panel-summary">{benchmarks.map(benchmarkInWords).join(" ")}</p>}
          <Table<Invocation> label={t`Calls`} rows={invocations} columns={CALL_COLUMNS} filter={filter} />
        </>
      )}
    </Answered>
  );
}
