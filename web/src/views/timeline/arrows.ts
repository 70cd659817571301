// Which arrows the selection asks for.

import type { App } from "../../state/app";
import type { Ask } from "../../state/resource";

/** A lit path takes the place of these. */
export function dependencyArrowsQuery(app: App, board: string): Ask<"arrows"> {
  const [task, depth] = [app.graphTask.value, app.state.depth.value];
  if (!task || depth <= 0 || app.state.highlight.value?.path) return null;
  return { kind: "arrows", board, run: task.run, task: task.id, depth };
}

export function pathArrowsQuery(app: App, board: string): Ask<"path_arrows"> {
  const { run, path } = app.chosenHighlight.value ?? {};
  return run && path ? { kind: "path_arrows", board, run, path } : null;
}
