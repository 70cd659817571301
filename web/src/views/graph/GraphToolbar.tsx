import { useSignal } from "@preact/signals";
import { ArrowDown, ArrowRight, Scan, ZoomIn, ZoomOut } from "lucide-preact";
import type { JSX } from "preact";
import { useLayoutEffect } from "preact/hooks";
import { Button, Select, Spacer, Toolbar } from "../../components/controls";
import { SearchField, stepped } from "../../components/SearchField";
import { sentence, wrapped } from "../../format";
import type { Deps, EdgeMode, Picture, Scope, TaskMatches } from "../../host/types";
import { useApp } from "../../state/app";
import type { Outcome } from "../../state/resource";
import { EDGE_MODES } from "../../state/view-state";
import { t } from "../../words/translate";
import type { Camera } from "./camera";
import { DepthSelect } from "./DepthSelect";

const EDGE_MODE_NAMES: Record<EdgeMode, string> = {
  full: t`All edges`,
  reduced: t`Without redundant edges`,
  omitted: t`Only redundant edges`,
  "reduced-df": t`Without redundant edges, by data flow too`,
  "omitted-df": t`Only redundant edges, by data flow too`,
};

interface GraphToolbarProps {
  picture: Picture | undefined;
  summary: Deps | undefined;
  matches: Outcome<TaskMatches>;
  camera: Camera;
  onFit: () => void;
}

export function GraphToolbar({ picture, summary, matches, camera, onFit }: GraphToolbarProps): JSX.Element {
  const app = useApp();
  const { edges, downward, focus } = app.state;
  const centre = app.task.value?.id ?? focus.value;
  const scopes: [Scope, string, boolean][] = [
    ["functions", t`By function`, true],
    ["tasks", t`All tasks`, !!picture?.can_show_all_tasks],
    ["around", t`Around a task`, centre !== null],
  ];
  const modes = EDGE_MODES.filter((mode) => mode === "full" || mode === edges.value || !summary?.cycle);
  return (
    <Toolbar label={t`Task graph`}>
      <TaskSearch reply={matches} />
      <Spacer />
      <Select
        label={t`What to show`}
        value={picture?.scope ?? "functions"}
        options={scopes.filter(([, , isPossible]) => isPossible).map(([scope, text]) => [scope, text] as const)}
        onChange={(scope) => app.update({ scope, focus: scope === "around" ? centre : null })}
      />
      <Select
        label={t`Edge mode`}
        value={edges.value}
        options={modes.map((mode) => [mode, EDGE_MODE_NAMES[mode]] as const)}
        onChange={(edges) => app.update({ edges })}
      />
      <DepthSelect noun={t`Depth`} />
      <Button
        label={t`Allocations`}
        pressed={!!picture?.shows_allocations}
        onClick={() => app.update({ allocations: !picture?.shows_allocations })}
      />
      <Button
        label={downward.value ? t`Lay out from left to right` : t`Lay out from the top down`}
        icon={downward.value ? ArrowRight : ArrowDown}
        onClick={() => app.update({ downward: !downward.value })}
      />
      <Button label={t`Zoom in`} icon={ZoomIn} onClick={() => camera.zoom(1.4)} />
      <Button label={t`Zoom out`} icon={ZoomOut} onClick={() => camera.zoom(1 / 1.4)} />
      <Button label={t`Fit everything`} hint={t`Fit everything (0)`} icon={Scan} onClick={onFit} />
    </Toolbar>
  );
}

/** Searches the whole graph, not just the picture. */
function TaskSearch({ reply: { value: found, failure } }: { reply: Outcome<TaskMatches> }): JSX.Element {
  const app = useApp();
  const text = app.state.search.value;
  const cursor = useSignal({ text: "", position: 0, hasArrived: true });
  const positionIn = (search: string) => (cursor.value.text === search ? cursor.value.position : null);
  const step = (by: 1 | -1) => {
    const latest = app.state.search.value;
    cursor.value = { text: latest, position: stepped(positionIn(latest), by), hasArrived: false };
  };
  // Enter may come before the matches do, so a step waits for them.
  useLayoutEffect(() => {
    const run = app.entry.value?.name;
    if (cursor.value.hasArrived || cursor.value.text !== text || !found || !run) return;
    const position = wrapped(cursor.value.position, found.tasks.length || 1);
    cursor.value = { text, position, hasArrived: true };
    const task = found.tasks[position];
    if (task) app.goToTask({ run, id: task.id });
  }, [cursor.value, found]);
  return (
    <SearchField
      label={t`Search function or task`}
      text={text}
      onChange={(search) => app.update({ search })}
      total={found?.total}
      position={positionIn(text)}
      onStep={step}
      failure={failure && sentence(failure.reason)}
    />
  );
}
