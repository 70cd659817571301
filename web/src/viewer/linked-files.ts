// Downloads the files that the viewer's address names with `?url=`.

import { type LocalFile, reasonOf } from "../host/host";
import { isPartOfEveryBuild } from "../shell/local-files";
import { t } from "../words/translate";

const MAX_FILES = 5000;
/** As `MAX_GIB` in `crates/viewer`. Without it, a download could fill the disk before the engine refuses it. */
const MAX_GIB = 2;
const DOWNLOADS_AT_ONCE = 6;

const isFolder = (url: URL) => url.pathname.endsWith("/");

async function get(url: URL, signal: AbortSignal): Promise<Response> {
  const response = await fetch(url, { signal, referrerPolicy: "no-referrer" }).catch((error) => {
    throw new Error(
      t`${url.href} cannot be read (${reasonOf(error)}). Its server must allow other sites to read it (CORS).`,
    );
  });
  if (!response.ok) throw new Error(t`${url.href} cannot be read: its server answered ${response.status}.`);
  return response;
}

/** An address that ends in a slash is a folder. Its page must link to what is in it, as most servers' listings do. */
async function listFiles(roots: URL[], signal: AbortSignal): Promise<URL[]> {
  const found = new Map(roots.map((url) => [url.href, url]));
  // A map's iterator also visits the entries that are added meanwhile.
  for (const requested of found.values()) {
    if (!isFolder(requested)) continue;
    const response = await get(requested, signal);
    const folder = new URL(".", response.url);
    const listing = new DOMParser().parseFromString(await response.text(), "text/html");
    for (const link of listing.querySelectorAll("a[href]")) {
      const url = URL.parse(link.getAttribute("href") ?? "", folder);
      if (url?.href.startsWith(folder.href) && url.search === "" && url.hash === "") found.set(url.href, url);
    }
    if (found.size > MAX_FILES) throw new Error(t`${requested.href} lists more than ${MAX_FILES} files.`);
  }
  return [...found.values()].filter((url) => !isFolder(url));
}

function partsOf(url: URL): string[] {
  // Unlike `decodeURIComponent`, this keeps a lone percent sign.
  const path = new URLSearchParams(`path=${url.pathname.replace(/[+&]/g, encodeURIComponent)}`).get("path") ?? "";
  return [url.host, ...path.split("/").slice(1)];
}

/** The paths start at the deepest folder that holds all the files, or above it if every build has such a folder. */
function shortPaths(urls: URL[]): string[] {
  const paths = urls.map(partsOf);
  const [first = []] = paths;
  const firstDifference = first.findIndex((part, depth) => paths.some((path) => path[depth] !== part));
  let start = firstDifference < 0 ? first.length - 1 : Math.max(firstDifference - 1, 0);
  if (start > 0 && isPartOfEveryBuild(first[start] ?? "")) start--;

  // Addresses may differ only in their queries.
  const taken = new Set<string>();
  return paths.map((parts, position) => {
    const usual = parts.slice(start).join("/");
    const path = taken.has(usual) ? `${position + 1}/${usual}` : usual;
    taken.add(path);
    return path;
  });
}

/** The first failure stops the other downloads, through `abort`. */
export async function downloadAll(
  addresses: string[],
  abort: AbortController,
  onProgress: (done: number, total: number) => void,
): Promise<LocalFile[]> {
  const { signal } = abort;
  const files: LocalFile[] = [];
  let bytes = 0;

  const download = async (url: URL, path: string) => {
    const response = await get(url, signal);
    if (isFolder(new URL(response.url))) throw new Error(t`${url.href} is a folder, so end it with a slash.`);
    const counter = new TransformStream<Uint8Array, Uint8Array>({
      transform(chunk, output) {
        bytes += chunk.length;
        if (bytes > MAX_GIB * 2 ** 30)
          abort.abort(
            new Error(t`A browser can open ${MAX_GIB} GiB in all. Download the files, and run \`tilescope PATH\`.`),
          );
        output.enqueue(chunk);
      },
    });
    const content = await new Response(response.body?.pipeThrough(counter)).blob().catch((error) => {
      throw new Error(t`The download of ${url.href} broke off (${reasonOf(error)}).`);
    });
    const lastModified = Date.parse(response.headers.get("Last-Modified") ?? "") || 0;
    files.push({ path, file: new File([content], path, { lastModified }) });
  };

  try {
    onProgress(0, 0);
    const roots = addresses.map((address) => {
      const url = URL.parse(address, location.href);
      if (!url) throw new Error(t`${address} is not an address.`);
      return url;
    });
    const urls = await listFiles(roots, signal);
    if (urls.length === 0) throw new Error(t`${addresses.join(", ")} lists no files.`);
    const [paths, remaining] = [shortPaths(urls), urls.entries()];
    const downloadRemaining = async () => {
      for (const [position, url] of remaining) {
        await download(url, paths[position] ?? "");
        signal.throwIfAborted();
        onProgress(files.length, urls.length);
      }
    };
    await Promise.all(Array.from({ length: DOWNLOADS_AT_ONCE }, downloadRemaining));
  } catch (error) {
    abort.abort(error);
  }
  signal.throwIfAborted();
  return files;
}
