import { ChevronDown, ChevronUp } from "lucide-preact";
import type { JSX } from "preact";
import { Button } from "../components/controls";
import { SeverityIcon } from "../components/findings";
import { useWindowSize } from "../components/hooks";
import { Prose } from "../components/text";
import { counted, decimal, roughDuration, sentence } from "../format";
import type { Finding } from "../host/types";
import { App, useApp, useArranged, usePreference } from "../state/app";
import type { NumberedFinding } from "../state/findings";
import { likeFindings, showFinding } from "../state/findings";
import { isSettled } from "../state/resource";
import { definitionOf } from "../words/terms";
import { findingTitle, t } from "../words/translate";

const MOST_LISTED = 200;
/** A lower window needs its height for the view, and shows only the first finding. */
const TALL_WINDOW = 860;

/** Which runs or kernels a row is about, if the view does not say so. */
function subjectOf(app: App, group: NumberedFinding[], isElsewhere: boolean): string {
  const finding = group[0]?.[1];
  const runs = new Set(group.map(([, { run }]) => run));
  if (finding?.build)
    return [isElsewhere && finding.build.name, group.length > 1 && `×${group.length}`].filter(Boolean).join(" ");
  if (runs.size > 1) return t`${finding?.run ?? ""} and ${counted(runs.size - 1, "other rank")}`;
  const needsName = isElsewhere || (app.board.value?.runs.length ?? 0) > 1;
  return needsName && finding?.run && !finding.message.startsWith(finding.run) ? finding.run : "";
}

/** Some messages start with the words of their title. */
function withoutTitle({ code, message }: Finding): string {
  const start = `${findingTitle(code)}: `;
  return message.startsWith(start) ? sentence(message.slice(start.length)) : message;
}

/** The worst of some findings that are alike. Its details list the others. */
function FindingRow({ group, isElsewhere }: { group: NumberedFinding[]; isElsewhere: boolean }): JSX.Element | null {
  const app = useApp();
  const [worst] = group;
  if (!worst) return null;
  const [index, finding] = worst;
  const subject = subjectOf(app, group, isElsewhere);
  const isShown = app.state.finding.value === index && !app.state.slice.value;
  const stake = finding.at_stake_us !== null && roughDuration(finding.at_stake_us);
  return (
    <button
      type="button"
      class="list-row"
      aria-current={group.some(([own]) => own === app.state.finding.value)}
      title={finding.message}
      onClick={() => (isShown ? app.select() : showFinding(app, worst))}
    >
      <SeverityIcon finding={finding} />
      <strong>{findingTitle(finding.code)}</strong>
      {subject && <span class="subject ellipsis">{subject}</span>}
      <span class="ellipsis muted" lang="en">
        <Prose text={withoutTitle(finding)} />
      </span>
      {stake && (
        <span class="number muted" title={definitionOf(finding.is_lower_bound ? t`Lower bound` : t`Time lost`)}>
          {finding.is_lower_bound ? t`lower bound ${stake}` : stake}
        </span>
      )}
    </button>
  );
}

/** The one list of findings. It starts with the few that matter most to what is shown. */
export function Findings(): JSX.Element {
  const app = useApp();
  const isFolded = usePreference("findings are folded", false);
  const showsAll = useArranged("all findings are shown", false);
  const chiefCount = useWindowSize().height < TALL_WINDOW ? 1 : 3;
  const isOwn = ([, finding]: NumberedFinding) => app.isAboutShown(finding);
  // The memory map says this itself, where it can be changed.
  const all = app.rankedFindings.value.filter(([, finding]) => finding.code !== "assumed-platform");
  const groups = likeFindings(app, [...all.filter(isOwn), ...all.filter((finding) => !isOwn(finding))]);
  const own = groups.filter((group) => group.some(isOwn));
  const elsewhere = groups.filter((group) => !group.some(isOwn));
  const total = own.length + elsewhere.length;
  const listed = isFolded.value
    ? []
    : showsAll.value
      ? [...own, ...elsewhere].slice(0, MOST_LISTED)
      : own.slice(0, chiefCount);
  const { failure } = app.findings.value;
  const showAll = () => ([isFolded.value, showsAll.value] = [false, true]);
  return (
    <section
      class="findings"
      aria-label={t`Findings`}
      aria-busy={!isSettled(app.findings.value)}
      hidden={total === 0 && !failure}
    >
      <div class="findings-list">
        {listed.map((group, at) => (
          <FindingRow key={group[0]?.[0]} group={group} isElsewhere={at >= own.length} />
        ))}
        {listed.length === 0 && (
          <p class="list-row muted">
            {own[0]?.[0] && <SeverityIcon finding={own[0][0][1]} />}
            {failure
              ? sentence(failure.reason)
              : own.length > 0
                ? counted(own.length, "finding")
                : t`The findings are about other runs or builds.`}
          </p>
        )}
        {listed.length === MOST_LISTED && <p class="list-row muted">{t`tilescope summary lists them all.`}</p>}
      </div>
      {listed.length < Math.min(total, MOST_LISTED) && (
        <Button
          label={t`All ${decimal(total)}`}
          hint={t`List all findings, of every run and build`}
          onClick={showAll}
        />
      )}
      {showsAll.value && !isFolded.value && (
        <Button label={t`Fewer`} hint={t`List only the chief findings`} onClick={() => (showsAll.value = false)} />
      )}
      <Button
        label={isFolded.value ? t`Unfold the findings` : t`Fold the findings`}
        icon={isFolded.value ? ChevronDown : ChevronUp}
        onClick={() => (isFolded.value = !isFolded.value)}
      />
    </section>
  );
}
