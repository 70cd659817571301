// Two runs' timelines, one above the other. Each has a state of its own, and they share what zooms and what is lit.

import { effect, type Signal } from "@preact/signals";
import type { JSX } from "preact";
import { useLayoutEffect, useMemo } from "preact/hooks";
import { Panes } from "../../components/Splitter";
import type { Highlight } from "../../host/types";
import { App, AppContext, useApp, useArranged } from "../../state/app";
import { isSettled } from "../../state/resource";
import type { Span } from "../../state/view-state";
import { createViewState } from "../../state/view-state";
import { t } from "../../words/translate";
import { TimelineView } from "../timeline/TimelineView";

interface PairedTimelinesProps {
  runs: [string, string];

  highlight: Signal<Highlight | null>;
}

export function PairedTimelines({ runs, highlight }: PairedTimelinesProps): JSX.Element {
  const app = useApp();
  const window = useArranged<Span | null>(`compared window/${runs.join()}`, null);
  const sides = useMemo(
    () =>
      runs.map((board) => {
        const side = new App(app.host, { ...createViewState(), window, highlight });
        side.update({ board, squeezed: true });
        return side;
      }),
    [runs.join()],
  );
  useLayoutEffect(
    () =>
      effect(() => {
        for (const side of sides) {
          side.generation.value = app.generation.value;
          side.palette.value = app.palette.value;
        }
      }),
    [sides],
  );
  useLayoutEffect(() => {
    for (const side of sides) side.reveal.value = highlight.value && "lit";
  }, [sides, highlight.value]);
  const showAlone = (run: string) => {
    app.show(run);
    app.update({ view: "timeline", highlight: highlight.value });
  };
  const lengthsNs = sides.map(({ layout, axisZeroNs }) => (layout.value.value?.duration_ns ?? 0) - axisZeroNs.value);
  if (!sides.every(({ layout }) => isSettled(layout.value))) return <p class="empty waiting">{t`Working…`}</p>;
  return (
    <Panes name="compared timelines" isStacked>
      {sides.map((side, at) => {
        const [title, run] = [at === 0 ? t`Before` : t`After`, runs[at] ?? ""];
        return (
          <section key={`${at}/${run}`} class="paired-timeline" aria-label={title}>
            <button type="button" class="link" title={t`Open this timeline alone`} onClick={() => showAlone(run)}>
              {title}
            </button>
            <AppContext.Provider value={side}>
              <TimelineView pairing={{ lengthNs: Math.max(...lengthsNs), takesKeys: at === 0 }} />
            </AppContext.Provider>
          </section>
        );
      })}
    </Panes>
  );
}
