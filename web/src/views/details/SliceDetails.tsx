import type { JSX } from "preact";
import { Button } from "../../components/controls";
import { type Fact, Facts, Swatch } from "../../components/text";
import { duration, time } from "../../format";
import type { Field, FieldValue, Link, SliceDetails as Slice } from "../../host/types";
import { useApp } from "../../state/app";
import { t, translated, translatedParts } from "../../words/translate";
import { CompiledAs } from "../gpu/Compiled";
import { InBuild } from "./CompiledFunction";
import { DumpedTask } from "./DumpedTask";
import { InCoreTraces } from "./InCoreTraces";
import { sliceActions } from "./slice-actions";
import { TaskInGraph, TaskNeighbours } from "./TaskDetails";

function written(value: FieldValue, zeroNs: number): string {
  if ("text" in value) return value.text;
  return "time_ns" in value ? time(value.time_ns - zeroNs) : duration(value.duration_us);
}

function factOf(section: string, { name, value }: Field, axisZeroNs: number): Fact {
  const text = written(value, axisZeroNs);
  if (section === "Arguments") return [name, text, t`As the trace recorded it`];
  const coreKind = /^Mean on (.*)/.exec(name)?.[1];
  if (coreKind) return [t`Mean on ${coreKind}`, text, t`The mean duration of the task's slices on this kind of core`];
  return [translated(name), text];
}

export function SliceDetails({ details }: { details: Slice }): JSX.Element {
  const app = useApp();
  const run = app.runToKeep(details.placed.slice.run);
  return (
    <>
      <header>
        <h2>
          <Swatch hue={details.hue} />
          {details.name}
        </h2>
        <p class="muted">{[run ?? [], translatedParts(details.lane)].flat().join(" · ")}</p>
        {details.duration_us !== null && <p class="headline">{duration(details.duration_us)}</p>}
        <div class="actions">
          {sliceActions(app, details).map(({ label, run }) => (
            <Button key={label} label={label} onClick={run} />
          ))}
          {app.entry.value?.kind === "cycles" && (
            <Button label={t`Show its C`} onClick={() => app.update({ panel: "c" })} />
          )}
        </div>
      </header>
      <DumpedTask />
      {app.taskDetails.value.value && <TaskNeighbours task={app.taskDetails.value.value} />}
      {details.task && <InBuild names={[details.name]} />}
      <CompiledAs label={details.name} />
      <InCoreTraces name={details.name} />
      {details.sections.map(({ title, fields }) => (
        <Facts
          key={title}
          title={translated(title)}
          facts={fields.map((field) => factOf(title, field, app.axisZeroNs.value))}
        />
      ))}
      {app.taskDetails.value.value && <TaskInGraph task={app.taskDetails.value.value} />}
      <Links title={t`Flows in`} links={details.links.filter((link) => link.is_incoming)} />
      <Links title={t`Flows out`} links={details.links.filter((link) => !link.is_incoming)} />
    </>
  );
}

function Links({ title, links }: { title: string; links: Link[] }): JSX.Element | null {
  const app = useApp();
  const target = (link: Link) => (
    <button type="button" class="link" onClick={() => app.goTo(link.other)}>
      {link.other_name}
    </button>
  );
  return links.length === 0 ? null : <Facts title={title} facts={links.map((link) => [link.name, target(link)])} />;
}
