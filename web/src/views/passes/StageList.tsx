import { CircleX, ListFilter, TriangleAlert } from "lucide-preact";
import type { JSX } from "preact";
import { useMemo, useRef } from "preact/hooks";
import { useCommands } from "../../components/commands";
import { Select, TextBox, Toolbar } from "../../components/controls";
import { matching } from "../../components/searching";
import { Table } from "../../components/Table";
import type { Column } from "../../components/table-layout";
import { Answered } from "../../components/text";
import {
  kernelState,
  clamp,
  counted,
  decimal,
  kernelLabel,
  shortVariant,
  stageTitle,
  translatedStage,
} from "../../format";
import type { BuildInfo, StageRow } from "../../host/types";
import { useApp, useArranged } from "../../state/app";
import { Builds } from "../../state/builds";
import { STAGE_FILTERS } from "../../state/view-state";
import { t, translated } from "../../words/translate";
import { verdictColumn, VerifyButton } from "./Verdicts";

type Row = StageRow & { at: number };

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
      title={[stageTitle(row), unit && t`on ${unit}`, row.purpose].filter(Boolean).join("\n")}
    >
      {row.status !== "succeeded" && (
        <CircleX size={14} class="severity error" role="img" aria-label={translated(row.status)} />
      )}
      {row.warnings.length > 0 && (
        <TriangleAlert
          size={14}
          class="severity warning"
          role="img"
          aria-label={counted(row.warnings.length, "warning")}
        />
      )}
      <span class="ellipsis">
        {translatedStage(row)}
        <span class="muted">
          {row.occurrences > 1 && `#${row.occurrence}`} {unit}
        </span>
      </span>
    </span>
  );
}

/** The names get the room that the sizes of the changes do not need. */
function widthOfSizes(rows: Row[]): number {
  const letters = ({ added, removed, changed }: Row) =>
    added || removed ? `+${decimal(added ?? 0)} −${decimal(removed ?? 0)}`.length : changed ? "changed".length : 0;
  return clamp(10 + 7 * rows.reduce((most, row) => Math.max(most, letters(row)), 0), 52, 100);
}

const changedLines = ({ added, removed }: Row) => (added === null ? null : added + (removed ?? 0));

const columnsFor = (rows: Row[]): Column<Row>[] => [
  {
    heading: "#",
    hint: t`The number of the stage`,
    width: 36,
    value: (row) => row.at,
    saved: (row) => row.number,
    render: (row) => <span class="muted">{row.number}</span>,
  },
  {
    heading: t`Stage`,
    width: 160,
    grows: true,
    value: (row) => `${stageTitle(row)} ${row.unit ?? ""}`,
    render: (row) => <StageName row={row} />,
  },
  {
    heading: t`Lines`,
    hint: t`Added and removed`,
    width: widthOfSizes(rows),
    value: (row) => changedLines(row) ?? -1,
    saved: changedLines,
    render: (row) =>
      row.added || row.removed ? <ChangeSize {...row} /> : <span class="muted">{row.changed ? t`changed` : ""}</span>,
  },
  {
    heading: "ms",
    hint: t`How long the stage took`,
    width: 48,
    value: (row) => row.duration_ms,
    render: ({ duration_ms: ms }) => decimal(ms ?? 0, (ms ?? 0) < 100 ? 1 : 0),
  },
];

/** Kernels of one name are told apart by their variants, and by their hashes only where those say nothing. */
export function kernelOptions({ details, kernels }: Builds): (readonly [string, string])[] {
  const variants = new Map(
    kernels.value.value?.kernels.map(({ compilation, variant }) => [compilation, shortVariant(variant)]),
  );
  return (details.value.value?.compilations ?? []).map((kernel, at) => {
    const variant = kernel.status === "succeeded" && (variants.get(at) || kernel.hash?.slice(0, 8));
    return [String(at), kernelLabel(at, kernel.name, variant || kernelState(kernel))];
  });
}

export function BuildSelect({ among }: { among: BuildInfo[] }): JSX.Element | null {
  const { builds } = useApp();
  return among.length < 2 ? null : (
    <Select
      label={t`Build`}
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
      label={t`Kernel`}
      value={String(builds.kernel.value?.compilation)}
      options={kernelOptions(builds)}
      onChange={(at) => builds.show(builds.info.value?.name ?? "", Number(at))}
    />
  );
}

/** The build and the kernel, where there is a choice. */
export function KernelPicker(): JSX.Element | null {
  const { builds, catalog } = useApp();
  const [all, kernels] = [catalog.value.value?.builds ?? [], builds.details.value.value?.compilations ?? []];
  return all.length < 2 && kernels.length < 2 ? null : (
    <Toolbar label={t`Kernel`}>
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
    const isWanted = (row: Row) => which === "all" || (row.changed === false) === (which === "unchanged");
    const all = (list?.stages ?? []).map((row, at) => ({ ...row, at }));
    return matching(all, search.value, (row) => [stageTitle(row), row.unit ?? ""]).filter(isWanted);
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
  useCommands(t`Stages`, [
    { keys: ["j", "k"], label: t`Next or previous stage`, run: step },
    { keys: ["J", "K"], label: t`Next or previous stage with a change`, run: step },
  ]);
  return (
    <>
      <KernelPicker />
      <Toolbar label={t`Stages`}>
        <TextBox
          label={t`Search stages`}
          icon={ListFilter}
          value={search.value}
          onChange={(text) => (search.value = text)}
          onEnter={() => go(rows.find(({ at }) => at > current) ?? rows[0])}
        />
        <Select
          label={t`Which stages`}
          value={which}
          options={STAGE_FILTERS.map(
            (it) => [it, { all: t`All`, changed: t`Changed`, unchanged: t`Unchanged` }[it]] as const,
          )}
          onChange={(stages) => app.update({ stages })}
        />
        {list?.is_pypto && <VerifyButton />}
      </Toolbar>

      <Answered reply={builds.stages.value}>
        {(list) => (
          <>
            <Table
              label={t`Stages`}
              rows={rows}
              columns={[...columnsFor(rows), verdictColumn(app.verification.subject.value)]}
              isSelected={(row) => row.at === current}
              onSelect={go}
              inOrder={inOrder}
            />
            <p class="pane-footer ellipsis">
              {[
                t`${decimal(list.changing_passes)} of ${decimal(list.passes)} passes changed ${state.fn.value ?? list.name}`,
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
