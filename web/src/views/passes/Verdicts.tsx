// Whether each stage still computes the same result.

import { Check, CircleHelp, CircleX, FlaskConical } from "lucide-preact";
import type { JSX } from "preact";
import { useEffect } from "preact/hooks";
import { Button } from "../../components/controls";
import type { Column } from "../../components/table-layout";
import { ProgressBar, Prose } from "../../components/text";
import { counted } from "../../format";
import type { FirstWrong, VerifiedSubject } from "../../host/types";
import { useApp } from "../../state/app";
import { t, translated } from "../../words/translate";

const MARKS = { right: [Check, "right"], wrong: [CircleX, "error"], unchecked: [CircleHelp, "warning"] } as const;
const opened = new WeakSet<FirstWrong>();

export function verdictColumn(subject: VerifiedSubject | undefined): Column<{ at: number }> {
  const stageOf = ({ at }: { at: number }) => subject?.stages.find(({ position }) => position === at);
  const render = (row: { at: number }) => {
    const stage = stageOf(row);
    if (!stage) return null;
    const [Icon, colour] = MARKS[stage.verdict];
    const title = stage.reason ?? (stage.in_memory ? t`Right by value and in memory` : t`Right by value`);
    return (
      <span class="named" title={title}>
        <Icon size={14} class={`severity ${colour}`} role="img" aria-label={translated(stage.verdict)} />
      </span>
    );
  };
  return {
    heading: "OK",
    hint: t`Whether the result is right`,
    width: 36,
    value: (row) => stageOf(row)?.verdict ?? null,
    render,
  };
}

export function VerifyButton(): JSX.Element {
  const { verification, state } = useApp();
  const subject = state.fn.value ?? t`the program`;
  return (
    <Button
      label={t`Verify`}
      hint={t`Run ${subject} after each pass, and find the first pass that changes the result`}
      icon={FlaskConical}
      spelt
      onClick={() => verification.verify()}
    />
  );
}

function conclusion({ stages, function: name, saved_arguments: saved }: VerifiedSubject): string {
  const unchecked = stages.filter(({ verdict }) => verdict === "unchecked");
  const inputs = saved ? t`the inputs of its captured call` : t`synthetic inputs`;
  const checked = counted(stages.length - unchecked.length, "snapshot");
  const right = name
    ? t`\`${name}\` is right in ${checked}, on ${inputs}.`
    : t`The result is right in ${checked}, on ${inputs}.`;
  if (!unchecked[0]) return right;
  const rest = t`${counted(unchecked.length, "snapshot")} could not be checked: ${unchecked[0].reason ?? ""}.`;
  return unchecked.length < stages.length ? `${right} ${rest}` : rest;
}

export function VerdictSummary(): JSX.Element | null {
  const { verification, dumps, builds } = useApp();
  const [asked, subject] = [verification.asked.value, verification.subject.value];
  const wrong = subject?.first_wrong;
  const { failure, progress } = verification.reply.value;
  useEffect(() => {
    if (!wrong || opened.has(wrong)) return;
    opened.add(wrong);
    verification.showInDiff(wrong);
  }, [verification, wrong]);
  if (!asked) return null;
  // A function that is verified alone may have no map at that stage.
  const hasMap = wrong?.place.space && builds.mappedStages.value.some(([stage]) => stage === wrong.place.stage);
  const waiting = asked.function
    ? t`Verifying \`${asked.function}\`.`
    : t`A large model takes minutes. Follow one function to verify it alone.`;
  return (
    <div class={wrong ? "verdict wrong" : "verdict"} role="status" tabIndex={0} aria-label={t`Verdict`}>
      <p>
        <Prose text={wrong?.message ?? (subject ? conclusion(subject) : (failure?.reason ?? waiting))} />
      </p>
      {!subject && !failure && (
        <p class="underway">
          {progress && <ProgressBar progress={progress} />}
          <Button label={t`Cancel`} onClick={() => verification.cancelVerifying()} />
        </p>
      )}
      {wrong && <Button label={t`Show in the diff`} onClick={() => verification.showInDiff(wrong)} />}
      {wrong && (
        <Button
          label={t`Show the values`}
          onClick={() => dumps.showTensor({ of: "pass", ...asked.kernel, function: asked.function })}
        />
      )}
      {hasMap && <Button label={t`Show on the memory map`} onClick={() => verification.showInMemory(wrong)} />}
    </div>
  );
}
