// Files from this computer, by a dialog or a drop.

import type { LocalFile } from "../host/host";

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
