import { ArrowLeftRight } from "lucide-preact";
import type { JSX } from "preact";
import { Button, Select, Tabs } from "../../components/controls";
import { useApp } from "../../state/app";
import type { Sides } from "../../state/comparison";
import { t } from "../../words/translate";

const KINDS = [
  { id: "runs", title: t`Runs` },
  { id: "builds", title: t`Builds` },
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
          label={t`What to compare`}
          tabs={KINDS}
          current={comparison.kind.value}
          onChange={(id) => app.update({ comparesBuilds: id === "builds" })}
        />
      )}
      <Select
        label={t`Before`}
        value={sides.before}
        options={options("before", t`Before`)}
        onChange={(before) => comparison.chooseBefore(before)}
      />
      <Button
        label={t`Swap`}
        icon={ArrowLeftRight}
        onClick={() => app.update({ before: sides.after, after: sides.before })}
      />
      <Select
        label={t`After`}
        value={sides.after}
        options={options("after", t`After`)}
        onChange={(after) => app.update({ ...sides, after })}
      />
    </>
  );
}
