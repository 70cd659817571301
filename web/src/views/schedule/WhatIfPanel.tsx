import type { JSX } from "preact";
import { nameColumn, shareColumn, timeColumn } from "../../components/columns";
import { Button, NumberBox } from "../../components/controls";
import { type Column, Table } from "../../components/Table";
import { Answered } from "../../components/text";
import { duration, MICROSECONDS as US, percent, sentence } from "../../format";
import type { CriticalPath, FunctionRow, WhatIf } from "../../host/types";
import { useApp, useQuery } from "../../state/app";

interface Row {
  name: string;
  functions: string[];
  hue: number;
  total_us: number;
  share: number;
}

/** A MIX task's halves are one row, as they are on the path. */
function rowsOf(functions: FunctionRow[], path: CriticalPath): Row[] {
  const onPath = path.functions.filter((row) => row.functions.length > 0);
  const others = functions.filter(({ label }) => !onPath.some((row) => row.functions.includes(label)));
  const total = (names: string[]) =>
    functions.filter(({ label }) => names.includes(label)).reduce((sum, row) => sum + row.total_us, 0);
  return [
    ...onPath.map((row) => ({ ...row, total_us: total(row.functions) })),
    ...others.map(({ label, hue, total_us }) => ({ name: label, functions: [label], hue, total_us, share: 0 })),
  ];
}

function Estimate({ estimate }: { estimate: WhatIf }): JSX.Element {
  const range = ([least, most]: [number, number]) =>
    least === most ? duration(least) : `${duration(least)} to ${duration(most)}`;
  const [least, most] = estimate.saving_us;
  const replays = `The recorded schedule gives ${duration(estimate.same_schedule_us)}, and rescheduling ${duration(estimate.rescheduled_us)}`;
  return (
    <span role="status">
      <strong>{most <= 0 && least < 0 ? `Loses ${range([-most, -least])}.` : `Saves ${range([least, most])}.`}</strong>{" "}
      {replays}; on the unchanged run, that model is off by {percent(estimate.rescheduling_error, 1)}. {estimate.caveat}
    </span>
  );
}

export function WhatIfPanel({ filter }: { filter: string }): JSX.Element {
  const app = useApp();
  const path = useQuery(() => app.onRun({ kind: "critical_path" }));
  const estimate = useQuery(() =>
    app.state.scales.value.length > 0 ? app.onRun({ kind: "what_if", scales: app.state.scales.value }) : null,
  );
  const scales = app.state.scales.value;
  const factorOf = (row: Row) => scales.find((scale) => row.functions.includes(scale.function))?.factor ?? 1;
  const setFactor = (row: Row, factor: number) => {
    const others = scales.filter((scale) => !row.functions.includes(scale.function));
    app.update({
      scales: factor === 1 ? others : [...others, ...row.functions.map((name) => ({ function: name, factor }))],
    });
  };
  const columns: Column<Row>[] = [
    nameColumn("Function", (row) => row.name, 220),
    {
      heading: "Time ×",
      hint: "0.5 is twice as fast",
      width: 90,
      value: factorOf,
      render: (row) => (
        <NumberBox
          key={row.name}
          label={`Factor for ${row.name}`}
          value={factorOf(row)}
          step={0.1}
          onChange={(factor) => setFactor(row, factor)}
        />
      ),
    },
    shareColumn("On path", (row) => row.share, "Its share of the observed critical path"),
    { ...timeColumn<Row>("Total", US, (row) => row.total_us), width: 110 },
  ];
  const waiting = estimate.failure
    ? sentence(estimate.failure.reason)
    : scales.length > 0
      ? "Estimating…"
      : "Give a function a factor to estimate the run with it faster: 0.5 is twice as fast.";
  return (
    <Answered reply={path}>
      {(path) => (
        <>
          <div class="panel-summary estimate">
            {estimate.value ? <Estimate estimate={estimate.value} /> : <span>{waiting}</span>}
            {scales.length > 0 && <Button label="Reset" onClick={() => app.update({ scales: [] })} />}
          </div>
          <Table
            label="Factors"
            rows={rowsOf(app.functions.value.value?.runs[0]?.functions ?? [], path)}
            columns={columns}
            filter={filter}
          />
        </>
      )}
    </Answered>
  );
}
