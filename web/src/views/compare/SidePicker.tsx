import { ArrowLeftRight } from "lucide-preact";
import type { JSX } from "preact";
import { Button, Select, Tabs } from "../../components/controls";
import { type App, useApp } from "../../state/app";

export interface Sides {
  before: string;
  after: string;
}

const KINDS = [
  { id: "runs", title: "Runs" },
  { id: "builds", title: "Builds" },
] as const;

function choices(app: App, kind: "runs" | "builds"): string[] {
  const catalog = app.catalog.value.value;
  return (kind === "runs" ? catalog?.run_sets.map(({ id }) => id) : catalog?.builds.map(({ name }) => name)) ?? [];
}

export function comparedKind(app: App): "runs" | "builds" {
  const wantsBuilds = app.state.comparesBuilds.value || choices(app, "runs").length < 2;
  return wantsBuilds && choices(app, "builds").length > 1 ? "builds" : "runs";
}

export function sidesOf(app: App): Sides | null {
  const ids = choices(app, comparedKind(app));
  const before = ids.find((id) => id === app.state.before.value) ?? ids[0];
  const after = ids.find((id) => id === app.state.after.value) ?? ids.find((id) => id !== before);
  return before !== undefined && after !== undefined ? { before, after } : null;
}

export function SidePicker({ sides }: { sides: Sides }): JSX.Element {
  const app = useApp();
  const kind = comparedKind(app);
  const options = (prefix: string) => choices(app, kind).map((id) => [id, `${prefix}: ${id}`] as const);
  return (
    <>
      {KINDS.every(({ id }) => choices(app, id).length > 1) && (
        <Tabs
          label="What to compare"
          tabs={KINDS}
          current={kind}
          onChange={(id) => app.update({ comparesBuilds: id === "builds" })}
        />
      )}
      <Select
        label="Before"
        value={sides.before}
        options={options("Before")}
        onChange={(before) => app.update({ ...sides, before })}
      />
      <Button
        label="Swap"
        icon={ArrowLeftRight}
        onClick={() => app.update({ before: sides.after, after: sides.before })}
      />
      <Select
        label="After"
        value={sides.after}
        options={options("After")}
        onChange={(after) => app.update({ ...sides, after })}
      />
    </>
  );
}
