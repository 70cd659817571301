// What must hold in each view of the demo.

import axe from "axe-core";
import type { Page } from "playwright-core";
import { afterAll, beforeAll, expect, test } from "vitest";
import { serve, type Served } from "../tools/drive";
import { SCREEN_NAMES, settle, showScreen } from "../tools/screens";
import { newPage, screen } from "./window";

let demo: Served;
beforeAll(async () => void (demo = await serve("demo")));
afterAll(() => demo.stop());

async function violations(page: Page, runOnly: string[]) {
  await page.evaluate(axe.source);
  // That rule is experimental. It wants a node's name to repeat each figure drawn on it.
  const rules = { "label-content-name-mismatch": { enabled: false } };
  const { violations } = await page.evaluate((options) => window.axe.run(options), { runOnly, rules });
  return violations.map(({ id, nodes }) => `${id}: ${nodes[0].html} ${nodes[0].failureSummary}`);
}

/** Column headings and names of figures whose tooltip says nothing. A file's own fields have no definition. */
function undefinedTerms(page: Page) {
  return page.evaluate(() => {
    const headings = [...document.querySelectorAll<HTMLElement>("[role=columnheader] button")];
    const figures = [...document.querySelectorAll<HTMLElement>(".details dt")];
    return [
      ...headings.filter(({ title }) => title.endsWith(": ")),
      ...figures.filter(({ title, innerText }) => title === "" && /^[A-Z][a-z]/.test(innerText)),
    ].map(({ innerText }) => innerText);
  });
}

/** Controls that lie partly outside their bar, fields too narrow to type in, and numbers that their cell cuts. */
function cramped(page: Page) {
  return page.evaluate(() => {
    const faults = document.documentElement.scrollWidth > innerWidth ? ["the page scrolls sideways"] : [];
    for (const control of document.querySelectorAll<HTMLElement>(
      ":is(.toolbar, .title-bar) :is(button, select, input)",
    )) {
      const [own, bar] = [control, control.closest(".toolbar, .title-bar")].map((it) => it.getBoundingClientRect());
      const isTooNarrow = control.matches(".text-box input") && own.width < 48;
      if (own.width > 0 && (own.right > bar.right + 1 || isTooNarrow)) faults.push(control.outerHTML.slice(0, 120));
    }
    for (const cell of document.querySelectorAll<HTMLElement>(".table-row > .number, .table-row > .number > .ellipsis"))
      if (cell.scrollWidth > cell.clientWidth + 1) faults.push(cell.innerText);
    return faults;
  });
}

test.each(SCREEN_NAMES)("%s is accessible, defines its terms, outlasts Reload and fits 700 px", async (name) => {
  const page = await newPage(1280, 720);
  await showScreen(page, demo.url, name);
  expect.soft(await violations(page, ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa"])).toEqual([]);
  expect.soft(await undefinedTerms(page)).toEqual([]);
  expect.soft(await cramped(page)).toEqual([]);

  const before = await screen(page);
  await page.emulateMedia({ colorScheme: "dark" });
  await page.locator('[data-theme="dark"]').waitFor();
  expect.soft(await violations(page, ["color-contrast"])).toEqual([]);
  await page.reload();
  await expect.poll(() => screen(page)).toEqual(before);

  await page.setViewportSize({ width: 700, height: 720 });
  await settle(page);
  expect(await cramped(page)).toEqual([]);
});

test.each(["timeline", "graph", "passes", "memory", "kernels", "linked", "tensor", "compare"])(
  "in %s, Tab reaches each control, and shows where it is",
  async (name) => {
    const page = await newPage(1280, 720);
    await showScreen(page, demo.url, name);
    const unreached = await page.evaluate(() =>
      [...document.querySelectorAll<HTMLElement>(".toolbar :is(button, select, input)")]
        .filter((control) => control.tabIndex < 0 && control.role !== "tab")
        .map((control) => control.outerHTML),
    );
    expect(unreached).toEqual([]);
    for (let step = 0; step < 30; step++) {
      await page.keyboard.press("Tab");
      const unmarked = await page.evaluate(() => {
        const focused = document.activeElement;
        const marked = [focused, focused.closest(".text-box"), focused.querySelector(":scope > .face")];
        const isMarked = marked.some((it) => it && getComputedStyle(it).outlineStyle !== "none");
        return isMarked || focused === document.body ? null : focused.outerHTML.slice(0, 200);
      });
      expect(unmarked).toBeNull();
    }
  },
);
