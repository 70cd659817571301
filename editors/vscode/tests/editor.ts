// A real VS Code (code-server) with the built VSIX in it, driven in Chromium.

import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join, parse } from "node:path";
import { createInterface } from "node:readline";
import { expect, type TestContext, vi } from "vitest";
import { type FrameLocator, launchBrowser, type Locator, type Page, ROOT } from "../../../web/tools/drive";
import { PATIENCE_MS } from "./patience.mts";

const VSIX = join(ROOT, `dist/tilescope-${process.platform}-${process.arch}.vsix`);
const QUIET = {
  "telemetry.telemetryLevel": "off",
  "workbench.startupEditor": "none",
  "workbench.colorTheme": "Light Modern",
  "workbench.enableExperiments": false,
  "workbench.secondarySideBar.defaultVisibility": "hidden",
  "chat.disableAIFeatures": true,
  "extensions.autoUpdate": false,
  "extensions.autoCheckUpdates": false,
  "extensions.ignoreRecommendations": true,
  "json.schemaDownload.enable": false,
  "explorer.compactFolders": false,
  "files.autoSave": "off",
  "security.workspace.trust.startupPrompt": "never",
};

export const textOf = (locator: Locator) =>
  expect.poll(async () => (await locator.allInnerTexts()).join("\n").replaceAll("\u00a0", " "));

export const lineOf = (source: string, text: string) => source.split("\n").findIndex((line) => line.includes(text)) + 1;

export class Editor {
  readonly home = realpathSync(mkdtempSync(join(tmpdir(), "tilescope-vscode-")));
  readonly workspace = join(this.home, "workspace");
  page!: Page;
  private readonly stops: (() => unknown)[] = [];

  async start(options: { isTrusted: boolean; settings?: object }): Promise<void> {
    const server = process.env.CODE_SERVER;
    if (!server) throw new Error("CODE_SERVER is not set. Run scripts/test-vscode.");
    const env = {
      ...process.env,
      PATH: dirname(server) + delimiter + process.env.PATH,
      EXTENSIONS_GALLERY: "{}",
      XDG_CONFIG_HOME: join(this.home, "config"),
      XDG_DATA_HOME: join(this.home, "data"),
      TILELANG_CACHE_DIR: join(this.home, "tilelang"),
    };
    const common = [`--user-data-dir=${this.home}/user`, `--extensions-dir=${this.home}/extensions`];
    common.push("--disable-telemetry", "--disable-update-check");
    this.configure(options.settings);
    execFileSync(server, [...common, "--install-extension", VSIX], { env, stdio: "pipe" });

    const serving = ["--auth=none", "--bind-addr=127.0.0.1:0", "--disable-proxy"];
    if (options.isTrusted) serving.push("--disable-workspace-trust");
    const child = spawn(server, [...common, ...serving], { env, detached: true, stdio: ["ignore", "pipe", "ignore"] });
    // The launcher is a script that does not exec, so its whole group is stopped.
    this.stops.push(() => (process.kill(-Number(child.pid), "SIGKILL"), once(child, "exit")));
    const address = await new Promise<string>((resolve) =>
      createInterface(child.stdout).on("line", (line) => {
        const found = /HTTP server listening on (\S+)/.exec(line)?.[1];
        if (found) resolve(found);
      }),
    );

    const browser = await launchBrowser("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1");
    this.stops.push(() => browser.close());
    this.page = await browser.newPage({ viewport: { width: 1600, height: 950 } });
    this.page.setDefaultTimeout(PATIENCE_MS);
    await this.page.goto(`${address}?folder=${this.workspace}`);
    await this.showSidebar();
  }

  async stop(): Promise<void> {
    for (const stop of this.stops.reverse()) await stop();
    rmSync(this.home, { recursive: true, force: true, maxRetries: 5 });
  }

  write(path: string, text: string): void {
    mkdirSync(dirname(join(this.workspace, path)), { recursive: true });
    writeFileSync(join(this.workspace, path), text);
  }

  copy(fromRepository: string, to: string): void {
    cpSync(join(ROOT, fromRepository), join(this.workspace, to), { recursive: true });
  }

  configure(settings: object = {}): void {
    // As over Remote SSH, the extension's machine has settings of its own.
    for (const [scope, values] of Object.entries({ User: QUIET, Machine: settings })) {
      mkdirSync(join(this.home, "user", scope), { recursive: true });
      writeFileSync(join(this.home, "user", scope, "settings.json"), JSON.stringify(values));
    }
  }

  /** Its rows come from the extension, so they also show that it is active. */
  async showSidebar(): Promise<void> {
    const tab = this.page.locator(".activitybar").getByRole("tab", { name: /^tilescope/ });
    // After a reload VS Code restores the sidebar by itself, and a click that comes just then closes it again.
    const deadline = Date.now() + PATIENCE_MS;
    do {
      if ((await tab.getAttribute("aria-selected")) !== "true") await tab.click();
      await this.page.waitForTimeout(1000);
    } while (!(await this.row(/^Interpreter/).isVisible()) && Date.now() < deadline);
    await this.row(/^Interpreter/).waitFor();
  }

  row(name: string | RegExp): Locator {
    return this.page.locator(".sidebar").getByRole("treeitem", { name }).first();
  }

  async expand(name: string | RegExp): Promise<void> {
    const row = this.row(name);
    if ((await row.getAttribute("aria-expanded")) === "false") await row.locator(".monaco-tl-twistie").click();
  }

  /**
   * Types into the quick input, and takes the entry that has this whole name. The list keeps its old entries for a
   * moment, and a part of a name could match one of those.
   */
  async pick(text: string, name: string, patience: { timeout?: number } = {}): Promise<void> {
    await this.page.locator(".quick-input-box input").fill(text, patience);
    // After a comma, VS Code adds a shortcut or a group, such as "recently opened".
    const entry = this.page.locator(`[aria-label="${name}"], [aria-label^="${name},"]`);
    await this.page.locator(".quick-input-list .monaco-list-row").and(entry).first().click(patience);
  }

  /** The palette closes if an editor takes the focus late, and is then opened again. */
  private async pickInPalette(text: string, name: string): Promise<void> {
    const [centre, patience] = [this.page.locator(".command-center-center"), { timeout: 4000 }];
    const attempt = async () => {
      if (await centre.isVisible()) await centre.click(patience);
      await this.pick(text, name, patience);
    };
    await vi.waitFor(attempt, { timeout: PATIENCE_MS });
  }

  /** The palette has the same input, and may not have gone yet. Only a question has this hint. */
  get question(): Locator {
    return this.page.locator(".quick-input-message", { hasText: "to confirm" });
  }

  async answer(text: string): Promise<void> {
    await this.question.waitFor();
    const input = this.page.locator(".quick-input-box input");
    await input.fill(text);
    await input.press("Enter");
  }

  /** The dialog for files overwrites its input when it has listed a folder. */
  async choosePath(inWorkspace: string): Promise<void> {
    const [input, path] = [this.page.locator(".quick-input-box input"), join(this.workspace, inWorkspace)];
    await this.page.locator(".quick-input-list").getByText("..", { exact: true }).waitFor();
    const typed = async () => (await input.fill(path), await this.page.waitForTimeout(1000), input.inputValue());
    await expect.poll(typed).toBe(path);
    await input.press("Enter");
  }

  async command(title: string): Promise<void> {
    await this.pickInPalette(`>${title}`, title);
  }

  async showProblems(): Promise<void> {
    await this.command("View: Focus Problems (Errors, Warnings, Infos)");
  }

  async openFile(path: string): Promise<void> {
    const { base, dir } = parse(path);
    const activeTab = this.page.locator(".tabs-container .tab.active", { hasText: base }).first();
    // A recent file is listed at once, and the list may then change under the click.
    const attempt = async () => {
      await this.pickInPalette(join(this.workspace, path), `${base} ${dir}`.trim());
      await activeTab.waitFor({ timeout: 10_000 });
    };
    await vi.waitFor(attempt, { timeout: PATIENCE_MS });
  }

  sourceLine(text: string): Locator {
    return this.page.locator(".monaco-editor .view-line", { hasText: text }).first();
  }

  async cursorLine(): Promise<number> {
    return Number(await this.page.locator(".active-line-number").innerText());
  }

  /** Lenses push the lines down as they come, so a click may miss. */
  async putCursorOn(path: string, text: string): Promise<void> {
    // In half of the window, the middle of a line lies under the minimap.
    const nearItsStart = { position: { x: 150, y: 8 } };
    const click = async () => (await this.sourceLine(text).click(nearItsStart), this.cursorLine());
    await expect.poll(click, { interval: 500 }).toBe(lineOf(this.read(path), text));
  }

  get tabs(): Locator {
    return this.page.locator(".tabs-container .tab");
  }

  async closeEditors(): Promise<void> {
    await this.command("View: Close All Editor Groups");
    await expect.poll(() => this.tabs.count()).toBe(0);
  }

  /** Unlike the browser's own reload, this first stores which editors are open. */
  async reload(): Promise<void> {
    await Promise.all([this.page.waitForEvent("load"), this.command("Developer: Reload Window")]);
    await this.showSidebar();
  }

  async tidyAfter(task: TestContext["task"]): Promise<void> {
    if (task.result?.state === "fail") await this.photograph(`failed-${task.name.slice(0, 20).replace(/\W/g, "-")}`);
    if (!this.page.isClosed()) await this.closeAll();
  }

  async closeAll(): Promise<void> {
    await this.command("Notifications: Clear All Notifications");
    await this.closeEditors();
    // Only the rows in sight are in the document.
    await this.page.locator('.sidebar [aria-label="Runs and builds"][role="tree"]').focus();
    await this.page.keyboard.press("Control+ArrowLeft");
    await this.page.keyboard.press("Home");
  }

  get view(): FrameLocator {
    return this.page.locator("iframe.webview.ready:visible").last().contentFrame().frameLocator("#active-frame");
  }

  get notifications(): Locator {
    return this.page.locator(".notification-list-item-message");
  }

  /** The processes of the binary that this VS Code has installed. */
  processes(): number[] {
    const listing = execFileSync("ps", ["-eo", "pid=,args="], { encoding: "utf8", maxBuffer: 1 << 26 });
    const own = listing.split("\n").filter((line) => line.trim().split(" ")[1]?.startsWith(`${this.home}/extensions`));
    return own.map((line) => parseInt(line));
  }

  read(path: string): string {
    return readFileSync(join(this.workspace, path), "utf8");
  }

  /** With SCREENSHOTS set to a folder. */
  async photograph(name: string): Promise<void> {
    if (!process.env.SCREENSHOTS) return;
    await this.page.waitForTimeout(1000);
    await this.page.screenshot({ path: join(process.env.SCREENSHOTS, `vscode-${name}.png`) });
  }
}
