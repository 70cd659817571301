// Walks along the arrows of the selected task with keys.
import { useRef } from "preact/hooks";
import type { TaskId } from "../../host/types";
import type { App } from "../../state/app";
import { useCriticalPath } from "../../state/per-run";

export interface Following {
  /** Goes along the lit path if the task is on it, or else along its first arrow. */
  follow: (isBack: boolean) => void;
  /** Takes another of the arrows that the last step could have taken. */
  takeOther: (by: 1 | -1) => void;
}

export function useFollowing(app: App): Following {
  const path = useCriticalPath(({ state }) => !!state.highlight.value?.path).value;
  const alternatives = useRef<TaskId[]>([]);

  const follow = (isBack: boolean) => {
    const [details, selected] = [app.taskDetails.value.value, app.task.value];
    const edges = isBack
      ? details?.predecessors.map((edge) => edge.pred)
      : details?.successors.map((edge) => edge.succ);
    alternatives.current = (edges ?? []).filter(({ name }) => name !== "allocation").map(({ id }) => id);

    const lit = app.state.highlight.value?.path;
    const steps = (lit && path?.[`${lit}_path`]) ?? [];
    const position = steps.findIndex(({ id }) => id === selected?.id);
    if (position >= 0) {
      const next = steps[position + (isBack ? -1 : 1)];
      return next && app.goTo(next.slice);
    }
    const [first] = alternatives.current;
    if (first && selected) return app.goToTask({ run: selected.run, id: first });
    const link = app.details.value.value?.links.find(({ is_incoming }) => is_incoming === isBack);
    if (link) app.goTo(link.other);
  };

  const takeOther = (by: 1 | -1) => {
    const [selected, tasks] = [app.task.value, alternatives.current];
    if (!selected || !tasks.includes(selected.id)) return;
    const id = tasks.at((tasks.indexOf(selected.id) + by) % tasks.length);
    if (id) app.goToTask({ run: selected.run, id });
  };
  return { follow, takeOther };
}
