import { useSignal } from "@preact/signals";
import { Scan, ZoomIn, ZoomOut } from "lucide-preact";
import type { JSX } from "preact";
import { useCommands } from "../../components/commands";
import { Button, Select, Spacer, Tabs, Toolbar } from "../../components/controls";
import { useLastSettled } from "../../components/hooks";
import { Panes } from "../../components/Splitter";
import { Answered, Empty } from "../../components/text";
import type { TensorPicture, TensorRef } from "../../host/types";
import { useApp, useQuery } from "../../state/app";
import type { Part } from "../../state/view-state";
import { t } from "../../words/translate";
import { argumentName, StatementButtons } from "../details/DumpedTask";
import { type Pair, wholeOf, zoomed } from "./frame";
import { HeatMap } from "./HeatMap";
import { InSight, UnderPointer } from "./TensorFacts";

const LAYER_TABS = [
  { id: "error", title: t`Error` },
  { id: "values", title: t`Values` },
  { id: "expected", title: t`Expected` },
] as const;

export function TensorView(): JSX.Element {
  const { dumps } = useApp();
  const tensor = dumps.tensor.value;
  if (tensor) return <Tensor key={JSON.stringify(tensor)} tensor={tensor} />;
  const advice = <Empty>{t`Select a task that has dumped arguments, and choose one of them in its details.`}</Empty>;
  return dumps.isAnyOpen.value ? <Answered reply={dumps.reply.value}>{() => advice}</Answered> : advice;
}

function Tensor({ tensor }: { tensor: TensorRef }): JSX.Element {
  const reply = useQuery(({ state: { layer, part } }) => ({
    kind: "tensor",
    tensor,
    options: { layer: layer.value, part: part.value },
  }));
  const shown = useLastSettled(reply);
  return (
    <Answered reply={shown}>
      {(picture) => <Picture tensor={tensor} picture={picture} isWaiting={!reply.value} />}
    </Answered>
  );
}

function Picture(props: { tensor: TensorRef; picture: TensorPicture; isWaiting: boolean }): JSX.Element {
  const { tensor, picture, isWaiting } = props;
  const app = useApp();
  const pointer = useSignal<Pair | null>(null);
  const whole = wholeOf(picture.size);
  // A link may name a part that the tensor does not have. The answer has the nearest that it does.
  const part = isWaiting ? (app.state.part.value ?? whole) : picture.part;
  const show = (next: Part) => app.update({ part: String(next) === String(whole) ? null : next });
  const zoom = (factor: number) => {
    const [rows, columns] = app.state.part.peek() ?? whole;
    const middle: Pair = [(rows[0] + rows[1]) / 2, (columns[0] + columns[1]) / 2];
    show(zoomed([rows, columns], picture.size, factor, pointer.peek() ?? middle));
  };
  useCommands(t`Tensor`, [
    { keys: [t`Wheel`, t`Drag`], label: t`Zoom and pan` },
    { keys: ["w", "s"], label: t`Zoom in and out`, run: (key) => zoom(key === "w" ? 0.5 : 2) },
    { keys: ["0", "f"], label: t`Fit everything`, run: () => show(whole) },
  ]);
  return (
    <div class="tensor">
      <Toolbar label={t`Tensor`}>
        <Chooser tensor={tensor} name={picture.name} />
        <span class="muted">
          {picture.shape.join("×")} {picture.data_type}
        </span>
        {picture.expected && (
          <Tabs
            label={t`Layer`}
            tabs={LAYER_TABS}
            current={picture.layer}
            onChange={(layer) => app.update({ layer })}
          />
        )}
        <Spacer />
        {tensor.of === "task" && <TaskButtons tensor={tensor} />}
        <Button label={t`Zoom in`} hint={t`Zoom in (W)`} icon={ZoomIn} onClick={() => zoom(0.5)} />
        <Button label={t`Zoom out`} hint={t`Zoom out (S)`} icon={ZoomOut} onClick={() => zoom(2)} />
        <Button label={t`Fit everything`} hint={t`Fit everything (0)`} icon={Scan} onClick={() => show(whole)} />
      </Toolbar>
      <Panes name="tensor" weights={[3, 1]}>
        {picture.positions.length === 0 ? (
          <Empty>{t`It has no elements.`}</Empty>
        ) : (
          <HeatMap {...{ picture, part, isWaiting }} onPart={show} onPointer={(place) => (pointer.value = place)} />
        )}
        <section class="details tensor-facts" tabIndex={0} aria-label={t`Values`}>
          <UnderPointer picture={picture} place={pointer.value} />
          <InSight picture={picture} />
        </section>
      </Panes>
    </div>
  );
}

/** Offers the task's other tensors, or the other outputs that differ. */
function Chooser({ tensor, name }: { tensor: TensorRef; name: string }): JSX.Element {
  const { dumps, catalog } = useApp();
  let choices: [TensorRef, string][] = [];
  if (tensor.of === "output") {
    choices = catalog.value.value?.mismatches.map((name) => [{ of: "output", name }, name]) ?? [];
  } else if (tensor.of === "task") {
    const held = dumps.task({ run: tensor.run, id: tensor.task })?.arguments.filter(({ statistics }) => statistics);
    choices = held?.map((it) => [{ ...tensor, argument: it.argument, stage: it.stage }, argumentName(it)]) ?? [];
  }
  if (choices.length < 2) return <strong>{name}</strong>;
  return (
    <Select
      label={t`Tensor`}
      value={JSON.stringify(tensor)}
      options={choices.map(([choice, text]) => [JSON.stringify(choice), text] as const)}
      onChange={(choice) => dumps.showTensor(JSON.parse(choice) as TensorRef)}
    />
  );
}

function TaskButtons({ tensor: { run, task: id } }: { tensor: Extract<TensorRef, { of: "task" }> }): JSX.Element {
  const app = useApp();
  const task = app.dumps.task({ run, id });
  const showTask = () => {
    app.show(run);
    app.goToTask({ run, id });
  };
  return (
    <>
      {task && <Button label={`${task.function} ${task.label}`} hint={t`Show the task`} onClick={showTask} />}
      {task?.wrong && <StatementButtons wrong={task.wrong} />}
    </>
  );
}
