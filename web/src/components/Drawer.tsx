import { useSignal, useSignalEffect } from "@preact/signals";
import { ChevronDown, ChevronUp, ListFilter } from "lucide-preact";
import type { ComponentChildren, ComponentType, JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { useCommands } from "./commands";
import { Button, Spacer, Tabs, TextBox, Toolbar } from "./controls";
import { Splitter } from "./Splitter";
import { useApp, useArranged } from "../state/app";

/** Past this height of the window, all that is gained goes to the view. */
const TALLEST = 920;

export interface Panel {
  id: string;
  title: string;
  Content: ComponentType<{ filter: string }>;
  /** Whether it takes no filter. */
  isWhole?: boolean;
}

interface DrawerProps {
  panels: (Panel | false)[];
  /** Of the window's height, at first. */
  share: number;
  /** With no view above, it takes all the room. */
  isAlone?: boolean;
  children?: ComponentChildren;
}

/** The tables under a view. */
export function Drawer({ panels: candidates, share, isAlone, children }: DrawerProps): JSX.Element | null {
  const app = useApp();
  const height = useSignal(Math.round(Math.min(TALLEST, innerHeight) * share));
  useSignalEffect(() => {
    // An editor's pane often shrinks after it has opened, and the view above must keep its part.
    let before = innerHeight;
    const follow = () => {
      if (before > 0 && innerHeight > 0) height.value = Math.round((height.peek() * innerHeight) / before);
      before = innerHeight || before;
    };
    addEventListener("resize", follow);
    return () => removeEventListener("resize", follow);
  });
  const isOpen = useArranged(app.showsBuild.value ? "a build's tables are open" : "a run's tables are open", true);
  useCommands("Tables", [{ keys: ["q"], label: "Show or hide the tables", run: () => (isOpen.value = !isOpen.value) }]);
  const askedFor = app.state.panel.value;
  const lastAskedFor = useRef(askedFor);
  useLayoutEffect(() => {
    if (askedFor !== null && askedFor !== lastAskedFor.current) isOpen.value = true;
    lastAskedFor.current = askedFor;
  }, [askedFor]);

  const panels = candidates.filter((panel) => !!panel);
  const panel = panels.find(({ id }) => id === app.state.panel.value) ?? panels[0];
  const filter = useArranged(`filter/${panel?.id ?? ""}/${app.shown.value ?? ""}`, "");
  if (!panel) return null;
  const show = (id: string) => {
    isOpen.value = true;
    app.update({ panel: id });
  };
  return (
    <>
      {isOpen.value && !isAlone && <Splitter label="Height of the tables" pane="below" size={height} />}
      <section
        class="drawer"
        aria-label="Tables"
        style={isAlone ? { flex: 1 } : { height: isOpen.value ? height.value : undefined }}
      >
        <Toolbar label="Tables">
          <Tabs label="Tables" tabs={panels} current={isOpen.value ? panel.id : undefined} onChange={show} />
          <Spacer />
          {children}
          {isOpen.value && !panel.isWhole && (
            <TextBox label="Filter" icon={ListFilter} value={filter.value} onChange={(text) => (filter.value = text)} />
          )}
          <Button
            label={isOpen.value ? "Hide the tables" : "Show the tables"}
            icon={isOpen.value ? ChevronDown : ChevronUp}
            onClick={() => (isOpen.value = !isOpen.value)}
          />
        </Toolbar>
        {isOpen.value && <panel.Content key={`${panel.id}/${app.shown.value}`} filter={filter.value} />}
      </section>
    </>
  );
}
