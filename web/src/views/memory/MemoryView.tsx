import { CircleX, ListFilter, ZoomIn, ZoomOut } from "lucide-preact";
import type { JSX } from "preact";
import { textColumn } from "../../components/columns";
import { Button, Select, Spacer, Tabs, TextBox, Toolbar } from "../../components/controls";
import { FurtherFindings } from "../../components/findings";
import { Panes } from "../../components/Splitter";
import { Table } from "../../components/Table";
import type { Column } from "../../components/table-layout";
import { Answered, Badge, Empty, Meter } from "../../components/text";
import { decimal, fullness, percent, stageTitle } from "../../format";
import type { BuildMap, MemoryPlan, Platform } from "../../host/types";
import { useApp, useArranged } from "../../state/app";
import { ADDRESS_SCALES, PLATFORMS } from "../../state/view-state";
import { t } from "../../words/translate";
import { NoBuild } from "../passes/PassesView";
import { KernelPicker } from "../passes/StageList";
import { MemoryMap } from "./MemoryMap";

const SCALE_NAMES = { even: t`Small tiles enlarged`, used: t`To scale`, capacity: t`Whole capacity` };
const MOST_ZOOM = 64;

const OVERVIEW: Column<BuildMap>[] = [
  {
    ...textColumn<BuildMap>(t`Function`, 110, (map) => map.function),
    grows: true,
    render: (map, text) => (
      <span class="named" title={map.function}>
        {map.clobbers.length > 0 && (
          <CircleX size={14} class="severity error" role="img" aria-label={t`overwrites live data`} />
        )}
        <span class="ellipsis">{text}</span>
      </span>
    ),
  },
  textColumn(t`Space`, 56, (map) => map.space),
  {
    heading: t`Full`,
    width: 92,
    value: (map) => map.limit_bytes && fullness(map),
    render: (map) => <Meter share={fullness(map)} isFaulty={fullness(map) > 1} />,
  },
];

export function MemoryView({ isNarrow, drawer }: { isNarrow: boolean; drawer: JSX.Element }): JSX.Element {
  const { builds } = useApp();

  const [filter, zoom] = [useArranged("filter of spaces", ""), useArranged("zoom of the map", 1)];
  if (!builds.info.value) return <NoBuild />;
  const [reply, map] = [
    builds.details.value.failure ? { failure: builds.details.value.failure } : builds.plan.value,
    builds.map.value,
  ];
  return (
    <Panes name="memory" isStacked={isNarrow} weights={isNarrow ? [1, 3] : [1, 2]}>
      <section class="list-pane" aria-label={t`Functions by fullness`}>
        <KernelPicker />
        <Toolbar label={t`Functions`}>
          <TextBox
            label={t`Search functions`}
            icon={ListFilter}
            value={filter.value}
            onChange={(text) => (filter.value = text)}
          />
        </Toolbar>
        {reply.value && (
          <Table
            label={t`Functions by fullness`}
            rows={reply.value.memory}
            columns={OVERVIEW}
            filter={filter.value}
            sortedBy={t`Full`}
            isSelected={(row) => row === map}
            onSelect={(row) => builds.select({ fn: row.function, space: row.space })}
          />
        )}
      </section>

      <div class="main-pane">
        <MemoryToolbar plan={reply.value} zoom={zoom.value} setZoom={(value) => (zoom.value = value)} />
        <Answered reply={reply}>
          {(plan) =>
            !map ? (
              <Empty>{t`This kernel keeps nothing in this kind of memory.`}</Empty>
            ) : (
              <>
                <Heading plan={plan} map={map} />
                <FurtherFindings findings={plan.findings} />
                {builds.absentFunction.value && (
                  <p class="notice">{t`${builds.absentFunction.value} has no tiles here, so another function is shown.`}</p>
                )}
                <MemoryMap map={map} zoom={zoom.value} />
                {drawer}
              </>
            )
          }
        </Answered>
      </div>
    </Panes>
  );
}

function MemoryToolbar({
  plan,
  zoom,
  setZoom,
}: {
  plan?: MemoryPlan & { memory: BuildMap[] };
  zoom: number;
  setZoom: (zoom: number) => void;
}): JSX.Element {
  const app = useApp();
  const { builds, state } = app;
  const map = builds.map.value;
  const spaces = plan?.memory.filter((other) => other.function === map?.function) ?? [];
  const kept = { fn: map?.function ?? state.fn.value, space: map?.space };
  return (
    <Toolbar label={t`Memory`}>
      <Tabs
        label={t`Spaces`}
        tabs={spaces.map(({ space }) => ({ id: space, title: space }))}
        current={map?.space}
        onChange={(space) => builds.select({ ...kept, space })}
      />
      <Spacer />
      {!plan?.gpus && (
        <Select
          label={t`Snapshot`}
          value={String(plan?.stage ?? state.mapStage.value)}
          options={builds.mappedStages.value.map(
            ([at, row]) => [String(at), `${row.number} ${stageTitle(row)}`] as const,
          )}
          onChange={(at) => builds.select({ ...kept, space: kept.space ?? null, mapStage: Number(at) })}
        />
      )}
      {plan && !plan.gpus && (
        <Select
          label={t`Platform`}
          value={plan.platform as Platform}
          options={PLATFORMS.map(
            (it) => [it, it === plan.platform && plan.is_platform_assumed ? t`${it}, assumed` : it] as const,
          )}
          onChange={(platform) => app.update({ platform })}
        />
      )}
      <Select
        label={t`Scale`}
        value={state.addresses.value}
        options={ADDRESS_SCALES.map((it) => [it, SCALE_NAMES[it]] as const)}
        onChange={(addresses) => app.update({ addresses })}
      />
      <Button
        label={t`Zoom out`}
        icon={ZoomOut}
        unavailable={zoom <= 1 && t`All lines are in sight`}
        onClick={() => setZoom(zoom / 2)}
      />
      <Button
        label={t`Zoom in`}
        icon={ZoomIn}
        unavailable={zoom >= MOST_ZOOM && t`This is the closest`}
        onClick={() => setZoom(zoom * 2)}
      />
    </Toolbar>
  );
}

function Heading({ plan, map }: { plan: MemoryPlan; map: BuildMap }): JSX.Element {
  const whyProjected = plan.gpus
    ? t`Offsets and scratch are not on record, so the places are ours. Capture with --passes to get them.`
    : t`The compiler has given no addresses here, so the buffers are laid end to end.`;
  const { limit_bytes: limit } = map;
  const place = limit === null ? t`on ${plan.platform ?? ""}, whose limit is not known` : t`on ${plan.platform ?? ""}`;
  const target = plan.gpus ? ` ${place}` : "";
  const peak = decimal(map.peak_bytes);
  const used = limit ? t`${peak} bytes of ${decimal(limit)} (${percent(fullness(map), 1)})` : t`${peak} bytes`;
  return (
    <header class="stage-heading">
      <h2>{map.function}</h2>
      {(plan.is_projected || map.space === "DDR") && <Badge hint={whyProjected}>{t`projected`}</Badge>}
      <span class="muted ellipsis">
        {t`${used}${target}; at most ${decimal(map.peak_live_bytes)} live, at line ${map.peak_live_line ?? ""}`}
      </span>
    </header>
  );
}
