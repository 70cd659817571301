// What a change did to a Triton kernel: its resources, its edited lines, and the rows of its report that differ.

import type { JSX } from "preact";
import { codeColumn, textColumn } from "../../components/columns";
import { type Column, Table } from "../../components/Table";
import { Empty } from "../../components/text";
import { decimal, fileName } from "../../format";
import type { EditedLine, JitChanges, ReportChange, SourcePlace } from "../../host/types";

/** Before and after. */
export type Places = (SourcePlace | null)[];

const named = (place: SourcePlace | null) => place && `${fileName(place.file)}:${place.line}`;
const figure = (value: number | null) => (value === null ? "unknown" : decimal(value));

const EDIT_COLUMNS: Column<EditedLine>[] = [
  textColumn("Edited", 150, (row) => named(row.place)),
  textColumn("Change", 80, (row) => (row.is_added ? "added" : "removed")),
  codeColumn("Source", (row) => row.text?.trim() ?? null),
];

function summaryColumn(heading: string, side: 0 | 1): Column<ReportChange> {
  const value = (row: ReportChange) => row.summaries[side] ?? "nothing";
  const render = (row: ReportChange) => (
    <span class="ellipsis" title={value(row)}>
      {value(row)}
    </span>
  );
  return { heading, width: 200, grows: true, value, render };
}

const REPORT_COLUMNS: Column<ReportChange>[] = [
  textColumn("Line", 150, (row) => named(row.places[1] ?? row.places[0])),
  summaryColumn("Before", 0),
  summaryColumn("After", 1),
  textColumn("New findings", 140, (row) => row.new_findings.join(", ") || null),
  textColumn("Vanished findings", 140, (row) => row.vanished_findings.join(", ") || null),
];

interface KernelChangesProps {
  changes: JitChanges;
  onLine: (places: Places) => void;
}

export function KernelChanges({ changes, onLine }: KernelChangesProps): JSX.Element {
  const { resources, edited_lines, report } = changes;
  const figures = [
    ["Registers", resources.registers],
    ["Spills", resources.spills],
    ["Shared B", resources.shared_bytes],
    ["Blocks/SM", resources.blocks_per_unit],
  ] as const;
  return (
    <>
      <p class="panel-summary" aria-label="Resources">
        {figures.map(([name, [before, after]]) =>
          before === after ? (
            <span key={name}>{`${name} ${figure(after)}.`}</span>
          ) : (
            <strong key={name}>{`${name} ${figure(before)} → ${figure(after)}.`}</strong>
          ),
        )}
        {edited_lines === null && <span>A side holds no source, so edits cannot be shown.</span>}
        {edited_lines?.length === 0 && <span>The Python source is the same.</span>}
      </p>
      {!!edited_lines?.length && (
        <Table
          label="Edited lines"
          rows={edited_lines}
          columns={EDIT_COLUMNS}
          onSelect={({ is_added, place }) => onLine(is_added ? [null, place] : [place, null])}
        />
      )}
      {report.length > 0 ? (
        <Table label="Changed report" rows={report} columns={REPORT_COLUMNS} onSelect={(row) => onLine(row.places)} />
      ) : (
        <Empty>No row of the report is known to differ.</Empty>
      )}
    </>
  );
}
