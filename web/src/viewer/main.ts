// The viewer with no install: the window, with the engine as WebAssembly in a worker.

import { download } from "../host/download";
import { start } from "../start";

import { Channel } from "../host/channel";
import { type Host, type LocalFile, reasonOf } from "../host/host";
import { namedTogether } from "../shell/local-files";
import { t } from "../words/translate";
import { withCopies } from "./copies";
import { Engine } from "./engine";
import { downloadAll } from "./linked-files";

/** `tools/viewer.ts` writes these links into the page. */
const linkTo = (id: string) => document.querySelector<HTMLLinkElement>(`link#${id}`)?.href;

async function compileEngine(): Promise<WebAssembly.Module> {
  const response = await fetch(linkTo("engine") ?? "");
  const unpacked = (await response.blob()).stream().pipeThrough(new DecompressionStream("gzip"));
  return WebAssembly.compile(await new Response(unpacked).arrayBuffer());
}

const channel: Channel = new Channel((message) => engine.send(message));
const engine = new Engine(compileEngine(), channel);
let hasDroppedFiles = false;

async function open(files: LocalFile[], name: string, run: string): Promise<void> {
  await channel.request((id) => engine.send({ type: "open", id, folder: `/${id}/${name}`, files, run }));
}

async function openLinkedFiles(): Promise<void> {
  const addresses = new URLSearchParams(location.search).getAll("url").filter((address) => address !== "");
  if (addresses.length === 0) return;
  const abort = new AbortController();
  const cancel = () => abort.abort(new Error(t`The download was cancelled.`));
  const downloads = await downloadAll(addresses, abort, (done, total) =>
    channel.announce({ type: "progress", progress: { step: "Downloading", done, total }, cancel }),
  );
  const [name, files] = namedTogether(downloads, [], "linked");
  await open(files, name, "");
}

const hasOpened = openLinkedFiles().catch((error) => channel.announce({ type: "failed", reason: reasonOf(error) }));

const host: Host = {
  // The part of the address after `#` refers to the linked files, so no question may come before them.
  query: (query, watch) => hasOpened.then(() => channel.query(query, watch)),
  listen: channel.listen,
  open: async (files, name, run) => {
    await open(await withCopies(files), name, run);
    hasDroppedFiles = true;
  },
  close: channel.closeFolder,
  rename: channel.rename,
  save: download,
  losesFilesOnReload: () => hasDroppedFiles,
  examples: linkTo("examples"),
};
start(host);
