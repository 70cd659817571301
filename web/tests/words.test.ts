// The labels in Chinese, for the window and the extension.

import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import ts from "typescript";
import { expect, test } from "vitest";
import chinese from "../src/words/zh-CN.json";
import { ROOT } from "../tools/drive";
import { SCREEN_LINKS, settle } from "../tools/screens";
import { button, DECODE, dropText, newPage, start, tab, tableRow, textOf } from "./window";

function phrasesIn(folder: string) {
  const phrases: string[] = [];
  const visit = (node: ts.Node) => {
    if (ts.isTaggedTemplateExpression(node) && node.tag.getText() === "t") {
      const { template } = node;
      const rest = ts.isTemplateExpression(template) ? template.templateSpans : [];
      const head = ts.isTemplateExpression(template) ? template.head : template;
      phrases.push(head.text + rest.map(({ literal }, at) => `{${at}}${literal.text}`).join(""));
    }
    node.forEachChild(visit);
  };
  for (const name of readdirSync(join(ROOT, folder), { recursive: true, encoding: "utf8" })) {
    if (!/\.tsx?$/.test(name)) continue;
    visit(ts.createSourceFile(name, readFileSync(join(ROOT, folder, name), "utf8"), ts.ScriptTarget.Latest, true));
  }
  return phrases;
}

test("each phrase has a translation with the same values, and none is left over", () => {
  const used = new Set([...phrasesIn("web/src"), ...phrasesIn("editors/vscode/src")]);
  expect(Object.keys(chinese.phrases).sort()).toEqual([...used].sort());
  const values = (phrase: string) => phrase.match(/\{\d\}/g)?.sort();
  for (const [english, translation] of Object.entries(chinese.phrases))
    expect(values(translation), english).toEqual(values(english));
});

test("so has each label of the extension's manifest", () => {
  const read = (name: string) => readFileSync(join(ROOT, "editors/vscode", name), "utf8");
  const used = [...read("package.json").matchAll(/"%([\w.]+)%"/g)].map(([, key]) => key).sort();
  for (const name of ["package.nls.json", "package.nls.zh-cn.json"])
    expect(Object.keys(JSON.parse(read(name))).sort()).toEqual(used);
  const { commands } = JSON.parse(read("package.json")).contributes;
  expect(commands.filter(({ title }) => !title.startsWith("%"))).toEqual([]);
});

test("a Chinese browser gets no English label in any view", async () => {
  const [page, demo] = [await newPage(1440, 1000, "zh-CN"), await start("demo")];
  // Chinese engineers leave these in English.
  const kept = /^(Kernel|Rank|Tile|Dump|Step|Trace|Worker|MemRef|Vec|English)\b/;
  const english = new Set<string>();
  for (const link of SCREEN_LINKS) {
    await page.goto(`${demo.url}#${link}`);
    await settle(page);
    const labels = await page
      .locator("[role=tab], [role=columnheader], dt, .button, .findings strong")
      .evaluateAll((all) => all.map((it) => it.ariaLabel ?? it.textContent));
    for (const label of labels) if (/^[A-Z][a-z]+\b[ -~]*$/.test(label) && !kept.test(label)) english.add(label);
  }
  expect([...english]).toEqual([]);
});

test("a label from the binary is translated around its numbers", async () => {
  const page = await newPage(1440, 1000, "zh-CN");
  await page.goto((await start(DECODE)).url);
  await page
    .getByText(/^\d+ 个核，忙碌 \d+%$/)
    .first()
    .waitFor();
  expect(await page.locator(".lane-header").last().getAttribute("title")).toMatch(/^Worker 视图 · /);
});

test("a heat map's legend is translated", async () => {
  const page = await newPage(1440, 1000, "zh-CN");
  await page.goto(`${(await start("demo")).url}#board=wrong-task&view=tensor&layer=values`);
  await textOf(page.locator(".shades figcaption")).toContain("颜色");
});

test("the switch changes the language, keeps the screen, and says that a model translated", async () => {
  const page = await newPage();
  await page.goto((await start(DECODE)).url);
  await tab(page, "Critical path").click();
  expect(await button(page, "中文").getAttribute("title")).toContain("由模型翻译");
  await button(page, "中文").click();
  await expect.poll(() => tab(page, "关键路径").getAttribute("aria-selected")).toBe("true");
  expect(await page.locator("html").getAttribute("lang")).toBe("zh-CN");

  await dropText(page, "trace.json", '[{"ph": "X", "name": "dropped", "ts": 0, "dur": 5}]');
  await tableRow(page, "dropped").waitFor();
  await button(page, "English").click();
  await tab(page, "Timeline").waitFor();
});
