import type { JSX } from "preact";
import { Answered } from "../components/text";
import { useApp } from "../state/app";
import { DumpedTask } from "../views/details/DumpedTask";
import { FindingDetails } from "../views/details/FindingDetails";
import { FunctionDetails } from "../views/details/FunctionDetails";
import { RunDetails } from "../views/details/RunDetails";
import { SliceDetails } from "../views/details/SliceDetails";
import { TaskDetails } from "../views/details/TaskDetails";
import { MemoryDetails } from "../views/memory/panels";
import { RanksDetails } from "../views/ranks/RanksView";

/** The narrowest thing that is selected, or the run if nothing is. */
export function Details(): JSX.Element {
  const app = useApp();
  const { slice, highlight } = app.state;
  const finding = app.finding.value;
  const { functions: names, group } = highlight.value ?? {};
  const row =
    names?.length === 1 &&
    !group &&
    app.functions.value.value?.runs[0]?.functions.find((row) => row.label === names[0]);
  return (
    <div class="details" tabIndex={0}>
      {app.showsBuild.value ? (
        <>
          {finding && <FindingDetails finding={finding} />}
          {app.view.value === "memory" && <MemoryDetails />}
        </>
      ) : slice.value ? (
        <Answered reply={app.details.value}>{(details) => <SliceDetails details={details} />}</Answered>
      ) : app.state.task.value && !app.graphTask.value ? (
        <DumpedTask />
      ) : app.state.task.value ? (
        <Answered reply={app.taskDetails.value}>{(task) => <TaskDetails task={task} />}</Answered>
      ) : finding ? (
        <FindingDetails finding={finding} />
      ) : row ? (
        <FunctionDetails row={row} />
      ) : (app.board.value?.runs.length ?? 0) > 1 && app.state.run.value === null ? (
        <RanksDetails />
      ) : (
        !app.hasOnlyTables.value && <RunDetails />
      )}
    </div>
  );
}
