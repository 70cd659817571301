import type { JSX } from "preact";
import { codeColumn, countColumn, textColumn } from "../../components/columns";
import { Tabs, Toolbar } from "../../components/controls";
import { type Column, Table } from "../../components/Table";
import type { FieldChange, JitChanges, SourceLineChange } from "../../host/types";
import { KernelChanges, type Places } from "./KernelChanges";
import { useArranged } from "../../state/app";

const FIELD_COLUMNS: Column<FieldChange>[] = [
  textColumn("Field", 220, (row) => row.path),
  codeColumn("Before", (row) => row.values[0] ?? "absent"),
  codeColumn("After", (row) => row.values[1] ?? "absent"),
];

const LINE_COLUMNS: Column<SourceLineChange>[] = [
  textColumn("Stage", 72, (row) => row.stage),
  countColumn("Before", (row) => row.instructions[0], "Instructions"),
  countColumn("After", (row) => row.instructions[1], "Instructions"),
  codeColumn("Source line", (row) => row.text),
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
    { id: "report", title: `Report (${changes.report.length})` },
    { id: "metadata", title: `Metadata (${changes.metadata.length})` },
    { id: "launches", title: `Launches (${launches.length})` },
    { id: "lines", title: `Source lines (${changes.source_lines.length})` },
  ];
  return (
    <div class="main-pane">
      <Toolbar label="Differences">
        <Tabs label="Differences" tabs={tabs} current={table.value} onChange={(id) => (table.value = id)} />
      </Toolbar>
      {table.value === "report" ? (
        <KernelChanges changes={changes} onLine={onLine} />
      ) : table.value === "lines" ? (
        <Table
          key="lines"
          label="Source lines"
          rows={changes.source_lines}
          columns={LINE_COLUMNS}
          onSelect={(row) => onLine(row.places, row.stage)}
        />
      ) : (
        <Table label="Fields" rows={table.value === "metadata" ? changes.metadata : launches} columns={FIELD_COLUMNS} />
      )}
    </div>
  );
}
