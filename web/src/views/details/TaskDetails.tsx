import { useSignal } from "@preact/signals";
import { Fragment, type JSX } from "preact";
import { Button } from "../../components/controls";
import { Facts, Swatch } from "../../components/text";
import { counted, duration, taskName } from "../../format";
import type { Argument, EdgeDetails, Fate, TaskDetails as Task, TaskName } from "../../host/types";
import { useApp } from "../../state/app";
import type { Noun } from "../../words/translate";
import { t, translated } from "../../words/translate";
import { InBuild } from "./CompiledFunction";
import { DumpedTask } from "./DumpedTask";
import { kindName } from "./task-kinds";

/** With more, the successors would lie out of sight. */
const FIRST_REASONS = 2;
const FIRST_NEIGHBOURS = 2;

const FATES: Record<Fate, string | null> = {
  needed: null,
  redundant: t`Redundant`,
  redundant_by_dataflow: t`Redundant by data flow`,
  kept_for_lifetime: t`Keeps a buffer alive`,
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
        {timing && <p class="muted">{t`${counted(timing.slices, "slice")}, spanning ${duration(timing.span_us)}`}</p>}
        <div class="actions">{timing && <Button label={t`Show on timeline`} onClick={showOnTimeline} />}</div>
      </header>
      <DumpedTask />
      <TaskNeighbours task={task} />
      <InBuild names={task.functions} />
      <TaskInGraph task={task} />
    </>
  );
}

/** What the task graph says of a task. */
export function TaskInGraph({ task }: { task: Task }): JSX.Element {
  const app = useApp();
  const paths = [task.timing?.is_on_static_path && t`static`, task.timing?.is_on_observed_path && t`observed`].filter(
    Boolean,
  );
  const early = [task.allows_early_dispatch && t`allows it`, task.eligible_for_early_dispatch && t`eligible`].filter(
    Boolean,
  );
  const neighbourhood = (
    <button
      type="button"
      class="link"
      onClick={() => app.update({ view: "graph", scope: "around", focus: task.id })}
    >{t`show`}</button>
  );
  return (
    <>
      <Facts
        title={t`In the graph`}
        facts={[
          [t`Kind`, kindName(task)],
          [t`Runtime scope`, task.manual_scope && t`manual`],
          [t`Early dispatch`, early.length > 0 && early.join(", ")],
          [t`Slack`, task.timing && duration(task.timing.slack_us)],
          [t`Critical path`, paths.length > 0 && paths.join(t` and `)],
          [t`Neighbourhood`, neighbourhood],
        ]}
      />
      {task.arguments.length > 0 && (
        <Facts
          title={t`Tensors`}
          facts={task.arguments.map((it) => [`${it.index} ${it.direction.toLowerCase()}`, describeArgument(it)])}
        />
      )}
    </>
  );
}

export function TaskNeighbours({ task }: { task: Task }): JSX.Element {
  return (
    <Fragment key={task.id}>
      <Neighbours noun="predecessor" count={task.predecessor_count} edges={task.predecessors} end="pred" />
      <Neighbours noun="successor" count={task.successor_count} edges={task.successors} end="succ" />
    </Fragment>
  );
}

function describeArgument({ tensor, data_type, shape, offset }: Argument): string {
  return (
    [tensor, data_type?.toLowerCase(), shape?.join("×"), offset && offset !== "0" && t`at ${offset}`]
      .filter(Boolean)
      .join(" ") || "–"
  );
}

function TaskLink({ task }: { task: TaskName }): JSX.Element {
  const app = useApp();
  return (
    <button
      type="button"
      class="link"
      onClick={() => app.goToTask({ run: app.task.value?.run ?? app.entry.value?.name ?? "", id: task.id })}
    >
      {taskName(task)}
    </button>
  );
}

/** Why an edge exists, and the path that implies it if one does. */
export function EdgeReasons({ edge, most = Infinity }: { edge: EdgeDetails; most?: number }): JSX.Element {
  const between = edge.implied_by ?? [];
  const fate = edge.fate && FATES[edge.fate];
  return (
    <>
      {edge.reasons.slice(0, most).map(({ source, text }, at) => (
        <p key={at}>{source === "unknown" ? translated(text) : `${translated(source)}: ${translated(text)}`}</p>
      ))}
      {edge.reasons.length > most && <p>{t`and ${edge.reasons.length - most} more`}</p>}
      {fate && (
        <p>
          {between.length > 0 ? t`${fate}. The order also follows by way of` : fate}
          {between.map((task, at) => (
            <Fragment key={task.id}>
              {at === 0 ? " " : edge.implied_by_left_out > 0 && at === between.length / 2 ? " → … → " : " → "}
              <TaskLink task={task} />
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
  noun: Noun;
  count: number;
  edges: EdgeDetails[];
  end: "pred" | "succ";
}): JSX.Element {
  const showsAll = useSignal(false);
  // Those that are not redundant say most.
  const inOrder = edges.toSorted((a, b) => Number(a.fate !== "needed") - Number(b.fate !== "needed"));
  const listed = showsAll.value ? inOrder : inOrder.slice(0, FIRST_NEIGHBOURS);
  return (
    <Facts title={counted(count, noun)}>
      {listed.map((edge) => (
        <div key={edge[end].id} class="neighbour">
          <TaskLink task={edge[end]} />
          <EdgeReasons edge={edge} most={showsAll.value ? Infinity : FIRST_REASONS} />
        </div>
      ))}
      {!showsAll.value &&
      (listed.length < edges.length || edges.some(({ reasons }) => reasons.length > FIRST_REASONS)) ? (
        <p>
          <button type="button" class="link" onClick={() => (showsAll.value = true)}>{t`Show all`}</button>
        </p>
      ) : (
        count > edges.length && <p class="muted">{t`and ${count - edges.length} more`}</p>
      )}
    </Facts>
  );
}
