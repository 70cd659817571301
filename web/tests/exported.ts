// Exports a page, and opens it from its file with the network off.

import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { inflateSync } from "node:zlib";
import { ROOT, TILESCOPE } from "../tools/drive";
import { newPage, scratchFolder } from "./window";

export const example = (name: string) => join(ROOT, "examples", name);

export function exported(...args: string[]) {
  const file = join(scratchFolder(), "report.html");
  const reply = JSON.parse(
    execFileSync(TILESCOPE, ["export", ...args, "--out", file, "--json"], { stdio: "pipe" }).toString(),
  );
  return { file, reply };
}

export async function offline(file: string, link = "") {
  const page = await newPage();
  await page.context().setOffline(true);
  await page.goto(pathToFileURL(file).href + (link && `#${link}`));
  return page;
}

const packedIn = (file: string) => /<script id="recording"[^>]*>([^<]*)</.exec(readFileSync(file, "utf8"))?.[1] ?? "";

/** All the text that a page holds. */
export function unpacked(file: string) {
  const { index, values, about } = JSON.parse(packedIn(file));
  return [index, values].map((it) => inflateSync(Buffer.from(it, "base64")).toString()).join() + JSON.stringify(about);
}
