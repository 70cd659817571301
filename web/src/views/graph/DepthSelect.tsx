import type { JSX } from "preact";
import { Select } from "../../components/controls";
import { useApp } from "../../state/app";

const DEPTHS = [0, 1, 2, 3, 5, 10];

/** How many steps of dependencies to follow from a task. The timeline and the graph share it. */
export function DepthSelect({ noun }: { noun: string }): JSX.Element {
  const app = useApp();
  const options = DEPTHS.map((depth) => [String(depth), `${noun}: ${depth || "off"}`] as const);
  return (
    <Select
      label="Depth of dependencies"
      value={String(app.state.depth.value)}
      options={options}
      onChange={(depth) => app.update({ depth: Number(depth) })}
    />
  );
}
