import { useSignal } from "@preact/signals";
import type { JSX } from "preact";
import { useLayoutEffect, useMemo } from "preact/hooks";
import { countColumn, nameColumn, shareColumn, textColumn, timeColumn } from "../../components/columns";
import { Button, Select } from "../../components/controls";
import { FurtherFindings } from "../../components/findings";
import { NumberBox, parseAmount, textOfAmount } from "../../components/NumberBox";
import { Table } from "../../components/Table";
import type { Column } from "../../components/table-layout";
import { Answered, Empty } from "../../components/text";
import { decimal, duration, taskName, MICROSECONDS as US } from "../../format";
import type { Gap, PathReport, Step, TimeOnPath } from "../../host/types";
import { useApp, useArranged } from "../../state/app";
import { useCriticalPath } from "../../state/per-run";
import { t } from "../../words/translate";

const LISTS = [
  ["observed", t`Observed path`],
  ["static", t`Static path`],
  ["gaps", t`Gaps`],
  ["functions", t`By function`],
] as const;
type List = (typeof LISTS)[number][0];

function waitedFor({ kind, blocker }: Gap): string {
  return blocker ? `${kind === "core-wait" ? t`core` : t`data`}: ${taskName(blocker)}` : t`nothing known`;
}

const stepColumns = (offsetUs: number): Column<Step>[] => [
  nameColumn<Step>(t`Task`, taskName, 150),
  timeColumn(t`Start`, US, (step) => step.start_us + offsetUs),
  timeColumn(t`Span`, US, (step) => step.span_us),
  timeColumn(t`Gap`, US, (step) => step.gap?.length_us ?? null, t`The stall before it`),
  textColumn(t`Waited for`, 150, (step) => step.gap && waitedFor(step.gap)),
  timeColumn(t`Detection`, US, (step) => step.gap?.detection_us ?? null, t`Until the scheduler saw the blocker finish`),
  timeColumn(t`Scheduling`, US, (step) => step.gap?.scheduling_us ?? null, t`From then until it dispatched the task`),
  timeColumn(t`Pickup`, US, (step) => step.gap?.pickup_us ?? null, t`From then until the core started it`),
  timeColumn(t`Slack`, US, (step) => step.slack_us),
];

const FUNCTION_COLUMNS: Column<TimeOnPath>[] = [
  nameColumn(t`Function`, (row) => row.name),
  shareColumn(t`Share`, (row) => row.share, t`Compute and stall on the observed path, over the makespan`),
  countColumn(t`Tasks`, (row) => row.observed_tasks),
  timeColumn(t`Compute`, US, (row) => row.observed_compute_us),
  timeColumn(t`Stall`, US, (row) => row.observed_stall_us),
  timeColumn(t`On static path`, US, (row) => row.static_us),
];

export function CriticalPathPanel({ filter }: { filter: string }): JSX.Element {
  const reply = useCriticalPath();
  return (
    <>
      <FurtherFindings findings={reply.findings} />
      <Answered reply={reply}>{(path) => <Paths path={path} filter={filter} />}</Answered>
    </>
  );
}

function Paths({ path, filter }: { path: PathReport; filter: string }): JSX.Element {
  const app = useApp();
  const list = useArranged<List>("list of the path", "observed");
  const litPath = app.state.highlight.value?.path;
  useLayoutEffect(() => {
    // A finding or a link may light the other path.
    if (litPath && (litPath === "static") !== (list.value === "static")) list.value = litPath;
  }, [litPath]);
  const [run, threshold] = [app.entry.value?.name ?? "", app.state.gap.value];
  const typedThreshold = useSignal<string | undefined>(undefined);
  const thresholdText = textOfAmount(typedThreshold.value, threshold, 0);
  const typeThreshold = (text: string) => {
    typedThreshold.value = text;
    app.update({ gap: parseAmount(text, 0) ?? 0 });
  };
  const overlayFor = (shown: List) => ({ run, path: shown === "static" ? "static" : "observed" }) as const;
  const highlight = overlayFor(list.value);
  const isOverlaid = app.state.highlight.value?.path === highlight.path;
  const gaps = useMemo(() => path.gaps.filter((step) => (step.gap?.length_us ?? 0) > threshold), [path, threshold]);
  const [steps, total] =
    list.value === "static"
      ? [path.static_path, path.static_steps]
      : list.value === "gaps"
        ? [gaps, gaps.length]
        : [path.observed_path, path.observed_steps];

  const choose = (chosen: List) => {
    list.value = chosen;
    if (isOverlaid) app.light(overlayFor(chosen));
  };
  const selectStep = ({ gap, start_us, slice }: Step) => {
    if (list.value === "gaps" && gap)
      return app.showStretch(run, [start_us - gap.length_us, start_us], { highlight, slice });
    app.select({ highlight, search: "" });
    app.goTo(slice);
  };
  const lengths =
    list.value === "static"
      ? t`${duration(path.static_us)}: the longest chain of dependent tasks, by their recorded spans`
      : t`${duration(path.observed_compute_us)} of compute and ${duration(path.observed_stall_us)} of stall`;
  // The answer lacks only the shortest gaps, so the list is whole once the threshold hides one that it has.
  const areGapsCut = path.gap_count > path.gaps.length && gaps.length === path.gaps.length;
  const notes = [
    list.value === "gaps" &&
      areGapsCut &&
      t`the longest ${decimal(gaps.length)} of the path's ${decimal(path.gap_count)} gaps`,
    list.value !== "functions" &&
      total > steps.length &&
      t`the first ${decimal(steps.length)} of ${decimal(total)} steps`,
    path.stall.pickup_us === null && t`splitting gaps needs collection level 2`,
  ];
  return (
    <>
      <div class="panel-summary">
        <Select label={t`What to list`} value={list.value} options={LISTS} onChange={choose} />
        <Button
          label={t`Highlight the path`}
          pressed={isOverlaid}
          onClick={() => (isOverlaid ? app.select() : app.light(highlight))}
        />
        {list.value === "gaps" && (
          <span>
            {t`over`}{" "}
            <NumberBox
              label={t`Shortest gap in µs`}
              text={thresholdText}
              fallback={0}
              step={0.5}
              onChange={typeThreshold}
            />{" "}
            µs ·
          </span>
        )}
        {[lengths, ...notes].filter(Boolean).join(" · ")}
      </div>
      {list.value === "gaps" && parseAmount(thresholdText, 0) === null ? (
        <Empty>{t`The shortest gap must be a number that is not negative, such as 0.5.`}</Empty>
      ) : list.value === "functions" ? (
        <Table
          key="functions"
          label={t`Time on the path`}
          rows={path.functions}
          columns={FUNCTION_COLUMNS}
          filter={filter}
          onSelect={({ functions }) => app.light({ ...highlight, functions })}
        />
      ) : (
        <Table
          key={list.value}
          label={t`Steps`}
          rows={steps}
          columns={stepColumns(app.reportOffsetUs.value)}
          filter={filter}
          isSelected={(step) => step.id === app.task.value?.id}
          onSelect={selectStep}
        />
      )}
    </>
  );
}
