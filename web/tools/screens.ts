// Every view of the demo, for the screenshots and for the tests that look at them all.

import type { Page } from "playwright-core";

async function find(page: Page, text: string): Promise<void> {
  await page.locator(".text-box input").first().fill(text);
  await page.keyboard.press("Enter");
  await page.keyboard.press("Escape");
}

async function press(page: Page, button: string, answer: RegExp): Promise<void> {
  await page.getByRole("button", { name: button }).click();
  await page.getByText(answer).waitFor();
}

/** Each view's link, and what to do after following it. */
const ALL: Record<string, [string, ((page: Page) => Promise<unknown>)?]> = {
  timeline: [""],
  slice: ["window=[60000,260000]", (page) => find(page, "attention_aic")],
  function: ['highlight={"functions":["qkv_proj"]}'],
  finding: ["", (page) => page.locator(".findings-list button").first().click()],
  range: ['panel=range&range={"span":[200000,300000],"lanes":null}&markers=[100000]&squeezed=true'],
  scheduler: ['window=[0,60000]&toggled=["AICPU Scheduler","Scheduler View"]&labels=both'],
  "critical-path": ['panel=path&highlight={"run":"decode","path":"observed"}&squeezed=true'],
  phases: ["panel=phases"],
  scheduling: ["panel=scheduling", (page) => page.locator(".table-row").first().click()],
  "what-if": ['panel=what-if&scales=[{"function":"gate_proj","factor":0.5}]'],
  graph: ["view=graph&downward=true"],
  neighbourhood: ['view=graph&depth=2&task={"run":"decode","id":"8589934657"}'],
  passes: ["view=passes&stage=34&fn=rms_norm", (page) => page.locator(".added .code-gutter").first().click()],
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
  "two-timelines": ["view=compare", (page) => page.locator(".table-row").first().click()],
  palette: ["", (page) => page.keyboard.press("g")],
  help: ["", (page) => page.keyboard.press("?")],
};

export const SCREEN_NAMES = Object.keys(ALL);
export const SCREEN_LINKS = [...new Set(Object.values(ALL).map(([link]) => link))];

/** Waits until no answer is on its way. */
export async function settle(page: Page): Promise<void> {
  await page.locator("main").waitFor();
  await page.waitForTimeout(300);
  await page.waitForFunction(() => !document.querySelector('.waiting, [aria-busy="true"]'));
}

export async function showScreen(page: Page, url: string, name: string): Promise<void> {
  const [link, act] = ALL[name] ?? [""];
  await page.goto(`${url}#${link}`);
  await settle(page);
  if (!act) return;
  await act(page);
  await settle(page);
}
