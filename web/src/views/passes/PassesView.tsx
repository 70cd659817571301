import type { JSX } from "preact";
import { Splitter } from "../../components/Splitter";
import { Answered, Empty } from "../../components/text";
import { useApp, usePreference } from "../../state/app";
import { KernelPicker, StageList } from "./StageList";
import { StageText } from "./StageText";

export function NoBuild(): JSX.Element {
  return (
    <Empty>
      There is no compiler output. PyPTO writes it with RunConfig(dump_passes=True), TileLang with TL_LOWER_TRACE=both,
      LLVM with -print-after-all, and Triton keeps it in ~/.triton/cache.
    </Empty>
  );
}

export function PassesView({ isNarrow, drawer }: { isNarrow: boolean; drawer: JSX.Element }): JSX.Element {
  const { builds } = useApp();
  const width = usePreference("width of the stages", 360);
  if (!builds.info.value) return <NoBuild />;
  return (
    <>
      {builds.details.value.failure && <KernelPicker />}
      <Answered reply={builds.details.value}>
        {({ compilations, status }) => (
          <div class={isNarrow ? "panes stacked" : "panes"}>
            {compilations.length > 0 && (
              <>
                <section class="list-pane" aria-label="Stages" style={isNarrow ? {} : { width: width.value }}>
                  <StageList />
                </section>
                {!isNarrow && <Splitter label="Width of the stages" pane="left" size={width} />}
              </>
            )}
            <div class="main-pane">
              {compilations.length > 0 ? (
                <StageText />
              ) : (
                <Empty>
                  {status === "running"
                    ? "Nothing has been compiled yet."
                    : "No compilation was recorded. The logs may say why."}
                </Empty>
              )}
              {drawer}
            </div>
          </div>
        )}
      </Answered>
    </>
  );
}
