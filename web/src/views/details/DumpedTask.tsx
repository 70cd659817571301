// What an argument dump says of one task.

import type { JSX } from "preact";
import { Button } from "../../components/controls";
import { type Fact, Facts, Prose } from "../../components/text";
import { counted, placeName, sentence } from "../../format";
import type { DumpedArgument, WrongOutput } from "../../host/types";
import { useApp } from "../../state/app";
import { outputOf } from "../../state/dumps";
import { t, translated } from "../../words/translate";

export function argumentName({ argument, parameter, stage }: DumpedArgument): string {
  return `${parameter ?? t`argument ${argument}`}, ${translated(stage)}`;
}

export function wrongValues({ parameter, difference }: WrongOutput): string {
  return t`\`${parameter}\` has ${counted(difference.wrong, "wrong value")}, such as at [${difference.at.join(", ")}].`;
}

export function StatementButtons({ wrong }: { wrong: WrongOutput }): JSX.Element {
  const { dumps } = useApp();
  const { place, source } = wrong;
  return (
    <>
      <Button
        label={t`Its statement`}
        hint={t`The statement of the IR that should have written the worst value`}
        unavailable={!place && t`No statement of the build writes that value`}
        onClick={() => dumps.showStatement(wrong, null)}
      />
      {source && place && <Button label={placeName(source)} onClick={() => dumps.showStatement(wrong, "source")} />}
    </>
  );
}

/** Of the task that is selected. */
export function DumpedTask(): JSX.Element | null {
  const { dumps, task: selected } = useApp();
  const task = selected.value && dumps.task(selected.value);
  if (!selected.value || !task) return null;
  const { run } = selected.value;
  const { wrong } = task;

  const factOf = (dumped: DumpedArgument): Fact => {
    const { argument, stage, shape, data_type } = dumped;
    const show = () => dumps.showTensor({ of: "task", run, task: task.id, argument, stage });
    const link = (
      <button type="button" class="link" onClick={show}>
        {shape.join("×")} {data_type}
      </button>
    );
    return [argumentName(dumped), dumped.statistics ? link : (dumped.value ?? dumped.missing)];
  };
  const reason = task.reason ? t`It is unchecked: ${task.reason}` : t`It is right on its own inputs`;
  return (
    <>
      <Facts title={t`Replay: ${translated(task.verdict)}`}>
        <p>
          <Prose text={wrong ? wrongValues(wrong) : sentence(reason)} />
        </p>
        {wrong && (
          <div class="actions">
            <Button label={t`Show the values`} onClick={() => dumps.showTensor(outputOf(run, wrong))} />
            <StatementButtons wrong={wrong} />
          </div>
        )}
      </Facts>
      {task.arguments.length > 0 && <Facts title={t`Dumped arguments`} facts={task.arguments.map(factOf)} />}
    </>
  );
}
