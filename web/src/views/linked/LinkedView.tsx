// The source beside any stages. A click in one pane lights the lines of the same origin in all.

import { Brackets, Plus, WrapText } from "lucide-preact";
import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import { useCommands } from "../../components/commands";
import { Button, Spacer, Tabs, Toolbar } from "../../components/controls";
import { Drawer, type Panel } from "../../components/Drawer";
import { Panes } from "../../components/Splitter";
import { Answered, Empty } from "../../components/text";
import { placeName } from "../../format";
import type { Language, StageRow } from "../../host/types";
import { useApp, useArranged, useQuery } from "../../state/app";
import { isPartOf } from "../../state/builds";
import { chainOf } from "../../state/links";
import { isTriton } from "../../state/opened";
import { t } from "../../words/translate";
import { SelectedFinding } from "../details/FindingDetails";
import { ReportPanel } from "../kernels/ReportPanel";
import { layoutPanel } from "../passes/LayoutPanel";
import { NoBuild } from "../passes/PassesView";
import { BuildSelect, KernelSelect } from "../passes/StageList";
import { SourcePane } from "./SourcePane";
import { StagePane } from "./StagePane";

const MOST_PANES = 6;
const FRAMES = [
  { id: "call", title: t`By call site` },
  { id: "innermost", title: t`By innermost line` },
] as const;

/** The last of the IR, and the code that was generated from it. */
function firstPanes(stages: StageRow[], fn: string | null): number[] {
  const isIn = (row: StageRow, ...languages: Language[]) =>
    row.depth === 0 && row.status === "succeeded" && languages.some((it) => it === row.language);
  const ir = stages.findLastIndex((row) => row.kind !== "codegen" && isIn(row, "pypto", "mlir", "python", "llvm"));
  const isCode = (row: StageRow) => row.kind === "codegen" && isIn(row, "ptx", "amdgcn", "mlir", "cpp");
  const stemOf = (row: StageRow) => row.name.replace(/\.\w+$/, "");
  const files = stages.filter(isCode);
  const own =
    files.find((row) => stemOf(row) === fn) ??
    files.find((row) => fn !== null && (isPartOf(fn, stemOf(row)) || isPartOf(stemOf(row), fn))) ??
    files[0];
  const code = own ? stages.indexOf(own) : -1;
  return [ir, code].filter((at) => at >= 0);
}

export function LinkedView({ isNarrow }: { isNarrow: boolean }): JSX.Element {
  const app = useApp();
  const { builds, state, catalog } = app;
  const stages = builds.stages.value.value?.stages ?? [];
  const chosen = [...new Set(state.panes.value?.filter((at) => at < stages.length))];
  const panes = chosen.length > 0 ? chosen : firstPanes(stages, state.fn.value);
  const resources = useMemo(
    () =>
      panes.map((stage) =>
        app.resource(
          () => builds.kernel.value && { kind: "source_map", at: { ...builds.kernel.value, stage }, side: "output" },
        ),
      ),
    [panes.join()],
  );
  const followed = useQuery(({ builds: { kernel }, state: { fn } }) =>
    kernel.value && fn.value ? { kind: "function", kernel: kernel.value, name: fn.value } : null,
  );
  const report = builds.info.value && isTriton(builds.info.value) ? builds.kernelDetails.value.value : undefined;
  const wraps = useArranged("linked stages wrap", false);
  const toggleTypes = () => app.update({ foldTypes: !state.foldTypes.value });
  useCommands(t`Code`, [
    { keys: ["w"], label: t`Wrap long lines`, run: () => (wraps.value = !wraps.value) },
    { keys: ["t"], label: t`Fold types`, run: toggleTypes },
  ]);
  if (!builds.info.value) return <NoBuild />;
  const panels: (Panel | false)[] = [
    layoutPanel(app),
    !!report && { id: "report", title: t`Report`, Content: ReportPanel },
    !!report &&
      state.finding.value !== null && { id: "details", title: t`Details`, Content: SelectedFinding, isWhole: true },
  ];
  const links = resources.map((resource) => resource.value.value);
  const chain = chainOf(links[panes.indexOf(state.stage.value ?? -1)], builds.outputLines.value[0]);
  const start = builds.outputLines.value.length === 0 ? followed.value?.source?.place : undefined;
  const place = state.source.value ?? chain.at(state.innermost.value ? 0 : -1) ?? start;
  const unused = stages.flatMap((row, at) => (row.language && !panes.includes(at) ? [at] : []));
  const next = unused.find((at) => at > Math.max(...panes)) ?? unused.at(-1);
  return (
    <>
      <Toolbar label={t`Linked source`}>
        <BuildSelect among={catalog.value.value?.builds ?? []} />
        <KernelSelect />
        <Tabs
          label={t`Where inlined code belongs`}
          tabs={FRAMES}
          current={state.innermost.value ? "innermost" : "call"}
          onChange={(id) => app.update({ innermost: id === "innermost" })}
        />
        <Spacer />
        <Button
          label={t`Wrap`}
          hint={t`Wrap (W)`}
          icon={WrapText}
          pressed={wraps.value}
          onClick={() => (wraps.value = !wraps.value)}
        />
        <Button
          label={t`Fold types`}
          hint={t`Fold types (T)`}
          icon={Brackets}
          pressed={state.foldTypes.value}
          onClick={toggleTypes}
        />
        <Button
          label={t`Add a stage`}
          icon={Plus}
          spelt={!isNarrow}
          unavailable={(next === undefined || panes.length >= MOST_PANES) && t`No more can be shown`}
          onClick={() => app.update({ panes: [...panes, next ?? 0].sort((a, b) => a - b) })}
        />
      </Toolbar>
      <Answered<unknown> reply={builds.details.value.failure ? builds.details.value : builds.stages.value}>
        {() =>
          panes.length === 0 ? (
            <Empty>{t`This kernel has no IR on record.`}</Empty>
          ) : (
            <Panes name="linked" isStacked={isNarrow} weights={[report ? 1.3 : 1]}>
              <SourcePane
                links={links}
                names={panes.map((at) => stages[at]?.name ?? "")}
                place={place}
                report={report?.lines ?? []}
              />
              {panes.map((stage, at) => (
                <StagePane
                  key={stage}
                  stage={stage}
                  panes={panes}
                  links={links[at]}
                  place={place}
                  wraps={wraps.value}
                />
              ))}
            </Panes>
          )
        }
      </Answered>
      <p class="pane-footer ellipsis" role="status">
        {chain.map((frame, at) => (
          <span key={at}>
            {at > 0 && t`, inlined at `}
            <button type="button" class="link" title={frame.file} onClick={() => app.update({ source: frame })}>
              {placeName(frame)}
            </button>
          </span>
        ))}
        {chain.length === 0 &&
          (builds.outputLines.value.length > 0
            ? t`The selected line has no known source line.`
            : t`Click a line to highlight the matching lines in the other panes.`)}
      </p>
      <Drawer name="linked" panels={panels} share={0.28} isCramped={isNarrow} />
    </>
  );
}
