import type { JSX } from "preact";
import { textColumn } from "../../components/columns";
import { Table } from "../../components/Table";
import type { Column } from "../../components/table-layout";
import { Answered, Prose } from "../../components/text";
import { counted, decimal } from "../../format";
import type { CheckedDump, CheckedTask } from "../../host/types";
import { useApp } from "../../state/app";
import { t, translated } from "../../words/translate";
import { wrongValues } from "../details/DumpedTask";

const faultOf = (task: CheckedTask) => (task.wrong ? wrongValues(task.wrong) : task.reason);

const COLUMNS: Column<CheckedTask>[] = [
  textColumn(t`Task`, 90, (task) => task.label),
  textColumn(t`Function`, 190, (task) => task.function),
  {
    ...textColumn(t`Verdict`, 100, (task) => translated(task.verdict)),
    render: ({ verdict }) => <span class={verdict === "wrong" ? "severity error" : ""}>{translated(verdict)}</span>,
  },
  {
    ...textColumn(t`Why`, 300, faultOf),
    grows: true,
    render: (task) => (
      <span class="ellipsis">
        <Prose text={faultOf(task) ?? ""} />
      </span>
    ),
  },
];

function headline({ tasks, program }: CheckedDump): string {
  if (program === null) return t`${counted(tasks.length, "task")}. To replay them, open their build too.`;
  const counts = ["right", "wrong", "unchecked"].map(
    (word) => `${decimal(tasks.filter(({ verdict }) => verdict === word).length)} ${translated(word)}`,
  );
  return t`${counted(tasks.length, "task")}, each replayed on its own inputs: ${counts.join(", ")}.`;
}

export function DumpPanel({ filter }: { filter: string }): JSX.Element {
  const app = useApp();
  return (
    <Answered reply={app.dumps.shown.value}>
      {(dump) => (
        <>
          <p class="panel-summary">{headline(dump)}</p>
          <Table
            label={t`Dumped tasks`}
            rows={dump.tasks}
            columns={COLUMNS}
            filter={filter}
            isSelected={({ id }) => id === app.task.value?.id}
            onSelect={({ id }) => app.goToTask({ run: dump.name, id })}
          />
        </>
      )}
    </Answered>
  );
}
