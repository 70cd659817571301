import { countColumn, nameColumn, shareColumn, textColumn, timeColumn } from "../../components/columns";
import type { Column } from "../../components/table-layout";
import { Named } from "../../components/text";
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
import { t, translated } from "../../words/translate";

const SHARE_HINT = t`Of the time of all GPU events`;

export function highlightOfRow({ name, label }: { name: string; label: string | null }): Highlight {
  return { functions: [label ?? name] };
}

function wide<Row>(column: Column<Row>): Column<Row> {
  return { ...column, width: Math.max(column.width, 104) };
}

/** A column of nulls is left out, so it shows only where there are several devices. */
function deviceColumn<Row extends { device: number }>({ devices }: GpuTime): Column<Row> {
  return countColumn(t`Device`, (row) => (devices.length > 1 ? row.device : null));
}

export function kernelColumns(kernels: KernelTime[]): Column<KernelTime>[] {
  const unit = unitForAll(kernels.map((row) => row.mean_us));
  // The filter and the CSV get the whole name.
  const shortened = (row: KernelTime, text: string) => <Named hue={row.hue} name={text} title={row.name} />;
  return [
    { heading: t`Kernel`, width: 340, value: (row) => row.name, text: (row) => row.short_name, render: shortened },
    shareColumn(t`Share`, (row) => row.share, SHARE_HINT),
    countColumn(t`Count`, (row) => row.count),
    wide(timeColumn(t`Total`, unit, (row) => row.total_us)),
    timeColumn(t`Mean`, unit, (row) => row.mean_us),
    textColumn(t`Operator`, 220, (row) => row.operator),
    timeColumn(t`Min`, unit, (row) => row.min_us),
    timeColumn(t`Max`, unit, (row) => row.max_us),
    textColumn(t`Kind`, 120, (row) => translated(row.kind)),
  ];
}

export function operatorColumns(operators: OperatorTime[]): Column<OperatorTime>[] {
  const unit = unitForAll(operators.map((row) => row.gpu_us));
  return [
    nameColumn(t`Operator`, (row) => row.name, 340),
    shareColumn(t`Share`, (row) => row.share, SHARE_HINT),
    countColumn(t`Calls`, (row) => row.count, t`Those that launched a GPU event`),
    wide(timeColumn(t`GPU time`, unit, (row) => row.gpu_us)),
    countColumn(t`Events`, (row) => row.events),
  ];
}

export const SHAPE_COLUMNS: Column<OperatorTime & InputsTime>[] = [
  nameColumn(t`Operator`, (row) => row.name, 260),
  countColumn(t`Calls`, (row) => row.count),
  wide(timeColumn(t`GPU time`, MICROSECONDS, (row) => row.gpu_us)),
  { ...textColumn(t`Inputs`, 300, (row) => row.inputs), grows: true },
];

export function stepColumns(time: GpuTime): Column<StepTime>[] {
  const unit = unitForAll(time.steps.map((step) => step.span_us));
  return [
    textColumn(t`Step`, 160, (step) => step.name),
    deviceColumn(time),
    wide(timeColumn(t`Host`, unit, (step) => step.host_us, t`The step's length on the host`)),
    wide(timeColumn(t`Span`, unit, (step) => step.span_us, t`From its first GPU event to its last`)),
    wide(timeColumn(t`Busy`, unit, (step) => step.busy_us)),
    wide(timeColumn(t`Idle`, unit, (step) => step.idle_us)),
    timeColumn(t`Exposed communication`, unit, (step) => step.exposed_communication_us),
    countColumn(t`Events`, (step) => step.events),
  ];
}

export function gapColumns(time: GpuTime): Column<GpuGap>[] {
  const unit = unitForAll(time.gaps.map((gap) => gap.duration_us));
  return [
    textColumn(t`Cause`, 110, (gap) => translated(gap.cause.replace("_", " "))),
    deviceColumn(time),
    wide(timeColumn(t`Gap`, unit, (gap) => gap.duration_us)),
    wide(timeColumn(t`At`, unit, (gap) => gap.start_us)),
    textColumn(t`Next operator`, 170, (gap) => gap.next_operator ?? gap.next_kernel),
    textColumn(t`After a wait in`, 170, (gap) => gap.synchronising_call),
    { ...textColumn(t`The host was in`, 300, (gap) => gap.host.join(" ← ") || null), grows: true },
  ];
}

export function rankColumns(ranks: GpuRank[]): Column<GpuRank>[] {
  const unit = unitForAll(ranks.map((rank) => rank.span_us));
  return [
    textColumn(t`Rank`, 110, (rank) => (rank.is_straggler ? t`${rank.rank}, straggler` : String(rank.rank))),
    timeColumn(t`Waited for`, unit, (rank) => rank.waited_for_us, t`The others' median communication, less its own`),
    timeColumn(t`Compute`, unit, (rank) => rank.compute_us),
    timeColumn(t`Communication`, unit, (rank) => rank.communication_us),
    timeColumn(t`Exposed`, unit, (rank) => rank.exposed_communication_us),
    timeColumn(t`Idle`, unit, (rank) => rank.idle_us),
    timeColumn(t`Span`, unit, (rank) => rank.span_us),
    { ...textColumn(t`Trace`, 200, (rank) => rank.name), grows: true },
  ];
}
