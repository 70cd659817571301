import type { JSX } from "preact";
import { type Command, commandSets, writtenKey } from "../components/commands";
import { Dialog } from "../components/Dialog";
import { Facts } from "../components/text";

export function Help({ onClose }: { onClose: () => void }): JSX.Element {
  const keysOf = (command: Command) =>
    command.keys.map((key) => <kbd key={key}>{command.run ? writtenKey(key) : key}</kbd>);
  return (
    <Dialog title="Keys" onClose={onClose}>
      {commandSets.value.map(({ title, commands }) => (
        <Facts key={title} title={title} facts={commands.map((command) => [command.label, keysOf(command)])} />
      ))}
    </Dialog>
  );
}
