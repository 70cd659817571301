import type { JSX } from "preact";
import { nameColumn } from "../../components/columns";
import { Table } from "../../components/Table";
import type { Column } from "../../components/table-layout";
import { Answered } from "../../components/text";
import { unitForAll } from "../../format";
import type { Highlight, WorkerRow } from "../../host/types";
import { useApp, useQuery } from "../../state/app";
import { t } from "../../words/translate";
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
          { heading: t`Worker`, width: 150, value: (row) => row.name },
          nameColumn(t`Task`, (row) => row.task.replace(/^WorkerProcess\./, ""), 160),
          ...durationColumns(app, unitForAll(workers.map((row) => row.mean_us)), highlightOf),
        ];
        return (
          <Table label={t`Workers`} rows={workers} columns={columns} filter={filter} {...lighting(app, highlightOf)} />
        );
      }}
    </Answered>
  );
}
