import { Search } from "lucide-preact";
import type { JSX } from "preact";
import { useLayoutEffect } from "preact/hooks";
import { countColumn, textColumn } from "../../components/columns";
import { useCommands } from "../../components/commands";
import { Button, Select, Spacer, TextBox, Toolbar } from "../../components/controls";
import { type Column, Table } from "../../components/Table";
import { Answered, Badge } from "../../components/text";
import { Drawer, type Panel } from "../../components/Drawer";
import { clamp, counted } from "../../format";
import type { ListedKernel } from "../../host/types";
import { useApp, useQuery, useArranged } from "../../state/app";
import { isTriton } from "../../state/opened";
import { SelectedFinding } from "../details/FindingDetails";
import { logOf, LogsPanel } from "../passes/panels";
import { BuildSelect, kernelOptions } from "../passes/StageList";
import { LaunchesPanel } from "./LaunchesPanel";
import { AnalysesPanel, LaunchDiffPanel, MetadataPanel, StackPanel, TuningPanel } from "./panels";
import { ReportPanel } from "./ReportPanel";

const columnsOf = (rows: ListedKernel[]): Column<ListedKernel>[] => [
  { heading: "#", width: 48, value: (row) => row.compilation + 1 },
  {
    ...textColumn<ListedKernel>("Kernel", 200, (row) => row.name),
    render: ({ name, status }) => (
      <span class="named" title={name}>
        <span class="ellipsis">{name}</span>
        {status !== "succeeded" && <Badge>{status}</Badge>}
      </span>
    ),
  },

  textColumn(
    "Variant",
    rows.reduce((most, row) => clamp(row.variant.length * 7.5 + 20, most, 440), 80),
    (row) => row.variant || null,
  ),
  {
    ...textColumn<ListedKernel>("Hash", 88, (row) => row.hash),
    render: ({ hash }) => <code title={hash ?? ""}>{hash?.slice(0, 8)}</code>,
  },
  countColumn("Rank", (row) => row.rank),
  textColumn("Target", 72, (row) => row.target),
  countColumn("Launches", (row) => row.launches || null),
  countColumn("Warps", (row) => row.num_warps),
  countColumn("Stages", (row) => row.num_stages, "num_stages: how deeply loops are pipelined"),
  countColumn("Shared B", (row) => row.shared_bytes),
  countColumn("Registers", (row) => row.registers, "Of one thread, from the cubin, SASS or AMDGCN"),
  countColumn("Spills", (row) => row.spills),
  countColumn("Blocks/SM", (row) => row.residency?.blocks_per_unit ?? null, "Blocks on one multiprocessor at a time"),
  textColumn("Limit", 76, (row) => row.residency?.limited_by ?? null),
  countColumn("Compile ms", (row) => row.compile_ms),
  countColumn("Cache hits", (row) => row.cache_hits || null),
  textColumn("Frame", 64, (row) => row.torch_frame),
];

export function KernelsView(): JSX.Element {
  const app = useApp();
  const { builds, catalog, state } = app;
  const search = useArranged("kernel search", "");
  const reply = useQuery(({ builds: { info } }) => (info.value ? { kind: "kernels", build: info.value.name } : null));
  useCommands("Kernels", [
    { keys: ["/"], label: "Search the kernels", run: () => document.getElementById("kernel-search")?.focus() },
  ]);
  const [kernel, kernels] = [builds.kernel.value, reply.value?.kernels ?? []];
  const row = kernels.find((it) => it.compilation === kernel?.compilation);
  // A capture may hold other compilers' kernels too.
  useLayoutEffect(
    () => void (kernel && !row && kernels[0] && builds.show(kernels[0].build, kernels[0].compilation)),
    [row, kernels[0], !kernel],
  );
  const launches = kernels.reduce((sum, it) => sum + it.launches, 0);
  const error = builds.details.value.value?.compilations[kernel?.compilation ?? -1]?.error;
  const noStages = !row?.stages.length && "This kernel has no IR on record";
  const compare = (other: string) =>
    kernel && other && app.update({ view: "compare", pair: [kernel, { ...kernel, compilation: Number(other) }] });
  const panels: (Panel | false)[] = [
    launches > 0 && { id: "launches", title: "Launches", Content: LaunchesPanel, isWhole: true },
    launches > 0 && { id: "varies", title: "Launch diff", Content: LaunchDiffPanel },
    { id: "report", title: "Report", Content: ReportPanel },
    { id: "metadata", title: "Metadata", Content: MetadataPanel },
    { id: "tuning", title: "Autotuning", Content: TuningPanel },
    { id: "analyses", title: "IR analyses", Content: AnalysesPanel },
    { id: "stack", title: "Stack", Content: StackPanel },
    logOf(app) !== "" && { id: "logs", title: "Logs", Content: LogsPanel },
    state.finding.value !== null && { id: "details", title: "Details", Content: SelectedFinding, isWhole: true },
  ];
  return (
    <>
      <Toolbar label="Kernels">
        <BuildSelect among={catalog.value.value?.builds.filter(isTriton) ?? []} />
        <TextBox
          id="kernel-search"
          label="Search kernels"
          icon={Search}
          value={search.value}
          onChange={(text) => (search.value = text)}
        />
        <span class="muted ellipsis">
          {reply.value && `${counted(kernels.length, "kernel")}, ${counted(launches, "launch")}`}
        </span>
        <Spacer />
        <Button label="Source and IR" unavailable={noStages} onClick={() => app.update({ view: "source" })} />
        {kernels.length > 1 && (
          <Select
            label="Compare with"
            value=""
            options={[["", "Compare with…"], ...kernelOptions(builds.details.value.value?.compilations ?? [])]}
            onChange={compare}
          />
        )}
      </Toolbar>
      <Answered reply={reply}>
        {() => (
          <>
            <Table
              label="Kernels"
              rows={kernels}
              columns={columnsOf(kernels)}
              filter={search.value}
              isSelected={(it) => it === row}
              onSelect={(it) => builds.show(it.build, it.compilation)}
              followsSelection
            />
            {error && <pre class="stage-error">{error.message}</pre>}
            <Drawer panels={panels} share={0.5} />
          </>
        )}
      </Answered>
    </>
  );
}
