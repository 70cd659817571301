// Files from this computer, by a dialog or a drop.

import type { LocalFile } from "../host/host";
import { t } from "../words/translate";

export function chooseFiles(wantsFolder: boolean): Promise<LocalFile[]> {
  const input = Object.assign(document.createElement("input"), {
    type: "file",
    multiple: true,
    webkitdirectory: wantsFolder,
  });
  return new Promise((resolve) => {
    input.addEventListener("change", () =>
      resolve([...(input.files ?? [])].map((file) => ({ file, path: file.webkitRelativePath || file.name }))),
    );
    input.addEventListener("cancel", () => resolve([]));
    input.click();
  });
}

export async function droppedFiles(transfer: DataTransfer): Promise<LocalFile[]> {
  // The items are emptied as soon as the event has been handled.
  const items = [...transfer.items].map((item) => ({ entry: item.webkitGetAsEntry(), file: item.getAsFile() }));
  if (location.protocol === "file:" && items.some(({ entry }) => entry?.isDirectory))
    throw new Error(t`A page that is opened from disk cannot read a dropped folder. Choose the folder with Open.`);
  const lists = items.map(async ({ entry, file }) =>
    entry?.isDirectory ? filesUnder(entry) : file ? [{ file, path: file.name }] : [],
  );
  return (await Promise.all(lists)).flat();
}

async function filesUnder(entry: FileSystemEntry): Promise<LocalFile[]> {
  if (entry.isFile) {
    const file = await new Promise<File>((resolve, reject) => (entry as FileSystemFileEntry).file(resolve, reject));
    return [{ file, path: entry.fullPath.slice(1) }];
  }
  const reader = (entry as FileSystemDirectoryEntry).createReader();
  const files: LocalFile[][] = [];
  for (;;) {
    const batch = await new Promise<FileSystemEntry[]>((resolve, reject) => reader.readEntries(resolve, reject));
    if (batch.length === 0) return files.flat();
    files.push(
      ...(await Promise.all(
        batch.filter(({ name }) => name === ".run_records" || !name.startsWith(".")).map(filesUnder),
      )),
    );
  }
}

/** Such a folder's name says nothing about a run. */
export function isPartOfEveryBuild(folder: string): boolean {
  return /^(dfx_outputs|passes_dump)/.test(folder);
}

/** A name for files that were chosen together, and their paths below it. It is their folder's, or their only file's. */
export function namedTogether(
  files: LocalFile[],
  taken: string[],
  usualName = nameByTime(),
): [name: string, files: LocalFile[]] {
  const [top = "", ...others] = new Set(files.map(({ path }) => path.split("/")[0]));
  const isTelling = others.length === 0 && !isPartOfEveryBuild(top) && !top.startsWith(".");
  const isFolder = isTelling && files.some(({ path }) => path !== top);
  let stem = usualName;
  if (isTelling) stem = isFolder ? top : top.replace(/(\.\w+)+$/, "");
  let name = stem;
  for (let number = 2; taken.includes(name); number++) name = `${stem} ${number}`;
  return [name, isFolder ? files.map(({ path, file }) => ({ path: path.slice(top.length + 1), file })) : files];
}

function nameByTime(): string {
  return new Date().toLocaleTimeString("en-GB").replace(/^(\d+):(\d+).*/, "opened at $1.$2");
}
