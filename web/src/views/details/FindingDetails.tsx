import type { JSX } from "preact";
import { findingTitle, SeverityIcon } from "../../components/findings";
import { Facts, Prose } from "../../components/text";
import { duration } from "../../format";
import type { Finding } from "../../host/types";
import { useApp } from "../../state/app";

export function FindingDetails({ finding }: { finding: Finding }): JSX.Element {
  const { location, remedy, at_stake_us } = finding;
  return (
    <>
      <header>
        <h2>
          <SeverityIcon finding={finding} />
          {findingTitle(finding)}
        </h2>
        <p>
          <Prose text={finding.message} />
        </p>
      </header>
      {remedy && (
        <Facts title="What to do">
          <p>
            <Prose text={remedy} />
          </p>
        </Facts>
      )}
      <Facts
        facts={[
          [finding.is_lower_bound ? "Lower bound" : "At stake", at_stake_us !== null && duration(at_stake_us)],
          ["Run", finding.run],
          ["Build", finding.build?.name],
          ["File", location?.file],
          ["Line", location?.line],
          ["Code", finding.code],
        ]}
      />
    </>
  );
}

export function SelectedFinding(): JSX.Element {
  const finding = useApp().finding.value;
  return <div class="details">{finding && <FindingDetails finding={finding} />}</div>;
}
