import type { JSX } from "preact";
import { nameColumn } from "../../components/columns";
import { type Column, Table } from "../../components/Table";
import { Answered } from "../../components/text";
import { unitForAll } from "../../format";
import type { Highlight, WorkerRow } from "../../host/types";
import { useApp, useQuery } from "../../state/app";
import { durationColumns, lighting } from "./duration-columns";

function highlightOf(row: WorkerRow): Highlight {
  return { group: row.name, functions: [row.task] };
}

export function WorkersTable({ filter }: { filter: string }): JSX.Element {
  const app = useApp();
  return (
    <Answered reply={useQuery(() => app.onRun({ kind: "workers" }))}>
      {({ workers }) => {
        const columns: Column<WorkerRow>[] = [
          { heading: "Worker", width: 150, value: (row) => row.name },
          nameColumn("Task", (row) => row.task.replace(/^WorkerProcess\./, ""), 160),
          ...durationColumns(app, unitForAll(workers.map((row) => row.mean_us)), highlightOf),
        ];
        return (
          <Table label="Workers" rows={workers} columns={columns} filter={filter} {...lighting(app, highlightOf)} />
        );
      }}
    </Answered>
  );
}
