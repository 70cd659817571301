import { ChevronDown, ChevronUp, ListFilter } from "lucide-preact";
import type { ComponentChildren, ComponentType, JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { clamp } from "../format";
import { useApp, useArranged, usePreference } from "../state/app";
import { t } from "../words/translate";
import { useCommands } from "./commands";
import { Button, Spacer, Tabs, TextBox, Toolbar } from "./controls";
import { useWindowSize } from "./hooks";
import { Handle } from "./Splitter";

/** Past this height of the window, all that is gained goes to the view. */
const TALLEST = 920;

export interface Panel {
  id: string;
  title: string;
  Content: ComponentType<{ filter: string }>;
  /** Whether it takes no filter. */
  isWhole?: boolean;
  /** Whether it has only a line of advice to show, and so needs no height. */
  isEmpty?: boolean;
}

interface DrawerProps {
  /** Under which its height is remembered. */
  name: string;
  panels: (Panel | false)[];
  /** Of the window's height, at first. */
  share: number;
  /** With no view above, it takes all the room. */
  isAlone?: boolean;
  /** Whether the view above has no room to spare, so that it starts closed. */
  isCramped?: boolean;
  /** The controls beside the tabs, for the panel that is shown. */
  children?: (shownId: string) => ComponentChildren;
}

/** The tables under a view. */
export function Drawer(props: DrawerProps): JSX.Element | null {
  const { name, panels: candidates, share, isAlone, isCramped, children } = props;
  const app = useApp();
  const chosenShare = usePreference<number | null>(`height of the tables/${name}`, null);
  const windowHeight = useWindowSize().height;
  const height = Math.round(
    chosenShare.value === null ? Math.min(TALLEST, windowHeight) * share : windowHeight * chosenShare.value,
  );
  const beginResizing = () => (moved: number) =>
    (chosenShare.value = clamp((height - moved) / windowHeight, 0.12, 0.75));
  const owner = isCramped ? "a cramped view" : app.showsBuild.value ? "a build" : "a run";
  const wantsOpen = useArranged<boolean | null>(`${owner}'s tables are open`, null);
  const isOpen = wantsOpen.value ?? (!isCramped || app.state.panel.value !== null);
  useCommands(t`Tables`, [{ keys: ["q"], label: t`Show or hide the tables`, run: () => (wantsOpen.value = !isOpen) }]);
  const askedFor = app.state.panel.value;
  const lastAskedFor = useRef(askedFor);
  useLayoutEffect(() => {
    if (askedFor !== null && askedFor !== lastAskedFor.current) wantsOpen.value = true;
    lastAskedFor.current = askedFor;
  }, [askedFor]);

  const panels = candidates.filter((panel) => !!panel);
  const panel = panels.find(({ id }) => id === app.state.panel.value) ?? panels[0];
  const filter = useArranged(`filter/${panel?.id ?? ""}/${app.shown.value ?? ""}`, "");
  if (!panel) return null;
  const hasHeight = isOpen && !panel.isEmpty;
  const show = (id: string) => {
    wantsOpen.value = true;
    app.update({ panel: id });
  };
  return (
    <>
      {hasHeight && !isAlone && (
        <Handle label={t`Height of the tables`} isStacked share={height / windowHeight} begin={beginResizing} />
      )}
      <section
        class="drawer"
        aria-label={t`Tables`}
        style={isAlone ? { flex: 1 } : { height: hasHeight ? height : undefined }}
      >
        <Toolbar label={t`Tables`}>
          <Tabs label={t`Tables`} tabs={panels} current={isOpen ? panel.id : undefined} onChange={show} />
          <Spacer />
          {children?.(panel.id)}
          {hasHeight && !panel.isWhole && (
            <TextBox
              label={t`Filter`}
              icon={ListFilter}
              value={filter.value}
              onChange={(text) => (filter.value = text)}
            />
          )}
          <Button
            label={isOpen ? t`Hide the tables` : t`Show the tables`}
            icon={isOpen ? ChevronDown : ChevronUp}
            onClick={() => (wantsOpen.value = !isOpen)}
          />
        </Toolbar>
        {isOpen && <panel.Content key={`${panel.id}/${app.shown.value}`} filter={filter.value} />}
      </section>
    </>
  );
}
