// Puts the viewer together, for `scripts/package web`: a static site in `viewer/`, and the same as one HTML file.

import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { build } from "vite";
import { ROOT } from "./drive";

const [enginePath = "", out = ""] = process.argv.slice(2);
const site = join(out, "viewer");
/** The others lack their builds, which `tilescope demo` makes as it starts. */
const EXAMPLES = ["decode", "decode-tuned", "feed-forward", "mlp-cycles", "serving", "tilelang-softmax", "triton-mlp"];

function pageWith(scripts: string, styles: string, tags: string[]): string {
  // Requests may go anywhere, since `?url=` may name any server.
  const policy =
    `default-src 'none'; script-src ${scripts} 'wasm-unsafe-eval'; style-src ${styles}; worker-src blob:; ` +
    "img-src data: blob:; connect-src * data:; base-uri 'none'; form-action 'none'";
  return readFileSync(join(ROOT, "web/index.html"), "utf8")
    .replace(/<link rel="stylesheet".*<\/script>/s, `<meta http-equiv="Content-Security-Policy" content="${policy}" />`)
    .replace("</body>", () => `${tags.join("\n")}\n</body>`);
}

function copyExamples(): void {
  const listing = execFileSync("git", ["ls-files", ...EXAMPLES], { cwd: join(ROOT, "examples"), encoding: "utf8" });
  const files = listing.trim().split("\n");
  for (const file of files) {
    cpSync(join(ROOT, "examples", file), join(site, "examples", file), { preserveTimestamps: true });
  }
  const links = files.map((file) => `<li><a href="${file}">${file}</a></li>\n`).join("");
  writeFileSync(join(site, "examples/index.html"), `<!doctype html>\n<title>Examples</title>\n<ul>\n${links}</ul>\n`);
}

const digestOf = (text: string) => `'sha256-${createHash("sha256").update(text).digest("base64")}'`;

await build({
  root: join(ROOT, "web"),
  build: { outDir: site, emptyOutDir: true, rolldownOptions: { input: join(ROOT, "web/src/viewer/main.ts") } },
});
// With the ending `.gz`, some servers would unpack it on the way.
const engine = gzipSync(readFileSync(enginePath), { level: 9 });
writeFileSync(join(site, "engine.bin"), engine);
copyExamples();
const linked = [
  '<link rel="stylesheet" href="app.css" />',
  '<link id="engine" href="engine.bin" />',
  '<link id="examples" href="?url=examples/" />',
  '<script src="app.js"></script>',
];
writeFileSync(join(site, "index.html"), pageWith("'self'", "'self'", linked));

const script = readFileSync(join(site, "app.js"), "utf8").replace(/<(?=\/script|!--)/gi, "\\x3C");
const styles = readFileSync(join(site, "app.css"), "utf8");
const inlined = [
  `<style>${styles}</style>`,
  `<link id="engine" href="data:application/gzip;base64,${engine.toString("base64")}" />`,
  `<script>${script}</script>`,
];
writeFileSync(join(out, "tilescope-viewer.html"), pageWith(digestOf(script), digestOf(styles), inlined));
