import type { JSX } from "preact";
import { textColumn } from "../../components/columns";
import { type Column, Table } from "../../components/Table";
import { Answered, Prose } from "../../components/text";
import { counted, decimal } from "../../format";
import type { CheckedDump, CheckedTask } from "../../host/types";
import { useApp } from "../../state/app";
import { wrongValues } from "../details/DumpedTask";

const faultOf = (task: CheckedTask) => (task.wrong ? wrongValues(task.wrong) : task.reason);

const COLUMNS: Column<CheckedTask>[] = [
  textColumn("Task", 90, (task) => task.label),
  textColumn("Function", 190, (task) => task.function),
  {
    ...textColumn("Verdict", 100, (task) => task.verdict),
    render: ({ verdict }) => <span class={verdict === "wrong" ? "severity error" : ""}>{verdict}</span>,
  },
  {
    ...textColumn("Why", 300, faultOf),
    grows: true,
    render: (task) => (
      <span class="ellipsis">
        <Prose text={faultOf(task) ?? ""} />
      </span>
    ),
  },
];

function headline({ tasks, program }: CheckedDump): string {
  if (program === null) return `${counted(tasks.length, "task")}. To replay them, open their build too.`;
  const counts = ["right", "wrong", "unchecked"].map(
    (word) => `${decimal(tasks.filter(({ verdict }) => verdict === word).length)} ${word}`,
  );
  return `${counted(tasks.length, "task")}, each replayed on its own inputs: ${counts.join(", ")}.`;
}

export function DumpPanel({ filter }: { filter: string }): JSX.Element {
  const app = useApp();
  return (
    <Answered reply={app.dumps.shown.value}>
      {(dump) => (
        <>
          <p class="panel-summary">{headline(dump)}</p>
          <Table
            label="Dumped tasks"
            rows={dump.tasks}
            columns={COLUMNS}
            filter={filter}
            isSelected={({ id }) => id === app.task.value?.id}
            onSelect={({ id }) => app.goToTask({ run: dump.name, id })}
            followsSelection
          />
        </>
      )}
    </Answered>
  );
}
