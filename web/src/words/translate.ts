// The labels' language. The source is in English, and `zh-CN.json` has each phrase in Simplified Chinese. A test holds
// the two to each other. The extension uses this too, so nothing here needs a browser.

import type { Code } from "../host/types";
import chinese from "./zh-CN.json";

export type Language = "en" | "zh-CN";
export type Noun = keyof typeof chinese.nouns;

const PHRASES: Partial<Record<string, string>> = chinese.phrases;
const NAMES: Partial<Record<string, string>> = chinese.names;
const FINDINGS: Record<Code, string> = chinese.findings;

let current: Language = "en";

/** Tables make their columns as their modules load, so this must come before those. */
export function setLanguage(tag: string): void {
  current = /^zh\b/i.test(tag) ? "zh-CN" : "en";
}

export function language(): Language {
  return current;
}

function filled(wording: string, values: (string | number)[]): string {
  return wording.replace(/\{(\d)\}/g, (_, at: string) => String(values[Number(at)]));
}

/** Tags a phrase: t`Rank ${number}` is looked up as "Rank {0}". */
export function t(parts: TemplateStringsArray, ...values: (string | number)[]): string {
  const phrase = parts.reduce((whole, part, at) => `${whole}{${at - 1}}${part}`);
  return filled((current === "zh-CN" && PHRASES[phrase]) || phrase, values);
}

/** For a name or a state that comes from the binary, where "Core 3" is looked up as "Core {0}". A file's own name stays. */
export function translated(name: string): string {
  if (current !== "zh-CN") return name;
  const numbers: string[] = [];
  const pattern = name.replace(/\b\d[\d,.]*\b/g, (number) => `{${numbers.push(number) - 1}}`);
  const wording = Object.hasOwn(NAMES, pattern) ? NAMES[pattern] : undefined;
  return wording === undefined ? name : filled(wording, numbers);
}

/** Such as "Worker View · AIC". */
export function translatedParts(name: string): string {
  return name.split(" · ").map(translated).join(" · ");
}

export function capitalised(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

/** As it follows a number. */
export function nounFor(count: number, noun: Noun): string {
  if (current === "zh-CN") return chinese.nouns[noun];
  return count === 1 ? noun : noun + (noun.endsWith("ch") ? "es" : "s");
}

export function findingTitle(code: Code): string {
  if (current === "zh-CN") return FINDINGS[code];
  const words = code.replaceAll("-", " ").replace(/\b(pmu|gpu|ir|dma|c)\b/, (letters) => letters.toUpperCase());
  return capitalised(words);
}
