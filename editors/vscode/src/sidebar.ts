// The tree of recordings, their kernels and their stages.

import { dirname, sep } from "node:path";
import * as vscode from "vscode";
import { matching } from "../../../web/src/components/searching";
import { kernelState, stageTitle } from "../../../web/src/format";
import type { Destination } from "../../../web/src/host/editor-messages";
import type { KernelRef, StageRow } from "../../../web/src/host/types";
import { t, translated } from "../../../web/src/words/translate";
import { type Backend, type Backends, DEMO } from "./backend";
import { askForText } from "./questions";
import type { Recording, Recordings } from "./recordings";
import { titleOf, type Views } from "./views";

const { None, Collapsed, Expanded } = vscode.TreeItemCollapsibleState;
const ICONS = { run: "pulse", build: "layers", trace: "list-tree", capture: "record" };
const FAILED = new vscode.ThemeIcon("error", new vscode.ThemeColor("errorForeground"));

export interface Node extends vscode.TreeItem {
  id: string;
  path: string;
  parent?: Node;
  kernel?: KernelRef;
  stage?: number;
}

export class Sidebar implements vscode.TreeDataProvider<Node> {
  private readonly changes = new vscode.EventEmitter<undefined>();
  readonly onDidChangeTreeData = this.changes.event;
  private readonly tree = vscode.window.createTreeView("tilescope.recordings", {
    treeDataProvider: this,
    canSelectMany: true,
    showCollapseAll: true,
  });
  private search = "";
  private hidesUnchanged = false;

  constructor(
    context: vscode.ExtensionContext,
    private readonly recordings: Recordings,
    private readonly backends: Backends,
    private readonly views: Views,
  ) {
    const refresh = () => this.changes.fire(undefined);
    context.subscriptions.push(
      this.tree,
      recordings.onChange(refresh),
      backends.onChange(refresh),
      views.onOpenOrClose(refresh),
      views.onSelect(([view, it]) => it.kind === "stage" && void this.select(view.backend, it.kernel, it.stage)),
    );
  }

  /** The row that the user can see is selected, if there is just one. */
  get selected(): Node | undefined {
    return this.tree.visible && this.tree.selection.length === 1 ? this.tree.selection[0] : undefined;
  }

  async askForSearch(): Promise<void> {
    const search = await askForText({
      prompt: t`Show only stages whose names have these words`,
      value: this.search,
    });
    if (search !== undefined) this.filter({ search });
  }

  filter({
    search = this.search,
    hidesUnchanged = this.hidesUnchanged,
  }: {
    search?: string;
    hidesUnchanged?: boolean;
  }): void {
    [this.search, this.hidesUnchanged] = [search.trim(), hidesUnchanged];
    this.tree.description = [this.search && `“${this.search}”`, hidesUnchanged && t`changed`]
      .filter(Boolean)
      .join(", ");
    void vscode.commands.executeCommand("setContext", "tilescope.hidesUnchanged", hidesUnchanged);
    this.changes.fire(undefined);
  }

  getTreeItem(node: Node): Node {
    // A screen reader would be given the tooltip alone.
    node.accessibilityInformation = {
      label: [node.label, node.description]
        .filter((it) => typeof it === "string")
        .join(" ")
        .trim(),
    };
    return node;
  }

  getParent(node: Node): Node | undefined {
    return node.parent;
  }

  async getChildren(node?: Node): Promise<Node[]> {
    if (!node) return this.roots();
    try {
      return await (node.kernel ? this.stages(node, node.kernel) : this.kernels(node));
    } catch (error) {
      const { message } = error as Error;
      return [{ id: `${node.id}/error`, path: node.path, label: message, tooltip: message, iconPath: FAILED }];
    }
  }

  /** What is open and not in the workspace, such as the demo or an imported record, is listed too. */
  private roots(): Node[] {
    const opened = new Set([...this.views.all].flatMap(({ backend: { paths } }) => (paths.length === 1 ? paths : [])));
    const { all, captures } = this.recordings;
    const isListed = (path: string) =>
      all.some((it) => it.path === path || (it.kind === "run" && path.startsWith(it.path + sep)));
    const others = [...opened].filter((path) => !isListed(path));
    const root = ({ kind, path, modified }: Recording): Node => ({
      id: path,
      path,
      label: path === DEMO ? t`Demo` : titleOf(path),
      description: modified
        ? `${translated(kind)}, ${new Date(modified).toLocaleString(undefined, { dateStyle: "short", timeStyle: "short" })}`
        : t`open`,
      tooltip: dirname(path) === captures ? undefined : vscode.workspace.asRelativePath(path),
      iconPath: new vscode.ThemeIcon(ICONS[kind]),
      contextValue: kind,
      collapsibleState: kind === "run" ? None : Collapsed,
      command: going(path),
    });
    return [...all, ...others.map((path) => ({ kind: "build" as const, path, modified: 0 }))].map(root);
  }

  private async kernels(parent: Node): Promise<Node[]> {
    const { path } = parent;
    const backend = this.backends.of(path);
    const names = (await backend.query({ kind: "catalog" })).builds.map(({ name }) => name);
    const builds = await Promise.all(names.map((build) => backend.query({ kind: "build", build })));
    const count = builds.flatMap((it) => it.compilations).length;
    return builds.flatMap(({ name: build, compilations }) =>
      compilations.map(({ name, status, cache, cache_source, hash }, compilation) => ({
        id: JSON.stringify([path, build, compilation]),
        path,
        parent,
        kernel: { build, compilation },
        label: name,
        description: [builds.length > 1 && build, hash?.slice(0, 8), kernelState({ status, cache, cache_source })]
          .filter(Boolean)
          .join(", "),
        iconPath:
          status === "failed"
            ? FAILED
            : new vscode.ThemeIcon(status === "running" ? "loading~spin" : "symbol-function"),
        contextValue: "kernel",
        collapsibleState: count === 1 ? Expanded : Collapsed,
        command: going(path, { view: "passes", build, compilation }),
      })),
    );
  }

  private async stages(parent: Node, kernel: KernelRef): Promise<Node[]> {
    const { path } = parent;
    const focus = { function: null, ignores_numbering: false };
    const { stages } = await this.backends.of(path).query({ kind: "stages", kernel, focus });
    const found = new Set(matching(stages, this.search, (row) => [stageTitle(row)]));
    const isWanted = (row: StageRow) => found.has(row) && !(this.hidesUnchanged && row.changed === false);
    const node = (row: StageRow, stage: number): Node => ({
      id: `${parent.id}/${stage}`,
      path,
      parent,
      stage,
      label: `${"\u2003".repeat(Math.min(row.depth, 4))}${row.number} ${stageTitle(row)}`,
      description:
        row.status !== "succeeded"
          ? translated(row.status)
          : row.added || row.removed
            ? `+${row.added} −${row.removed}`
            : "",
      tooltip: row.error?.message ?? row.purpose ?? undefined,
      iconPath:
        row.status === "failed"
          ? FAILED
          : new vscode.ThemeIcon(row.changed === false ? "dash" : row.changed ? "diff-modified" : "file-code"),
      command: going(path, { view: "passes", ...kernel, stage }),
    });
    return stages.flatMap((row, stage) => (isWanted(row) ? [node(row, stage)] : []));
  }

  private async select(backend: Backend, { build, compilation }: KernelRef, stage: number): Promise<void> {
    const root = this.tree.visible && this.roots().find(({ path }) => backend === this.backends.of(path));
    if (!root) return;
    const kernel = (await this.getChildren(root)).find(
      ({ kernel }) => kernel?.build === build && kernel.compilation === compilation,
    );
    const node = kernel && (await this.getChildren(kernel)).find((it) => it.stage === stage);
    // The tree may be refreshed meanwhile, as a capture grows.
    if (node) await this.tree.reveal(node, { select: true, focus: false }).then(undefined, () => undefined);
  }
}

function going(path: string, to?: Destination): vscode.Command {
  return { title: t`Open`, command: "tilescope.go", arguments: [[path], to] };
}
