// What each scope took of its ring, against what the ring holds.

import type { JSX } from "preact";
import { Answered, Empty, Prose } from "../../components/text";
import { counted, decimal, percent } from "../../format";
import type { RingUse, ScopeUse } from "../../host/types";
import { useQuery } from "../../state/app";
import { t } from "../../words/translate";

/** With more scopes than this, a bar stands for the largest of several. */
const MOST_BARS = 200;
const FEWEST_PLACES = 24;

interface PlotProps {
  title: string;
  scopes: ScopeUse[];
  amountOf: (scope: ScopeUse) => number;
  capacity: number;
}

function Plot({ title, scopes, amountOf, capacity }: PlotProps): JSX.Element {
  const larger = (one: ScopeUse, other: ScopeUse) => (amountOf(other) > amountOf(one) ? other : one);
  const perBar = Math.ceil(scopes.length / MOST_BARS);
  const bars = [];
  for (let first = 0; first < scopes.length; first += perBar) {
    bars.push(scopes.slice(first, first + perBar).reduce(larger));
  }
  const most = amountOf(bars.reduce(larger));
  const top = Math.max(capacity, most, 1);
  // A scope that takes a little must not look like one that takes nothing.
  const heightOf = (amount: number) => (amount > 0 ? Math.max(3, (100 * amount) / top) : 0);
  return (
    <figure class="ring-plot">
      <figcaption>{t`${title}: at most ${decimal(most)} of ${decimal(capacity)}, ${percent(most / Math.max(capacity, 1), 1)}`}</figcaption>
      <svg
        viewBox={`0 0 ${Math.max(bars.length, FEWEST_PLACES)} 100`}
        preserveAspectRatio="none"
        role="img"
        aria-label={t`${title}, by scope`}
      >
        {bars.map((scope, at) => (
          <rect key={at} x={at} y={100 - heightOf(amountOf(scope))} width={0.85} height={heightOf(amountOf(scope))}>
            <title>{`${scope.site}: ${decimal(amountOf(scope))}`}</title>
          </rect>
        ))}
        <line x2="100%" y1={100 - heightOf(capacity)} y2={100 - heightOf(capacity)} />
      </svg>
    </figure>
  );
}

function Ring({ ring, scopes }: { ring: RingUse; scopes: ScopeUse[] }): JSX.Element {
  const { heap_bytes } = ring.capacity;
  return (
    <div class="ring">
      <h3>{t`Ring ${ring.ring}, ${counted(ring.scopes, "scope")}`}</h3>
      <Plot title={t`Slots`} scopes={scopes} amountOf={(scope) => scope.slots} capacity={ring.window_slots} />
      <Plot title={t`Heap bytes`} scopes={scopes} amountOf={(scope) => scope.heap_bytes} capacity={heap_bytes} />
    </div>
  );
}

export function RingsPanel(): JSX.Element {
  return (
    <Answered reply={useQuery((app) => app.onRun({ kind: "rings" }))}>
      {({ recorded, scopes, run_config }) => (
        <div class="rings" tabIndex={0}>
          <p class="panel-summary">
            <span>
              {t`Each bar is a scope, in the order of their ends. The dashed line is the ring's size.`}{" "}
              {run_config && <Prose text={t`For this program, \`${run_config}\` is enough.`} />}
            </span>
          </p>
          {recorded.map(
            (ring) =>
              ring.scopes > 0 && (
                <Ring key={ring.ring} ring={ring} scopes={scopes.filter((scope) => scope.ring === ring.ring)} />
              ),
          )}
          {scopes.length === 0 && <Empty>{t`No scope ended.`}</Empty>}
        </div>
      )}
    </Answered>
  );
}
