//! For random kernels, the interpreter, each snapshot and the generated C agree. `KERNEL_SEEDS=1000` tries more.

use fastrand::Rng;
use serde_json::json;

use crate::checking::{kernel, reply};
use crate::support::{Folder, items};

const TILES: [&str; 4] = ["a", "b", "c", "d"];
const WINDOWS: usize = 4;

struct Writer {
    random: Rng,
    text: String,
    /// Of the loops around the next statement.
    counters: Vec<String>,
    loops: usize,
    uses_tiles: bool,
    uses_cube: bool,
}

impl Writer {
    fn line(&mut self, depth: usize, line: &str) {
        self.text += &format!("{}{line}\n", "    ".repeat(depth));
    }

    fn tile(&mut self) -> &'static str {
        TILES[self.random.usize(..TILES.len())]
    }

    fn integer(&mut self) -> String {
        let plain = ["n", "count", "1", "2"].map(String::from);
        let all = Vec::from_iter(plain.iter().chain(&self.counters).chain(&self.counters));
        all[self.random.usize(..all.len())].clone()
    }

    fn condition(&mut self) -> String {
        format!("({} + count) % 3 {} 1", self.integer(), ["<", "==", "!="][self.random.usize(..3)])
    }

    fn corner(&mut self) -> (String, usize) {
        (
            format!("({} + {}) % {WINDOWS} * 16", self.integer(), self.random.usize(..WINDOWS)),
            self.random.usize(..2) * 16,
        )
    }

    fn load(&mut self, tensor: &str) -> String {
        let (top, left) = self.corner();
        match self.uses_tiles {
            true => format!("pl.load({tensor}, [{top}, {left}], [16, 16])"),
            false => format!("pl.mul(pl.slice({tensor}, [16, 16], [{top}, {left}]), 1.0)"),
        }
    }

    fn store(&mut self, tile: &str) -> String {
        let (top, left) = self.corner();
        match self.uses_tiles {
            true => format!("y = pl.store({tile}, [{top}, {left}], y)"),
            false => format!("y = pl.assemble(y, {tile}, [{top}, {left}])"),
        }
    }

    /// None of these lets values grow fast, or tells one order of summing from another.
    fn value(&mut self) -> String {
        let (left, right) = (self.tile(), self.tile());
        match self.random.usize(..10) {
            0 => format!("pl.mul(pl.add({left}, {right}), 0.5)"),
            1 => format!("pl.sub({left}, pl.mul({right}, 0.25))"),
            2 => format!("pl.maximum({left}, pl.neg({right}))"),
            3 => format!("pl.add({left}, 0.125)"),
            4 if !self.uses_tiles => format!("pl.row_expand_sub({left}, pl.row_max({right}))"),
            5 if self.uses_cube => format!("pl.mul(pl.matmul({left}, x[0:16, 0:16]), 0.25)"),
            6 => self.load("y"),
            7 => self.load("x"),
            _ => left.into(),
        }
    }

    fn looped(&mut self, depth: usize, body: fn(&mut Writer, usize)) {
        let ranges = ["range(3)", "range(count)", "range(1, 6, 2)", "range(count - 3)", "range(1)", "unroll(2)"];
        let (counter, range) = (format!("i{}", self.loops), ranges[self.random.usize(..ranges.len())]);
        self.loops += 1;
        self.line(depth, &format!("for {counter} in pl.{range}:"));
        self.counters.push(counter);
        body(self, depth + 1);
        if range.starts_with("range") && self.random.usize(..4) == 0 {
            let (condition, exit) = (self.condition(), ["break", "continue"][self.random.usize(..2)]);
            self.line(depth + 1, &format!("if {condition}:"));
            self.line(depth + 2, exit);
            body(self, depth + 1);
        }
        self.counters.pop();
    }

    fn statements(&mut self, depth: usize) {
        for _ in 0..self.random.usize(1..5) {
            let (first, second) = (self.tile(), self.tile());
            let lines = match self.random.usize(if depth < 5 { 0..10 } else { 3..10 }) {
                0 | 1 => {
                    self.looped(depth, Writer::statements);
                    continue;
                }
                2 => {
                    let condition = self.condition();
                    for heading in [&format!("if {condition}:"), "else:"].into_iter().take(self.random.usize(1..=2)) {
                        self.line(depth, heading);
                        self.statements(depth + 1);
                    }
                    continue;
                }
                3 => vec![format!("held = {first}"), format!("{first} = {second}"), format!("{second} = held")],
                4 => vec![format!("n = (n + {}) % 7", self.integer())],
                5 => vec![self.store(first)],
                _ => vec![format!("{first} = {}", self.value())],
            };
            lines.iter().for_each(|line| self.line(depth, line));
        }
    }

    fn task(&mut self, depth: usize) {
        self.line(depth, "CORE:");
        for tile in TILES {
            let load = self.load(if tile == "a" { "y" } else { "x" });
            self.line(depth + 1, &format!("{tile} = {load}"));
        }
        self.statements(depth + 1);
        let mixed = "pl.mul(pl.add(pl.sub(a, pl.mul(b, 0.5)), pl.sub(pl.mul(c, 0.25), pl.mul(d, 0.75))), 0.5)";
        let store = self.store(mixed);
        self.line(depth + 1, &store);
    }
}

/// Each task has names of its own.
fn random_kernel(seed: u64) -> String {
    let mut writer = Writer {
        random: Rng::with_seed(seed),
        text: "@pl.jit\ndef k(x: pl.Tensor[[64, 32], pl.FP32], count: pl.Scalar[pl.INDEX], \
               y: pl.InOut[pl.Tensor[[64, 32], pl.FP32]]):\n"
            .into(),
        counters: Vec::new(),
        loops: 0,
        uses_tiles: seed.is_multiple_of(3),
        uses_cube: seed % 3 == 1,
    };
    for _ in 0..2 {
        let task = |writer: &mut Writer, depth: usize| {
            let start = writer.text.len();
            writer.line(depth, "n = count + 0");
            writer.task(depth);
            let text = writer.text.split_off(start);
            for word in text.split_inclusive(|it: char| !it.is_alphanumeric() && it != '_') {
                let (name, rest) = word.split_at(word.len() - 1);
                let is_own = TILES.contains(&name) || ["n", "held"].contains(&name);
                writer.text += &if is_own { format!("{name}_{start}{rest}") } else { word.into() };
            }
        };
        if writer.random.bool() {
            writer.counters.push(format!("step{}", writer.text.len()));
            writer.line(1, &format!("for {} in pl.range(3):", writer.counters[0]));
        }
        let depth = 1 + writer.counters.len();
        task(&mut writer, depth);
        writer.counters.clear();
    }
    kernel(&(writer.text + "    return y\n"))
}

#[test]
fn the_interpreter_each_snapshot_and_the_generated_code_agree() {
    let seeds = std::env::var("KERNEL_SEEDS").map_or(24, |it| it.parse().unwrap());
    for seed in 0..seeds {
        let (folder, text) = (Folder::new(), random_kernel(seed));
        folder.write("k.py", &text);
        let given = "--scalar count=3 --inputs case/want/inputs --expect case/want";
        for line in [
            "run case/k.py --scalar count=3 --out case/want".into(),
            format!("run case/k.py {given} --threads 3 --out case/build"),
            format!("verify case/build {given}"),
            "memory case/build".into(),
        ] {
            let (status, answer) = reply(&folder, &line);
            let errors = Vec::from_iter(items(&answer["findings"]).iter().filter(|it| it["severity"] == "error"));
            assert!(
                status == 0 && errors.is_empty(),
                "seed {seed}: {line}\n{text}{:#}",
                json!([answer["error"], errors])
            );
        }
    }
}
