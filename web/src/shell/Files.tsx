import { signal, useSignal } from "@preact/signals";
import { CircleX, Files, FolderOpen, Info, Play, RefreshCw, X } from "lucide-preact";
import type { JSX } from "preact";
import { Button, Spacer } from "../components/controls";
import { useWindowEvent } from "../components/hooks";
import { Menu } from "../components/Menu";
import { ProgressBar, Prose } from "../components/text";
import { counted, fileName } from "../format";
import { Cancelled, type LocalFile, reasonOf } from "../host/host";
import type { Catalog, Progress } from "../host/types";
import type { App } from "../state/app";
import { firstView } from "../state/builds";
import { DEFAULTS } from "../state/view-state";
import { t } from "../words/translate";
import { chooseFiles, droppedFiles, namedTogether } from "./local-files";

type Notice =
  | { kind: "busy"; text: string; progress?: Progress; cancel?: () => void }
  | { kind: "failed" | "info"; text: string }
  | { kind: "changed"; files: string[] };

function namesIn({ boards, entries, builds, run_sets }: Catalog): string[] {
  return [
    ...new Set([...[...boards, ...run_sets].map(({ id }) => id), ...[...entries, ...builds].map(({ name }) => name)]),
  ];
}

/** Opens and reloads files, and keeps what there is to say about it. */
export class FileActions {
  readonly notice = signal<Notice | null>(null);

  /** Files are opened in turn, so that each drop knows the names that the earlier ones took. */
  private opening = Promise.resolve();

  constructor(readonly app: App) {
    app.host.listen?.((event) => {
      if (event.type === "loaded") app.generation.value++;
      if (event.type === "grown") app.growth.value++;
      if (event.type === "progress") {
        const cancel = "cancel" in event ? event.cancel : undefined;
        this.notice.value = { kind: "busy", text: t`Reading…`, progress: event.progress, cancel };
      } else if (event.type === "failed") {
        this.notice.value = { kind: "failed", text: event.reason };
      } else if (event.type === "disconnected") {
        this.notice.value = {
          kind: "info",
          text: t`tilescope has stopped. Run it again, and open the address that it prints.`,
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
      if (!abort.signal.aborted) this.notice.value = { kind: "busy", text: t`Reading…`, progress, cancel };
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
          kind: "info",
          text: t`The run has changed, so what you added to it was removed: ${names}.`,
        };
      }
    });
  }

  close(folder: string): Promise<void> {
    return this.attempt(t`Reading…`, async () => {
      const before = this.app.catalog.value.value;
      this.app.update({ finding: null });
      await this.app.host.close?.(folder);
      const { gone } = await this.changedNames(before);
      const { board, build, before: first, after: second } = this.app.state;
      const hasGone = (name: string | null) => name !== null && gone.includes(name);
      if (hasGone(board.value) || hasGone(build.value)) this.app.update(DEFAULTS);
      if (hasGone(first.value) || hasGone(second.value)) this.app.update({ before: null, after: null });
    });
  }

  rename(folder: string, name: string): Promise<void> {
    return this.attempt(t`Reading…`, async () => {
      const before = this.app.catalog.value.value;
      await this.app.host.rename?.(folder, name);
      const { gone, added } = await this.changedNames(before);
      this.app.followRenaming(new Map(gone.map((old, at) => [old, added[at] ?? old])));
    });
  }

  /** Of runs and builds, each list in the catalog's order. */
  private async changedNames(before: Catalog | undefined): Promise<{ gone: string[]; added: string[] }> {
    const [earlier, now] = [before ? namesIn(before) : [], namesIn(await this.app.host.query({ kind: "catalog" }))];
    return {
      gone: earlier.filter((name) => !now.includes(name)),
      added: now.filter((name) => !earlier.includes(name)),
    };
  }

  private async showWhatIsNew(before: Catalog): Promise<void> {
    const { entries, boards, builds } = await this.app.host.query({ kind: "catalog" });
    const run = entries.find(({ file }) => !before.entries.some((known) => known.file === file))?.name;
    const build = builds.find(({ path }) => !before.builds.some((known) => known.path === path));
    if (run !== undefined) this.app.show(boards.find((board) => board.runs.includes(run))?.id ?? run);
    else if (build) this.app.builds.show(build.name, null, { view: firstView(build) });
  }

  open(chosen: Promise<LocalFile[]>): Promise<void> {
    return this.attempt(null, async () => {
      const files = await chosen;
      if (files.length === 0) return;
      this.notice.value = { kind: "busy", text: t`Opening ${counted(files.length, "file")}…` };
      const opened = this.opening.then(() => this.openNow(files));
      this.opening = opened.catch(() => {});
      await opened;
    });
  }

  private async openNow(files: LocalFile[]): Promise<void> {
    const { host } = this.app;
    const shownRun = this.app.entry.value?.name ?? "";
    const before = await host.query({ kind: "catalog" });
    const taken = [...before.entries, ...before.builds, ...before.added].map(({ name }) => name);
    const [name, named] = namedTogether(files, taken);
    await host.open?.(named, name, shownRun);
    this.app.update({ finding: null });
    await this.showWhatIsNew(before);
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
    { label: t`Files…`, run: () => void actions.open(chooseFiles(false)) },
    { label: t`Folder…`, run: () => void actions.open(chooseFiles(true)) },
  ];
  const showMenu = (event: MouseEvent) => {
    const { left, bottom } = (event.currentTarget as Element).getBoundingClientRect();
    menuAt.value = { x: left, y: bottom + 2 };
  };
  return (
    <>
      <Button
        label={t`Open`}
        hint={t`Open more files, or drop them on the window`}
        icon={FolderOpen}
        spelt
        onClick={showMenu}
      />
      {menuAt.value && <Menu {...menuAt.value} items={items} onClose={() => (menuAt.value = null)} />}
    </>
  );
}

/** What the viewer shows while nothing is open. */
export function Welcome({ actions }: { actions: FileActions }): JSX.Element {
  const { examples } = actions.app.host;
  return (
    <main class="welcome">
      <h2>{t`Drop a file or a folder here`}</h2>
      <p>{t`It can be a PyPTO run or build, a Triton trace or cache, a compiler's dump, or any Chrome trace.`}</p>
      <div>
        <Button label={t`Choose files`} icon={Files} spelt onClick={() => void actions.open(chooseFiles(false))} />
        <Button
          label={t`Choose a folder`}
          icon={FolderOpen}
          spelt
          onClick={() => void actions.open(chooseFiles(true))}
        />
        {examples && (
          <Button label={t`Open the examples`} icon={Play} spelt onClick={() => location.assign(examples)} />
        )}
      </div>
      <p>{t`Your files stay in this browser. Nothing is uploaded.`}</p>
    </main>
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
  return isOver.value ? <div class="drop-target">{t`Drop a trace, or a run's folder`}</div> : null;
}

export function NoticeBar({ actions }: { actions: FileActions }): JSX.Element | null {
  const notice = actions.notice.value;
  if (!notice) return null;
  const changed = (files: string[]) =>
    t`${files.length === 1 ? fileName(files[0] ?? "") : counted(files.length, "file")} changed on disk.`;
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
      {notice.kind === "busy" && notice.cancel && <Button label={t`Cancel`} onClick={notice.cancel} />}
      {notice.kind === "changed" && (
        <Button label={t`Reload`} icon={RefreshCw} spelt onClick={() => void actions.reload()} />
      )}
      <Spacer />
      <Button label={t`Dismiss`} icon={X} onClick={() => (actions.notice.value = null)} />
    </div>
  );
}
