// Writes small synthetic runs, for shapes that the examples do not have.

import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";

export interface InventedTask {
  name: string;
  /** Times are µs. */
  slices: [core: number, start: number, end: number][];
  /** Positions of the tasks that it waits for. */
  after?: number[];
}

export function writeRun(folder: string, coreTypes: ("aic" | "aiv" | "cpu")[], tasks: InventedTask[]): string {
  const names = [...new Set(tasks.map(({ name }) => name))];
  const slices = tasks.flatMap((task, id) => task.slices.map(([core, start, end]) => ({ id, core, start, end })));
  const records = {
    chip_swimlane_level: 1,
    metadata: {
      platform: coreTypes[0] === "cpu" ? "cpu" : undefined,
      clock_freq_hz: 1e9,
      num_cores: coreTypes.length,
      core_types: coreTypes,
    },
    aicore_tasks: slices.map(({ id, core, start, end }, at) => [core, id, at + 1, 1e9 + start * 1e3, 1e9 + end * 1e3]),
  };
  const describe = ({ name, slices }: InventedTask, id: number) => {
    const isOnCube = coreTypes[slices[0]?.[0] ?? 0] === "aic";
    const kernels = isOnCube ? [names.indexOf(name), -1, -1] : [-1, names.indexOf(name), -1];
    return { task_id: String(id), kernel_ids: kernels, block_num: slices.length };
  };
  const edges = tasks.flatMap(({ after = [] }, id) =>
    after.map((pred) => ({ pred: String(pred), succ: String(id), source: "explicit" })),
  );
  const files = {
    "chip_swimlane_records.json": records,
    "deps.json": { tasks: tasks.map(describe), tensors: [], edges },
    "name_map.json": { level: 2, callable_id_to_name: Object.fromEntries(names.entries()) },
  };
  mkdirSync(folder, { recursive: true });
  for (const [name, content] of Object.entries(files)) writeFileSync(join(folder, name), JSON.stringify(content));
  return folder;
}
