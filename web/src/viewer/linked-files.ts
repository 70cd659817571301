// Downloads the files that the viewer's address names with `?url=`.

import { type LocalFile, reasonOf } from "../host/host";
import { t } from "../words/translate";

const MAX_FILES = 5000;
/** As `MAX_GIB` in `crates/viewer`. Without it, a download could fill the disk before the engine refuses it. */
const MAX_GIB = 2;
const DOWNLOADS_AT_ONCE = 6;

async function get(url: URL): Promise<Response> {
  const response = await fetch(url, { referrerPolicy: "no-referrer" }).catch((error) => {
    throw new Error(
      t`${url.href} cannot be read (${reasonOf(error)}). Its server must allow other sites to read it (CORS).`,
    );
  });
  if (!response.ok) throw new Error(t`${url.href} cannot be read: its server answered ${response.status}.`);
  return response;
}

/** An address that ends in a slash is a folder. Its page must link to what is in it, as most servers' listings do. */
async function listFiles(roots: URL[]): Promise<URL[]> {
  const found = new Map(roots.map((url) => [url.href, url]));
  // A map's iterator also visits the entries that are added meanwhile.
  for (const folder of found.values()) {
    if (!isFolder(folder)) continue;
    const listing = new DOMParser().parseFromString(await (await get(folder)).text(), "text/html");
    for (const link of listing.querySelectorAll("a[href]")) {
      const url = URL.parse(link.getAttribute("href") ?? "", folder);
      const isInside = url?.origin === folder.origin && url.pathname.startsWith(folder.pathname);
      if (url && isInside && url.search === "" && url.hash === "") found.set(url.href, url);
    }
    if (found.size > MAX_FILES) throw new Error(t`${folder.href} lists more than ${MAX_FILES} files.`);
  }
  return [...found.values()].filter((url) => !isFolder(url));
}

function isFolder(url: URL): boolean {
  return url.pathname.endsWith("/");
}

/** The paths start at the deepest folder that holds all the files. A single file has only its name. */
function shortPaths(urls: URL[]): string[] {
  const paths = urls.map((url) => [url.host, ...decodeURIComponent(url.pathname).split("/").slice(1)]);
  const [first = []] = paths;
  const firstDifference = first.findIndex((part, depth) => paths.some((path) => path[depth] !== part));
  return paths.map((path) => path.slice(firstDifference < 0 ? -1 : Math.max(firstDifference - 1, 0)).join("/"));
}

export async function downloadAll(
  addresses: string[],
  onProgress: (done: number, total: number) => void,
): Promise<LocalFile[]> {
  const urls = await listFiles(addresses.map((address) => new URL(address, location.href)));
  if (urls.length === 0) throw new Error(t`${addresses.join(", ")} lists no files.`);
  const paths = shortPaths(urls);
  const files: LocalFile[] = [];
  let bytes = 0;
  const limited = () =>
    new TransformStream<Uint8Array, Uint8Array>({
      transform(chunk, output) {
        bytes += chunk.length;
        if (bytes > MAX_GIB * 2 ** 30) output.error();
        else output.enqueue(chunk);
      },
    });

  const remaining = urls.entries();
  const downloadRemaining = async () => {
    for (const [position, url] of remaining) {
      const response = await get(url);
      const content = await new Response(response.body?.pipeThrough(limited())).blob();
      const path = paths[position] ?? "";
      const lastModified = Date.parse(response.headers.get("Last-Modified") ?? "") || 0;
      files.push({ path, file: new File([content], path, { lastModified }) });
      onProgress(files.length, urls.length);
    }
  };
  onProgress(0, 0);
  await Promise.all(Array.from({ length: DOWNLOADS_AT_ONCE }, downloadRemaining)).catch((error: unknown) => {
    if (bytes <= MAX_GIB * 2 ** 30) throw error;
    throw new Error(t`A browser can open ${MAX_GIB} GiB in all. Download the files, and run \`tilescope PATH\`.`);
  });
  return files;
}
