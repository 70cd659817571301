//! The sweeps for races between tasks and between the blocks of one task, against looking at each element.

use std::collections::{BTreeMap, BTreeSet};
use tilescope_ir::Program;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use tilescope_ir::lower::lower_snapshot;
use tilescope_model::Platform;
use tilescope_semantics::races::Record;
use tilescope_semantics::{Limits, Settings, Supplied};
use tilescope_syntax::read_snapshot;

const SIZE: usize = 12;

/// Whether it reads (0), writes (1) or adds (2); and a window's row, column, height and width.
type Touch = (usize, [usize; 4]);

fn any_touches() -> impl Strategy<Value = Vec<Touch>> {
    prop::collection::vec((0..3_usize, [0..7_usize, 0..7, 1..7, 1..7]), 1..4)
}

fn statements(touches: &[Touch], indent: &str) -> String {
    let mut text = String::new();
    for &(access, [row, column, height, width]) in touches {
        let ones = format!("pl.tile.full([{height}, {width}], dtype=pl.FP32, value=1.0)");
        text += &match access {
            0 => format!("{indent}t = pl.tile.load(x, [{row}, {column}], [{height}, {width}])\n"),
            _ => format!("{indent}x = pl.tile.store({ones}, [{row}, {column}], x, atomic={})\n", access - 1),
        };
    }
    text
}

fn program(kernels: &str, calls: &str) -> Program {
    let text = format!("{kernels}def main(x: pl.Tensor[[{SIZE}, {SIZE}], pl.FP32]):\n{calls}");
    lower_snapshot(&read_snapshot(&text))
}

fn record(program: &Program) -> Record<'_> {
    let settings = Settings { limits: Limits::default(), platform: Platform::A2a3, job: None };
    Record::of(program, &Supplied::default(), settings).unwrap()
}

fn of_tasks(tasks: &[Vec<Touch>]) -> Program {
    let (mut kernels, mut calls) = (String::new(), String::new());
    for (task, touches) in tasks.iter().enumerate() {
        kernels += &format!("@pl.function(type=pl.FunctionType.AIV)\ndef f{task}(x):\n{}", statements(touches, "    "));
        calls += &format!("    self.f{task}(x)\n");
    }
    program(&kernels, &calls)
}

fn of_blocks(blocks: &[Vec<Touch>]) -> Program {
    let mut kernel = "@pl.function(type=pl.FunctionType.AIV)\ndef f(x):\n".to_owned();
    for (block, touches) in blocks.iter().enumerate() {
        kernel += &format!("    if pl.tile.get_block_idx() == {block}:\n{}", statements(touches, "        "));
    }
    program(&kernel, &format!("    self.f(x, core_num={})\n", blocks.len()))
}

fn touches(block: &[Touch], access: usize, element: usize) -> bool {
    block.iter().any(|&(own, [row, column, height, width])| {
        own == access
            && (row..row + height).contains(&(element / SIZE))
            && (column..column + width).contains(&(element % SIZE))
    })
}

fn elements([row, column, height, width]: [usize; 4]) -> BTreeSet<(usize, usize)> {
    (row..row + height).flat_map(|i| (column..column + width).map(move |j| (i, j))).collect()
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn races_are_the_unordered_conflicts(
        tasks in prop::collection::vec(any_touches(), 2..7),
        ordered: u64,
    ) {
        let is_ordered = |a: usize, b: usize| ordered >> (a * 8 + b) & 3 == 0;
        let mut wanted = BTreeSet::new();
        for (a, b) in (0..tasks.len()).flat_map(|b| (0..b).map(move |a| (a, b))).filter(|it| !is_ordered(it.0, it.1)) {
            for (first, second) in (0..3).flat_map(|first| (0..3).map(move |second| (first, second))).filter(|it| !matches!(it, (0, 0) | (2, 2))) {
                let touched = |task: usize, kind| BTreeSet::from_iter(tasks[task].iter().filter(|it| it.0 == kind).flat_map(|it| elements(it.1)));
                let shared = touched(a, first).intersection(&touched(b, second)).count() as u64;
                wanted.extend((shared > 0).then_some(([a, b], [first, second], 4 * shared)));
            }
        }
        let program = of_tasks(&tasks);
        let races = record(&program).races(is_ordered);
        let found = races.iter().map(|it| (*it.pairs.first().unwrap(), it.sides.each_ref().map(|it| it.access as usize), it.bytes));
        prop_assert_eq!(BTreeSet::from_iter(found), wanted);
    }

    #[test]
    fn races_are_the_bytes_at_which_two_blocks_conflict(
        blocks in prop::collection::vec(any_touches(), 1..7),
    ) {
        let meet = |pair: [usize; 2], accesses: [usize; 2], element| {
            pair[0] != pair[1] && (0..2).all(|side| touches(&blocks[pair[side]], accesses[side], element))
        };
        let mut wanted = BTreeMap::new();
        for accesses in [[0, 1], [0, 2], [1, 1], [1, 2]] {
            for element in 0..SIZE * SIZE {
                if (0..blocks.len()).any(|a| (0..blocks.len()).any(|b| meet([a, b], accesses, element))) {
                    *wanted.entry(accesses).or_insert(0) += 4;
                }
            }
        }

        let mut found = BTreeMap::new();
        let program = of_blocks(&blocks);
        for race in record(&program).races_between_blocks() {
            let accesses = race.sides.each_ref().map(|side| side.access as usize);
            let example = race.blocks.unwrap().map(|block| block as usize);
            prop_assert!((0..SIZE * SIZE).any(|element| meet(example, accesses, element)));
            found.insert(accesses, race.bytes);
        }
        prop_assert_eq!(found, wanted);
    }
}
