// What is on screen has three homes:
//
// - The view state says what is shown. It is in the address, so a link shares it.
// - The arrangement says how the user has left it: scrolling, tabs, typed filters. It is in the step of the history, so
//   Reload and Back restore it, and links stay short.
// - The preferences hold for every run: the theme and the sizes of panes. The browser stores them.
import { batch, effect, type Signal, signal } from "@preact/signals";

export type KeptValues = Record<string, unknown>;

/** Signals by name, which can be saved and restored together. */
export class Kept {
  private readonly fields = new Map<string, { value: Signal<unknown>; initial: unknown }>();
  /** Rises with each new field, so that a reader of `values` follows that one too. */
  private readonly fieldCount = signal(0);
  /** With those of views that have not been shown yet. */
  private restored: KeptValues = {};

  field<Value>(name: string, initial: Value): Signal<Value> {
    let field = this.fields.get(name);
    if (!field) {
      field = { value: signal<unknown>(this.restoredValue(name, initial)), initial };
      this.fields.set(name, field);
      // A field is often made while something is being computed, which may change no signal.
      queueMicrotask(() => (this.fieldCount.value = this.fields.size));
    }
    return field.value as Signal<Value>;
  }

  /** Another version of the page may have stored something else under this name. */
  private restoredValue(name: string, initial: unknown): unknown {
    const value = this.restored[name];
    return value !== undefined && (initial === null || typeof value === typeof initial) ? value : initial;
  }

  /** Those that have been changed. */
  values(): KeptValues {
    void this.fieldCount.value;
    const unread = Object.entries(this.restored).filter(([name]) => !this.fields.has(name));
    const changed = [...this.fields].filter(([, { value, initial }]) => value.value !== initial);
    return Object.fromEntries([...unread, ...changed.map(([name, { value }]) => [name, value.peek()] as const)]);
  }

  restore(values: KeptValues): void {
    this.restored = values;
    batch(() => {
      for (const [name, { value, initial }] of this.fields) value.value = this.restoredValue(name, initial);
    });
  }
}

const STORAGE_KEY = "tilescope.preferences";
const YEAR_IN_SECONDS = 365 * 24 * 3600;
/** The server takes another port at each start. Only a cookie holds for all ports of a host. */
const usesCookie = () => location.protocol === "http:";

export function storedPreferences(): KeptValues {
  try {
    const cookie = () => document.cookie.split("; ").find((entry) => entry.startsWith(`${STORAGE_KEY}=`));
    const text = usesCookie() ? cookie()?.slice(STORAGE_KEY.length + 1) : localStorage.getItem(STORAGE_KEY);
    return { ...(JSON.parse(decodeURIComponent(text ?? "{}")) as KeptValues) };
  } catch {
    // A browser may deny a page its storage. The preferences then last until the page is closed.
    return {};
  }
}

export function followStorage(preferences: Kept): void {
  preferences.restore(storedPreferences());
  effect(() => {
    const text = encodeURIComponent(JSON.stringify(preferences.values()));
    try {
      if (usesCookie()) document.cookie = `${STORAGE_KEY}=${text}; path=/; max-age=${YEAR_IN_SECONDS}; samesite=strict`;
      else localStorage.setItem(STORAGE_KEY, text);
    } catch {
      // As above.
    }
  });
}
