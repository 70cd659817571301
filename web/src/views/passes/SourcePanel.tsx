import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import { CodeView } from "../../components/code/CodeView";
import { Answered } from "../../components/text";
import { type App, useApp, useQuery } from "../../state/app";
import { t } from "../../words/translate";

/** The selection's file, or else one that the stage or the build names. */
function sourceFileOf({ builds }: App): string | undefined {
  return (
    builds.sourcePlace.value?.file ??
    builds.details.value.value?.script ??
    builds.sourceMap.value.value?.chains[0]?.at(-1)?.file ??
    builds.stages.value.value?.hints[0]?.source?.file
  );
}

/** The hints are asked first, because each stage has a source map of its own, which can be a megabyte. */
export function hasSource(app: App): boolean {
  return app.builds.stages.value.value?.hints[0]?.source != null || sourceFileOf(app) !== undefined;
}

export function SourcePanel(): JSX.Element | null {
  const app = useApp();
  const { builds } = app;
  const reply = useQuery(() => {
    const [kernel, file] = [builds.kernel.value, sourceFileOf(app)];
    return kernel && file ? { kind: "source", kernel, file } : null;
  });
  const [file, place] = [sourceFileOf(app), builds.sourcePlace.value];
  const selected = useMemo(() => (place ? [place.line] : []), [place?.line]);
  if (!file) return null;
  const isUnplaced = app.state.lines.value.length > 0 && !place;
  return (
    <Answered reply={reply}>
      {({ path, text }) => (
        <>
          <p class="panel-summary" title={t`Recorded as ${file}`}>
            <span class="ellipsis">{path ?? t`${file}, as recorded`}</span>
            {text.note && <strong>{text.note}</strong>}
            {isUnplaced && <strong>{t`The selected line has no known source line.`}</strong>}
          </p>
          <CodeView
            label={t`Source`}
            diff={text}
            selected={selected}
            onSelect={(_, line) => builds.select({ source: { file, line }, stage: builds.stage.value })}
          />
        </>
      )}
    </Answered>
  );
}
