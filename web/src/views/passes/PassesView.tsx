import type { JSX } from "preact";
import { Panes } from "../../components/Splitter";
import { Answered, Empty } from "../../components/text";
import { useApp } from "../../state/app";
import { t } from "../../words/translate";
import { KernelPicker, StageList } from "./StageList";
import { StageText } from "./StageText";
import { VerdictSummary } from "./Verdicts";

export function NoBuild(): JSX.Element {
  return (
    <Empty>{t`There is no compiler output. PyPTO writes it with RunConfig(dump_passes=True), TileLang with TL_LOWER_TRACE=both, LLVM with -print-after-all, and Triton keeps it in ~/.triton/cache.`}</Empty>
  );
}

export function PassesView({ isNarrow, drawer }: { isNarrow: boolean; drawer: JSX.Element }): JSX.Element {
  const { builds } = useApp();

  if (!builds.info.value) return <NoBuild />;
  return (
    <>
      {builds.details.value.failure && <KernelPicker />}
      <Answered reply={builds.details.value}>
        {({ compilations, status }) => (
          <Panes
            name="passes"
            isStacked={isNarrow}
            weights={compilations.length > 0 ? (isNarrow ? [1, 2] : [1, 2.6]) : []}
          >
            {compilations.length > 0 && (
              <section class="list-pane" aria-label={t`Stages`}>
                <StageList />
              </section>
            )}
            <div class="main-pane">
              <VerdictSummary />
              {compilations.length > 0 ? (
                <StageText />
              ) : (
                <Empty>
                  {status === "running"
                    ? t`Nothing has been compiled yet.`
                    : t`No compilation was recorded. The logs may say why.`}
                </Empty>
              )}
              {drawer}
            </div>
          </Panes>
        )}
      </Answered>
    </>
  );
}
