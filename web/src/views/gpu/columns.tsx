import { countColumn, nameColumn, shareColumn, textColumn, timeColumn } from "../../components/columns";
import type { Column } from "../../components/Table";
import { Swatch } from "../../components/text";
import { MICROSECONDS, unitForAll } from "../../format";
import type {
  GpuGap,
  GpuRank,
  GpuTime,
  Highlight,
  InputsTime,
  KernelTime,
  OperatorTime,
  StepTime,
} from "../../host/types";

const SHARE_HINT = "Of the time of all GPU events";

export function highlightOfRow({ name, label }: { name: string; label: string | null }): Highlight {
  return { functions: [label ?? name] };
}

function wide<Row>(column: Column<Row>): Column<Row> {
  return { ...column, width: Math.max(column.width, 104) };
}

/** A column of nulls is left out, so it shows only where there are several devices. */
function deviceColumn<Row extends { device: number }>({ devices }: GpuTime): Column<Row> {
  return countColumn("GPU", (row) => (devices.length > 1 ? row.device : null));
}

export function kernelColumns(kernels: KernelTime[]): Column<KernelTime>[] {
  const unit = unitForAll(kernels.map((row) => row.mean_us));
  // The filter and the CSV get the whole name.
  const shortened = (row: KernelTime) => (
    <span class="named" title={row.name}>
      <Swatch hue={row.hue} />
      <span class="ellipsis">{row.short_name}</span>
    </span>
  );
  return [
    { heading: "Kernel", width: 340, value: (row) => row.name, render: shortened },
    shareColumn("Share", (row) => row.share, SHARE_HINT),
    countColumn("Count", (row) => row.count),
    wide(timeColumn("Total", unit, (row) => row.total_us)),
    timeColumn("Mean", unit, (row) => row.mean_us),
    textColumn("Operator", 220, (row) => row.operator),
    timeColumn("Min", unit, (row) => row.min_us),
    timeColumn("Max", unit, (row) => row.max_us),
    textColumn("Kind", 120, (row) => row.kind),
  ];
}

export function operatorColumns(operators: OperatorTime[]): Column<OperatorTime>[] {
  const unit = unitForAll(operators.map((row) => row.gpu_us));
  return [
    nameColumn("Operator", (row) => row.name, 340),
    shareColumn("Share", (row) => row.share, SHARE_HINT),
    countColumn("Calls", (row) => row.count, "Those that launched a GPU event"),
    wide(timeColumn("GPU", unit, (row) => row.gpu_us)),
    countColumn("Events", (row) => row.events),
  ];
}

export const SHAPE_COLUMNS: Column<OperatorTime & InputsTime>[] = [
  nameColumn("Operator", (row) => row.name, 260),
  countColumn("Calls", (row) => row.count),
  wide(timeColumn("GPU", MICROSECONDS, (row) => row.gpu_us)),
  { ...textColumn("Inputs", 300, (row) => row.inputs), grows: true },
];

export function stepColumns(time: GpuTime): Column<StepTime>[] {
  const unit = unitForAll(time.steps.map((step) => step.span_us));
  return [
    textColumn("Step", 160, (step) => step.name),
    deviceColumn(time),
    wide(timeColumn("Host", unit, (step) => step.host_us, "The step's length on the host")),
    wide(timeColumn("Span", unit, (step) => step.span_us, "From its first GPU event to its last")),
    wide(timeColumn("Busy", unit, (step) => step.busy_us)),
    wide(timeColumn("Idle", unit, (step) => step.idle_us)),
    timeColumn("Exposed communication", unit, (step) => step.exposed_communication_us),
    countColumn("Events", (step) => step.events),
  ];
}

export function gapColumns(time: GpuTime): Column<GpuGap>[] {
  const unit = unitForAll(time.gaps.map((gap) => gap.duration_us));
  return [
    textColumn("Cause", 110, (gap) => gap.cause.replace("_", " ")),
    deviceColumn(time),
    wide(timeColumn("Gap", unit, (gap) => gap.duration_us)),
    wide(timeColumn("At", unit, (gap) => gap.start_us)),
    textColumn("Before", 170, (gap) => gap.next_operator ?? gap.next_kernel),
    textColumn("After a wait in", 170, (gap) => gap.synchronising_call),
    { ...textColumn("The host was in", 300, (gap) => gap.host.join(" in ") || null), grows: true },
  ];
}

export function rankColumns(ranks: GpuRank[]): Column<GpuRank>[] {
  const unit = unitForAll(ranks.map((rank) => rank.span_us));
  return [
    textColumn("Rank", 110, (rank) => `${rank.rank}${rank.is_straggler ? ", straggler" : ""}`),
    timeColumn("Waited for", unit, (rank) => rank.waited_for_us, "The others' median communication, less its own"),
    timeColumn("Compute", unit, (rank) => rank.compute_us),
    timeColumn("Communication", unit, (rank) => rank.communication_us),
    timeColumn("Exposed", unit, (rank) => rank.exposed_communication_us, "Communication while nothing computes"),
    timeColumn("Idle", unit, (rank) => rank.idle_us),
    timeColumn("Span", unit, (rank) => rank.span_us),
    { ...textColumn("Trace", 200, (rank) => rank.name), grows: true },
  ];
}
