import type { JSX } from "preact";
import { Button } from "../../components/controls";
import { FurtherFindings } from "../../components/findings";
import { ProgressBar, Prose } from "../../components/text";
import { counted, decimal, significant } from "../../format";
import type { DifferentLaunch as Launch } from "../../host/types";
import { useApp, useQuery } from "../../state/app";
import { t } from "../../words/translate";

function inWords({ position, kernel, argument, different_input, inputs_equal, difference }: Launch): string {
  const inputs = different_input
    ? t`Its input \`${different_input}\` differed already.`
    : inputs_equal
      ? t`Its inputs were equal.`
      : "";
  const size = difference?.largest_error == null ? "" : t`, by up to ${significant(difference.largest_error, 3)}`;
  const values = difference
    ? t`differs in ${decimal(difference.wrong)} of ${counted(difference.compared, "value")}${size}`
    : t`has another size or type`;
  return t`The first launch that differs is ${position}, of \`${kernel}\`: \`${argument}\` ${values}. ${inputs}`;
}

/** It shows nothing unless the two captures saved their tensors. */
export function DifferentLaunch(): JSX.Element | null {
  const { dumps, comparison } = useApp();
  const sides = comparison.sides.value;
  const reply = useQuery(({ comparison: { sides } }) => sides.value && { kind: "compare_launches", ...sides.value });
  if (reply.progress) return <ProgressBar progress={reply.progress} />;
  if (!reply.value || !sides) return null;
  const { first_different_launch: first, equal_launches, findings } = reply.value;
  return (
    <>
      <p class="panel-summary" role="status" aria-label={t`Tensors`}>
        <span>
          <Prose text={first ? inWords(first) : t`${counted(equal_launches, "launch")} wrote the same numbers.`} />
        </span>
        {first && <Button label={t`Show the values`} onClick={() => dumps.showTensor({ of: "launch", ...sides })} />}
      </p>
      <FurtherFindings findings={findings} />
    </>
  );
}
