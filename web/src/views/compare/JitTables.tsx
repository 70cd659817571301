import type { JSX } from "preact";
import { codeColumn, countColumn, textColumn } from "../../components/columns";
import { Tabs, Toolbar } from "../../components/controls";
import { Table } from "../../components/Table";
import type { Column } from "../../components/table-layout";
import type { FieldChange, JitChanges, SourceLineChange } from "../../host/types";
import { useArranged } from "../../state/app";
import { t } from "../../words/translate";
import { KernelChanges, type Places } from "./KernelChanges";

const FIELD_COLUMNS: Column<FieldChange>[] = [
  textColumn(t`Field`, 220, (row) => row.path),
  codeColumn(t`Before`, (row) => row.values[0] ?? t`absent`),
  codeColumn(t`After`, (row) => row.values[1] ?? t`absent`),
];

const LINE_COLUMNS: Column<SourceLineChange>[] = [
  textColumn(t`Stage`, 72, (row) => row.stage),
  countColumn(t`Before`, (row) => row.instructions[0], t`Instructions`),
  countColumn(t`After`, (row) => row.instructions[1], t`Instructions`),
  codeColumn(t`Source line`, (row) => row.text),
];

/** How two Triton kernels differ, apart from their stages' texts. */
export function JitTables({
  changes,
  onLine,
}: {
  changes: JitChanges;
  onLine: (places: Places, stage?: string) => void;
}): JSX.Element {
  const table = useArranged("table of kernel changes", "report");
  const [before, after] = changes.launches.map(String);
  const count: FieldChange[] = before === after ? [] : [{ path: "launches", values: [before ?? null, after ?? null] }];
  const launches = [...count, ...changes.launch_fields];
  const tabs = [
    { id: "report", title: t`Report (${changes.report.length})` },
    { id: "metadata", title: t`Metadata (${changes.metadata.length})` },
    { id: "launches", title: t`Launches (${launches.length})` },
    { id: "lines", title: t`Source lines (${changes.source_lines.length})` },
  ];
  return (
    <div class="main-pane">
      <Toolbar label={t`Differences`}>
        <Tabs label={t`Differences`} tabs={tabs} current={table.value} onChange={(id) => (table.value = id)} />
      </Toolbar>
      {table.value === "report" ? (
        <KernelChanges changes={changes} onLine={onLine} />
      ) : table.value === "lines" ? (
        <Table
          key="lines"
          label={t`Source lines`}
          rows={changes.source_lines}
          columns={LINE_COLUMNS}
          onSelect={(row) => onLine(row.places, row.stage)}
        />
      ) : (
        <Table
          label={t`Fields`}
          rows={table.value === "metadata" ? changes.metadata : launches}
          columns={FIELD_COLUMNS}
        />
      )}
    </div>
  );
}
