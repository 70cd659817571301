import type { JSX } from "preact";
import { type Command, commandSets } from "../components/commands";
import { Dialog } from "../components/Dialog";
import { Facts } from "../components/text";

function written(key: string, command: Command): string {
  if (!command.run || !/^[a-z]$/i.test(key)) return key === "Escape" ? "Esc" : key;
  return key === key.toUpperCase() ? `Shift+${key}` : key.toUpperCase();
}

export function Help({ onClose }: { onClose: () => void }): JSX.Element {
  const keysOf = (command: Command) => command.keys.map((key) => <kbd key={key}>{written(key, command)}</kbd>);
  return (
    <Dialog title="Keys" onClose={onClose}>
      {commandSets.value.map(({ title, commands }) => (
        <Facts key={title} title={title} facts={commands.map((command) => [command.label, keysOf(command)])} />
      ))}
    </Dialog>
  );
}
