//! The sweep for races between the blocks of one task, against looking at each element.

use std::collections::BTreeMap;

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

fn program(blocks: &[Vec<Touch>]) -> String {
    let mut text = "@pl.function(type=pl.FunctionType.AIV)\ndef f(x):\n".to_owned();
    for (block, touches) in blocks.iter().enumerate() {
        text += &format!("    if pl.tile.get_block_idx() == {block}:\n");
        for &(access, [row, column, height, width]) in touches {
            let ones = format!("pl.tile.full([{height}, {width}], dtype=pl.FP32, value=1.0)");
            text += &match access {
                0 => format!("        t = pl.tile.load(x, [{row}, {column}], [{height}, {width}])\n"),
                _ => format!("        x = pl.tile.store({ones}, [{row}, {column}], x, atomic={})\n", access - 1),
            };
        }
    }
    text + &format!("def main(x: pl.Tensor[[{SIZE}, {SIZE}], pl.FP32]):\n    self.f(x, core_num={})\n", blocks.len())
}

fn touches(block: &[Touch], access: usize, element: usize) -> bool {
    block.iter().any(|&(own, [row, column, height, width])| {
        own == access
            && (row..row + height).contains(&(element / SIZE))
            && (column..column + width).contains(&(element % SIZE))
    })
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn races_are_the_bytes_at_which_two_blocks_conflict(
        blocks in prop::collection::vec(prop::collection::vec((0..3_usize, [0..7_usize, 0..7, 1..7, 1..7]), 1..4), 1..7),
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

        let settings = Settings { limits: Limits::default(), platform: Platform::A2a3, job: None };
        let program = lower_snapshot(&read_snapshot(&program(&blocks)));
        let mut found = BTreeMap::new();
        for race in Record::of(&program, &Supplied::default(), settings).unwrap().races_between_blocks() {
            let accesses = race.sides.each_ref().map(|side| side.access as usize);
            let example = race.blocks.unwrap().map(|block| block as usize);
            prop_assert!((0..SIZE * SIZE).any(|element| meet(example, accesses, element)));
            found.insert(accesses, race.bytes);
        }
        prop_assert_eq!(found, wanted);
    }
}
