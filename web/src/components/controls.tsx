import type { LucideIcon } from "lucide-preact";
import type { ComponentChildren, JSX } from "preact";
import { useRef } from "preact/hooks";
import { t } from "../words/translate";
import { abbreviator } from "./abbreviating";
import { MoreMenu, useFittingCount } from "./overflow";

export function Toolbar({ label, children }: { label: string; children: ComponentChildren }): JSX.Element {
  const row = useRef<HTMLDivElement>(null);
  // An item that is left out keeps its place, so that the others keep their state.
  const items = Array.isArray(children) ? (children as ComponentChildren[]) : [children];
  const fitting = useFittingCount(row, "own", items.length, items.map((item) => Number(!!item)).join(""));
  return (
    <div class="toolbar" role="toolbar" aria-label={label} ref={row}>
      {items.slice(0, fitting)}
      {fitting < items.length && <MoreMenu label={t`More controls`}>{items.slice(fitting)}</MoreMenu>}
    </div>
  );
}

export function Spacer(): JSX.Element {
  return <span class="spacer" />;
}

interface ButtonProps {
  label: string;
  icon?: LucideIcon;
  /** Whether the label is written out beside the icon. */
  spelt?: boolean;
  hint?: string;
  pressed?: boolean;
  /** Disables the button, and says why. */
  unavailable?: string | false | undefined;
  onClick: (event: MouseEvent) => void;
}

export function Button({ label, icon: Icon, spelt, hint, pressed, unavailable, onClick }: ButtonProps): JSX.Element {
  const hasText = spelt || !Icon;
  return (
    <button
      type="button"
      class={hasText ? "button" : "button icon-only"}
      aria-label={label}
      aria-pressed={pressed}
      title={unavailable || (hint ?? label)}
      disabled={!!unavailable}
      onClick={onClick}
    >
      {Icon && <Icon size={14} aria-hidden />}
      {hasText && <span>{label}</span>}
    </button>
  );
}

const LETTERS_IN_A_CHOICE = 40;

interface SelectProps<Value extends string> {
  label: string;
  value: Value;
  options: readonly (readonly [Value, string])[];
  onChange: (value: Value) => void;
}

export function Select<Value extends string>({ label, value, options, onChange }: SelectProps<Value>): JSX.Element {
  const change = ({ currentTarget }: JSX.TargetedEvent<HTMLSelectElement>) => {
    onChange(currentTarget.value as Value);
  };
  const shortened = abbreviator(
    options.map(([, text]) => text),
    LETTERS_IN_A_CHOICE,
  );
  return (
    <select class="select" aria-label={label} title={label} value={value} onChange={change}>
      {options.map(([option, text]) => (
        <option key={option} value={option}>
          {shortened(text)}
        </option>
      ))}
    </select>
  );
}

interface TextBoxProps {
  label: string;
  icon: LucideIcon;
  value: string;
  isWide?: boolean;
  onChange: (value: string) => void;
  onEnter?: (isBackwards: boolean) => void;
  children?: ComponentChildren;
}

export function TextBox({ label, icon: Icon, value, isWide, onChange, onEnter, children }: TextBoxProps): JSX.Element {
  const press = (event: JSX.TargetedKeyboardEvent<HTMLLabelElement>) => {
    if (event.key === "Enter" && onEnter) {
      // With the focus on the frame, Enter goes on to the next match, and other keys are shortcuts again.
      event.currentTarget.focus();
      onEnter(event.shiftKey);
    }
    if (event.key === "Escape") {
      event.preventDefault();
      onChange("");
      (event.target as HTMLElement).blur();
    }
  };
  return (
    <label class={isWide ? "text-box wide" : "text-box"} tabIndex={-1} onKeyDown={press}>
      <Icon size={14} aria-hidden />
      <input
        aria-label={label}
        placeholder={label}
        spellcheck={false}
        autocomplete="off"
        value={value}
        onInput={(event) => onChange(event.currentTarget.value)}
      />
      {children}
    </label>
  );
}

interface TabsProps<Id extends string> {
  label: string;
  tabs: readonly { id: Id; title: string }[];
  current: string | undefined;
  onChange: (id: Id) => void;
}

/** Fewer tabs than this always keep their room. */
const MANY_TABS = 4;

export function Tabs<Id extends string>({ label, tabs, current, onChange }: TabsProps<Id>): JSX.Element {
  const row = useRef<HTMLDivElement>(null);
  const fitting = useFittingCount(
    row,
    "parent",
    tabs.length,
    JSON.stringify([current, tabs.map(({ title }) => title)]),
  );
  const shown = tabs.slice(0, fitting);
  const chosen = tabs.find(({ id }) => id === current);
  if (chosen && !shown.includes(chosen)) shown[fitting - 1] = chosen;
  const others = tabs.filter((tab) => !shown.includes(tab));
  const moveFocus = (event: KeyboardEvent) => {
    const tab = event.target as HTMLElement;
    const next = { ArrowRight: tab.nextElementSibling, ArrowLeft: tab.previousElementSibling }[event.key];
    (next as HTMLElement | null | undefined)?.focus();
  };
  return (
    <div class={tabs.length < MANY_TABS ? "tabs" : "tabs many"} ref={row}>
      <div role="tablist" aria-label={label} onKeyDown={moveFocus}>
        {shown.map(({ id, title }) => (
          <button key={id} type="button" role="tab" aria-selected={id === current} onClick={() => onChange(id)}>
            {title}
          </button>
        ))}
      </div>
      {others.length > 0 && (
        <MoreMenu label={t`More: ${label}`}>
          {others.map(({ id, title }) => (
            <Button key={id} label={title} onClick={() => onChange(id)} />
          ))}
        </MoreMenu>
      )}
    </div>
  );
}
