import { X } from "lucide-preact";
import type { JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { type Command, commandSets } from "../components/commands";
import { Button } from "../components/controls";
import { Facts } from "../components/text";

function written(key: string, command: Command): string {
  if (!command.run || !/^[a-z]$/i.test(key)) return key === "Escape" ? "Esc" : key;
  return key === key.toUpperCase() ? `Shift+${key}` : key.toUpperCase();
}

export function Help({ onClose }: { onClose: () => void }): JSX.Element {
  const dialog = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => dialog.current?.showModal(), []);
  const keysOf = (command: Command) => command.keys.map((key) => <kbd key={key}>{written(key, command)}</kbd>);
  return (
    <dialog
      class="help"
      ref={dialog}
      aria-label="Keys"
      onClose={onClose}
      onClick={(event) => event.target === dialog.current && onClose()}
    >
      <header>
        <h2>Keys</h2>
        <Button label="Close" icon={X} onClick={onClose} />
      </header>
      {commandSets.value.map(({ title, commands }) => (
        <Facts key={title} title={title} facts={commands.map((command) => [command.label, keysOf(command)])} />
      ))}
    </dialog>
  );
}
