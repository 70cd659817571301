import { Fragment, type JSX } from "preact";
import { Button } from "../../components/controls";
import { Facts, Swatch } from "../../components/text";
import { counted, duration, taskName } from "../../format";
import type { Argument, EdgeDetails, Fate, TaskDetails as Task, TaskName } from "../../host/types";
import { useApp } from "../../state/app";
import { kindName } from "./task-kinds";
import { InBuild } from "./CompiledFunction";
import { DumpedTask } from "./DumpedTask";

const FATES: Record<Fate, string | null> = {
  needed: null,
  redundant: "Redundant",
  redundant_by_dataflow: "Redundant by dataflow",
  kept_for_lifetime: "Kept for lifetime",
};

export function TaskDetails({ task }: { task: Task }): JSX.Element {
  const app = useApp();
  const { timing } = task;
  const showOnTimeline = () => {
    app.update({ view: "timeline" });
    if (timing) app.goTo(timing.first_slice, "zoom");
  };
  return (
    <>
      <header>
        <h2>
          <Swatch hue={task.hue} />
          {taskName(task)}
        </h2>
        {timing && (
          <p class="muted">
            {counted(timing.slices, "slice")}, spanning {duration(timing.span_us)}
          </p>
        )}
        <div class="actions">{timing && <Button label="Show on timeline" onClick={showOnTimeline} />}</div>
      </header>
      <DumpedTask />
      <InBuild names={task.functions} />
      <TaskInGraph task={task} />
    </>
  );
}

/** What the task graph says of a task. */
export function TaskInGraph({ task }: { task: Task }): JSX.Element {
  const app = useApp();
  const paths = [task.timing?.is_on_static_path && "static", task.timing?.is_on_observed_path && "observed"].filter(
    Boolean,
  );
  const early = [task.allows_early_dispatch && "allows it", task.eligible_for_early_dispatch && "eligible"].filter(
    Boolean,
  );
  const neighbourhood = (
    <button type="button" class="link" onClick={() => app.update({ view: "graph", scope: "around", focus: task.id })}>
      show
    </button>
  );
  return (
    <>
      <Facts
        title="In the graph"
        facts={[
          ["Kind", kindName(task)],
          ["Scope", task.manual_scope && "manual"],
          ["Early dispatch", early.length > 0 && early.join(", ")],
          ["Slack", task.timing && duration(task.timing.slack_us)],
          ["Critical path", paths.length > 0 && paths.join(" and ")],
          ["Neighbourhood", neighbourhood],
        ]}
      />
      {task.arguments.length > 0 && (
        <Facts
          title="Tensors"
          facts={task.arguments.map((it) => [`${it.index} ${it.direction.toLowerCase()}`, describeArgument(it)])}
        />
      )}
      <Neighbours noun="predecessor" count={task.predecessor_count} edges={task.predecessors} end="pred" />
      <Neighbours noun="successor" count={task.successor_count} edges={task.successors} end="succ" />
    </>
  );
}

function describeArgument({ tensor, data_type, shape, offset }: Argument): string {
  return (
    [tensor, data_type?.toLowerCase(), shape?.join("×"), offset && offset !== "0" && `at ${offset}`]
      .filter(Boolean)
      .join(" ") || "–"
  );
}

function TaskLink({ task, text = taskName(task) }: { task: TaskName; text?: string }): JSX.Element {
  const app = useApp();
  return (
    <button
      type="button"
      class="link"
      title={taskName(task)}
      onClick={() => app.goToTask({ run: app.task.value?.run ?? app.entry.value?.name ?? "", id: task.id })}
    >
      {text}
    </button>
  );
}

/** Why an edge exists, and the path that implies it if one does. */
export function EdgeReasons({ edge }: { edge: EdgeDetails }): JSX.Element {
  const between = edge.implied_by ?? [];
  const fate = edge.fate && FATES[edge.fate];
  return (
    <>
      {edge.reasons.map(({ source, text }, at) => (
        <p key={at}>{source === "unknown" ? text : `${source}: ${text}`}</p>
      ))}
      {fate && (
        <p>
          {fate}
          {between.length > 0 && "; implied through"}
          {between.map((task, at) => (
            <Fragment key={task.id}>
              {at === 0 ? " " : edge.implied_by_left_out > 0 && at === between.length / 2 ? " → … → " : " → "}
              <TaskLink task={task} text={task.label} />
            </Fragment>
          ))}
        </p>
      )}
    </>
  );
}

function Neighbours({
  noun,
  count,
  edges,
  end,
}: {
  noun: string;
  count: number;
  edges: EdgeDetails[];
  end: "pred" | "succ";
}): JSX.Element {
  return (
    <Facts title={counted(count, noun)}>
      {edges.map((edge) => (
        <div key={edge[end].id} class="neighbour">
          <TaskLink task={edge[end]} />
          <EdgeReasons edge={edge} />
        </div>
      ))}
      {count > edges.length && <p class="muted">and {count - edges.length} more</p>}
    </Facts>
  );
}
