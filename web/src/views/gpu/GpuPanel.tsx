import type { JSX } from "preact";
import { Select } from "../../components/controls";
import { Table } from "../../components/Table";
import { Answered, Empty } from "../../components/text";
import { rowCount } from "../../format";
import type { GpuGap, GpuTime, StepTime } from "../../host/types";
import { type App, useApp, useArranged } from "../../state/app";
import { useGpuTime } from "../../state/per-run";
import { t } from "../../words/translate";
import { lighting } from "../tables/duration-columns";
import { gapColumns, highlightOfRow, kernelColumns, operatorColumns, SHAPE_COLUMNS, stepColumns } from "./columns";

interface Props {
  filter: string;
}

const GROUPINGS = [
  ["kernel", t`By kernel`],
  ["operator", t`By operator`],
  ["shape", t`By operator and shape`],
  ["step", t`By step`],
] as const;
type Grouping = (typeof GROUPINGS)[number][0];

function showStretch(app: App, startUs: number, lengthUs: number): void {
  app.showStretch(app.entry.value?.name ?? "", [startUs, startUs + lengthUs]);
}

function GroupedTable({ time, grouping, filter }: Props & { time: GpuTime; grouping: Grouping }): JSX.Element {
  const app = useApp();
  const common = { label: t`GPU time`, filter };
  if (grouping === "kernel") {
    const columns = kernelColumns(time.kernels);
    return <Table {...common} rows={time.kernels} columns={columns} {...lighting(app, highlightOfRow)} />;
  }
  if (grouping === "step") {
    if (time.steps.length === 0)
      return (
        <Empty>{t`No GPU event was launched in a step. Give the profiler a schedule, and call its step().`}</Empty>
      );
    const show = (step: StepTime) => showStretch(app, step.start_us, step.span_us);
    return <Table {...common} rows={time.steps} columns={stepColumns(time)} onSelect={show} />;
  }
  if (time.operators.length === 0)
    return <Empty>{t`No operator launched a GPU event. Record ProfilerActivity.CPU too.`}</Empty>;
  if (grouping === "operator") {
    const columns = operatorColumns(time.operators);
    return <Table {...common} rows={time.operators} columns={columns} {...lighting(app, highlightOfRow)} />;
  }
  const shapes = time.operators.flatMap((operator) => operator.shapes.map((shape) => ({ ...operator, ...shape })));
  if (shapes.length === 0) return <Empty>{t`The trace has no shapes. Record it with record_shapes=True.`}</Empty>;
  const light = (row: (typeof shapes)[number]) => app.light(highlightOfRow(row));
  return (
    <Table {...common} rows={shapes} columns={SHAPE_COLUMNS} sortedBy={SHAPE_COLUMNS[2]?.heading} onSelect={light} />
  );
}

export function GpuTimePanel({ filter }: Props): JSX.Element {
  const grouping = useArranged<Grouping>("grouping of GPU time", "kernel");
  const counts = (time: GpuTime): Record<Grouping, string> => ({
    kernel: rowCount(time.kernels.length, time.kernel_count),
    operator: rowCount(time.operators.length, time.operator_count),
    shape: "",
    step: rowCount(time.steps.length, time.step_count),
  });
  return (
    <Answered reply={useGpuTime()}>
      {(time) => (
        <>
          <div class="panel-summary">
            <Select
              label={t`Grouping`}
              value={grouping.value}
              options={GROUPINGS}
              onChange={(chosen) => (grouping.value = chosen)}
            />
            {counts(time)[grouping.value]}
          </div>
          <GroupedTable key={grouping.value} time={time} grouping={grouping.value} filter={filter} />
        </>
      )}
    </Answered>
  );
}

export function GapsPanel({ filter }: Props): JSX.Element {
  const app = useApp();
  const show = (gap: GpuGap) => showStretch(app, gap.start_us, gap.duration_us);
  return (
    <Answered reply={useGpuTime()}>
      {(time) => (
        <Table label={t`Longest gaps`} rows={time.gaps} columns={gapColumns(time)} filter={filter} onSelect={show} />
      )}
    </Answered>
  );
}
