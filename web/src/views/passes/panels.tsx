// The tables under a stage's text.

import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import { CodeView } from "../../components/code/CodeView";
import { codeColumn, textColumn } from "../../components/columns";
import { Table } from "../../components/Table";
import type { Column } from "../../components/table-layout";
import { Answered, Empty } from "../../components/text";
import { placeName, stageTitle } from "../../format";
import type { Diagnostic, LineEvent, LineHistory, Presence, StageRow, TextDiff, TextFind } from "../../host/types";
import { type App, useApp, useQuery } from "../../state/app";
import { t, translated } from "../../words/translate";

const EVENTS: Record<LineEvent | Presence, string> = {
  present: t`Already there`,
  introduced: t`Introduced`,
  changed: t`Changed`,
  moved: t`Moved`,
  removed: t`Removed`,
  more: t`More`,
  fewer: t`Fewer`,
};

function stageName(app: App, at: number): string {
  const row = app.builds.stages.value.value?.stages[at];
  return row ? `${row.number} ${stageTitle(row)}` : "";
}

function eventColumns<Row extends TextFind | LineHistory>(app: App, ...more: Column<Row>[]): Column<Row>[] {
  return [
    textColumn(t`Stage`, 240, (row) =>
      row.is_certain ? stageName(app, row.stage) : t`${stageName(app, row.stage)}, or earlier`,
    ),
    textColumn(t`Event`, 104, (row) => EVENTS[row.event]),
    ...more,
    codeColumn(t`Line`, (row) => row.text),
  ];
}

export function LinePanel({ filter }: { filter: string }): JSX.Element {
  const app = useApp();
  const reply = useQuery(({ builds: { at }, state: { lines, side } }) => {
    const line = lines.value[0];
    return at.value && line ? { kind: "history", at: at.value, side: side.value, line } : null;
  });
  if (app.state.lines.value.length === 0)
    return <Empty>{t`Click a line to see which stages made, changed and removed it.`}</Empty>;
  const go = ({ side, line, stage }: LineHistory) => {
    app.builds.selectLine(side, line, stage);
    app.update({ baseline: null });
  };
  return (
    <Answered reply={reply}>
      {(rows) => (
        <Table
          label={t`History`}
          rows={rows}
          filter={filter}
          columns={eventColumns(app)}
          isSelected={(row) => row.stage === app.builds.stage.value}
          onSelect={go}
        />
      )}
    </Answered>
  );
}

export function FindPanel({ filter }: { filter: string }): JSX.Element {
  const app = useApp();
  const reply = useQuery(({ builds: { kernel, focus }, state: { find } }) =>
    kernel.value && find.value
      ? { kind: "find_text", kernel: kernel.value, text: find.value, focus: focus.value }
      : null,
  );
  if (!app.state.find.value) return <Empty>{t`Type a name or an operation into “Which pass made…”.`}</Empty>;
  const go = ({ event, line, stage }: TextFind) => {
    app.builds.selectLine(event === "removed" || event === "fewer" ? "input" : "output", line, stage);
    app.update({ baseline: null });
  };
  const count = textColumn<TextFind>(t`Lines`, 96, (row) =>
    row.before === null ? String(row.after) : `${row.before} → ${row.after}`,
  );
  return (
    <Answered reply={reply}>
      {({ finds }) =>
        finds.length === 0 ? (
          <Empty>{t`No stage has that text.`}</Empty>
        ) : (
          <Table
            label={t`Finds`}
            rows={finds}
            filter={filter}
            columns={eventColumns(app, count)}
            isSelected={(row) => row.stage === app.builds.stage.value}
            onSelect={go}
          />
        )
      }
    </Answered>
  );
}

type Remark = Diagnostic & { stage?: number };

export function remarksOf(list?: { hints: Diagnostic[]; stages: StageRow[] }): Remark[] {
  return list
    ? [...list.hints, ...list.stages.flatMap(({ warnings }, stage) => warnings.map((it) => ({ ...it, stage })))]
    : [];
}

export function HintsPanel({ filter }: { filter: string }): JSX.Element {
  const app = useApp();
  const list = app.builds.stages.value.value;
  const go = ({ stage, line, source }: Remark) =>
    stage === undefined
      ? app.builds.select({ source, panel: "source" })
      : app.builds.select({ view: "passes", stage, lines: line ? [line] : [], fn: null });
  const place = ({ stage, source }: Remark) => (source ? placeName(source) : stageName(app, stage ?? -1));
  const columns: Column<Remark>[] = [
    textColumn(t`Where`, 170, place),
    textColumn(t`Rule`, 140, (row) => row.rule),
    { ...textColumn<Remark>(t`Message`, 300, (row) => row.message), grows: true },
  ];
  return (
    <Table
      label={t`Hints`}
      rows={useMemo(() => remarksOf(list), [list])}
      filter={filter}
      columns={columns}
      onSelect={go}
    />
  );
}

export function logOf({ builds }: App): string {
  const { logs = [], error } = builds.details.value.value ?? {};
  const tracebacks = [
    error,
    builds.stages.value.value?.error,
    ...(builds.stages.value.value?.stages ?? []).map((row) => row.error),
  ].map((it) => it?.traceback);
  return [logs.map(({ text }) => text).join(""), ...new Set(tracebacks)].filter(Boolean).join("\n");
}

export function LogsPanel({ filter }: { filter: string }): JSX.Element {
  const log = logOf(useApp());
  const diff = useMemo((): TextDiff => {
    // Colours meant for a terminal would show as noise.
    const lines = log
      .replace(new RegExp(`${String.fromCharCode(27)}\\[[\\d;]*m`, "g"), "")
      .trimEnd()
      .split("\n");
    const rows = lines.map((text, at) => ({ change: "same" as const, before: null, after: at + 1, text }));
    const kept = rows.filter(({ text }) => text.toLowerCase().includes(filter.toLowerCase()));
    return {
      before: null,
      after: "",
      language: "text",
      added: 0,
      removed: 0,
      note: null,
      is_input: false,
      previous_stage: null,
      rows: kept,
    };
  }, [log, filter]);
  return <CodeView label={t`Logs`} diff={diff} wraps />;
}

export function EnvironmentPanel({ filter }: { filter: string }): JSX.Element {
  const details = useApp().builds.details.value.value;
  const rows = useMemo(
    () => (details ? [["path", details.path], ["status", translated(details.status)], ...details.environment] : []),
    [details],
  );
  const columns: Column<string[]>[] = [
    textColumn(t`Name`, 170, (row) => translated(row[0] ?? "")),
    { ...textColumn<string[]>(t`Value`, 300, (row) => row[1] ?? ""), grows: true },
  ];
  return <Table label={t`Environment`} rows={rows} filter={filter} columns={columns} />;
}
