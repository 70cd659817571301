import type { JSX } from "preact";
import { Facts } from "../../components/text";
import { useApp } from "../../state/app";
import { isPartOf } from "../../state/builds";
import { t } from "../../words/translate";

/** The way from a function to the in-core traces of it that are open. */
export function InCoreTraces({ name }: { name: string }): JSX.Element | null {
  const app = useApp();
  const traces = app.catalog.value.value?.entries.filter(
    ({ traced_function: traced }) => !!traced && (isPartOf(name, traced) || isPartOf(traced, name)),
  );
  if (!traces?.length || app.entry.value?.kind !== "run") return null;
  const show = (trace: string) => {
    app.show(trace);
    app.update({ view: "timeline", panel: "pipes" });
  };
  return (
    <Facts title={t`Inside the core`}>
      {traces.map((trace) => (
        <p key={trace.name}>
          <button type="button" class="link" onClick={() => show(trace.name)}>
            {trace.name}
          </button>
        </p>
      ))}
    </Facts>
  );
}
