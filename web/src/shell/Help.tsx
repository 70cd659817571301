import type { JSX } from "preact";
import { type Command, commandSets, writtenKey } from "../components/commands";
import { Dialog } from "../components/Dialog";
import { Facts } from "../components/text";
import { language, t } from "../words/translate";

export function Help({ onClose }: { onClose: () => void }): JSX.Element {
  const keysOf = (command: Command) =>
    command.keys.map((key) => <kbd key={key}>{command.run ? writtenKey(key) : key}</kbd>);
  return (
    <Dialog title={t`Keys`} onClose={onClose}>
      {commandSets.value.map(({ title, commands }) => (
        <Facts key={title} title={title} facts={commands.map((command) => [command.label, keysOf(command)])} />
      ))}
      {language() !== "en" && (
        <p class="pane-footer">{t`These labels are model-translated. Findings keep their English messages.`}</p>
      )}
    </Dialog>
  );
}
