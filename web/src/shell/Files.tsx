import { signal, useSignal } from "@preact/signals";
import { CircleX, FolderOpen, Info, RefreshCw, X } from "lucide-preact";
import type { JSX } from "preact";
import { Button, Spacer } from "../components/controls";
import { useWindowEvent } from "../components/hooks";
import { Menu } from "../components/Menu";
import { ProgressBar, Prose } from "../components/text";
import { counted, fileName } from "../format";
import { Cancelled, type LocalFile, reasonOf } from "../host/host";
import type { Progress } from "../host/types";
import type { App } from "../state/app";
import { chooseFiles, droppedFiles } from "./local-files";

type Notice =
  | { kind: "busy"; text: string; progress?: Progress; cancel?: () => void }
  | { kind: "failed" | "stopped" | "detached"; text: string }
  | { kind: "changed"; files: string[] };

/** Opens and reloads files, and keeps what there is to say about it. */
export class FileActions {
  readonly notice = signal<Notice | null>(null);

  constructor(readonly app: App) {
    app.host.listen?.((event) => {
      if (event.type === "loaded") app.generation.value++;
      if (event.type === "grown") app.growth.value++;
      if (event.type === "progress") {
        this.notice.value = { kind: "busy", text: "Reading…", progress: event.progress };
      } else if (event.type === "disconnected") {
        this.notice.value = {
          kind: "stopped",
          text: "tilescope has stopped. Run it again, and open the address that it prints.",
        };
      } else {
        this.notice.value =
          event.type === "changed" && event.files.length > 0 ? { kind: "changed", files: event.files } : null;
      }
    });
  }

  /** The number of a slice, a line or a launch means nothing in a rewritten file. */
  reload(): Promise<void> {
    const [before, abort] = [this.notice.value, new AbortController()];
    const cancel = () => {
      abort.abort();
      this.notice.value = before;
    };
    const onProgress = (progress?: Progress) => {
      if (!abort.signal.aborted) this.notice.value = { kind: "busy", text: "Reading…", progress, cancel };
    };
    onProgress();
    return this.attempt(null, async () => {
      this.app.update({ slice: null, finding: null, lines: [], launch: null });
      const earlier = this.app.catalog.value.value?.attachments ?? [];
      await this.app.host.reload?.({ abort: abort.signal, onProgress });
      if (earlier.length === 0) return;
      const { attachments } = await this.app.host.query({ kind: "catalog" });
      const lost = earlier.filter(({ id }) => !attachments.some((attachment) => attachment.id === id));
      const names = lost.flatMap(({ files }) => files.map(({ path }) => fileName(path))).join(", ");
      if (names !== "") {
        this.notice.value = {
          kind: "detached",
          text: `The run has changed, so what you added to it was removed: ${names}.`,
        };
      }
    });
  }

  detach(attachment: string): Promise<void> {
    return this.attempt("Reading…", async () => {
      this.app.update({ finding: null });
      await this.app.host.detach?.(attachment);
    });
  }

  open(chosen: Promise<LocalFile[]>): Promise<void> {
    const { host } = this.app;
    return this.attempt(null, async () => {
      const files = await chosen;
      if (files.length === 0 || !host.open) return;
      this.notice.value = { kind: "busy", text: `Opening ${counted(files.length, "file")}…` };
      const known = new Set(this.app.catalog.value.value?.entries.map((entry) => entry.file));
      const knownBuilds = new Set(this.app.catalog.value.value?.builds.map((build) => build.path));
      await host.open(files, this.app.entry.value?.name ?? "");
      this.app.update({ finding: null });
      const { entries, boards, builds } = await host.query({ kind: "catalog" });
      const added = entries.find((entry) => !known.has(entry.file))?.name;
      const addedBuild = builds.find((build) => !knownBuilds.has(build.path))?.name;
      if (added !== undefined) this.app.show(boards.find((board) => board.runs.includes(added))?.id ?? added);
      else if (addedBuild !== undefined)
        this.app.builds.show(addedBuild, null, {
          view: builds.some((it) => it.name === addedBuild && it.has_triton) ? "kernels" : "passes",
        });
    });
  }

  private async attempt(text: string | null, action: () => Promise<void>): Promise<void> {
    if (text) this.notice.value = { kind: "busy", text };
    await action().catch((error) => {
      if (!(error instanceof Cancelled)) this.notice.value = { kind: "failed", text: reasonOf(error) };
    });
  }
}

export function OpenButton({ actions }: { actions: FileActions }): JSX.Element {
  const menuAt = useSignal<{ x: number; y: number } | null>(null);
  const items = [
    { label: "Files…", run: () => void actions.open(chooseFiles(false)) },
    { label: "Folder…", run: () => void actions.open(chooseFiles(true)) },
  ];
  const showMenu = (event: MouseEvent) => {
    const { left, bottom } = (event.currentTarget as Element).getBoundingClientRect();
    menuAt.value = { x: left, y: bottom + 2 };
  };
  return (
    <>
      <Button
        label="Open"
        hint="Open more files, or drop them on the window"
        icon={FolderOpen}
        spelt
        onClick={showMenu}
      />
      {menuAt.value && <Menu {...menuAt.value} items={items} onClose={() => (menuAt.value = null)} />}
    </>
  );
}

export function DropTarget({ actions }: { actions: FileActions }): JSX.Element | null {
  const isOver = useSignal(false);
  const accepts = (event: DragEvent) => !!actions.app.host.open && !!event.dataTransfer?.types.includes("Files");
  useWindowEvent("dragover", (event) => (isOver.value = accepts(event)) && event.preventDefault());
  useWindowEvent("dragleave", (event) => (isOver.value &&= event.relatedTarget !== null));
  useWindowEvent("drop", (event) => {
    isOver.value = false;
    if (!accepts(event) || !event.dataTransfer) return;
    event.preventDefault();
    void actions.open(droppedFiles(event.dataTransfer));
  });
  return isOver.value ? <div class="drop-target">Drop a trace, or a run's folder</div> : null;
}

export function NoticeBar({ actions }: { actions: FileActions }): JSX.Element | null {
  const notice = actions.notice.value;
  if (!notice) return null;
  const changed = (files: string[]) =>
    `${files.length === 1 ? fileName(files[0] ?? "") : counted(files.length, "file")} changed on disk.`;
  return (
    <div class={`notice ${notice.kind}`} role={notice.kind === "failed" ? "alert" : "status"}>
      {notice.kind === "failed" ? (
        <CircleX size={14} class="severity error" aria-hidden />
      ) : (
        <Info size={14} aria-hidden />
      )}
      {notice.kind === "busy" && notice.progress ? (
        <ProgressBar progress={notice.progress} />
      ) : (
        <span>
          <Prose text={notice.kind === "changed" ? changed(notice.files) : notice.text} />
        </span>
      )}
      {notice.kind === "busy" && notice.cancel && <Button label="Cancel" onClick={notice.cancel} />}
      {notice.kind === "changed" && (
        <Button label="Reload" icon={RefreshCw} spelt onClick={() => void actions.reload()} />
      )}
      <Spacer />
      <Button label="Dismiss" icon={X} onClick={() => (actions.notice.value = null)} />
    </div>
  );
}
