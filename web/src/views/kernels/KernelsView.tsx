import { Search } from "lucide-preact";
import type { JSX } from "preact";
import { useLayoutEffect } from "preact/hooks";
import { countColumn, textColumn } from "../../components/columns";
import { Button, Select, Spacer, TextBox, Toolbar } from "../../components/controls";
import { Drawer, type Panel } from "../../components/Drawer";
import { Table } from "../../components/Table";
import type { Column } from "../../components/table-layout";
import { Answered, Badge } from "../../components/text";
import { clamp, counted, shortVariant } from "../../format";
import type { ListedKernel } from "../../host/types";
import { useApp, useArranged } from "../../state/app";
import { isTriton } from "../../state/opened";
import { t, translated } from "../../words/translate";
import { SelectedFinding } from "../details/FindingDetails";
import { logOf, LogsPanel } from "../passes/panels";
import { BuildSelect, kernelOptions } from "../passes/StageList";
import { LaunchesPanel } from "./LaunchesPanel";
import { AnalysesPanel, LaunchDiffPanel, MetadataPanel, StackPanel, TuningPanel } from "./panels";
import { ReportPanel } from "./ReportPanel";

const columnsOf = (rows: ListedKernel[]): Column<ListedKernel>[] => [
  { heading: "#", hint: t`The number of the kernel`, width: 48, value: (row) => row.compilation + 1 },
  {
    ...textColumn<ListedKernel>(t`Kernel`, 200, (row) => row.name),
    render: ({ name, status }, text) => (
      <span class="named" title={name}>
        <span class="ellipsis">{text}</span>
        {status !== "succeeded" && <Badge>{translated(status)}</Badge>}
      </span>
    ),
  },

  {
    ...textColumn<ListedKernel>(
      t`Variant`,
      rows.reduce((most, row) => clamp(shortVariant(row.variant).length * 9 + 20, most, 440), 80),
      (row) => row.variant || null,
    ),
    text: (row) => shortVariant(row.variant),
  },
  {
    ...textColumn<ListedKernel>(t`Hash`, 88, (row) => row.hash),
    text: ({ hash }) => hash?.slice(0, 8) ?? "",
  },
  countColumn(t`Rank`, (row) => row.rank),
  textColumn(t`Target`, 72, (row) => row.target),
  countColumn(t`Launches`, (row) => row.launches || null),
  countColumn(t`Warps`, (row) => row.num_warps),
  countColumn("num_stages", (row) => row.num_stages, t`How deeply loops are pipelined`),
  countColumn(t`Shared bytes`, (row) => row.shared_bytes),
  countColumn(t`Registers`, (row) => row.registers, t`Of one thread, from the cubin, SASS or AMDGCN`),
  countColumn(t`Spills`, (row) => row.spills),
  countColumn(t`Blocks/SM`, (row) => row.residency?.blocks_per_unit ?? null, t`Blocks on one multiprocessor at a time`),
  textColumn(t`Limited by`, 88, (row) => row.residency && translated(row.residency.limited_by)),
  countColumn(t`Compile ms`, (row) => row.compile_ms),
  countColumn(t`Cache hits`, (row) => row.cache_hits || null),
  textColumn(t`Frame`, 64, (row) => row.torch_frame),
];

export function KernelsView(): JSX.Element {
  const app = useApp();
  const { builds, catalog, state } = app;
  const search = useArranged("kernel search", "");
  const reply = builds.kernels.value;
  const [kernel, kernels] = [builds.kernel.value, reply.value?.kernels ?? []];
  const row = kernels.find((it) => it.compilation === kernel?.compilation);
  // A capture may hold other compilers' kernels too.
  useLayoutEffect(
    () => void (kernel && !row && kernels[0] && builds.show(kernels[0].build, kernels[0].compilation)),
    [row, kernels[0], !kernel],
  );
  const launches = kernels.reduce((sum, it) => sum + it.launches, 0);
  const error = builds.details.value.value?.compilations[kernel?.compilation ?? -1]?.error;
  const noStages = !row?.stages.length && t`This kernel has no IR on record`;
  const compare = (other: string) =>
    kernel && other && app.update({ view: "compare", pair: [kernel, { ...kernel, compilation: Number(other) }] });
  const panels: (Panel | false)[] = [
    launches > 0 && { id: "launches", title: t`Launches`, Content: LaunchesPanel, isWhole: true },
    launches > 0 && { id: "varies", title: t`Launch diff`, Content: LaunchDiffPanel },
    { id: "report", title: t`Report`, Content: ReportPanel },
    { id: "metadata", title: t`Metadata`, Content: MetadataPanel },
    { id: "tuning", title: t`Autotuning`, Content: TuningPanel },
    { id: "analyses", title: t`IR analyses`, Content: AnalysesPanel },
    { id: "stack", title: t`Stack`, Content: StackPanel },
    logOf(app) !== "" && { id: "logs", title: t`Logs`, Content: LogsPanel },
    state.finding.value !== null && { id: "details", title: t`Details`, Content: SelectedFinding, isWhole: true },
  ];
  return (
    <>
      <Toolbar label={t`Kernels`}>
        <BuildSelect among={catalog.value.value?.builds.filter(isTriton) ?? []} />
        <TextBox
          label={t`Search kernels`}
          icon={Search}
          value={search.value}
          onChange={(text) => (search.value = text)}
        />
        <span class="muted ellipsis">
          {reply.value && `${counted(kernels.length, "kernel")}, ${counted(launches, "launch")}`}
        </span>
        <Spacer />
        <Button label={t`Source and IR`} unavailable={noStages} onClick={() => app.update({ view: "source" })} />
        {kernels.length > 1 && (
          <Select
            label={t`Compare with`}
            value=""
            options={[["", t`Compare with…`], ...kernelOptions(builds)]}
            onChange={compare}
          />
        )}
      </Toolbar>
      <Answered reply={reply}>
        {() => (
          <>
            <Table
              label={t`Kernels`}
              rows={kernels}
              columns={columnsOf(kernels)}
              filter={search.value}
              isSelected={(it) => it === row}
              onSelect={(it) => builds.show(it.build, it.compilation)}
            />
            {error && (
              <pre class="stage-error" tabIndex={0}>
                {error.message}
              </pre>
            )}
            <Drawer name="kernels" panels={panels} share={0.5} />
          </>
        )}
      </Answered>
    </>
  );
}
