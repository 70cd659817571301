import { useSignal } from "@preact/signals";
import type { JSX } from "preact";
import { nameColumn, shareColumn, timeColumn } from "../../components/columns";
import { Button } from "../../components/controls";
import { NumberBox, parseAmount, textOfAmount } from "../../components/NumberBox";
import { Table } from "../../components/Table";
import type { Column } from "../../components/table-layout";
import { Answered, Prose } from "../../components/text";
import { duration, percent, sentence, MICROSECONDS as US } from "../../format";
import type { FunctionRow, PathReport, WhatIf } from "../../host/types";
import { useApp } from "../../state/app";
import { useCriticalPath, useEstimate } from "../../state/per-run";
import { t } from "../../words/translate";

interface Row {
  name: string;
  functions: string[];
  hue: number;
  total_us: number;
  share: number;
}

/** A MIX task's halves are one row, as they are on the path. */
function rowsOf(functions: FunctionRow[], path: PathReport): Row[] {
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
    least === most ? duration(least) : t`${duration(least)} to ${duration(most)}`;
  const [least, most] = estimate.saving_us;
  const [recorded, rescheduled] = [duration(estimate.same_schedule_us), duration(estimate.rescheduled_us)];
  const replays = t`The recorded schedule gives ${recorded}, and rescheduling ${rescheduled}`;
  return (
    <span role="status">
      <strong>
        {most <= 0 && least < 0 ? t`Loses ${range([-most, -least])}.` : t`Saves ${range([least, most])}.`}
      </strong>{" "}
      {t`${replays}; on the unchanged run, that model is off by ${percent(estimate.rescheduling_error, 1)}. ${estimate.caveat}`}
    </span>
  );
}

export function WhatIfPanel({ filter }: { filter: string }): JSX.Element {
  const app = useApp();
  const path = useCriticalPath();
  const estimate = useEstimate();
  const scales = app.state.scales.value;
  const factorOf = (row: Row) => scales.find((scale) => row.functions.includes(scale.function))?.factor ?? 1;
  const rows = path.value ? rowsOf(app.functions.value.value?.runs[0]?.functions ?? [], path.value) : [];
  const typed = useSignal(new Map<string, string>());
  const textOf = (row: Row) => textOfAmount(typed.value.get(row.name), factorOf(row), 1);
  const refused = rows.find((row) => parseAmount(textOf(row), 1) === null);
  const reset = () => {
    typed.value = new Map();
    app.update({ scales: [] });
  };
  const typeFactor = (row: Row, text: string) => {
    typed.value = new Map(typed.value).set(row.name, text);
    const factor = parseAmount(text, 1) ?? 1;
    const others = scales.filter((scale) => !row.functions.includes(scale.function));
    app.update({
      scales: factor === 1 ? others : [...others, ...row.functions.map((name) => ({ function: name, factor }))],
    });
  };
  const columns: Column<Row>[] = [
    nameColumn(t`Function`, (row) => row.name, 220),
    {
      heading: t`Time ×`,
      hint: t`0.5 is twice as fast`,
      width: 90,
      value: factorOf,
      render: (row) => (
        <NumberBox
          key={row.name}
          label={t`Factor for ${row.name}`}
          text={textOf(row)}
          fallback={1}
          step={0.1}
          onChange={(text) => typeFactor(row, text)}
        />
      ),
    },
    shareColumn(t`On path`, (row) => row.share, t`Its share of the observed critical path`),
    { ...timeColumn<Row>(t`Total`, US, (row) => row.total_us), width: 110 },
  ];
  const waiting = estimate.failure
    ? sentence(estimate.failure.reason)
    : scales.length > 0
      ? t`Estimating…`
      : t`Give a function a factor to estimate the run with it faster: 0.5 is twice as fast.`;
  return (
    <Answered reply={path}>
      {() => (
        <>
          <div class="panel-summary estimate">
            {refused ? (
              <span role="alert">{t`The factor for ${refused.name} must be a number that is not negative, such as 0.5.`}</span>
            ) : estimate.value ? (
              <Estimate estimate={estimate.value} />
            ) : (
              <span>
                <Prose text={waiting} />
              </span>
            )}
            {(scales.length > 0 || refused) && <Button label={t`Reset`} onClick={reset} />}
          </div>
          <Table label={t`Factors`} rows={rows} columns={columns} filter={filter} />
        </>
      )}
    </Answered>
  );
}
