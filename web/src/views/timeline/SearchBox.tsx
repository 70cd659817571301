import { useSignal } from "@preact/signals";
import type { JSX } from "preact";
import { SearchField, stepped } from "../../components/SearchField";
import { sentence } from "../../format";
import { t } from "../../words/translate";
import type { TimelineController } from "./controller";

/** Its arrows also step through whatever a table or a finding has lit. */
export function SearchBox({ controller: { app, board } }: { controller: TimelineController }): JSX.Element {
  const { value: found, failure } = app.matches.value;
  const cursor = useSignal({ among: "", position: 0 });
  const lit = () => JSON.stringify(app.chosenHighlight.value);
  const position = () => (cursor.value.among === lit() ? cursor.value.position : null);
  const step = async (by: 1 | -1) => {
    const highlight = app.chosenHighlight.value;
    if (!highlight) return;
    const asked = { among: lit(), position: stepped(position(), by) };
    cursor.value = asked;
    const answer = await app.host
      .query({ kind: "search", board, highlight, position: asked.position })
      .catch(() => undefined);
    if (answer?.hit && cursor.value === asked) app.goTo(answer.hit.slice);
  };
  return (
    <SearchField
      label={t`Search function or task`}
      text={app.state.search.value}
      onChange={(search) => app.update({ search })}
      total={found?.total}
      position={position()}
      onStep={(by) => void step(by)}
      failure={failure && sentence(failure.reason)}
    />
  );
}
