// "Export a Record…". It writes what the user is looking at, and asks where that is not clear.

import { basename } from "node:path";
import * as vscode from "vscode";
import type { PrivacyReport } from "../../../web/src/host/types";
import { t, translated } from "../../../web/src/words/translate";
import { type Backend, type Backends, DEMO } from "./backend";
import type { Binary } from "./binary";
import { asPlainText } from "./capturing";
import { askToChoose } from "./questions";
import type { Recordings } from "./recordings";
import type { Node, Sidebar } from "./sidebar";
import { askWhereToSave } from "./view";
import { titleOf, type Views } from "./views";

interface Parts {
  binary: Binary;
  backends: Backends;
  recordings: Recordings;
  sidebar: Sidebar;
  views: Views;
}

interface Exported {
  sources: string[];
  private_data: PrivacyReport;
}

async function chooseBackend({ backends, recordings, sidebar, views }: Parts): Promise<Backend | undefined> {
  const known = views.shown?.backend ?? (sidebar.selected && backends.of(sidebar.selected.path));
  if (known) return known;
  const choices = recordings.all
    .filter(({ kind }) => kind !== "run")
    .map(({ path, kind }) => ({ label: titleOf(path), description: translated(kind), path }));
  if (choices.length === 0) throw new Error(t`Open a build or a capture of your own first.`);
  const choice = await askToChoose(t`Export which record?`, choices);
  return choice && backends.of(choice.path);
}

async function chooseBuild(backend: Backend): Promise<string | undefined> {
  const names = (await backend.query({ kind: "catalog" })).builds.map(({ name }) => name);
  if (names.length === 0) throw new Error(t`There is no compilation in it to export.`);
  if (names.length === 1) return names[0];
  const choices = names.map((label) => ({ label }));
  return (await askToChoose(t`Export which build?`, choices))?.label;
}

/** `node` is the row of the sidebar whose menu was used. */
export async function exportRecord(parts: Parts, node?: Node): Promise<void> {
  const backend = node?.path ? parts.backends.of(node.path) : await chooseBackend(parts);
  if (!backend) return;
  if (backend.paths[0] === DEMO) throw new Error(t`Open a build or a capture of your own first.`);
  if (backend.isHeld && backend.changedFiles.length > 0)
    throw new Error(t`The files have changed on disk, so the export would differ from the view. Reload it first.`);
  const build = node?.kernel?.build ?? (await chooseBuild(backend));
  const target = build && (await askWhereToSave(`${build.replace(/\.tltrace\.json$/, "")}.tltrace.json`));
  if (!target) return;

  const options = [`--build=${build}`, "--format=tltrace", `--out=${target.fsPath}`, "--json"];
  const reply = await parts.binary.run("export", ...backend.paths, ...options);
  const { sources, private_data } = JSON.parse(reply) as Exported;
  const sentences = [t`Exported ${build}.`, ...sources.map((path) => t`It holds the text of ${basename(path)}.`)];
  const actions = private_data.left_out.length > 0 ? [t`Include Private Data`] : [];
  if (actions.length > 0) sentences.push(t`Left out: ${private_data.left_out.join(", ")}.`);
  if (await vscode.window.showInformationMessage(asPlainText(sentences.join(" ")), ...actions))
    await parts.binary.run("export", ...backend.paths, ...options, "--include-private");
}
