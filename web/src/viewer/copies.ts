// A browser refuses to read a dropped file once it has changed on disk, as it does when the user runs again.

import type { LocalFile } from "../host/host";

const MAX_COPIED_BYTES = 512 << 20;
/** What the least file counts as, since each copy also takes time. */
const LEAST_BYTES = 32 << 10;

async function copied({ path, file }: LocalFile): Promise<LocalFile> {
  const content = await new Response(file.stream()).blob();
  return { path, file: new File([content], file.name, { lastModified: file.lastModified }) };
}

/** Copies the files into the browser's own storage, the smallest first. Those that do not fit stay on disk. */
export function withCopies(files: LocalFile[]): Promise<LocalFile[]> {
  let bytes = 0;
  const smallestFirst = files.toSorted((one, other) => one.file.size - other.file.size);
  return Promise.all(
    smallestFirst.map(async (local) => {
      bytes += Math.max(local.file.size, LEAST_BYTES);
      // If the copy fails, the engine reads the file itself, or says why it cannot.
      return bytes <= MAX_COPIED_BYTES ? copied(local).catch(() => local) : local;
    }),
  );
}
