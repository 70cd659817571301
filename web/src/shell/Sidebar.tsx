import { ChartGantt, FileDiff, FileText, Layers, Server, Workflow, X } from "lucide-preact";
import type { JSX } from "preact";
import { Button, Spacer } from "../components/controls";
import { SeverityIcon } from "../components/findings";
import { ProvenanceBadge, ShortenedInMiddle } from "../components/text";
import { bytes, fileName, folderOf } from "../format";
import type { AddedFolder, Catalog, Finding } from "../host/types";
import { useApp } from "../state/app";
import { t } from "../words/translate";
import type { FileActions } from "./Files";

const MOST_FILES = 200;

function AddedRow({ folder: { id, name }, actions }: { folder: AddedFolder; actions: FileActions }): JSX.Element {
  const rename = ({ currentTarget }: JSX.TargetedEvent<HTMLInputElement>) => {
    const typed = currentTarget.value.trim();
    // The new name comes with the catalog, if it is accepted.
    currentTarget.value = name;
    if (typed !== "" && typed !== name) void actions.rename(id, typed);
  };
  return (
    <p class="list-row">
      <input
        class="own-name"
        aria-label={t`Name of ${name}`}
        title={t`Type another name, and press Enter`}
        key={name}
        defaultValue={name}
        spellcheck={false}
        onBlur={rename}
        onKeyDown={(event) => event.key === "Enter" && rename(event)}
      />
      <Button label={t`Close ${name}`} icon={X} onClick={() => void actions.close(id)} />
    </p>
  );
}

export function Sidebar({ catalog, actions }: { catalog: Catalog; actions: FileActions }): JSX.Element {
  const app = useApp();
  const together = catalog.boards.filter((board) => board.runs.length > 1);
  const rows = [
    ...together.map(({ id, runs }) => ({ id, hint: runs.join(", "), Icon: Layers, provenance: "recorded" as const })),
    ...catalog.entries.map(({ name, file, kind, provenance, has_graph }) => {
      return {
        id: name,
        hint: file,
        provenance,
        Icon: kind === null ? (has_graph ? Workflow : FileText) : kind === "serving" ? Server : ChartGantt,
      };
    }),
  ];

  const build = app.showsBuild.value ? app.builds.info.value : undefined;
  const folder = folderOf(build?.path ?? app.entry.value?.file ?? "");
  const files = catalog.artifacts.filter((artifact) => folderOf(artifact.path) === folder).slice(0, MOST_FILES);
  const attachments = build ? [] : catalog.attachments.filter(({ run_file }) => run_file === app.entry.value?.file);
  const faults = app.rankedFindings.value.map(([, finding]) => finding).filter(({ severity }) => severity !== "note");
  const worstOf = (isOwn: (finding: Finding) => boolean) => {
    const worst = faults.find(isOwn);
    return worst && <SeverityIcon finding={worst} />;
  };
  return (
    <div class="sidebar-lists">
      <section aria-label={t`Runs`} hidden={rows.length === 0}>
        <h3>{t`Runs`}</h3>
        {rows.map(({ id, hint, Icon, provenance }) => (
          <button
            key={id}
            type="button"
            class="list-row"
            title={`${id}\n${hint}`}
            aria-current={id === app.shown.value && !app.showsBuild.value}
            onClick={() => app.show(id)}
          >
            <Icon size={14} aria-hidden />
            <ShortenedInMiddle text={id} />
            {worstOf(({ run }) => run === id)}
            <ProvenanceBadge provenance={provenance} />
          </button>
        ))}
      </section>
      <section aria-label={t`Builds`} hidden={catalog.builds.length === 0}>
        <h3>{t`Builds`}</h3>
        {catalog.builds.map(({ name, path }) => (
          <button
            key={name}
            type="button"
            class="list-row"
            title={path}
            aria-current={name === build?.name}
            onClick={() => app.builds.open(name)}
          >
            <FileDiff size={14} aria-hidden />
            <ShortenedInMiddle text={name} />
            {worstOf(({ build }) => build?.name === name)}
          </button>
        ))}
      </section>
      <section aria-label={t`Opened here`} hidden={catalog.added.length === 0}>
        <h3>{t`Opened here`}</h3>
        {catalog.added.map((folder) => (
          <AddedRow key={folder.id} folder={folder} actions={actions} />
        ))}
      </section>
      <section aria-label={t`Files`} hidden={files.length === 0}>
        <h3>{t`Files`}</h3>
        {files.map(({ path, kind, used, bytes: size }) => (
          <p
            key={path}
            class={used ? "list-row" : "list-row muted"}
            title={[path, kind, ...(used ? [] : [t`not used`])].join("\n")}
          >
            <FileText size={14} aria-hidden />
            <ShortenedInMiddle text={fileName(path)} />
            <span class="number muted">{used ? bytes(size) : t`not used`}</span>
          </p>
        ))}
      </section>
      <section aria-label={t`Added files`} hidden={attachments.length === 0}>
        <h3>{t`Added files`}</h3>
        {attachments.map(({ id, files }) => {
          const names = files.map(({ path, used }) => fileName(path) + (used ? "" : ` (${t`not used`})`)).join(", ");
          return (
            <p key={id} class="list-row" title={names}>
              <FileText size={14} aria-hidden />
              <ShortenedInMiddle text={names} />
              <Spacer />
              <Button label={t`Remove ${names}`} icon={X} onClick={() => void actions.close(id)} />
            </p>
          );
        })}
      </section>
    </div>
  );
}
