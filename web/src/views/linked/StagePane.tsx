import { ArrowDown, ArrowUp, X } from "lucide-preact";
import type { JSX } from "preact";
import { useMemo, useRef } from "preact/hooks";
import { type CodeHandle, CodeView } from "../../components/code/CodeView";
import { Button, Select, Spacer, Toolbar } from "../../components/controls";
import { Answered } from "../../components/text";
import { counted, stageTitle } from "../../format";
import type { LineLinks, SourcePlace } from "../../host/types";
import { useApp, useQuery } from "../../state/app";
import { linesFrom } from "../../state/links";
import { t } from "../../words/translate";

interface StagePaneProps {
  /** It is the component's key too, so it never changes. */
  stage: number;
  panes: number[];
  links: LineLinks | undefined;
  place: SourcePlace | undefined;
  wraps: boolean;
}

export function StagePane({ stage, panes, links, place, wraps }: StagePaneProps): JSX.Element {
  const app = useApp();
  const { builds, state } = app;
  const code = useRef<CodeHandle>(null);
  const reply = useQuery(
    ({ builds: { kernel, focus } }) =>
      kernel.value && { kind: "text", at: { ...kernel.value, stage }, baseline: "nothing", focus: focus.value },
  );
  const lit = useMemo(
    () => (place ? linesFrom(links, place, state.innermost.value) : []),
    [links, place, state.innermost.value],
  );
  const titles = (builds.stages.value.value?.stages ?? []).map((row, at) => [String(at), stageTitle(row)] as const);
  const nothingLit = lit.length === 0 && t`No line is highlighted`;
  return (
    <section class="linked-pane">
      <Toolbar label={t`Stage`}>
        <Select
          label={t`Stage`}
          value={String(stage)}
          options={titles}
          onChange={(other) => app.update({ panes: panes.map((at) => (at === stage ? Number(other) : at)) })}
        />
        <span class="muted ellipsis">
          {links?.lines.length === 0 ? t`names no source` : place && counted(lit.length, "line")}
        </span>
        <Spacer />
        <Button
          label={t`Previous highlighted lines`}
          icon={ArrowUp}
          unavailable={nothingLit}
          onClick={() => code.current?.step(-1)}
        />
        <Button
          label={t`Next highlighted lines`}
          icon={ArrowDown}
          unavailable={nothingLit}
          onClick={() => code.current?.step(1)}
        />
        <Button
          label={t`Close`}
          icon={X}
          unavailable={panes.length === 1 && t`It is the only stage`}
          onClick={() => app.update({ panes: panes.filter((at) => at !== stage) })}
        />
      </Toolbar>
      <Answered reply={reply}>
        {(text) => (
          <CodeView
            // The line to start at comes with the links, which may be later than the text.
            key={links === undefined}
            label={titles[stage]?.[1] ?? ""}
            diff={text}
            wraps={wraps}
            foldsTypes={state.foldTypes.value}
            lit={lit}
            selected={state.stage.value === stage ? builds.outputLines.value : []}
            startLine={links?.lines.find(([, , isInstruction]) => isInstruction)?.[0]}
            onSelect={(_, line) => builds.selectLine("output", line, stage)}
            handle={code}
          />
        )}
      </Answered>
    </section>
  );
}
