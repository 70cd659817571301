// What a search means in a list. `crates/analysis/src/search.rs` has the same rule for slices and tasks.

/** In lower case. */
export function wordsOf(search: string): string[] {
  return search.toLowerCase().split(/\s+/).filter(Boolean);
}

function isSpreadOver(word: string, text: string): boolean {
  let at = -1;
  return [...word].every((letter) => (at = text.indexOf(letter, at + 1)) >= 0);
}

/** Each word must be part of one of an item's texts. If it is part of none, its letters in order will do. */
export function matching<Item>(items: Item[], search: string, textsOf: (item: Item) => string[]): Item[] {
  const words = wordsOf(search.replace(/[()]/g, " "));
  if (words.length === 0) return [...items];
  const all = items.map((item) => ({ item, texts: textsOf(item).map((text) => text.toLowerCase()) }));
  let found = all;
  for (const word of words) {
    const isPartOfAny = all.some(({ texts }) => texts.some((text) => text.includes(word)));
    const matches = (text: string) => (isPartOfAny ? text.includes(word) : isSpreadOver(word, text));
    found = found.filter(({ texts }) => texts.some(matches));
  }
  return found.map(({ item }) => item);
}
