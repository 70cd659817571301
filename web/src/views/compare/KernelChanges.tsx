// What a change did to a Triton kernel: its resources, its edited lines, and the rows of its report that differ.

import type { JSX } from "preact";
import { codeColumn, endingColumn, textColumn } from "../../components/columns";
import { Table } from "../../components/Table";
import type { Column } from "../../components/table-layout";
import { Empty } from "../../components/text";
import { decimal, placeName } from "../../format";
import type { EditedLine, JitChanges, ReportChange, SourcePlace } from "../../host/types";
import { t } from "../../words/translate";

/** Before and after. */
export type Places = (SourcePlace | null)[];

const named = (place: SourcePlace | null) => place && placeName(place);
const figure = (value: number | null) => (value === null ? t`unknown` : decimal(value));

const EDIT_COLUMNS: Column<EditedLine>[] = [
  endingColumn(t`Edited`, 190, (row) => named(row.place)),
  textColumn(t`Change`, 80, (row) => (row.is_added ? t`added` : t`removed`)),
  codeColumn(t`Source`, (row) => row.text?.trim() ?? null),
];

function summaryColumn(heading: string, side: 0 | 1): Column<ReportChange> {
  const value = (row: ReportChange) => row.summaries[side] ?? t`nothing`;
  const render = (row: ReportChange) => (
    <span class="ellipsis" title={value(row)}>
      {value(row)}
    </span>
  );
  return { heading, width: 200, grows: true, value, render };
}

const REPORT_COLUMNS: Column<ReportChange>[] = [
  endingColumn(t`Line`, 190, (row) => named(row.places[1] ?? row.places[0])),
  summaryColumn(t`Before`, 0),
  summaryColumn(t`After`, 1),
  textColumn(t`New findings`, 140, (row) => row.new_findings.join(", ") || null),
  textColumn(t`Vanished findings`, 140, (row) => row.vanished_findings.join(", ") || null),
];

interface KernelChangesProps {
  changes: JitChanges;
  onLine: (places: Places) => void;
}

export function KernelChanges({ changes, onLine }: KernelChangesProps): JSX.Element {
  const { resources, edited_lines, report } = changes;
  const figures = [
    [t`Registers`, resources.registers],
    [t`Spills`, resources.spills],
    [t`Shared bytes`, resources.shared_bytes],
    [t`Blocks/SM`, resources.blocks_per_unit],
  ] as const;
  return (
    <>
      <p class="panel-summary" aria-label={t`Resources`}>
        {figures.map(([name, [before, after]]) =>
          before === after ? (
            <span key={name}>{`${name} ${figure(after)}.`}</span>
          ) : (
            <strong key={name}>{`${name} ${figure(before)} → ${figure(after)}.`}</strong>
          ),
        )}
        {edited_lines === null && <span>{t`A side holds no source, so edits cannot be shown.`}</span>}
        {edited_lines?.length === 0 && <span>{t`The Python source is the same.`}</span>}
      </p>
      {!!edited_lines?.length && (
        <Table
          label={t`Edited lines`}
          rows={edited_lines}
          columns={EDIT_COLUMNS}
          onSelect={({ is_added, place }) => onLine(is_added ? [null, place] : [place, null])}
        />
      )}
      {report.length > 0 ? (
        <Table
          label={t`Changed report`}
          rows={report}
          columns={REPORT_COLUMNS}
          onSelect={(row) => onLine(row.places)}
        />
      ) : (
        <Empty>{t`No row of the report is known to differ.`}</Empty>
      )}
    </>
  );
}
