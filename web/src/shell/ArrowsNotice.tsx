import { Info } from "lucide-preact";
import type { JSX } from "preact";
import { MAX_RECORDED_DEPTH } from "../host/recorded";
import { useApp, useQuery } from "../state/app";
import { dependencyArrowsQuery, pathArrowsQuery } from "../views/timeline/arrows";
import { t } from "../words/translate";

/** The timeline has no place for a reason, so this says which arrows an exported page cannot draw. */
export function ArrowsNotice(): JSX.Element | null {
  const app = useApp();
  const dependencies = useQuery(({ board }) => (board.value ? dependencyArrowsQuery(app, board.value.id) : null));
  const path = useQuery(({ board }) => (board.value ? pathArrowsQuery(app, board.value.id) : null));
  const isLeftOut = Boolean(dependencies.failure ?? path.failure);
  const isCut = Boolean(dependencies.value) && app.state.depth.value > MAX_RECORDED_DEPTH;
  if (!isLeftOut && !isCut) return null;
  return (
    <div class="notice" role="status">
      <Info size={14} aria-hidden />
      {isLeftOut
        ? t`These arrows were left out of the page, and need a running tilescope.`
        : t`Arrows are drawn ${MAX_RECORDED_DEPTH} steps deep. Deeper ones need a running tilescope.`}
    </div>
  );
}
