import { useSignal } from "@preact/signals";
import { ChevronDown, ChevronUp, Search } from "lucide-preact";
import type { JSX } from "preact";
import { SEARCH_BOX } from "../../components/commands";
import { Button, TextBox } from "../../components/controls";
import { decimal, sentence } from "../../format";
import type { TimelineController } from "./controller";

/** Searches as one types. Its arrows also step through whatever a table or a finding has lit. */
export function SearchBox({ controller }: { controller: TimelineController }): JSX.Element {
  const { app, board } = controller;
  const lit = () => app.chosenHighlight.value;
  const { value: found, failure } = app.matches.value;
  const cursor = useSignal({ among: "", position: 0 });
  const among = JSON.stringify(lit());

  const step = async (by: number) => {
    const highlight = lit();
    if (!highlight) return;
    const key = JSON.stringify(highlight);
    const asked = { among: key, position: cursor.value.among === key ? cursor.value.position + by : Math.min(by, 0) };
    cursor.value = asked;
    const answer = await app.host
      .query({ kind: "search", board, highlight, position: asked.position })
      .catch(() => undefined);
    if (answer?.hit && cursor.value === asked) app.goTo(answer.hit.slice);
  };

  const total = found?.total ?? 0;
  const position =
    cursor.value.among === among && total > 0
      ? `${decimal((((cursor.value.position % total) + total) % total) + 1)} of `
      : "";
  const unavailable = failure ? sentence(failure.reason) : total === 0 && "Nothing is lit";
  return (
    <>
      <TextBox
        id={SEARCH_BOX}
        label="Search function or task"
        icon={Search}
        value={app.state.search.value}
        onChange={(search) => app.update({ search })}
        onEnter={(isBackwards) => void step(isBackwards ? -1 : 1)}
      >
        <output title={failure && sentence(failure.reason)}>
          {failure ? "unavailable" : found && (total > 0 ? position + decimal(total) : "none")}
        </output>
      </TextBox>
      <Button
        label="Previous match"
        hint="Previous match (Shift+Enter)"
        icon={ChevronUp}
        unavailable={unavailable}
        onClick={() => void step(-1)}
      />
      <Button
        label="Next match"
        hint="Next match (Enter)"
        icon={ChevronDown}
        unavailable={unavailable}
        onClick={() => void step(1)}
      />
    </>
  );
}
