import type { JSX } from "preact";
import { Select } from "../../components/controls";
import { useApp } from "../../state/app";
import { ALL_STEPS } from "../../state/view-state";
import { t } from "../../words/translate";

const DEPTHS = [0, 1, 2, 3, 5, 10, ALL_STEPS];

/** How many steps of dependencies to follow from a task. The timeline and the graph share it. */
export function DepthSelect({ noun }: { noun: string }): JSX.Element {
  const app = useApp();
  const written = (depth: number) => (depth === 0 ? t`off` : depth === ALL_STEPS ? t`all` : depth);
  const options = DEPTHS.map((depth) => [String(depth), t`${noun}: ${written(depth)}`] as const);
  return (
    <Select
      label={t`Depth of dependencies`}
      value={String(app.state.depth.value)}
      options={options}
      onChange={(depth) => app.update({ depth: Number(depth) })}
    />
  );
}
