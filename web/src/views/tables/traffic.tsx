// The bytes that each function moves, and the races that the same count finds.

import type { JSX } from "preact";
import { Button } from "../../components/controls";
import type { Column } from "../../components/table-layout";
import { ProgressBar, Prose } from "../../components/text";
import { bytes, counted, decimal } from "../../format";
import type { FunctionRow, Races, Traffic } from "../../host/types";
import { useApp } from "../../state/app";
import { t, translated } from "../../words/translate";

export function trafficColumns(races: Races | undefined): Column<FunctionRow>[] {
  const column = (
    heading: string,
    hint: string,
    figure: (it: Traffic) => number | null,
    show: (it: number) => string,
  ) => {
    const value = ({ label }: FunctionRow) => {
      const own = races?.traffic.find(({ rows }) => rows.includes(label));
      return own ? figure(own) : null;
    };

    return {
      heading,
      hint: t`${hint}; a cube and its vector half count as one`,
      width: 84,
      value,
      render: (row: FunctionRow) => show(value(row) ?? 0),
    };
  };
  return [
    column(t`Read`, t`From global memory`, (it) => it.read_bytes, bytes),
    column(t`Written`, t`To global memory`, (it) => it.written_bytes, bytes),
    column(
      "GB/s",
      t`Both, over the total time, so for one core`,
      (it) => it.gb_per_s,
      (it) => decimal(it, 1),
    ),
  ];
}

export function CountBytesButton(): JSX.Element | null {
  const { verification, entry } = useApp();
  if (!entry.value?.build || !entry.value.has_graph || verification.isCounting.value) return null;
  const hint = t`Follow the build's indices, to count the bytes that each function moves and to look for races`;
  return <Button label={t`Count bytes`} hint={hint} onClick={() => verification.countBytes()} />;
}

export function RaceSummary(): JSX.Element | null {
  const { verification } = useApp();
  const { value, failure, progress } = verification.races.value;
  if (!verification.isCounting.value) return null;
  const races = value?.races.map(({ functions, accesses, tensor }) =>
    [0, 1]
      .map((at) => `\`${functions[at]}\` ${translated(accesses[at] ?? "")}`)
      .join(t` and `)
      .concat(t` \`${tensor}\`, in no order.`),
  );
  const synthetic = value?.generated.length ? t` The values of ${value.generated.join(", ")} are synthetic.` : "";
  const found =
    value &&
    (races?.length
      ? `${counted(races.length, "race")}: ${races.join(" ")}`
      : (value.unchecked ?? t`No race among ${counted(value.tasks, "task")}.`));
  return (
    <div class={races?.length ? "verdict wrong" : "verdict"} role="status" aria-label={t`Races`}>
      <p>
        <Prose text={found ? found + synthetic : (failure?.reason ?? t`Counting…`)} />
      </p>
      {!value && !failure && (
        <p class="underway">
          {progress && <ProgressBar progress={progress} />}
          <Button label={t`Cancel`} onClick={() => verification.cancelCounting()} />
        </p>
      )}
    </div>
  );
}
