import type { JSX } from "preact";
import { Button } from "../../components/controls";
import { SeverityIcon } from "../../components/findings";
import { Facts, Prose, ShortenedInMiddle } from "../../components/text";
import { counted, duration, placeName, roughDuration } from "../../format";
import type { Finding, SourcePlace } from "../../host/types";
import { useApp } from "../../state/app";
import { likeFindings, showFinding } from "../../state/findings";
import { findingTitle, t } from "../../words/translate";
import { InBuild } from "./CompiledFunction";

const MAX_FUNCTIONS = 3;
const MAX_ALIKE = 50;

/** Its place in the user's own code, as the finding or the line that it selects names it. */
function useSourcePlace({ build, location }: Finding): SourcePlace | null {
  const { builds, showsBuild } = useApp();
  if (!build) return null;
  const kernel = builds.kernel.value;
  const isShown = kernel?.build === build.name && kernel.compilation === build.compilation;
  const stage = isShown ? builds.stages.value.value?.stages[build.stage ?? -1] : undefined;
  // A snapshot is Python too.
  const isOutsideStage = build.stage === null || (stage && stage.location?.file !== location?.file);
  if (location?.line && location.file.endsWith(".py") && isOutsideStage)
    return { file: location.file, line: location.line };
  return showsBuild.value ? builds.sourcePlace.value : null;
}

function Alike({ finding }: { finding: Finding }): JSX.Element | null {
  const app = useApp();
  const group =
    likeFindings(app, app.rankedFindings.value).find((own) => own.some(([, member]) => member === finding)) ?? [];
  if (group.length < 2) return null;
  const nameOf = ({ run, build, location }: Finding) => {
    if (!build) return run ?? "";
    const place = location?.line ? placeName({ file: location.file, line: location.line }) : build.function;
    return [t`kernel ${build.compilation + 1}`, place].filter(Boolean).join(", ");
  };
  return (
    <Facts title={t`All ${group.length} of this kind`}>
      {group.slice(0, MAX_ALIKE).map(([index, member]) => (
        <button
          key={index}
          type="button"
          class="list-row"
          aria-current={member === finding}
          title={member.message}
          onClick={() => showFinding(app, [index, member])}
        >
          <ShortenedInMiddle text={nameOf(member)} />
          {member.at_stake_us !== null && <span class="number muted">{roughDuration(member.at_stake_us)}</span>}
        </button>
      ))}
      {group.length > MAX_ALIKE && <p class="muted">{t`and ${group.length - MAX_ALIKE} more`}</p>}
    </Facts>
  );
}

export function FindingDetails({ finding }: { finding: Finding }): JSX.Element {
  const app = useApp();
  const { location, remedy, at_stake_us, run, evidence } = finding;
  const source = useSourcePlace(finding);
  const { stretches, window_us, functions = [] } = evidence ?? {};
  const showSource = () => app.update({ source, panel: app.view.value === "source" ? "details" : "source" });
  return (
    <>
      <header>
        <h2>
          <SeverityIcon finding={finding} />
          {findingTitle(finding.code)}
        </h2>
        <p lang="en">
          <Prose text={finding.message} />
        </p>
        {stretches && (
          <p class="muted">
            {stretches.count > stretches.longest_us.length
              ? t`The longest ${stretches.longest_us.length} of its ${counted(stretches.count, "stretch")} are shaded.`
              : t`Its ${counted(stretches.count, "stretch")} are shaded.`}
          </p>
        )}
        <div class="actions">
          {source && <Button label={placeName(source)} hint={t`Show its source line`} onClick={showSource} />}
          {stretches && window_us && run && (
            <Button
              label={t`Zoom to the worst`}
              onClick={() =>
                app.showStretch(run, window_us, { finding: app.state.finding.value, run: app.state.run.value })
              }
            />
          )}
        </div>
      </header>
      {remedy && (
        <Facts title={t`What to do`}>
          <p lang="en">
            <Prose text={remedy} />
          </p>
        </Facts>
      )}
      <Alike finding={finding} />
      {!finding.build && <InBuild names={functions.slice(0, MAX_FUNCTIONS)} />}
      <Facts
        facts={[
          [finding.is_lower_bound ? t`Lower bound` : t`Time lost`, at_stake_us !== null && duration(at_stake_us)],
          [t`Run`, run],
          [t`Build`, finding.build?.name],
          [t`File`, location?.file],
          [t`Line`, location?.line],
          [t`Finding code`, finding.code],
        ]}
      />
    </>
  );
}

export function SelectedFinding(): JSX.Element {
  const finding = useApp().finding.value;
  return (
    <div class="details" tabIndex={0}>
      {finding && <FindingDetails finding={finding} />}
    </div>
  );
}
