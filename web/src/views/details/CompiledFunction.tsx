import type { JSX } from "preact";
import { Button } from "../../components/controls";
import { Facts, Meter, Prose } from "../../components/text";
import { counted, decimal, duration, fullness, percent, placeName, sentence } from "../../format";
import type { CompiledFunction as Compiled, FunctionTiming, KernelRef } from "../../host/types";
import { useApp, useQuery } from "../../state/app";
import { isPartOf } from "../../state/builds";
import type { ViewState } from "../../state/view-state";
import { t, translated } from "../../words/translate";

/** The way from a function of the shown run into its build. */
export function InBuild({ names }: { names: string[] }): JSX.Element | null {
  const app = useApp();
  const run = app.task.value?.run ?? app.entry.value?.name;
  const build = app.catalog.value.value?.entries.find(({ name }) => name === run)?.build;
  if (!build) return null;
  return (
    <>
      {[...new Set(names)].map((name) => (
        <CompiledFunction
          key={`${build}/${name}`}
          kernel={{ build, compilation: 0 }}
          name={name}
          title={names.length > 1 ? name : t`In the build`}
        />
      ))}
    </>
  );
}

/** The same for the function that a build's view is about. */
export function ShownFunction(): JSX.Element | null {
  const { kernel, functionName } = useApp().builds;
  const [at, name] = [kernel.value, functionName.value];
  return at && name ? (
    <CompiledFunction key={JSON.stringify([at, name])} kernel={at} name={name} title={name} showsTimes />
  ) : null;
}

interface Props {
  kernel: KernelRef;
  name: string;
  title: string;
  showsTimes?: boolean;
}

function CompiledFunction({ kernel, name, title, showsTimes }: Props): JSX.Element | null {
  const app = useApp();
  const { value: found, failure } = useQuery(() => ({ kind: "function", kernel, name }));
  if (!found) {
    return failure ? (
      <Facts title={title}>
        <p class="muted">
          <Prose text={sentence(failure.reason)} />
        </p>
      </Facts>
    ) : null;
  }
  const { source, last_stage: stage } = found;
  // Beside the memory map, the figures are those of its snapshot and platform, and a click keeps both.
  const isBesideMap = app.view.value === "memory";
  const plannedMaps = isBesideMap ? app.builds.plan.value.value?.memory : undefined;
  const memory = plannedMaps?.filter((map) => isPartOf(map.function, name)) ?? found.memory;
  const mapChoices = isBesideMap ? { mapStage: app.state.mapStage.value, platform: app.state.platform.value } : {};
  const show = (changes: Partial<ViewState>) =>
    app.builds.show(kernel.build, kernel.compilation, { fn: name, ...mapChoices, ...changes });
  const showIr = (changes: Partial<ViewState>) => show({ view: "passes", stage, baseline: "nothing", ...changes });
  return (
    <>
      <Facts title={title}>
        <div class="actions">
          <Button label={t`IR`} hint={t`Its IR after the last pass`} onClick={() => showIr({})} />
          <Button
            label={t`Passes`}
            hint={t`The passes that changed it`}
            onClick={() => show({ view: "passes", stages: "changed" })}
          />
          <Button
            label={t`Memory`}
            unavailable={memory.length === 0 && t`It has no tiles`}
            onClick={() => show({ view: "memory" })}
          />
          <Button
            label={source ? placeName(source.place) : t`Source`}
            unavailable={!source && t`Only a .pto file gives source lines, and this build has none for it`}
            onClick={() => showIr({ source: source?.place, panel: "source" })}
          />
        </div>
        {memory.map((it) => (
          <button
            key={it.function + it.space}
            type="button"
            class="list-row"
            title={t`${it.function} uses ${decimal(it.peak_bytes)} bytes`}
            onClick={() => show({ view: "memory", fn: it.function, space: it.space })}
          >
            <span class="space-name">{it.space}</span>
            <Meter share={fullness(it)} isFaulty={fullness(it) > 1} />
          </button>
        ))}
        <Hints found={found} show={showIr} />
      </Facts>
      {showsTimes && found.timings.map((timing) => <Times key={timing.run + timing.function} timing={timing} />)}
    </>
  );
}

function Hints({ found, show }: { found: Compiled; show: (changes: Partial<ViewState>) => void }): JSX.Element {
  if (!found.hints) {
    return (
      <p>
        <button
          type="button"
          class="link"
          title={t`Without a .pto file, nothing says which function a hint is about`}
          onClick={() => show({ panel: "hints" })}
        >{t`The whole build's hints`}</button>
      </p>
    );
  }
  return (
    <>
      {found.hints.map(({ source, message }, at) => (
        <div key={at} class="neighbour">
          <button type="button" class="link" onClick={() => show({ source, panel: "source" })}>
            {t`Hint at line ${source?.line ?? ""}`}
          </button>
          <p class="clamped" title={message}>
            {message}
          </p>
        </div>
      ))}
    </>
  );
}

function Times({ timing }: { timing: FunctionTiming }): JSX.Element {
  const app = useApp();
  const showLongest = () => {
    app.show(timing.run);
    app.select({ view: "timeline", highlight: { functions: [timing.function] } });
    app.goTo(timing.longest, "zoom");
  };
  const longest = (
    <button type="button" class="link" onClick={showLongest}>
      {duration(timing.max_us)}
    </button>
  );
  return (
    <Facts
      title={t`Run ${timing.run}${timing.provenance === "recorded" ? "" : `, ${translated(timing.provenance)}`}`}
      facts={[
        [timing.function, counted(timing.count, "slice")],
        [t`Total`, `${duration(timing.total_us)}, ${percent(timing.share, 1)}`],
        [t`Mean`, duration(timing.mean_us)],
        [t`Longest`, longest],
      ]}
    />
  );
}
