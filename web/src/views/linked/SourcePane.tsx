import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import { CodeView } from "../../components/code/CodeView";
import { Select, Spacer, Toolbar } from "../../components/controls";
import { Answered, Empty } from "../../components/text";
import { fileName } from "../../format";
import type { LineLinks, ReportLine, SourcePlace } from "../../host/types";
import { useApp } from "../../state/app";
import { instructionCounts } from "../../state/links";
import { t } from "../../words/translate";

interface SourcePaneProps {
  /** Of the other panes, with their stages' names. */
  links: (LineLinks | undefined)[];
  names: string[];
  place: SourcePlace | undefined;
  report: ReportLine[];
}

export function SourcePane({ links, names, place, report }: SourcePaneProps): JSX.Element {
  const app = useApp();
  const { builds, state } = app;
  const chains = links.flatMap((it) => it?.chains ?? []);
  // The kernel's own file comes first.
  const isLibrary = ({ file }: SourcePlace) => Number(file.includes("site-packages"));
  const frames = [
    ...chains.flatMap((chain) => chain.slice(-1)).sort((a, b) => isLibrary(a) - isLibrary(b)),
    ...chains.flat(),
    ...(place ? [place] : []),
  ];
  const files = [...new Set(frames.map(({ file }) => file))];
  const file = place?.file ?? files[0];
  const reply = useMemo(
    () =>
      app.resource(() => (builds.kernel.value && file ? { kind: "source", kernel: builds.kernel.value, file } : null)),
    [file],
  ).value;
  const counts = links.map((it) => instructionCounts(it, file ?? "", state.innermost.value));
  const widths = counts.map((own) => String(Math.max(0, ...own.values())).length + 1);
  const rows = report.filter((row) => row.file === file);
  const labels = new Map(rows.map((row) => [row.line, ` ${row.findings.length > 0 ? "!" : " "}${row.label}`]));
  const labelWidth = Math.max(0, ...[...labels.values()].map((label) => label.length));
  const notes = {
    width: widths.reduce((sum, width) => sum + width, labelWidth),
    of: (line: number) =>
      counts.map((own, at) => String(own.get(line) ?? "").padStart(widths[at] ?? 0)).join("") +
      (labels.get(line) ?? "").padEnd(labelWidth),
  };
  const lines = frames.filter((it) => it.file === file).map(({ line }) => line);
  return (
    <section class="linked-pane">
      <Toolbar label={t`Source file`}>
        {file && (
          <Select
            label={t`Source file`}
            value={file}
            options={files.map((it) => [it, fileName(it)] as const)}
            onChange={(file) => builds.select({ source: frames.find((it) => it.file === file) ?? null })}
          />
        )}
        <Spacer />
        <span class="muted ellipsis" title={reply.value?.path ?? t`${file ?? ""}, as recorded`}>
          {reply.value?.text.note ?? t`Instructions in ${names.join(", ")}`}
        </span>
      </Toolbar>
      {file ? (
        <Answered reply={reply}>
          {({ text }) => (
            <CodeView
              label={t`Source`}
              diff={text}
              wraps
              notes={notes}
              selected={place ? [place.line] : []}
              startLine={lines[0]}
              onSelect={(_, line) => builds.select({ source: { file, line } })}
            />
          )}
        </Answered>
      ) : (
        <Empty>{links.includes(undefined) ? t`Working…` : t`These stages name no source line.`}</Empty>
      )}
    </section>
  );
}
