import { ArrowDown, ArrowUp, Brackets, Columns2, Copy, Hash, Search, WrapText } from "lucide-preact";
import type { JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { type CodeHandle, CodeView } from "../../components/code/CodeView";
import { useCommands } from "../../components/commands";
import { Button, Select, Spacer, Tabs, TextBox, Toolbar } from "../../components/controls";
import { useLastSettled } from "../../components/hooks";
import { Answered, Badge, Prose } from "../../components/text";
import { decimal, duration, kernelTitle, stageTitle } from "../../format";
import type { Baseline, KernelRef, StageRow, StageSide, TextDiff } from "../../host/types";
import { useApp, useQuery } from "../../state/app";
import type { Outcome } from "../../state/resource";
import { t, translated } from "../../words/translate";
import { describeTile } from "../details/TileFacts";
import { ChangeSize } from "./StageList";

const MODES = [
  { id: "diff", title: t`Diff` },
  { id: "code", title: t`Code` },
] as const;

/** A large text takes longer to come than a step takes to draw, so one step is not enough. */
const STEPS_AHEAD = [1, 2, 3];

const NO_STAGES: Outcome<TextDiff> = { failure: { reason: t`this kernel has no IR on record`, isUnavailable: true } };

function BaselinePicker(): JSX.Element {
  const app = useApp();
  const { kernel, stages } = app.builds;
  const chosen = app.comparison.baseline.value;
  const foreign = app.comparison.foreignBaseline.value;
  const options: (readonly [string, string])[] = [
    ["input", t`against its input`],
    ["previous", t`against the previous stage`],
    ...(foreign ? [["foreign", t`against ${kernelTitle(foreign)}`] as const] : []),
    ...(stages.value.value?.stages ?? []).map(
      (row, at) => [String(at), t`against ${row.number} ${stageTitle(row)}`] as const,
    ),
  ];
  const choose = (value: string) => {
    const other: Baseline | null = kernel.value && { ...kernel.value, stage: Number(value) };
    if (value !== "foreign") app.update({ baseline: value === "input" || value === "previous" ? value : other });
  };
  const value = foreign ? "foreign" : typeof chosen === "string" ? chosen : String(chosen.stage);
  return <Select label={t`Compare with`} value={value} options={options} onChange={choose} />;
}

/** Says which stage of another kernel is on the old side, or that it has none to go with this one. */
function ForeignBaselineNotice(): JSX.Element | null {
  const { comparison } = useApp();
  const foreign = comparison.foreignBaseline.value;
  if (!foreign || comparison.isPairingStages.value) return null;
  const pair = comparison.shownStagePair.value;
  const number = pair?.numbers[0] ?? null;
  const instead = comparison.baseline.value === "input" ? t`compared with its own input` : t`shown alone`;
  return (
    <p class="notice" role="status" aria-label={t`Baseline`}>
      {pair && number !== null
        ? t`Compared with stage ${number}, ${pair.name}, of ${kernelTitle(foreign)}.`
        : t`No stage of ${kernelTitle(foreign)} matches this one, so it is ${instead}.`}
    </p>
  );
}

function Heading({ row, diff }: { row: StageRow; diff?: TextDiff }): JSX.Element {
  return (
    <header class="stage-heading">
      <h2>
        <span class="muted">{row.number}</span> {stageTitle(row)}
      </h2>
      {row.status !== "succeeded" && <Badge>{translated(row.status)}</Badge>}
      {diff?.before != null &&
        (diff.added + diff.removed > 0 ? <ChangeSize {...diff} /> : <span class="muted">{t`no change`}</span>)}
      <span class="muted ellipsis" title={row.location?.file}>
        {[
          row.kind === "pass" && row.unit && t`on ${row.unit}`,
          row.duration_ms !== null &&
            (row.duration_ms < 1000 ? `${decimal(row.duration_ms, 1)} ms` : duration(row.duration_ms * 1e3)),
          row.purpose,
        ]
          .filter(Boolean)
          .join(" · ")}
      </span>
    </header>
  );
}

export function StageText(): JSX.Element {
  const app = useApp();
  const { builds, comparison, state } = app;
  const code = useRef<CodeHandle>(null);
  const reply = useQuery(({ builds: { at, focus, stageRow }, comparison }) =>
    at.value && stageRow.value && !comparison.isPairingStages.value
      ? { kind: "text", at: at.value, baseline: comparison.baseline.value, focus: focus.value }
      : null,
  );
  const shown = useLastSettled(reply);
  const row = builds.stageRow.value;
  const list = builds.stages.value.value;
  useLayoutEffect(() => {
    const [at, baseline] = [builds.at.value, comparison.baseline.value];
    if (!reply.value || !at || typeof baseline !== "string") return;
    const next = STEPS_AHEAD.map((steps) => at.stage + steps).filter((stage) => list?.stages[stage]);
    app.askAhead(next.map((stage) => ({ kind: "text", at: { ...at, stage }, baseline, focus: builds.focus.value })));
  }, [reply.value]);
  const error = list?.stages.some((it) => it.error) ? row?.error : list?.error;
  const isDiff = comparison.baseline.value !== "nothing";
  const toggle = (key: "wrap" | "foldTypes" | "split") => app.update({ [key]: !state[key].value });
  const setMode = (mode: "diff" | "code") => app.update({ baseline: mode === "code" ? "nothing" : "input" });
  useCommands(t`Code`, [
    { keys: ["n", "p"], label: t`Next or previous change`, run: (key) => code.current?.step(key === "n" ? 1 : -1) },
    { keys: ["d"], label: t`Code or diff`, run: () => setMode(isDiff ? "code" : "diff") },
    { keys: ["w"], label: t`Wrap long lines`, run: () => toggle("wrap") },
    { keys: ["t"], label: t`Fold types`, run: () => toggle("foldTypes") },
  ]);
  const copy = () => {
    const lines = reply.value?.rows.filter((row) => row.after !== null).map((row) => `${row.text}\n`);
    void navigator.clipboard.writeText(lines?.join("") ?? "");
  };
  const select = (side: StageSide, line: number) => {
    const baseline = comparison.baseline.value;
    // The old side may be another stage's text, and then the line is that stage's.
    if (side === "input" && !reply.value?.is_input && baseline !== "input") {
      const other = typeof baseline === "string" ? null : baseline;
      const place = {
        stage: other?.stage ?? reply.value?.previous_stage,
        lines: [line],
        fn: state.fn.value,
        panel: "line",
      };
      return builds.show(
        other?.build ?? builds.kernel.value?.build ?? "",
        (other ?? builds.kernel.value)?.compilation ?? 0,
        place,
      );
    }
    builds.selectLine(side, line);
    if (state.panel.value !== "source") app.update({ panel: "line" });
  };
  const sideNames = ({ before, after }: TextDiff): [string, string] => {
    const [other, own] = [comparison.foreignBaseline.value, builds.kernel.value];
    const named = (kernel: KernelRef, stage: string) =>
      `${kernelTitle(kernel)}: ${stage.replace(`${kernel.build}: `, "")}`;
    return other && own && typeof comparison.baseline.value !== "string"
      ? [named(other, before ?? ""), named(own, after)]
      : [before ?? "", after];
  };
  const noChanges = !(reply.value && reply.value.added + reply.value.removed > 0) && t`There are no changes`;
  const functions = builds.stages.value.value?.functions ?? (state.fn.value ? [state.fn.value] : []);
  return (
    <>
      <Toolbar label={t`Code`}>
        <Tabs label={t`Code or diff`} tabs={MODES} current={isDiff ? "diff" : "code"} onChange={setMode} />
        {isDiff && <BaselinePicker />}
        <Select
          label={t`Function`}
          value={state.fn.value ?? ""}
          options={[["", t`All functions`], ...functions.map((name) => [name, name] as const)]}
          onChange={(name) => builds.select({ fn: name || null, stage: builds.stage.value })}
        />
        <Spacer />
        <TextBox
          label={t`Which pass made…`}
          icon={Search}
          value={state.find.value}
          onChange={(find) => app.update({ find, panel: "find" })}
        />
        <Button
          label={t`Previous change`}
          hint={t`Previous change (P)`}
          icon={ArrowUp}
          unavailable={noChanges}
          onClick={() => code.current?.step(-1)}
        />
        <Button
          label={t`Next change`}
          hint={t`Next change (N)`}
          icon={ArrowDown}
          unavailable={noChanges}
          onClick={() => code.current?.step(1)}
        />
        <Button label={t`Side by side`} icon={Columns2} pressed={state.split.value} onClick={() => toggle("split")} />
        <Button
          label={t`Wrap`}
          hint={t`Wrap (W)`}
          icon={WrapText}
          pressed={state.wrap.value}
          onClick={() => toggle("wrap")}
        />
        <Button
          label={t`Fold types`}
          hint={t`Fold types (T)`}
          icon={Brackets}
          pressed={state.foldTypes.value}
          onClick={() => toggle("foldTypes")}
        />
        <Button
          label={t`Ignore renumbering`}
          hint={t`Ignore renumbering and source locations`}
          icon={Hash}
          pressed={!state.renumbering.value}
          onClick={() => app.update({ renumbering: !state.renumbering.value, stage: builds.stage.value })}
        />
        <Button
          label={t`Copy`}
          hint={t`Copy this stage's text`}
          icon={Copy}
          unavailable={!reply.value && t`There is no text`}
          onClick={copy}
        />
      </Toolbar>
      {row && <Heading row={row} diff={reply.value} />}
      <ForeignBaselineNotice />
      {error && (
        <pre class="stage-error" tabIndex={0}>
          {error.message}
        </pre>
      )}
      <div class="code-holder" aria-busy={!reply.value && !reply.failure}>
        <Answered reply={list?.stages.length === 0 ? NO_STAGES : shown}>
          {(diff) => (
            <>
              {diff.note && (
                <p class="notice">
                  <span>
                    <Prose text={diff.note} />
                  </span>
                </p>
              )}
              <CodeView
                label={t`Code`}
                sideNames={sideNames(diff)}
                diff={diff}
                prefersSplit={state.split.value}
                wraps={state.wrap.value}
                foldsTypes={state.foldTypes.value}
                side={state.side.value}
                selected={state.lines.value}
                lit={builds.linesOfSource.value}
                onSelect={select}
                describe={diff.language === "pypto" ? describeTile : undefined}
                handle={code}
              />
            </>
          )}
        </Answered>
      </div>
    </>
  );
}
