import { useSignal } from "@preact/signals";
import { Info, TriangleAlert } from "lucide-preact";
import type { JSX } from "preact";
import { Button } from "../components/controls";
import { Dialog } from "../components/Dialog";
import { Facts } from "../components/text";
import { decimal } from "../format";
import type { About, LeftOut } from "../host/types";
import { capitalised, t, translated } from "../words/translate";

function lacking({ what, kept, total }: LeftOut): string {
  return total === null ? t`Some ${what}` : t`${decimal(total - kept)} of ${decimal(total)} ${what}`;
}

function List({ title, items }: { title: string; items: string[] }): JSX.Element {
  return (
    <Facts title={title}>
      <ul>
        {items.map((item) => (
          <li key={item}>{item}</li>
        ))}
      </ul>
    </Facts>
  );
}

/** What an exported page holds, what it left out, and what it cannot do. */
export function AboutPage({ about }: { about: About }): JSX.Element {
  const isOpen = useSignal(false);
  const isWhole = about.left_out.length === 0;
  const noSource = about.embeds_source ? t`None was found.` : t`None: source was left out.`;
  const { included, left_out } = about.private_data;
  return (
    <>
      <Button
        label={isWhole ? t`Exported` : t`Exported in part`}
        hint={t`What this page holds. Written by tilescope ${about.writer}`}
        icon={isWhole ? Info : TriangleAlert}
        spelt
        onClick={() => (isOpen.value = true)}
      />
      {isOpen.value && (
        <Dialog title={t`About this page`} onClose={() => (isOpen.value = false)}>
          {!isWhole && <List title={t`Left out, for size`} items={about.left_out.map(lacking)} />}
          {left_out.length > 0 && <List title={t`Left out, as private`} items={left_out.map(capitalised)} />}
          {included.length > 0 && <List title={t`Private data in it`} items={included.map(capitalised)} />}
          <List title={t`Source files in it`} items={about.sources.length > 0 ? about.sources : [noSource]} />
          <List title={t`Needs tilescope and the files`} items={Object.values(about.needs_binary).map(translated)} />
        </Dialog>
      )}
    </>
  );
}
