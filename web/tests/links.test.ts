// Links that name what is not there, in the window and in an exported page.

import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { Page } from "playwright-core";
import { describe, expect, test } from "vitest";
import { DEFAULTS, KEYS, VIEWS } from "../src/state/view-state";
import { TILESCOPE } from "../tools/drive";
import { example, exported, offline } from "./exported";
import { button, newPage, region, scratchFolder, start, textOf } from "./window";

const BUILD = example("feed-forward");

const HOSTS = {
  "the window": async () => {
    const page = await newPage();
    await page.goto((await start(BUILD)).url);
    return page;
  },
  "an exported page": () => offline(exported(BUILD).file),
};

const follow = (page: Page, link: string) => page.evaluate((hash) => (location.hash = hash), link);

describe.each(Object.entries(HOSTS))("in %s", (_, open) => {
  test("a link to what does not exist says so, and shows nothing else in its place", async () => {
    const page = await open();
    const links = {
      "view=memory&fn=absent": "has no function absent",
      "view=passes&stage=999": "there is no stage=999",
      "view=passes&fn=missing": "has no function missing",
      "view=memory&mapStage=998": "there is no stage=998",
      "view=source&panes=[1,997]": "there is no stage=997",
      "view=source&fn=gone": "has no function gone",
      "view=passes&compilation=3": "has 1 kernel, so there is no compilation=3",
      "view=passes&build=other": "There is no build other",
    };
    for (const [link, message] of Object.entries(links)) {
      await follow(page, link);
      await textOf(page.locator("main").getByRole("alert")).toContain(message);
      expect(await page.locator(".stage-heading, .linked-pane").count(), link).toBe(0);
    }
    await button(page, "Show feed-forward").click();
    await textOf(region(page, "Code")).toContain("def ");

    await follow(page, "view=nonsense&stgae=4&depth=1&board=gone");
    await textOf(page.getByRole("alert")).toMatch(/gone is not open.*was ignored: view=nonsense, stgae=4\.$/s);

    await follow(page, "view=memory&fn=rms_norm&mapStage=35&wrap=true");
    await textOf(page.locator(".stage-heading")).toContain("rms_norm");
    expect(await page.getByRole("alert").count()).toBe(0);

    // This function is not the first in the IR.
    await follow(page, "view=source&fn=rms_norm");
    await textOf(region(page, "Source").locator('[aria-current="true"]')).toMatch(/rms_norm|rows = x/);
    await expect.poll(() => page.locator(".lit").count()).toBeGreaterThan(0);
  }, 300_000);
});

test("export knows each field and view that the window has", () => {
  const refusal = (link: string) => {
    const out = join(scratchFolder(), "page.html");
    return spawnSync(TILESCOPE, ["export", example("serving"), "--out", out, "--link", link]).stderr.toString();
  };
  // Fields are checked in order, so the refusal names the last only if it took all before it.
  const known = KEYS.filter((key) => DEFAULTS[key] !== null).map((key) => {
    const value = DEFAULTS[key];
    return `${key}=${typeof value === "string" ? value : JSON.stringify(value)}`;
  });
  const views = VIEWS.map((view) => `view=${view}`);
  expect(refusal([...known, ...views, "last=1"].join("&"))).toContain("no field `last`");
  for (const key of KEYS.filter((key) => DEFAULTS[key] === null))
    expect(refusal(`${key}=1&last=1`)).not.toContain(`no field \`${key}\``);

  const drawers = ["shell/RunDrawer.tsx", "shell/BuildDrawer.tsx", "views/kernels/KernelsView.tsx"];
  const sources = drawers.map((file) => readFileSync(join(import.meta.dirname, "../src", file), "utf8")).join();
  const panels = [...sources.matchAll(/\bid: "([a-z-]+)"/g)].map(([, id]) => `panel=${id}`);
  expect(panels.length).toBeGreaterThan(20);
  expect(refusal([...panels, "last=1"].join("&"))).toContain("no field `last`");
  for (const field of ["panel=nope", "space=Nope", "gap=-1", 'window=["a"]', 'task={"x":1}', "pair=[98,99]"])
    expect(refusal(field)).toContain("cannot be");
  for (const field of ["launch", "finding"]) expect(refusal(`${field}=999`)).toContain(`there is no ${field} 999`);
});
