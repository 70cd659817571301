//! Lifetimes as ranges, against the textbook's sets that are iterated until nothing changes.

use std::collections::BTreeSet;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use tilescope_ir::flow::{Flow, Point};
use tilescope_ir::lower::lower_snapshot;
use tilescope_ir::{Kind, Loop, LoopKind};
use tilescope_syntax::read_snapshot;

const TILE: &str = "pl.Tile[[1, 8], pl.FP32, pl.MemRef(m, 0, 32), pl.Mem.Vec]";

fn indented(lines: Vec<String>) -> Vec<String> {
    lines.into_iter().chain(["pass".into()]).map(|line| format!("    {line}")).collect()
}

fn any_block() -> impl Strategy<Value = Vec<String>> {
    let tile = || 0..4u8;
    let line = prop_oneof![
        4 => (tile(), tile()).prop_map(|(new, old)| format!("t{new}: {TILE} = pl.tile.neg(t{old})")),
        2 => (tile(), tile()).prop_map(|(new, old)| format!("t{new}: {TILE} = t{old}")),
        3 => tile().prop_map(|old| format!("pl.tile.store(t{old}, [0, 0], out)")),
        1 => prop::sample::select(&["break", "continue", "return out"][..]).prop_map(String::from),
    ];
    let statement = line.prop_map(|line| vec![line]).prop_recursive(3, 24, 4, move |inner| {
        let block = || prop::collection::vec(inner.clone(), 0..4).prop_map(|statements| statements.concat());
        let trips = prop::sample::select(&["n", "0", "1", "4"][..]);
        let condition = prop::sample::select(&["n > 0", "n > 1", "True", "False"][..]);
        prop_oneof![
            (trips, tile(), tile(), block()).prop_map(|(trips, carried, yielded, mut body)| {
                body.push(format!("t{yielded} = pl.yield_(t{yielded})"));
                [vec![format!("for i, (t3,) in pl.range({trips}, init_values=(t{carried},)):")], indented(body)]
                    .concat()
            }),
            (condition, block(), block()).prop_map(|(condition, then, otherwise)| {
                [vec![format!("if {condition}:")], indented(then), vec!["else:".into()], indented(otherwise)].concat()
            }),
        ]
    });
    prop::collection::vec(statement, 1..8).prop_map(|statements| statements.concat())
}

/// The values that are live before each step, and after it.
fn live_sets(flow: &Flow) -> Vec<[BTreeSet<usize>; 2]> {
    let mut sets: Vec<[BTreeSet<usize>; 2]> = vec![Default::default(); flow.steps.len()];
    loop {
        let previous = sets.clone();
        for (id, step) in flow.steps.iter().enumerate() {
            let after: BTreeSet<usize> = step.next.iter().flat_map(|&next| previous[next][0].clone()).collect();
            let mut before: BTreeSet<usize> = after.iter().copied().filter(|&value| !step.binds(value)).collect();
            before.extend(step.passes_on.iter().filter(|(new, _)| after.contains(new)).map(|&(_, old)| old));
            before.extend(&step.reads);
            sets[id] = [before, after];
        }
        if sets == previous {
            return sets;
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 500, failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_value_is_live_exactly_where_some_way_on_reads_it(block in any_block()) {
        let loads = (0..4).map(|tile| format!("t{tile}: {TILE} = pl.tile.load(x)"));
        let text = format!("def f(x, n, out):\n{}\n", indented(loads.chain(block).collect()).join("\n"));
        let program = lower_snapshot(&read_snapshot(&text));
        let flow = Flow::of(&program.functions[0]);
        prop_assert!(flow.tiles.len() >= 4);
        let liveness = flow.liveness();
        for (id, sets) in live_sets(&flow).iter().enumerate().filter(|&(id, _)| liveness.is_reached[id]) {
            for (point, expected) in [Point::before(id), Point::after(id)].into_iter().zip(sets) {
                let live: BTreeSet<usize> = (0..flow.tiles.len()).filter(|&value| liveness.is_live(value, point)).collect();
                prop_assert_eq!(&live, expected, "step {}\n{}", id, text);
            }
        }
    }

    #[test]
    fn a_loops_trips_are_those_of_counting(start in -9..10i64, stop in -9..10i64, step in prop::sample::select(vec![-3, -1, 1, 2, 5i64])) {
        let text = format!("def f():\n    for i in pl.range({start}, {stop}, {step}):\n        pass\n");
        let program = lower_snapshot(&read_snapshot(&text));
        let Kind::Loop(Loop { kind: LoopKind::Counted(range), .. }) = &program.functions[0].body.instructions[0].kind else {
            panic!("{text}")
        };
        let counted = (0..).map(|trip| start + trip * step).take_while(|&counter| (stop - counter) * step > 0).count();
        prop_assert_eq!(range.trips(), Some(counted as u64));
    }
}
