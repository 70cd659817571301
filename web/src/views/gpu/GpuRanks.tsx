import type { JSX } from "preact";
import { Table } from "../../components/Table";
import { Answered, Empty } from "../../components/text";
import type { GpuRank } from "../../host/types";
import { useApp, useQuery } from "../../state/app";
import { rankColumns } from "./columns";

/** The ranks of the job that the shown trace belongs to. */
export function RanksPanel({ filter }: { filter: string }): JSX.Element {
  const app = useApp();
  const isShown = (rank: GpuRank) => rank.name === app.entry.value?.name;
  const show = (rank: GpuRank) => {
    app.show(rank.name);
    app.update({ panel: "ranks" });
  };
  return (
    <Answered reply={useQuery(() => ({ kind: "gpu", top: 0 }))}>
      {({ jobs }) => {
        const ranks = jobs.find((job) => job.ranks.some(isShown))?.ranks;
        if (!ranks) return <Empty>Open one trace of each rank of this job, in one folder.</Empty>;
        const columns = rankColumns(ranks);
        return (
          <Table label="Ranks" rows={ranks} columns={columns} filter={filter} isSelected={isShown} onSelect={show} />
        );
      }}
    </Answered>
  );
}
