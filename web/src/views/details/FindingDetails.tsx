import type { JSX } from "preact";
import { Facts, Prose } from "../../components/text";
import { duration } from "../../format";
import type { Finding } from "../../host/types";
import { findingTitle, SeverityIcon } from "../../shell/Findings";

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
