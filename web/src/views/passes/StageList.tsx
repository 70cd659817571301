import { CircleX, ListFilter, TriangleAlert } from "lucide-preact";
import type { JSX } from "preact";
import { useMemo, useRef } from "preact/hooks";
import { useCommands } from "../../components/commands";
import { Select, TextBox, Toolbar } from "../../components/controls";
import { type Column, Table } from "../../components/Table";
import { Answered } from "../../components/text";
import { counted, decimal } from "../../format";
import type { BuildInfo, KernelOverview, StageRow } from "../../host/types";
import { useApp, useArranged } from "../../state/app";
import { STAGE_FILTERS } from "../../state/view-state";
import { VerdictSummary, verdictColumn, VerifyButton } from "./Verdicts";

type Row = StageRow & { at: number };

export function stageTitle({ name, occurrence, occurrences }: StageRow): string {
  return occurrences > 1 ? `${name}#${occurrence}` : name;
}

export function ChangeSize({ added, removed }: { added: number | null; removed: number | null }): JSX.Element | null {
  if (!added && !removed) return null;
  return (
    <span class="change-size">
      <span class="plus">+{decimal(added ?? 0)}</span> <span class="minus">−{decimal(removed ?? 0)}</span>
    </span>
  );
}

function StageName({ row }: { row: Row }): JSX.Element {
  const unit = row.kind === "pass" && row.unit;
  return (
    <span
      class={row.changed === false ? "named muted" : "named"}
      style={{ paddingLeft: Math.min(row.depth, 6) * 12 }}
      title={[stageTitle(row), unit && `on ${unit}`, row.purpose].filter(Boolean).join("\n")}
    >
      {row.status !== "succeeded" && <CircleX size={14} class="severity error" role="img" aria-label={row.status} />}
      {row.warnings.length > 0 && (
        <TriangleAlert
          size={14}
          class="severity warning"
          role="img"
          aria-label={counted(row.warnings.length, "warning")}
        />
      )}
      <span class="ellipsis">
        {row.name}
        <span class="muted">
          {row.occurrences > 1 && `#${row.occurrence}`} {unit}
        </span>
      </span>
    </span>
  );
}

const COLUMNS: Column<Row>[] = [
  { heading: "#", width: 36, value: (row) => row.at, render: (row) => <span class="muted">{row.number}</span> },
  {
    heading: "Stage",
    width: 160,
    grows: true,
    value: (row) => `${stageTitle(row)} ${row.unit ?? ""}`,
    render: (row) => <StageName row={row} />,
  },
  {
    heading: "Lines",
    hint: "Added and removed",
    width: 84,
    value: (row) => (row.added === null ? -1 : row.added + (row.removed ?? 0)),
    render: (row) =>
      row.added || row.removed ? <ChangeSize {...row} /> : <span class="muted">{row.changed ? "changed" : ""}</span>,
  },
  {
    heading: "ms",
    width: 48,
    value: (row) => row.duration_ms,
    render: ({ duration_ms: ms }) => decimal(ms ?? 0, (ms ?? 0) < 100 ? 1 : 0),
  },
];

export function kernelState({ status, cache, cache_source }: KernelOverview): string {
  const caching = { hit: `${cache_source ?? ""} cache hit`.trim(), miss: "cache miss", disabled: "cache off" };
  return [status !== "succeeded" && status, cache in caching && caching[cache as keyof typeof caching]]
    .filter(Boolean)
    .join(", ");
}

export function kernelOptions(kernels: KernelOverview[]): (readonly [string, string])[] {
  const detail = (it: KernelOverview) => (it.hash && it.status === "succeeded" ? it.hash.slice(0, 8) : kernelState(it));
  return kernels.map((it, at) => [String(at), [`${at + 1} ${it.name}`, detail(it)].filter(Boolean).join(": ")]);
}

export function BuildSelect({ among }: { among: BuildInfo[] }): JSX.Element | null {
  const { builds } = useApp();
  return among.length < 2 ? null : (
    <Select
      label="Build"
      value={builds.info.value?.name ?? ""}
      options={among.map(({ name }) => [name, name] as const)}
      onChange={(name) => builds.show(name, null)}
    />
  );
}

export function KernelSelect(): JSX.Element | null {
  const { builds } = useApp();
  const kernels = builds.details.value.value?.compilations ?? [];
  return kernels.length < 2 ? null : (
    <Select
      label="Kernel"
      value={String(builds.kernel.value?.compilation)}
      options={kernelOptions(kernels)}
      onChange={(at) => builds.show(builds.info.value?.name ?? "", Number(at))}
    />
  );
}

/** The build and the kernel, where there is a choice. */
export function KernelPicker(): JSX.Element | null {
  const { builds, catalog } = useApp();
  const [all, kernels] = [catalog.value.value?.builds ?? [], builds.details.value.value?.compilations ?? []];
  return all.length < 2 && kernels.length < 2 ? null : (
    <Toolbar label="Kernel">
      <BuildSelect among={all} />
      <KernelSelect />
    </Toolbar>
  );
}

export function StageList(): JSX.Element {
  const app = useApp();
  const { builds, state } = app;
  const search = useArranged("stage search", "");
  const inOrder = useRef<Row[]>([]);
  const [list, which] = [builds.stages.value.value, state.stages.value];
  const rows = useMemo(() => {
    const words = search.value.toLowerCase().split(/\s+/);
    const isFound = (row: Row) =>
      words.every((word) => `${stageTitle(row)} ${row.unit ?? ""}`.toLowerCase().includes(word));
    const isWanted = (row: Row) => which === "all" || (row.changed === false) === (which === "unchanged");
    return (list?.stages ?? []).map((row, at) => ({ ...row, at })).filter((row) => isWanted(row) && isFound(row));
  }, [list, which, search.value]);
  const current = builds.stage.value ?? -1;
  const go = (row?: Row) => row && builds.select({ stage: row.at });
  const step = (key: string) => {
    const isForward = key.toLowerCase() === "j";
    const listed = isForward ? inOrder.current : [...inOrder.current].reverse();
    const position = listed.findIndex(({ at }) => at === current);
    // A search may hide the stage that is shown.
    const ahead = position >= 0 ? listed.slice(position + 1) : listed.filter(({ at }) => at > current === isForward);
    go(ahead.find((row) => key === key.toLowerCase() || row.changed !== false));
  };
  useCommands("Stages", [
    { keys: ["j", "k"], label: "Next or previous stage", run: step },
    { keys: ["J", "K"], label: "Next or previous stage with a change", run: step },
    { keys: ["/"], label: "Search the stages", run: () => document.getElementById("stage-search")?.focus() },
  ]);
  return (
    <>
      <KernelPicker />
      <Toolbar label="Stages">
        <TextBox
          id="stage-search"
          label="Search stages"
          icon={ListFilter}
          value={search.value}
          onChange={(text) => (search.value = text)}
          onEnter={() => go(rows.find(({ at }) => at > current) ?? rows[0])}
        />
        <Select
          label="Which stages"
          value={which}
          options={STAGE_FILTERS.map(
            (it) => [it, { all: "All", changed: "Changed", unchanged: "Unchanged" }[it]] as const,
          )}
          onChange={(stages) => app.update({ stages })}
        />
        {list?.is_pypto && <VerifyButton />}
      </Toolbar>
      <VerdictSummary />
      <Answered reply={builds.stages.value}>
        {(list) => (
          <>
            <Table
              label="Stages"
              rows={rows}
              columns={[...COLUMNS, verdictColumn(app.verification.subject.value)]}
              isSelected={(row) => row.at === current}
              onSelect={go}
              followsSelection
              inOrder={inOrder}
            />
            <p class="pane-footer ellipsis">
              {[
                `${decimal(list.changing_passes)} of ${decimal(list.passes)} passes changed ${state.fn.value ?? list.name}`,
                kernelState(list),
              ]
                .filter(Boolean)
                .join("; ")}
            </p>
          </>
        )}
      </Answered>
    </>
  );
}
