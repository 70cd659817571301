import type { JSX } from "preact";

/**
 * Reads a number that is not negative, with a point or a comma before its decimals. Empty text gives `fallback`.
 * `1,000` could mean one or a thousand, so it is refused like any other text, with null.
 */
export function parseAmount(text: string, fallback: number): number | null {
  const trimmed = text.trim();
  if (trimmed === "") return fallback;
  if (!/^(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?$/i.test(trimmed) || /^[1-9]\d*,\d{3}$/.test(trimmed)) return null;
  const amount = Number(trimmed.replace(",", "."));
  return Number.isFinite(amount) ? amount : null;
}

/** What was typed, for as long as it stands for `value`. Back or a link can change the value under it. */
export function textOfAmount(typed: string | undefined, value: number, fallback: number): string {
  return typed !== undefined && (parseAmount(typed, fallback) ?? fallback) === value ? typed : String(value);
}

interface NumberBoxProps {
  label: string;
  text: string;
  /** What an empty box stands for. */
  fallback: number;
  step: number;
  onChange: (text: string) => void;
}

/** It is a text field, because a browser's number field drops the keys that it dislikes: `0,5` becomes 5. */
export function NumberBox({ label, text, fallback, step, onChange }: NumberBoxProps): JSX.Element {
  const amount = parseAmount(text, fallback);
  const press = (event: KeyboardEvent) => {
    const direction = { ArrowUp: 1, ArrowDown: -1 }[event.key];
    if (!direction) return;
    event.preventDefault();
    const stepped = Math.max(0, (amount ?? fallback) + direction * step);
    onChange(String(Number(stepped.toFixed(6))));
  };
  return (
    <input
      class="number-box"
      role="spinbutton"
      inputMode="decimal"
      autocomplete="off"
      aria-label={label}
      aria-valuemin={0}
      aria-valuenow={amount ?? undefined}
      aria-invalid={amount === null}
      placeholder={String(fallback)}
      value={text}
      onInput={(event) => onChange(event.currentTarget.value)}
      onKeyDown={press}
      onClick={(event) => event.stopPropagation()}
    />
  );
}
