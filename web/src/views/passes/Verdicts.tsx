// Whether each stage still computes the same result.

import { Check, CircleHelp, CircleX, FlaskConical } from "lucide-preact";
import type { JSX } from "preact";
import { useEffect } from "preact/hooks";
import { Button } from "../../components/controls";
import type { Column } from "../../components/Table";
import { ProgressBar, Prose } from "../../components/text";
import { counted } from "../../format";
import type { FirstWrong, VerifiedSubject } from "../../host/types";
import { useApp } from "../../state/app";

const MARKS = { right: [Check, "right"], wrong: [CircleX, "error"], unchecked: [CircleHelp, "warning"] } as const;
const opened = new WeakSet<FirstWrong>();

export function verdictColumn(subject: VerifiedSubject | undefined): Column<{ at: number }> {
  const stageOf = ({ at }: { at: number }) => subject?.stages.find(({ position }) => position === at);
  const render = (row: { at: number }) => {
    const stage = stageOf(row);
    if (!stage) return null;
    const [Icon, colour] = MARKS[stage.verdict];
    const title = stage.reason ?? (stage.in_memory ? "Right by value and in memory" : "Right by value");
    return (
      <span class="named" title={title}>
        <Icon size={14} class={`severity ${colour}`} role="img" aria-label={stage.verdict} />
      </span>
    );
  };
  return {
    heading: "OK",
    hint: "Whether the result is right",
    width: 36,
    value: (row) => stageOf(row)?.verdict ?? null,
    render,
  };
}

export function VerifyButton(): JSX.Element {
  const { verification, state } = useApp();
  const subject = state.fn.value ?? "the program";
  return (
    <Button
      label="Verify"
      hint={`Run ${subject} after each pass, and find the first pass that changes the result`}
      icon={FlaskConical}
      spelt
      onClick={() => verification.verify()}
    />
  );
}

function conclusion({ stages, function: name, saved_arguments: saved }: VerifiedSubject): string {
  const unchecked = stages.filter(({ verdict }) => verdict === "unchecked");
  const inputs = saved ? "the inputs of its captured call" : "synthetic inputs";
  const right = `${name ? `\`${name}\` is` : "The result is"} right in ${counted(stages.length - unchecked.length, "snapshot")}, on ${inputs}.`;
  if (!unchecked[0]) return right;
  const rest = `${counted(unchecked.length, "snapshot")} could not be checked: ${unchecked[0].reason ?? ""}.`;
  return unchecked.length < stages.length ? `${right} ${rest}` : rest;
}

export function VerdictSummary(): JSX.Element | null {
  const { verification, dumps } = useApp();
  const [asked, subject] = [verification.asked.value, verification.subject.value];
  const wrong = subject?.first_wrong;
  const { failure, progress } = verification.reply.value;
  useEffect(() => {
    if (!wrong || opened.has(wrong)) return;
    opened.add(wrong);
    verification.showInDiff(wrong);
  }, [verification, wrong]);
  if (!asked) return null;
  const waiting = asked.function
    ? `Verifying \`${asked.function}\`.`
    : "A large model takes minutes. Follow one function to verify it alone.";
  return (
    <div class={wrong ? "verdict wrong" : "verdict"} role="status" aria-label="Verdict">
      <p>
        <Prose text={wrong?.message ?? (subject ? conclusion(subject) : (failure?.reason ?? waiting))} />
      </p>
      {!subject && !failure && (
        <p class="underway">
          {progress && <ProgressBar progress={progress} />}
          <Button label="Cancel" onClick={() => verification.cancelVerifying()} />
        </p>
      )}
      {wrong && <Button label="Show in the diff" onClick={() => verification.showInDiff(wrong)} />}
      {wrong && (
        <Button
          label="Show the values"
          onClick={() => dumps.showTensor({ of: "pass", ...asked.kernel, function: asked.function })}
        />
      )}
      {wrong?.place.space && <Button label="Show on the memory map" onClick={() => verification.showInMemory(wrong)} />}
    </div>
  );
}
