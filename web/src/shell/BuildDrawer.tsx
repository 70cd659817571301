import type { JSX } from "preact";
import { Empty } from "../components/text";
import { useApp } from "../state/app";
import { ShownFunction } from "../views/details/CompiledFunction";
import { Details } from "./Details";
import { IrPanel, TilesPanel } from "../views/memory/panels";
import {
  EnvironmentPanel,
  FindPanel,
  HintsPanel,
  LinePanel,
  logOf,
  LogsPanel,
  remarksOf,
} from "../views/passes/panels";
import { layoutPanel } from "../views/passes/LayoutPanel";
import { SourcePanel } from "../views/passes/SourcePanel";
import { Drawer, type Panel } from "../components/Drawer";

function FunctionPanel(): JSX.Element {
  if (!useApp().state.fn.value)
    return <Empty>Choose a function above to see its memory, hints, source and run times.</Empty>;
  return (
    <div class="details across">
      <ShownFunction />
    </div>
  );
}

export function LayoutDrawer(): JSX.Element {
  return <Drawer panels={[layoutPanel(useApp())]} share={0.3} />;
}

/** The tables under the pass viewer or the memory map. */
export function BuildDrawer({ isNarrow }: { isNarrow: boolean }): JSX.Element {
  const app = useApp();
  const { builds, state } = app;
  const [isMemory, hasKernel] = [app.view.value === "memory", !!builds.details.value.value?.compilations.length];
  const [isPasses, hints] = [!isMemory && hasKernel, remarksOf(builds.stages.value.value).length];
  const panels: (Panel | false)[] = [
    isMemory && { id: "ir", title: "IR", Content: IrPanel, isWhole: true },
    isMemory && { id: "tiles", title: "Tiles", Content: TilesPanel },
    layoutPanel(app),
    isPasses && { id: "line", title: "Line history", Content: LinePanel },
    isPasses && { id: "find", title: "Find", Content: FindPanel },
    isPasses && { id: "function", title: "Function", Content: FunctionPanel, isWhole: true },
    !isMemory && logOf(app) !== "" && { id: "logs", title: "Logs", Content: LogsPanel },
    { id: "source", title: "Source", Content: SourcePanel, isWhole: true },
    hints > 0 && { id: "hints", title: `Hints (${hints})`, Content: HintsPanel },
    !isMemory && { id: "environment", title: "Environment", Content: EnvironmentPanel },
    (isMemory ? isNarrow : state.finding.value !== null) && {
      id: "details",
      title: "Details",
      Content: Details,
      isWhole: true,
    },
  ];
  return <Drawer panels={panels} share={isMemory ? 0.34 : 0.22} />;
}
