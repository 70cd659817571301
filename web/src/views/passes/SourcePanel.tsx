import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import { CodeView } from "../../components/code/CodeView";
import { Answered, Empty } from "../../components/text";
import { type App, useApp, useQuery } from "../../state/app";

/** The selection's file, or else one that the stage or the build names. */
function fileOf({ builds }: App): string | undefined {
  return (
    builds.sourcePlace.value?.file ??
    builds.details.value.value?.script ??
    builds.sourceMap.value.value?.chains[0]?.at(-1)?.file ??
    builds.stages.value.value?.hints[0]?.source?.file
  );
}

export function SourcePanel(): JSX.Element {
  const app = useApp();
  const { builds } = app;
  const reply = useQuery(() => {
    const [kernel, file] = [builds.kernel.value, fileOf(app)];
    return kernel && file ? { kind: "source", kernel, file } : null;
  });
  const [file, place] = [fileOf(app), builds.sourcePlace.value];
  const selected = useMemo(() => (place ? [place.line] : []), [place?.line]);
  if (!file)
    return (
      <Empty>Nothing here names a source line. PyPTO's snapshots have none; the .pto files of a whole build do.</Empty>
    );
  const isUnplaced = app.state.lines.value.length > 0 && !place;
  return (
    <Answered reply={reply}>
      {({ path, text }) => (
        <>
          <p class="panel-summary" title={`Recorded as ${file}`}>
            <span class="ellipsis">{path ?? `${file}, as recorded`}</span>
            {text.note && <strong>{text.note}</strong>}
            {isUnplaced && <strong>The selected line has no known source line.</strong>}
          </p>
          <CodeView
            label="Source"
            diff={text}
            selected={selected}
            onSelect={(_, line) => builds.select({ source: { file, line }, stage: builds.stage.value })}
          />
        </>
      )}
    </Answered>
  );
}
