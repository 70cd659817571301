import { type Signal, useSignal } from "@preact/signals";
import { Download, ListFilter } from "lucide-preact";
import type { JSX } from "preact";
import { useRef } from "preact/hooks";
import { countColumn, textColumn } from "../../components/columns";
import { Button, TextBox, Toolbar } from "../../components/controls";
import { Panes } from "../../components/Splitter";
import { Table } from "../../components/Table";
import type { Column } from "../../components/table-layout";
import { Answered, Facts, Prose } from "../../components/text";
import { counted, decimal, placeName, sentence } from "../../format";
import { reasonOf } from "../../host/host";
import type { LaunchPage, LaunchRow } from "../../host/types";
import { useApp, useQuery } from "../../state/app";
import { t, translated } from "../../words/translate";

/** Pages start at multiples of this, and reach a step behind and three ahead. */
const STEP = 128;

function columnsOf({ arguments: names, rows }: LaunchPage): Column<LaunchRow>[] {
  const widthOf = (name: string, at: number) =>
    Math.min(200, 28 + 7 * Math.max(6, name.length, rows[0]?.arguments[at]?.length ?? 0));
  const work = t`Over all programs and loop trips; unknown where that depends on data`;
  return [
    countColumn("#", (row) => row.position, t`The number of the launch`),
    textColumn(t`Time`, 116, (row) => row.time?.split("T").pop() ?? null),
    textColumn(t`Role`, 100, (row) => (row.role === "plain" ? null : translated(row.role))),
    textColumn(t`Grid`, 88, (row) => row.grid),
    { ...countColumn<LaunchRow>(t`Bytes`, (row) => row.bytes, work), width: 104 },
    { ...countColumn<LaunchRow>(t`Dot flops`, (row) => row.flops, work), width: 120 },
    ...names.map((name, at) => ({
      ...textColumn<LaunchRow>(name, widthOf(name, at), (row) => row.arguments[at] ?? null),
      hint: t`An argument of the launch`,
    })),
  ];
}

export function LaunchesPanel(): JSX.Element {
  const app = useApp();
  const { builds, state } = app;
  const start = useSignal(0);
  const reply = useQuery(
    ({ builds: { kernel }, state: { where } }) =>
      kernel.value && {
        kind: "launches",
        kernel: kernel.value,
        filter: where.value,
        start: start.value,
        count: 4 * STEP,
      },
  );
  // The last page stays until the next has come.
  const last = useRef<{ page: LaunchPage; start: number; key: string }>();
  if (reply.value) {
    last.current = {
      page: reply.value,
      start: start.value,
      key: JSON.stringify([builds.kernel.value, state.where.value]),
    };
  }
  if (reply.failure) last.current = undefined;
  return (
    <>
      <Toolbar label={t`Launches`}>
        <TextBox
          label={t`Conditions, such as n>=128, x.shape[0]=8`}
          icon={ListFilter}
          isWide
          value={state.where.value}
          onChange={(where) => app.update({ where })}
        />
        <span class="muted ellipsis" role="status">
          {last.current && counted(last.current.page.total, "launch")}
        </span>
      </Toolbar>
      <Panes name="launches" weights={[2.5, 1]}>
        {last.current ? (
          <Launches {...last.current} key={last.current.key} wanted={start} />
        ) : (
          <Answered reply={reply}>{() => null}</Answered>
        )}
        {state.launch.value !== null && <ChosenLaunch />}
      </Panes>
    </>
  );
}

function Launches({ page, start, wanted }: { page: LaunchPage; start: number; wanted: Signal<number> }): JSX.Element {
  const app = useApp();
  const onScroll = (first: number) => void (wanted.value = Math.max(0, Math.floor(first / STEP) - 1) * STEP);
  const all = async () => {
    const [kernel, filter, rows] = [app.builds.kernel.value, app.state.where.value, [] as LaunchRow[]];
    for (let start = 0; kernel && start < page.total; start += 4 * STEP)
      rows.push(...(await app.host.query({ kind: "launches", kernel, filter, start, count: 4 * STEP })).rows);
    return rows;
  };
  return (
    <Table
      label={t`Launches`}
      rows={page.rows}
      columns={columnsOf(page)}
      page={{ start, total: page.total, onScroll, all }}
      isSelected={(row) => row.position === app.state.launch.value}
      onSelect={(row) => app.update({ launch: row.position })}
    />
  );
}

function ReproduceButton(): JSX.Element {
  const { host, builds, state } = useApp();
  const remarks = useSignal<string[]>([]);
  const save = async () => {
    const [kernel, position] = [builds.kernel.value, state.launch.value];
    if (!kernel || position === null) return;
    const { name, text, warnings } = await host.query({ kind: "reproducer", kernel, position });
    host.save(name, new Blob([text], { type: "text/x-python" }));
    remarks.value = warnings;
  };
  return (
    <>
      <Button
        label={t`Save a reproducer`}
        hint={t`A script that replays this launch on its own`}
        icon={Download}
        spelt
        onClick={() => void save().catch((error) => (remarks.value = [sentence(reasonOf(error))]))}
      />
      {remarks.value.map((remark) => (
        <p key={remark} role="alert">
          <Prose text={remark} />
        </p>
      ))}
    </>
  );
}

function ChosenLaunch(): JSX.Element {
  const position = useApp().state.launch.value;
  const reply = useQuery(({ builds: { kernel }, state: { launch } }) =>
    kernel.value && launch.value !== null ? { kind: "launch", kernel: kernel.value, position: launch.value } : null,
  );
  return (
    <section tabIndex={0} class="launch-details details" aria-label={t`Launch`}>
      <Answered reply={reply}>
        {({ arguments: all, stack }) => (
          <>
            <header>
              <h2>{t`Launch ${decimal(position ?? 0)}`}</h2>
              <ReproduceButton key={position} />
            </header>
            {all.map(([name, facts]) => (
              <Facts key={name} title={name} facts={facts} />
            ))}
            <Facts title={t`Stack`} facts={stack.map((it) => [it.name, placeName(it)])} />
          </>
        )}
      </Answered>
    </section>
  );
}
