import { expect, test } from "vitest";
import { LineMap } from "../src/line-map";

/** A Lehmer generator, so that a failure can be repeated from its seed. */
function randomBelow(seed: number): (limit: number) => number {
  let state = seed;
  return (limit) => (state = (state * 48271) % 2147483647) % limit;
}

/** Each line knows its own number in the first text, which is the oracle. Only the `def` line tells kernels apart. */
function kernel(name: string, firstLine?: number) {
  const texts = ["@jit", `def ${name}(x):`, "    y = load(x)", "    store(y)"];
  return texts.map((text, offset) => ({ text, origin: firstLine === undefined ? undefined : firstLine + offset }));
}

test("kernels are followed when others are added, removed and moved", () => {
  for (let seed = 1; seed <= 300; seed++) {
    const below = randomBelow(seed);
    const kernels = Array.from({ length: 2 + below(6) }, (_, index) => kernel(`old${index}`, index * 4 + 1));
    const before = kernels.flat().map(({ text }) => text);
    for (let edit = 0; edit < 4; edit++) {
      const taken = below(2) === 0 && kernels.length > 0 ? kernels.splice(below(kernels.length), 1) : [];
      const added = below(2) === 0 ? taken : [kernel(`new${edit}`)];
      kernels.splice(below(kernels.length + 1), 0, ...added);
    }
    const after = kernels.flat();
    const map = new LineMap(
      before,
      after.map(({ text }) => text),
    );
    for (const [index, { text, origin }] of after.entries()) {
      if (origin === undefined || !text.startsWith("def ")) continue;
      expect([map.now(origin - 1), map.now(origin), map.atBuild(index + 1)], `seed ${seed}`).toEqual([
        index,
        index + 1,
        origin,
      ]);
    }
  }
});

test("a line that is edited in place keeps its place, and a deleted one has none", () => {
  const map = new LineMap(["a", "b", "c", "d", "e"], ["new", "a", "b + 1", "c", "e"]);
  expect([1, 2, 3, 4, 5].map((line) => map.now(line))).toEqual([2, 3, 4, undefined, 5]);
  expect(map.atBuild(1)).toBeUndefined();
});

test("only the lines that a trace recorded are followed", () => {
  const map = new LineMap([null, null, "@jit", "def b():"], ["@jit", "def a():", "", "@jit", "def b():"]);
  expect([1, 2, 3, 4].map((line) => map.now(line))).toEqual([undefined, undefined, 4, 5]);
  expect(new LineMap([], ["a"]).now(1)).toBeUndefined();
});
