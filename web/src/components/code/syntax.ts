// Finds the stretches of one line that are coloured or folded. No line needs its neighbours, so only those in sight cost anything.

import type { Language } from "../../host/types";

export interface Stretch {
  start: number;
  end: number;
  /** A class for a coloured one; what stands in for a folded one. */
  as: string;
}

const STRING = String.raw`(?<string>"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')`;
const NUMBER = String.raw`(?<number>(?<![\w%#!.])(?:0x[\da-fA-F]+|\d+(?:\.\d*)?(?:e[-+]?\d+)?))`;
const keywords = (words: string) => String.raw`(?<keyword>(?<![\w%.])(?:${words.replaceAll(" ", "|")})(?![\w.]))`;
const pattern = (...parts: string[]) => new RegExp(parts.join("|"), "g");

const PYTHON = pattern(
  "(?<comment>#.*)",
  STRING,
  keywords(
    "def class return for in if elif else while with as import from and or not pass break continue True False None",
  ),
  String.raw`(?<type>\b(?:pl|T)\.[A-Z][\w.]*)`,
  String.raw`(?<call>@?\b[A-Za-z_][\w.]*(?=\()|@[\w.]+)`,
  NUMBER,
);

const assembly = (comment: string) =>
  pattern(
    String.raw`(?<comment>${comment}|^\s*\.(?:loc|file)\b.*)`,
    STRING,
    String.raw`(?<keyword>(?<=^\s*)\.\w+\b(?!:))`,
    String.raw`(?<type>^[\w$.]+:)`,
    String.raw`(?<call>(?<=^\s+(?:/\*\w+\*/\s+)?(?:@!?%?\w+\s+)?)[A-Za-z][\w.:]*)`,
    NUMBER,
  );

const PATTERNS: Record<Language, RegExp | null> = {
  pypto: PYTHON,
  python: PYTHON,
  cpp: pattern(
    String.raw`(?<comment>//.*|/\*.*?\*/|^\s*#\s*\w+)`,
    STRING,
    keywords("return for if else while do switch case break continue extern static const struct template typedef auto"),
    String.raw`(?<type>\b(?:void|bool|char|int|long|float|double|half|unsigned|\w+_t)\b)`,
    String.raw`(?<call>\b[A-Za-z_]\w*(?=\())`,
    NUMBER,
  ),
  llvm: pattern(
    "(?<comment>;.*|^# .*)",
    STRING,
    String.raw`(?<keyword>(?<=^\s+|= )[a-zA-Z_]\w*|^(?:define|declare|attributes))`,
    String.raw`(?<type>\b(?:i\d+|ptr|void|half|float|double|label)\b)`,
    String.raw`(?<call>@[\w.$]+)`,
    NUMBER,
  ),
  mlir: pattern(
    String.raw`(?<comment>//.*|\bloc\(.*\)(?=\s*$))`,
    STRING,
    String.raw`(?<type>![\w.]+|\b(?:tensor|memref|vector|index|[if]\d+|bf16)\b)`,
    String.raw`(?<call>(?<=^\s*|= )[a-z_]\w*\.[\w.]+|@[\w.$]+)`,
    keywords("module return attributes to step ins outs"),
    NUMBER,
  ),
  ptx: assembly("//.*"),
  amdgcn: assembly(";.*"),
  sass: assembly(String.raw`//.*|/\*.*?\*/`),
  text: null,
};

export function colours(line: string, language: Language): Stretch[] {
  const matches = PATTERNS[language] ? [...line.matchAll(PATTERNS[language])] : [];
  return matches.map(({ index, 0: text, groups = {} }) => ({
    start: index,
    end: index + text.length,
    as: Object.keys(groups).find((name) => groups[name] !== undefined) ?? "",
  }));
}

/** The start of a type, up to its first bracket. A pattern that starts with a letter is found much sooner. */
const TYPES: Partial<Record<Language, RegExp>> = {
  pypto: /p(?<=: p|-> p)ld?\.(\w+)[[(]/g,
  python: /(?<=: )T\.(\w+)[[(]/g,
  mlir: /(?:![\w.]*?|\b)(\w+)<|\b(loc)\(/g,
};

export function typeAnnotations(line: string, language: Language): Stretch[] {
  const found: Stretch[] = [];
  for (const match of TYPES[language] ? line.matchAll(TYPES[language]) : []) {
    if (match.index < (found.at(-1)?.end ?? 0)) continue;
    let end = match.index + match[0].length;
    const open = line[end - 1] ?? "";
    const close = { "[": "]", "(": ")", "<": ">" }[open] ?? "";
    const [opening, closing] = [open.charCodeAt(0), close.charCodeAt(0)];
    for (let depth = 1; depth > 0 && end < line.length; end++) {
      const letter = line.charCodeAt(end);
      if (letter === opening) depth++;
      else if (letter === closing && line[end - 1] !== "-") depth--;
    }
    found.push({ start: match.index, end, as: `${match[1] ?? match[2] ?? ""}…` });
  }
  return found;
}
