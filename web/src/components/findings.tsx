import { CircleX, Gauge, Info, TriangleAlert } from "lucide-preact";
import type { JSX } from "preact";
import type { Finding } from "../host/types";
import { useApp } from "../state/app";
import { t, translated } from "../words/translate";
import { Prose } from "./text";

const MAX_FURTHER = 3;

export function SeverityIcon({ finding: { severity, at_stake_us } }: { finding: Finding }): JSX.Element {
  const Icon = { error: CircleX, warning: TriangleAlert, note: at_stake_us === null ? Info : Gauge }[severity];
  return <Icon size={14} class={`severity ${severity}`} role="img" aria-label={translated(severity)} />;
}

/** The warnings and errors that came with one answer, and that the window's list of findings lacks. */
export function FurtherFindings({ findings }: { findings: Finding[] }): JSX.Element | null {
  const listed = useApp().findings.value.value;
  if (!listed) return null;
  const known = new Set(listed.map(({ message }) => message));
  const further = findings.filter(({ severity, message }) => severity !== "note" && !known.has(message));
  return (
    <>
      {further.slice(0, MAX_FURTHER).map((finding) => (
        <p key={finding.message} class="notice" role="status">
          <SeverityIcon finding={finding} />
          <span>
            <Prose text={finding.message} />
          </span>
        </p>
      ))}
      {further.length > MAX_FURTHER && <p class="notice">{t`and ${further.length - MAX_FURTHER} more`}</p>}
    </>
  );
}
