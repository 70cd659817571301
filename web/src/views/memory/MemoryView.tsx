import { CircleX, ListFilter, ZoomIn, ZoomOut } from "lucide-preact";
import type { JSX } from "preact";
import { textColumn } from "../../components/columns";
import { Button, Select, Spacer, Tabs, TextBox, Toolbar } from "../../components/controls";
import { FurtherFindings } from "../../components/findings";
import { Splitter } from "../../components/Splitter";
import { type Column, Table } from "../../components/Table";
import { Answered, Badge, Meter, ShortenedInMiddle } from "../../components/text";
import { decimal, percent } from "../../format";
import type { BuildMap, MemoryPlan, Platform } from "../../host/types";
import { useApp, useArranged, usePreference } from "../../state/app";
import { fullness } from "../../state/builds";
import { ADDRESS_SCALES, PLATFORMS } from "../../state/view-state";
import { NoBuild } from "../passes/PassesView";
import { KernelPicker, stageTitle } from "../passes/StageList";
import { MemoryMap } from "./MemoryMap";

const SCALE_NAMES = { even: "Small tiles enlarged", used: "To scale", capacity: "Whole capacity" };
const MOST_ZOOM = 64;

const OVERVIEW: Column<BuildMap>[] = [
  {
    ...textColumn<BuildMap>("Function", 110, (map) => map.function),
    grows: true,
    render: (map) => (
      <span class="named" title={map.function}>
        {map.clobbers.length > 0 && (
          <CircleX size={14} class="severity error" role="img" aria-label="overwrites live data" />
        )}
        <ShortenedInMiddle text={map.function} />
      </span>
    ),
  },
  textColumn("Space", 60, (map) => map.space),
  {
    heading: "Full",
    width: 108,
    value: (map) => map.limit_bytes && fullness(map),
    render: (map) => <Meter share={fullness(map)} isFaulty={fullness(map) > 1} />,
  },
];

export function MemoryView({ isNarrow, drawer }: { isNarrow: boolean; drawer: JSX.Element }): JSX.Element {
  const { builds } = useApp();
  const width = usePreference("width of the spaces", 300);
  const [filter, zoom] = [useArranged("filter of spaces", ""), useArranged("zoom of the map", 1)];
  if (!builds.info.value) return <NoBuild />;
  const [reply, map] = [
    builds.details.value.failure ? { failure: builds.details.value.failure } : builds.plan.value,
    builds.map.value,
  ];
  return (
    <div class={isNarrow ? "panes stacked" : "panes"}>
      <section class="list-pane" aria-label="Functions by fullness" style={isNarrow ? {} : { width: width.value }}>
        <KernelPicker />
        <Toolbar label="Functions">
          <TextBox
            label="Search functions"
            icon={ListFilter}
            value={filter.value}
            onChange={(text) => (filter.value = text)}
          />
        </Toolbar>
        {reply.value && (
          <Table
            label="Functions by fullness"
            rows={reply.value.memory}
            columns={OVERVIEW}
            filter={filter.value}
            sortedBy="Full"
            isSelected={(row) => row === map}
            onSelect={(row) => builds.select({ fn: row.function, space: row.space })}
            followsSelection
          />
        )}
      </section>
      {!isNarrow && <Splitter label="Width of the functions" pane="left" size={width} />}
      <div class="main-pane">
        <MemoryToolbar plan={reply.value} zoom={zoom.value} setZoom={(value) => (zoom.value = value)} />
        <Answered reply={reply}>
          {(plan) =>
            map && (
              <>
                <Heading plan={plan} map={map} />
                <FurtherFindings findings={plan.findings} />
                {builds.absentFunction.value && (
                  <p class="notice">{builds.absentFunction.value} has no tiles here, so another function is shown.</p>
                )}
                <MemoryMap map={map} zoom={zoom.value} />
                {drawer}
              </>
            )
          }
        </Answered>
      </div>
    </div>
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
    <Toolbar label="Memory">
      <Tabs
        label="Spaces"
        tabs={spaces.map(({ space }) => ({ id: space, title: space }))}
        current={map?.space}
        onChange={(space) => builds.select({ ...kept, space })}
      />
      <Spacer />
      {!plan?.gpus && (
        <Select
          label="Snapshot"
          value={String(plan?.stage ?? state.mapStage.value)}
          options={builds.mappedStages.value.map(
            ([at, row]) => [String(at), `${row.number} ${stageTitle(row)}`] as const,
          )}
          onChange={(at) => builds.select({ ...kept, space: kept.space ?? null, mapStage: Number(at) })}
        />
      )}
      {plan && !plan.gpus && (
        <Select
          label="Platform"
          value={plan.platform as Platform}
          options={PLATFORMS.map(
            (it) => [it, it === plan.platform && plan.is_platform_assumed ? `${it}, assumed` : it] as const,
          )}
          onChange={(platform) => app.update({ platform })}
        />
      )}
      <Select
        label="Scale"
        value={state.addresses.value}
        options={ADDRESS_SCALES.map((it) => [it, SCALE_NAMES[it]] as const)}
        onChange={(addresses) => app.update({ addresses })}
      />
      <Button
        label="Zoom out"
        icon={ZoomOut}
        unavailable={zoom <= 1 && "All lines are in sight"}
        onClick={() => setZoom(zoom / 2)}
      />
      <Button
        label="Zoom in"
        icon={ZoomIn}
        unavailable={zoom >= MOST_ZOOM && "This is the closest"}
        onClick={() => setZoom(zoom * 2)}
      />
    </Toolbar>
  );
}

function Heading({ plan, map }: { plan: MemoryPlan; map: BuildMap }): JSX.Element {
  const whyProjected = plan.gpus
    ? "Offsets and scratch are not on record, so the places are ours. Capture with --passes to get them."
    : "The compiler has given no addresses here, so the buffers are laid end to end.";
  const target = plan.gpus && ` on ${plan.platform}${map.limit_bytes === null ? ", whose limit is not known" : ""}`;
  const limit = map.limit_bytes && ` of ${decimal(map.limit_bytes)} (${percent(fullness(map), 1)})`;
  return (
    <header class="stage-heading">
      <h2>{map.function}</h2>
      {(plan.is_projected || map.space === "DDR") && <Badge hint={whyProjected}>projected</Badge>}
      <span class="muted ellipsis">
        {decimal(map.peak_bytes)} bytes{limit}
        {target}; at most {decimal(map.peak_live_bytes)} live, at line {map.peak_live_line}
      </span>
    </header>
  );
}
