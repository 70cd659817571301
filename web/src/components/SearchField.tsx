import { ChevronDown, ChevronUp, Search } from "lucide-preact";
import type { JSX } from "preact";
import { decimal, wrapped } from "../format";
import { t } from "../words/translate";
import { Button, TextBox } from "./controls";

interface SearchFieldProps {
  label: string;
  text: string;
  onChange: (text: string) => void;
  /** How many match. It is not known while nothing is searched for, or the answer is on its way. */
  total: number | undefined;
  /** Of the match that was last gone to. It may have gone round either end. */
  position: number | null;
  onStep: (by: 1 | -1) => void;
  /** Why it cannot search. */
  failure?: string;
}

/** The position after a step. The first step forward goes to the first match, and the first back to the last. */
export function stepped(position: number | null, by: 1 | -1): number {
  return position === null ? Math.min(by, 0) : position + by;
}

/** It searches as one types, and steps through the matches. */
export function SearchField({
  label,
  text,
  onChange,
  total,
  position,
  onStep,
  failure,
}: SearchFieldProps): JSX.Element {
  let count = "";
  if (failure) count = t`unavailable`;
  else if (total === 0) count = t`none`;
  else if (total)
    count = position === null ? decimal(total) : t`${decimal(wrapped(position, total) + 1)} of ${decimal(total)}`;
  const unavailable = failure ?? (!total && t`Nothing matches`);
  return (
    <>
      <TextBox
        label={label}
        icon={Search}
        value={text}
        onChange={onChange}
        onEnter={(isBackwards) => onStep(isBackwards ? -1 : 1)}
      >
        <output title={failure}>{count}</output>
      </TextBox>
      <Button
        label={t`Previous match`}
        hint={t`Previous match (Shift+Enter)`}
        icon={ChevronUp}
        unavailable={unavailable}
        onClick={() => onStep(-1)}
      />
      <Button
        label={t`Next match`}
        hint={t`Next match (Enter)`}
        icon={ChevronDown}
        unavailable={unavailable}
        onClick={() => onStep(1)}
      />
    </>
  );
}
