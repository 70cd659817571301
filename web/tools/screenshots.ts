// Writes every view in light, in dark and at 700 px to screenshots/, and with --readme the README's picture too.

import { mkdirSync } from "node:fs";
import { join } from "node:path";
import type { Page } from "playwright-core";
import { launchBrowser, ROOT, serve } from "./drive";

const LOOKS = [
  { look: "light", width: 1440, colorScheme: "light" },
  { look: "dark", width: 1440, colorScheme: "dark" },
  { look: "narrow", width: 700, colorScheme: "light" },
] as const;

async function find(page: Page, text: string): Promise<void> {
  await page.getByRole("textbox", { name: "Search function or task" }).fill(text);
  await page.keyboard.press("Enter");
  await page.keyboard.press("Escape");
}

async function press(page: Page, button: string, answer: RegExp): Promise<void> {
  await page.getByRole("button", { name: button }).click();
  await page.getByText(answer).waitFor();
}

/** Each view's link, and what to do after following it. */
const VIEWS: Record<string, [string, ((page: Page) => Promise<unknown>)?]> = {
  timeline: [""],
  slice: ["window=[60000,260000]", (page) => find(page, "attention_aic")],
  function: ['highlight={"functions":["qkv_proj"]}'],
  finding: ["", (page) => page.locator(".chief-findings button").first().click()],
  range: ['panel=range&range={"span":[200000,300000],"lanes":null}&markers=[100000]&squeezed=true'],
  scheduler: ['window=[0,60000]&toggled=["AICPU Scheduler","Scheduler View"]&labels=both'],
  "critical-path": ['panel=path&highlight={"run":"decode","path":"observed"}&squeezed=true'],
  phases: ["panel=phases"],
  scheduling: ["panel=scheduling", (page) => page.locator(".table-row").first().click()],
  "what-if": ['panel=what-if&scales=[{"function":"gate_proj","factor":0.5}]'],
  graph: ["view=graph&downward=true"],
  neighbourhood: ['view=graph&depth=2&task={"run":"decode","id":"8589934657"}'],
  passes: [
    "view=passes&stage=34&fn=rms_norm&foldTypes=true",
    (page) => page.locator(".added .code-gutter").first().click(),
  ],
  source: ["view=passes&stage=11&fn=gated&baseline=nothing&panel=source&lines=[19]"],
  verified: ["view=passes&stage=34", (page) => press(page, "Verify", /right in/)],
  traffic: ["board=feed-forward", (page) => press(page, "Count bytes", /No race/)],
  memory: ["view=memory&fn=gated_aiv", (page) => page.locator(".tile").nth(1).click()],
  kernels: ["view=kernels&compilation=1&launch=1"],
  "launch-diff": ["view=kernels&compilation=2&panel=varies"],
  tuning: ["view=kernels&panel=tuning"],
  linked: ["view=source&build=triton-sm90&compilation=2&stage=3&lines=[62]"],
  "compare-kernels": ["view=compare&comparesBuilds=true&before=triton-gfx942&after=triton-sm90"],
  captured: ["view=source&build=tilelang-softmax", (page) => page.getByText("T.exp").first().click()],
  joined: ['board=feed-forward&highlight={"functions":["gated_aiv"]}'],
  "cpu-run": ["board=transformer-block&panel=phases"],
  "own-passes": ["view=passes&build=transformer-block&stage=14&fn=attention_aiv"],
  "own-memory": ["view=memory&build=transformer-block&fn=attention_aiv"],
  "wrong-task": ['board=wrong-task&panel=dump&task={"run":"wrong-task","id":"2"}'],
  "wrong-node": ["board=wrong-task&view=graph"],
  tensor: ["board=wrong-task&view=tensor", (page) => page.locator(".heat-map canvas").hover()],
  compare: ["view=compare"],
  serving: ["board=serving-strace-swimlane.json"],
  cycles: ["board=mlp.log/run1"],
  "cycles-c": ['board=mlp.log/run1&panel=c&highlight={"functions":["hidden"]}'],
  help: ["", (page) => page.keyboard.press("?")],
};

const [server, browser] = await Promise.all([serve("demo"), launchBrowser()]);

async function shoot(view: string, { width, colorScheme }: (typeof LOOKS)[number], path: string): Promise<void> {
  const [link, act] = VIEWS[view] ?? [""];
  const page = await browser.newPage({ viewport: { width, height: 900 }, colorScheme });
  const settle = async () => {
    await page.waitForTimeout(400);
    await page.locator('.waiting, [aria-busy="true"]').first().waitFor({ state: "detached" });
  };
  await page.goto(`${server.url}#${link}`);
  await settle();
  await act?.(page);
  await settle();
  await page.screenshot({ path });
  await page.close();
  console.log(path);
}

try {
  mkdirSync(join(ROOT, "screenshots"), { recursive: true });
  for (const view of Object.keys(VIEWS)) {
    for (const look of LOOKS) await shoot(view, look, join(ROOT, `screenshots/${view}-${look.look}.png`));
  }
  if (process.argv.includes("--readme")) await shoot("timeline", LOOKS[0], join(ROOT, "docs/timeline.png"));
} finally {
  await Promise.all([browser.close(), server.stop()]);
}
