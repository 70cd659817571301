import { ArrowLeftRight } from "lucide-preact";
import type { JSX } from "preact";
import { Button, Select, Tabs } from "../../components/controls";
import { useApp } from "../../state/app";
import type { Sides } from "../../state/comparison";

const KINDS = [
  { id: "runs", title: "Runs" },
  { id: "builds", title: "Builds" },
] as const;

export function SidePicker({ sides }: { sides: Sides }): JSX.Element {
  const app = useApp();
  const { comparison } = app;
  const options = (side: keyof Sides, prefix: string) =>
    comparison.choices(side).map((id) => [id, `${prefix}: ${id}`] as const);
  return (
    <>
      {comparison.offersBothKinds.value && (
        <Tabs
          label="What to compare"
          tabs={KINDS}
          current={comparison.kind.value}
          onChange={(id) => app.update({ comparesBuilds: id === "builds" })}
        />
      )}
      <Select
        label="Before"
        value={sides.before}
        options={options("before", "Before")}
        onChange={(before) => comparison.chooseBefore(before)}
      />
      <Button
        label="Swap"
        icon={ArrowLeftRight}
        onClick={() => app.update({ before: sides.after, after: sides.before })}
      />
      <Select
        label="After"
        value={sides.after}
        options={options("after", "After")}
        onChange={(after) => app.update({ ...sides, after })}
      />
    </>
  );
}
