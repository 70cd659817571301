// What each line of the selected Triton kernel became. A row leads to its line in the linked view.

import { Info } from "lucide-preact";
import type { JSX } from "preact";
import { codeColumn, countColumn, endingColumn, textColumn } from "../../components/columns";
import { Table } from "../../components/Table";
import type { Column } from "../../components/table-layout";
import { Answered, Prose } from "../../components/text";
import { placeName } from "../../format";
import type { ReportLine } from "../../host/types";
import { useApp } from "../../state/app";
import { t } from "../../words/translate";

function widthsColumn(heading: string, widths: (row: ReportLine) => number[], tiles?: (row: ReportLine) => number) {
  const value = (row: ReportLine) => [...widths(row), ...(tiles?.(row) ? [t`tiles`] : [])].join(", ") || null;
  return textColumn(heading, 84, value);
}

function conversions({ layout_conversions, converts_through_shared }: ReportLine): string | null {
  if (!layout_conversions) return null;
  if (converts_through_shared === null) return String(layout_conversions);
  return `${layout_conversions}, ${converts_through_shared ? t`shared` : t`registers`}`;
}

const COLUMNS: Column<ReportLine>[] = [
  endingColumn<ReportLine>(t`Line`, 190, placeName),
  {
    ...textColumn<ReportLine>(t`Findings`, 164, (row) => row.findings.join(", ") || null),
    render: ({ findings }) => (
      <span class="named" title={findings.join(", ")}>
        <Info size={14} class="severity warning" aria-hidden />
        <span class="ellipsis">{findings.join(", ")}</span>
      </span>
    ),
  },
  textColumn(t`In a loop`, 76, (row) => (row.in_loop ? t`yes` : null)),
  widthsColumn(
    t`Load bits`,
    (row) => row.loads_bits,
    (row) => row.tile_loads,
  ),
  widthsColumn(
    t`Store bits`,
    (row) => row.stores_bits,
    (row) => row.tile_stores,
  ),
  widthsColumn(t`Atomic bits`, (row) => row.atomics_bits),
  countColumn(t`Pipelined`, (row) => row.pipeline_depth, t`How many trips the loads run ahead of their loop`),
  countColumn(t`Matrix`, (row) => row.matrix_instructions || null, t`Instructions for the matrix units`),
  {
    ...textColumn(t`Conversions`, 100, conversions),
    hint: t`Layout conversions, and whether any goes through shared memory`,
  },
  countColumn(t`Spills`, (row) => row.spills || null),
  codeColumn(t`Source`, (row) => row.text),
];

export function ReportPanel({ filter }: { filter: string }): JSX.Element {
  const { builds } = useApp();
  const reply = builds.kernelDetails.value;
  const selected = builds.sourcePlace.value;
  return (
    <Answered reply={reply}>
      {({ headline, unknown, lines }) => (
        <>
          <p class="panel-summary">
            <strong>{headline}</strong>
            <span>
              <Prose text={unknown.join(" ")} />
            </span>
          </p>
          {lines.length > 0 && (
            <Table
              label={t`Report`}
              rows={lines}
              columns={COLUMNS}
              filter={filter}
              isSelected={({ file, line }) => file === selected?.file && line === selected.line}
              onSelect={({ file, line }) => builds.select({ view: "source", source: { file, line }, innermost: false })}
            />
          )}
        </>
      )}
    </Answered>
  );
}
