import { ChartGantt, FileDiff, FileText, Layers, Server, Workflow, X } from "lucide-preact";
import type { JSX } from "preact";
import { Button, Spacer } from "../components/controls";
import { ProvenanceBadge, ShortenedInMiddle } from "../components/text";
import { bytes, fileName } from "../format";
import type { Catalog } from "../host/types";
import { useApp } from "../state/app";
import type { FileActions } from "./Files";
import { AllFindings } from "./Findings";

const MOST_FILES = 200;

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
  const folderOf = (path: string) => path.slice(0, -fileName(path).length);
  const build = app.showsBuild.value ? app.builds.info.value : undefined;
  const folder = folderOf(build?.path ?? app.entry.value?.file ?? "");
  const files = catalog.artifacts.filter((artifact) => folderOf(artifact.path) === folder).slice(0, MOST_FILES);
  const attachments = build ? [] : catalog.attachments.filter(({ run_file }) => run_file === app.entry.value?.file);
  return (
    <>
      <section aria-label="Runs" hidden={rows.length === 0}>
        <h3>Runs</h3>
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
            <ProvenanceBadge provenance={provenance} />
          </button>
        ))}
      </section>
      <section aria-label="Builds" hidden={catalog.builds.length === 0}>
        <h3>Builds</h3>
        {catalog.builds.map(({ name, path }) => (
          <button
            key={name}
            type="button"
            class="list-row"
            title={path}
            aria-current={name === build?.name}
            onClick={() => app.builds.show(name, null, { view: app.builds.firstView(name) })}
          >
            <FileDiff size={14} aria-hidden />
            <ShortenedInMiddle text={name} />
          </button>
        ))}
      </section>
      <section aria-label="Findings">
        <h3>Findings</h3>
        <AllFindings />
      </section>
      <section aria-label="Files" hidden={files.length === 0}>
        <h3>Files</h3>
        {files.map(({ path, kind, used, bytes: size }) => (
          <p
            key={path}
            class={used ? "list-row" : "list-row muted"}
            title={`${path}\n${kind}${used ? "" : ", not used"}`}
          >
            <FileText size={14} aria-hidden />
            <ShortenedInMiddle text={fileName(path)} />
            <span class="number muted">{used ? bytes(size) : "not used"}</span>
          </p>
        ))}
      </section>
      <section aria-label="Added files" hidden={attachments.length === 0}>
        <h3>Added files</h3>
        {attachments.map(({ id, files }) => {
          const names = files.map(({ path, used }) => fileName(path) + (used ? "" : " (not used)")).join(", ");
          return (
            <p key={id} class="list-row" title={names}>
              <FileText size={14} aria-hidden />
              <ShortenedInMiddle text={names} />
              <Spacer />
              <Button label={`Remove ${names}`} icon={X} onClick={() => void actions.detach(id)} />
            </p>
          );
        })}
      </section>
    </>
  );
}
