// What each line of the selected Triton kernel became. A row leads to its line in the linked view.

import { Info } from "lucide-preact";
import type { JSX } from "preact";
import { codeColumn, countColumn, textColumn } from "../../components/columns";
import { type Column, Table } from "../../components/Table";
import { Answered, Prose, ShortenedInMiddle } from "../../components/text";
import { fileName } from "../../format";
import type { Code, ReportLine } from "../../host/types";
import { useApp, useQuery } from "../../state/app";

/** The findings that a report raises, each at a source line. */
export const REPORT_CODES: Code[] = ["narrow-access", "no-matrix-units", "conversion-in-loop", "register-spills"];

function widthsColumn(heading: string, widths: (row: ReportLine) => number[], tiles?: (row: ReportLine) => number) {
  const value = (row: ReportLine) => [...widths(row), ...(tiles?.(row) ? ["tiles"] : [])].join(", ") || null;
  return { ...textColumn(heading, 84, value), hint: "The widths of one thread's accesses to global memory" };
}

function conversions({ layout_conversions, converts_through_shared }: ReportLine): string | null {
  if (!layout_conversions) return null;
  if (converts_through_shared === null) return String(layout_conversions);
  return `${layout_conversions}, ${converts_through_shared ? "shared" : "registers"}`;
}

const placeOf = (row: ReportLine) => `${fileName(row.file)}:${row.line}`;

const COLUMNS: Column<ReportLine>[] = [
  { ...textColumn("Line", 190, placeOf), render: (row) => <ShortenedInMiddle text={placeOf(row)} /> },
  {
    ...textColumn<ReportLine>("Findings", 164, (row) => row.findings.join(", ") || null),
    render: ({ findings }) => (
      <span class="named" title={findings.join(", ")}>
        <Info size={14} class="severity warning" aria-hidden />
        <span class="ellipsis">{findings.join(", ")}</span>
      </span>
    ),
  },
  textColumn("In a loop", 76, (row) => (row.in_loop ? "yes" : null)),
  widthsColumn(
    "Load bits",
    (row) => row.loads_bits,
    (row) => row.tile_loads,
  ),
  widthsColumn(
    "Store bits",
    (row) => row.stores_bits,
    (row) => row.tile_stores,
  ),
  widthsColumn("Atomic bits", (row) => row.atomics_bits),
  countColumn("Pipelined", (row) => row.pipeline_depth, "How many trips the loads run ahead of their loop"),
  countColumn("Matrix", (row) => row.matrix_instructions || null, "Instructions for the matrix units"),
  {
    ...textColumn("Conversions", 100, conversions),
    hint: "Layout conversions, and whether any goes through shared memory",
  },
  countColumn("Spills", (row) => row.spills || null),
  codeColumn("Source", (row) => row.text),
];

export function ReportPanel({ filter }: { filter: string }): JSX.Element {
  const { builds } = useApp();
  const reply = useQuery(({ builds: { kernel } }) => kernel.value && { kind: "kernel_details", kernel: kernel.value });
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
              label="Report"
              rows={lines}
              columns={COLUMNS}
              filter={filter}
              isSelected={({ file, line }) => file === selected?.file && line === selected.line}
              onSelect={({ file, line }) => builds.select({ view: "source", source: { file, line }, innermost: false })}
              followsSelection
            />
          )}
        </>
      )}
    </Answered>
  );
}
