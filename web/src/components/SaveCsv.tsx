import { useSignal } from "@preact/signals";
import { Download } from "lucide-preact";
import type { JSX } from "preact";
import { sentence } from "../format";
import { reasonOf } from "../host/host";
import { useApp } from "../state/app";
import { t } from "../words/translate";
import { Button } from "./controls";
import { type Cell, csv } from "./csv";

/** `cells` starts with the headings. */
export function SaveCsv({ name, cells }: { name: string; cells: () => Promise<Cell[][]> }): JSX.Element {
  const { host } = useApp();
  const failure = useSignal("");
  const save = () =>
    void cells().then(
      (rows) => host.save(`${name.toLowerCase().replace(/[^\p{L}\p{N}]+/gu, "-")}.csv`, csv(rows)),
      (error) => (failure.value = sentence(reasonOf(error))),
    );
  return (
    <span class="save-table">
      {failure.value && <span role="alert">{failure.value}</span>}
      <Button label={t`Save as CSV`} icon={Download} onClick={save} />
    </span>
  );
}
