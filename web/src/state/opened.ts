import { computed, type ReadonlySignal, signal } from "@preact/signals";
import type { AnswerOf, Host, QueryKind } from "../host/host";
import type { BuildInfo, Query } from "../host/types";
import { Kept } from "./kept";
import { type Ask, type Outcome, resource } from "./resource";
import type { ViewSignals } from "./view-state";

export const isTriton = ({ has_triton }: BuildInfo): boolean => has_triton;

/** What is open, which run and view are shown, and how to ask about them. The rest of the state builds on it. */
export class Opened {
  /** Rises when other files are open, which makes every answer stale. */
  readonly generation = signal(0);
  /** Rises when a capture has grown, which only adds to the answers. */
  readonly growth = signal(0);
  readonly catalog;
  readonly arrangement = new Kept();
  readonly preferences = new Kept();

  constructor(
    readonly host: Host,
    readonly state: ViewSignals,
  ) {
    this.catalog = this.resource(() => ({ kind: "catalog" }));
  }

  /** The id of the board, or of a task graph without timing, that is shown. */
  readonly shown = computed(() => {
    const catalog = this.catalog.value.value;
    const ids = [...(catalog?.boards.map((board) => board.id) ?? []), ...(catalog?.entries.map((it) => it.name) ?? [])];
    return ids.find((id) => id === this.state.board.value) ?? ids[0];
  });

  readonly board = computed(() => this.catalog.value.value?.boards.find((board) => board.id === this.shown.value));

  /** The run or trace whose tables are shown. */
  readonly entry = computed(() => {
    const names = this.board.value?.runs ?? [this.shown.value];
    const name = names.find((name) => name === this.state.run.value) ?? names[0];
    return this.catalog.value.value?.entries.find((entry) => entry.name === name);
  });

  /** A graph without timing has no timeline to show, and a build without a run has neither. */
  readonly view = computed(() => {
    const view = this.state.view.value;
    const { entries, builds } = this.catalog.value.value ?? {};
    if ((view === "timeline" || view === "graph") && entries?.length === 0)
      return builds?.some(isTriton) ? "kernels" : "passes";
    return view === "timeline" && !this.board.value ? "graph" : view;
  });

  /** A dump or a log may have neither times nor a graph. */
  readonly hasOnlyTables = computed(() => !this.board.value && this.entry.value?.has_graph === false);

  readonly showsBuild = computed(() => !["timeline", "graph", "ranks", "tensor", "compare"].includes(this.view.value));

  resource<Kind extends QueryKind>(ask: () => Ask<Kind>): ReadonlySignal<Outcome<AnswerOf<Kind>>> {
    return resource({ query: this.query }, this.generation, this.growth, ask);
  }

  /** Asks what the user will probably want next. Only the answers to the last such list are kept. */
  askAhead(queries: Query[]): void {
    const earlier = this.ahead;
    this.ahead = new Map();
    for (const query of queries) {
      const answer = earlier.get(this.keyOf(query)) ?? this.host.query(query);
      // A failure matters only to whoever takes the answer.
      answer.catch(() => undefined);
      this.ahead.set(this.keyOf(query), answer);
    }
  }

  private ahead = new Map<string, Promise<unknown>>();

  private keyOf(query: unknown): string {
    return JSON.stringify([this.generation.peek(), this.growth.peek(), query]);
  }

  private readonly query: Host["query"] = (query, watch) =>
    (this.ahead.get(this.keyOf(query)) as Promise<never> | undefined) ?? this.host.query(query, watch);

  /** Completes a query about the board that is shown, if one is. */
  onBoard<const Rest extends object>(rest: Rest): (Rest & { board: string }) | null {
    return this.board.value ? { ...rest, board: this.board.value.id } : null;
  }

  /** Completes a query about the run whose tables are shown, if there is one. */
  onRun<const Rest extends object>(rest: Rest): (Rest & { run: string }) | null {
    return this.entry.value ? { ...rest, run: this.entry.value.name } : null;
  }
}
