import { useSignal } from "@preact/signals";
import { ArrowDown, ArrowRight, Scan, Search, ZoomIn, ZoomOut } from "lucide-preact";
import type { JSX } from "preact";
import { SEARCH_BOX } from "../../components/commands";
import { Button, Select, Spacer, TextBox, Toolbar } from "../../components/controls";
import { decimal } from "../../format";
import type { Deps, Picture, Scope } from "../../host/types";
import { useApp, useQuery } from "../../state/app";
import { EDGE_MODES } from "../../state/view-state";
import type { Camera } from "./camera";
import { DepthSelect } from "./DepthSelect";

interface GraphToolbarProps {
  picture: Picture | undefined;
  summary: Deps | undefined;
  camera: Camera;
  onFit: () => void;
}

export function GraphToolbar({ picture, summary, camera, onFit }: GraphToolbarProps): JSX.Element {
  const app = useApp();
  const { edges, downward, focus } = app.state;
  const centre = app.task.value?.id ?? focus.value;
  const scopes: [Scope, string, boolean][] = [
    ["functions", "By function", true],
    ["tasks", "All tasks", !!picture?.can_show_all_tasks],
    ["around", "Around a task", centre !== null],
  ];
  const modes = EDGE_MODES.filter((mode) => mode === "full" || mode === edges.value || !summary?.cycle);
  return (
    <Toolbar label="Task graph">
      <TaskSearch />
      <Spacer />
      <Select
        label="What to show"
        value={picture?.scope ?? "functions"}
        options={scopes.filter(([, , isPossible]) => isPossible).map(([scope, text]) => [scope, text] as const)}
        onChange={(scope) => app.update({ scope, focus: scope === "around" ? centre : null })}
      />
      <Select
        label="Edge mode"
        value={edges.value}
        options={modes.map((mode) => [mode, `Edges: ${mode.replace("-df", " DF")}`] as const)}
        onChange={(edges) => app.update({ edges })}
      />
      <DepthSelect noun="Depth" />
      <Button
        label="Allocations"
        pressed={!!picture?.shows_allocations}
        onClick={() => app.update({ allocations: !picture?.shows_allocations })}
      />
      <Button
        label={downward.value ? "Lay out from left to right" : "Lay out from the top down"}
        icon={downward.value ? ArrowRight : ArrowDown}
        onClick={() => app.update({ downward: !downward.value })}
      />
      <Button label="Zoom in" icon={ZoomIn} onClick={() => camera.zoom(1.4)} />
      <Button label="Zoom out" icon={ZoomOut} onClick={() => camera.zoom(1 / 1.4)} />
      <Button label="Fit everything" hint="Fit everything (0)" icon={Scan} onClick={onFit} />
    </Toolbar>
  );
}

/** Searches the whole graph, not just the picture. */
function TaskSearch(): JSX.Element {
  const app = useApp();
  const text = () => app.state.search.value.trim();
  const found = useQuery(() => (text() ? app.onRun({ kind: "find_tasks", text: text() }) : null)).value;
  const cursor = useSignal({ text: "", position: 0 });
  const step = (isBackwards: boolean) => {
    const [tasks, run] = [found?.tasks ?? [], app.entry.value?.name];
    const next = cursor.value.text === text() ? cursor.value.position + (isBackwards ? -1 : 1) : 0;
    const position = (next + tasks.length) % tasks.length;
    if (!tasks[position] || !run) return;
    cursor.value = { text: text(), position };
    app.goToTask({ run, id: tasks[position].id });
  };
  const position = cursor.value.text === text() ? `${cursor.value.position + 1} of ` : "";
  return (
    <TextBox
      id={SEARCH_BOX}
      label="Search function or task"
      icon={Search}
      value={app.state.search.value}
      onChange={(search) => app.update({ search })}
      onEnter={step}
    >
      <output>{found && (found.total > 0 ? position + decimal(found.total) : "none")}</output>
    </TextBox>
  );
}
