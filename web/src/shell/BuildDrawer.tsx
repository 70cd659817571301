import type { JSX } from "preact";
import { Drawer, type Panel } from "../components/Drawer";
import { Empty } from "../components/text";
import { useApp } from "../state/app";
import { ShownFunction } from "../views/details/CompiledFunction";
import { IrPanel, TilesPanel } from "../views/memory/panels";
import { layoutPanel } from "../views/passes/LayoutPanel";
import {
  EnvironmentPanel,
  FindPanel,
  HintsPanel,
  LinePanel,
  logOf,
  LogsPanel,
  remarksOf,
} from "../views/passes/panels";
import { hasSource, SourcePanel } from "../views/passes/SourcePanel";
import { t } from "../words/translate";
import { Details } from "./Details";

function FunctionPanel(): JSX.Element {
  if (!useApp().state.fn.value)
    return <Empty>{t`Choose a function above to see its memory, hints, source and run times.`}</Empty>;
  return (
    <div class="details across" tabIndex={0}>
      <ShownFunction />
    </div>
  );
}

/** The tables under the pass viewer or the memory map. */
export function BuildDrawer({ isNarrow }: { isNarrow: boolean }): JSX.Element {
  const app = useApp();
  const { builds, state } = app;
  const [isMemory, hasKernel] = [app.view.value === "memory", !!builds.details.value.value?.compilations.length];
  const [isPasses, hints] = [!isMemory && hasKernel, remarksOf(builds.stages.value.value).length];
  const panels: (Panel | false)[] = [
    isMemory && { id: "ir", title: "IR", Content: IrPanel, isWhole: true },
    isMemory && { id: "tiles", title: t`Tiles`, Content: TilesPanel },
    layoutPanel(app),
    isPasses && { id: "line", title: t`Line history`, Content: LinePanel, isEmpty: state.lines.value.length === 0 },
    isPasses && { id: "find", title: t`Find`, Content: FindPanel, isEmpty: state.find.value === "" },
    isPasses && { id: "function", title: t`Function`, Content: FunctionPanel, isWhole: true, isEmpty: !state.fn.value },
    !isMemory && logOf(app) !== "" && { id: "logs", title: t`Logs`, Content: LogsPanel },
    hasSource(app) && { id: "source", title: t`Source`, Content: SourcePanel, isWhole: true },
    hints > 0 && { id: "hints", title: t`Hints (${hints})`, Content: HintsPanel },
    !isMemory && { id: "environment", title: t`Environment`, Content: EnvironmentPanel },
    (isMemory ? isNarrow : state.finding.value !== null) && {
      id: "details",
      title: t`Details`,
      Content: Details,
      isWhole: true,
    },
  ];
  return (
    <Drawer
      name={isMemory ? "memory" : "passes"}
      panels={panels}
      share={isMemory ? 0.3 : 0.26}
      isCramped={isMemory && isNarrow}
    />
  );
}
