import type { LucideIcon } from "lucide-preact";
import type { ComponentChildren, JSX } from "preact";

export function Toolbar({ label, children }: { label: string; children: ComponentChildren }): JSX.Element {
  return (
    <div class="toolbar" role="toolbar" aria-label={label}>
      {children}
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
  return (
    <select class="select" aria-label={label} title={label} value={value} onChange={change}>
      {options.map(([option, text]) => (
        <option key={option} value={option}>
          {text}
        </option>
      ))}
    </select>
  );
}

interface TextBoxProps {
  label: string;
  icon: LucideIcon;
  value: string;
  id?: string;
  isWide?: boolean;
  onChange: (value: string) => void;
  onEnter?: (isBackwards: boolean) => void;
  children?: ComponentChildren;
}

export function TextBox({
  label,
  icon: Icon,
  value,
  id,
  isWide,
  onChange,
  onEnter,
  children,
}: TextBoxProps): JSX.Element {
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
        id={id}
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

export function Tabs<Id extends string>({ label, tabs, current, onChange }: TabsProps<Id>): JSX.Element {
  return (
    <div class="tabs" role="tablist" aria-label={label}>
      {tabs.map(({ id, title }) => (
        <button key={id} type="button" role="tab" aria-selected={id === current} onClick={() => onChange(id)}>
          {title}
        </button>
      ))}
    </div>
  );
}
