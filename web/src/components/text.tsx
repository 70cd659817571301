import type { ComponentChildren, JSX } from "preact";
import { percent, sentence } from "../format";
import type { Hue, Progress, Provenance } from "../host/types";
import type { Outcome } from "../state/resource";
import { definitionOf } from "../words/terms";
import { t, translated } from "../words/translate";

/** A message from the binary, in which `code` is set off by backticks. It is never read as markup. */
export function Prose({ text }: { text: string }): JSX.Element {
  const asCode = (part: string, key: number) => (
    <code key={key} class={/^--\S+$/.test(part) ? "flag" : undefined}>
      {part}
    </code>
  );
  return <>{text.split("`").map((part, index) => (index % 2 ? asCode(part, index) : part))}</>;
}

export function Swatch({ hue }: { hue: Hue }): JSX.Element {
  return <span class="swatch" style={{ background: `var(--hue-${hue})` }} />;
}

export function Named({ hue, name, title = name }: { hue: Hue; name: string; title?: string }): JSX.Element {
  return (
    <span class="named" title={title}>
      <Swatch hue={hue} />
      <span class="ellipsis">{name}</span>
    </span>
  );
}

/** For names that differ at their ends, such as `…/rank0/d1`. */
export function ShortenedInMiddle({ text }: { text: string }): JSX.Element {
  const letters = [...text];
  return (
    <span class="shortened">
      <span class="ellipsis">{letters.slice(0, -9).join("")}</span>
      {letters.slice(-9).join("")}
    </span>
  );
}

export function Badge({ hint, children }: { hint?: string; children: ComponentChildren }): JSX.Element {
  return (
    <span class="badge" title={hint}>
      {children}
    </span>
  );
}

const PROVENANCE_HINTS = {
  synthetic: t`These times are invented.`,
  simulated: t`These times are a simulator's, not a chip's.`,
  cpu: t`These times are a CPU's, and say nothing of an NPU's.`,
};

export function ProvenanceBadge({ provenance }: { provenance: Provenance }): JSX.Element | null {
  return provenance === "recorded" ? null : <Badge hint={PROVENANCE_HINTS[provenance]}>{translated(provenance)}</Badge>;
}

export function Meter({
  share,
  decimals = 0,
  isFaulty,
}: {
  share: number;
  decimals?: number;
  isFaulty?: boolean;
}): JSX.Element {
  return (
    <span class={isFaulty ? "meter faulty" : "meter"}>
      <span class="meter-track">
        <span style={{ width: `${Math.min(100, share * 100)}%` }} />
      </span>
      <span class="meter-value">{percent(share, decimals)}</span>
    </span>
  );
}

export function Empty({ children }: { children: ComponentChildren }): JSX.Element {
  return <p class="empty">{children}</p>;
}

export function ProgressBar({ progress: { step, done, total } }: { progress: Progress }): JSX.Element {
  return (
    <span class="progress">
      {translated(step)}…
      {total > 0 ? (
        <progress aria-label={translated(step)} value={done} max={total} />
      ) : (
        <progress aria-label={translated(step)} />
      )}
    </span>
  );
}

/** Shows an answer, or why there is none yet. */
export function Answered<Value>({
  reply,
  children,
}: {
  reply: Outcome<Value>;
  children: (value: Value) => ComponentChildren;
}): JSX.Element {
  if (reply.value !== undefined) return <>{children(reply.value)}</>;
  if (!reply.failure)
    return <p class="empty waiting">{reply.progress ? <ProgressBar progress={reply.progress} /> : t`Working…`}</p>;
  return (
    <p class={reply.failure.isUnavailable ? "empty" : "empty failed"}>
      <span>
        <Prose text={sentence(reply.failure.reason)} />
      </span>
    </p>
  );
}

/** The hint is by default the name's definition in `words/terms.ts`. */
export type Fact = readonly [name: string, value: ComponentChildren, hint?: string];

/** Names and values under a heading. Facts without a value are left out. */
export function Facts({
  title,
  facts,
  children,
}: {
  title?: string;
  facts?: Fact[];
  children?: ComponentChildren;
}): JSX.Element {
  return (
    <section class="facts">
      {title && <h3>{title}</h3>}
      {!!facts?.some(([, value]) => value != null && value !== false) && (
        <dl>
          {facts.map(([name, value, hint], index) =>
            value == null || value === false ? null : (
              <div key={index}>
                <dt title={hint ?? definitionOf(name)}>{name}</dt>
                <dd>{value}</dd>
              </div>
            ),
          )}
        </dl>
      )}
      {children}
    </section>
  );
}
