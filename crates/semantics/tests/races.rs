//! The sweep for races, against comparing every element of every two tasks.

use std::collections::BTreeSet;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use tilescope_ir::lower::lower_snapshot;
use tilescope_model::Platform;
use tilescope_semantics::races::Record;
use tilescope_semantics::{Limits, Settings, Supplied};
use tilescope_syntax::read_snapshot;

/// Whether it reads, writes or adds; and a window's row, column, height and width.
type Touch = (usize, [usize; 4]);

fn program(tasks: &[Vec<Touch>]) -> String {
    let statement = |&(kind, [row, column, height, width]): &Touch| match kind {
        0 => format!("    t = pl.tile.load(x, [{row}, {column}], [{height}, {width}])\n"),
        _ => format!(
            "    x = pl.tile.store(pl.tile.full([{height}, {width}], dtype=pl.FP32, value=1.0), [{row}, {column}], x, atomic={})\n",
            kind - 1
        ),
    };
    let task = |(at, touches): (usize, &Vec<Touch>)| {
        format!(
            "@pl.function(type=pl.FunctionType.AIV)\ndef f{at}(x):\n{}",
            String::from_iter(touches.iter().map(statement))
        )
    };
    let calls = String::from_iter((0..tasks.len()).map(|at| format!("    self.f{at}(x)\n")));
    format!(
        "{}def main(x: pl.Tensor[[12, 12], pl.FP32]):\n{calls}",
        String::from_iter(tasks.iter().enumerate().map(task))
    )
}

fn elements([row, column, height, width]: [usize; 4]) -> BTreeSet<(usize, usize)> {
    (row..row + height).flat_map(|i| (column..column + width).map(move |j| (i, j))).collect()
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn races_are_the_unordered_conflicts(
        tasks in prop::collection::vec(prop::collection::vec((0..3_usize, [0..7_usize, 0..7, 1..7, 1..7]), 1..4), 2..7),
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
        let settings = Settings { limits: Limits::default(), platform: Platform::A2a3, job: None };
        let program = lower_snapshot(&read_snapshot(&program(&tasks)));
        let races = Record::of(&program, &Supplied::default(), settings).unwrap().races(is_ordered);
        let found = races.iter().map(|it| (*it.pairs.first().unwrap(), it.sides.each_ref().map(|it| it.access as usize), it.bytes));
        prop_assert_eq!(BTreeSet::from_iter(found), wanted);
    }
}
