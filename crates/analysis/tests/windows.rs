//! Clobbers of windows that move with loop counters, against running the loops on a table of rows.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use tilescope_analysis::memory::maps_of;
use tilescope_ir::lower::lower_snapshot;
use tilescope_syntax::read_snapshot;

const ROWS: usize = 8;

/// The row `(a × i + b × j + c) % ROWS`.
#[derive(Clone, Copy, Debug)]
struct Row(usize, usize, usize);

#[derive(Clone, Debug)]
enum Action {
    Slice(Row),
    Extract(Row),
    Refill(Row),
    /// Another tile is put in this row's bytes.
    Overwrite(usize),
}

fn tile(name: &str, rows: usize, first_row: usize) -> String {
    format!("{name}: pl.Tile[[{rows}, 8], pl.FP32, pl.MemRef(m, {}, {}), pl.Mem.Vec]", first_row * 32, rows * 32)
}

/// Each action is done only when `i` is its number, if it has one.
fn kernel(trips: [usize; 2], actions: &[(Action, Option<usize>)]) -> String {
    let mut text = format!("def f(x):\n    {} = pl.tile.load(x)\n", tile("pool", ROWS, 0));
    text += &format!("    for i in pl.range({}):\n        for j in pl.range({}):\n", trips[0], trips[1]);
    for (number, (action, only_when)) in actions.iter().enumerate() {
        let at = |Row(a, b, c)| format!("({a} * i + {b} * j + {c}) % {ROWS}");
        let name = format!("t{number}");
        let statements = match *action {
            Action::Slice(row) => [
                format!("{} = pl.tile.slice(pool, [1, 8], [{}, 0])", tile(&name, 1, 0), at(row)),
                format!("pl.tile.store({name}, [0, 0], x)"),
            ],
            Action::Extract(row) => {
                [format!("{} = pl.tile.extract(pool, {}, 0, [1, 8])", tile(&name, 1, ROWS), at(row)), "pass".into()]
            }
            Action::Refill(row) => [
                format!("{} = pl.tile.load(x)", tile(&name, 1, ROWS)),
                format!("pl.tile.assemble(pool, {name}, [{}, 0])", at(row)),
            ],
            Action::Overwrite(row) => [format!("{} = pl.tile.load(x)", tile(&name, 1, row)), "pass".into()],
        };
        text += &format!("            if {}:\n", only_when.map_or("True".into(), |trip| format!("i == {trip}")));
        for statement in statements {
            text += &format!("                {statement}\n");
        }
    }
    text
}

/// The numbers of the actions whose bytes are read as `pool`.
fn harmful_writes(trips: [usize; 2], actions: &[(Action, Option<usize>)]) -> Vec<usize> {
    let mut overwritten_by: [Vec<usize>; ROWS] = Default::default();
    let mut harmful = Vec::new();
    for i in 0..trips[0] {
        for j in 0..trips[1] {
            let at = |Row(a, b, c)| (a * i + b * j + c) % ROWS;
            for (number, (action, only_when)) in actions.iter().enumerate() {
                match *action {
                    _ if only_when.is_some_and(|trip| trip != i) => {}
                    Action::Slice(row) | Action::Extract(row) => harmful.extend(&overwritten_by[at(row)]),
                    Action::Refill(row) => overwritten_by[at(row)].clear(),
                    Action::Overwrite(row) => overwritten_by[row].push(number),
                }
            }
        }
    }
    harmful.sort_unstable();
    harmful.dedup();
    harmful
}

fn any_action() -> impl Strategy<Value = (Action, Option<usize>)> {
    let row = || (0..3usize, 0..3usize, 0..ROWS).prop_map(|(a, b, c)| Row(a, b, c));
    let action = prop_oneof![
        row().prop_map(Action::Slice),
        row().prop_map(Action::Extract),
        row().prop_map(Action::Refill),
        (0..ROWS).prop_map(Action::Overwrite),
    ];
    (action, prop::option::weighted(0.3, 0..4usize))
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 1000, failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_write_is_reported_exactly_when_its_row_is_read_again(
        trips in [1..5usize, 1..4usize],
        actions in prop::collection::vec(any_action(), 2..7),
    ) {
        let text = kernel(trips, &actions);
        let map = maps_of(&lower_snapshot(&read_snapshot(&text)).functions[0], true).remove(0);
        let writers: Vec<usize> = map.clobbers.iter().map(|clobber| clobber.writer[1..].parse().unwrap()).collect();
        prop_assert_eq!(writers, harmful_writes(trips, &actions), "\n{}", text);
        prop_assert!(map.possible_clobbers.is_empty(), "\n{}", text);
    }
}
