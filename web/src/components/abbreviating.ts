// Shortens names that begin alike, so that the part which tells them apart stays in sight:
//
//   model.layers.12.self_attn.q_proj     model.la…attn.q_proj
//   model.layers.12.self_attn.k_proj     model.la…attn.k_proj

/** Of the letters before the first that differs, and from it on. */
const CONTEXT = 6;

function sharedLength(one: string, other = ""): number {
  let length = 0;
  while (length < one.length && one[length] === other[length]) length++;
  return length;
}

/** Gives a function that fits any of the texts into so many letters. The style sheet cuts off what still remains. */
export function abbreviator(texts: string[], letters: number): (text: string) => string {
  const shortened = new Map<string, string>();
  const sorted = texts.some((text) => text.length > letters) ? [...new Set(texts)].sort() : [];
  sorted.forEach((text, at) => {
    // None shares more with it than its neighbours in this order.
    const shared = Math.max(sharedLength(text, sorted[at - 1]), sharedLength(text, sorted[at + 1]));
    if (text.length <= letters || shared + CONTEXT <= letters) return;
    const head = Math.floor(letters / 3);
    const tail = Math.min(shared - Math.min(CONTEXT, head), text.length - (letters - head - 1));
    if (tail > head + 1) shortened.set(text, `${text.slice(0, head)}…${text.slice(tail)}`);
  });
  return (text) => shortened.get(text) ?? text;
}

/** Different names may have one short form, as the instances of a C++ template do. Those get a number, by whole name. */
export function numberNamesakes(names: [whole: string, short: string][]): Map<string, string> {
  const byShortName = new Map<string, Set<string>>();
  for (const [whole, short] of names) byShortName.set(short, (byShortName.get(short) ?? new Set<string>()).add(whole));
  const numbered = new Map<string, string>();
  for (const [short, namesakes] of byShortName) {
    if (namesakes.size > 1) [...namesakes].sort().forEach((whole, at) => numbered.set(whole, `#${at + 1} ${short}`));
  }
  return numbered;
}
