import type { JSX } from "preact";
import { Table } from "../../components/Table";
import type { GpuJob, GpuRank } from "../../host/types";
import { useApp } from "../../state/app";
import { t } from "../../words/translate";
import { rankColumns } from "./columns";

/** The ranks of the job that the shown trace belongs to. */
export function GpuRanks({ job: { ranks }, filter }: { job: GpuJob; filter: string }): JSX.Element {
  const app = useApp();
  const show = (rank: GpuRank) => {
    app.show(rank.name);
    app.update({ panel: "ranks" });
  };
  const isShown = (rank: GpuRank) => rank.name === app.entry.value?.name;
  return (
    <Table
      label={t`Ranks`}
      rows={ranks}
      columns={rankColumns(ranks)}
      filter={filter}
      isSelected={isShown}
      onSelect={show}
    />
  );
}
