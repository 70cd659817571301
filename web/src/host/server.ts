import { Channel } from "./channel";
import { download } from "./download";
import type { Host, LocalFile } from "./host";
import type { ServerMessage } from "./types";

/** The binary that served this page. Its token is in the page's own path, so every address is relative. */
export function serverHost(): Host {
  const socket = new WebSocket(new URL("socket", location.href.replace(/^http/, "ws")));
  const opened = new Promise((resolve) => socket.addEventListener("open", resolve));
  const channel = new Channel((request) => void opened.then(() => socket.send(JSON.stringify(request))));
  socket.addEventListener("message", (event) => channel.receive(JSON.parse(event.data as string) as ServerMessage));
  socket.addEventListener("close", () => channel.close());
  const { query, reload, closeFolder, rename, listen } = channel;
  return { query, reload, close: closeFolder, rename, listen, save: download, open };
}

async function open(files: LocalFile[], name: string, run: string): Promise<void> {
  const batch = String(Date.now());
  for (const { path, file } of files) {
    await call(`upload?${new URLSearchParams({ batch, name, path })}`, { method: "PUT", body: file });
  }
  await call(`open?${new URLSearchParams({ batch, name, run })}`, { method: "POST" });
}

async function call(address: string, request: RequestInit): Promise<void> {
  const response = await fetch(address, request);
  if (!response.ok) throw new Error(await response.text());
}
