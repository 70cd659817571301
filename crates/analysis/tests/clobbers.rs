//! The search for overwritten tiles against running every path of a random kernel, one slot of memory at a time.

use std::collections::BTreeSet;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use tilescope_analysis::memory::maps_of;
use tilescope_ir::lower::lower_snapshot;
use tilescope_syntax::read_snapshot;

/// Numbers choose among the tiles in scope.
#[derive(Clone, Debug)]
enum Sketch {
    Compute { slot: usize, width: usize, operand: usize },
    Alias(usize),
    Store(usize),
    Loop { carried: usize, operand: usize, body: Vec<Sketch> },
    Branch { slot: usize, operand: usize, arms: [Vec<Sketch>; 2] },
}

fn any_kernel() -> impl Strategy<Value = Vec<Sketch>> {
    let (slot, pick) = (0..14usize, 0..99usize);
    let leaf = prop_oneof![
        3 => (slot.clone(), 1..3usize, pick.clone()).prop_map(|(slot, width, operand)| Sketch::Compute { slot, width, operand }),
        1 => pick.clone().prop_map(Sketch::Alias),
        1 => pick.clone().prop_map(Sketch::Store),
    ];
    let statement = leaf.prop_recursive(2, 8, 2, move |inner| {
        let block = || prop::collection::vec(inner.clone(), 0..3);
        prop_oneof![
            (pick.clone(), pick.clone(), block()).prop_map(|(carried, operand, body)| Sketch::Loop {
                carried,
                operand,
                body
            }),
            (slot.clone(), pick.clone(), [block(), block()]).prop_map(|(slot, operand, arms)| Sketch::Branch {
                slot,
                operand,
                arms
            }),
        ]
    });
    prop::collection::vec(statement, 1..5)
}

enum Action {
    Read { line: u32, tile: usize },
    Write(usize),
    Rename { new: usize, old: usize },
    Repeat(Vec<Action>),
    Either([Vec<Action>; 2]),
}

#[derive(Default)]
struct Kernel {
    lines: Vec<String>,
    /// Each tile's first slot and width.
    tiles: Vec<(usize, usize)>,
}

impl Kernel {
    fn line(&mut self, depth: usize, text: String) -> u32 {
        self.lines.push("    ".repeat(depth) + &text);
        self.lines.len() as u32
    }

    fn tile(&mut self, place: (usize, usize)) -> usize {
        self.tiles.push(place);
        self.tiles.len() - 1
    }

    fn annotated(&self, tile: usize) -> String {
        let (slot, width) = self.tiles[tile];
        format!("t{tile}: pl.Tile[[{width}, 8], pl.FP32, pl.MemRef(m, {}, {}), pl.Mem.Vec]", slot * 32, width * 32)
    }

    fn compute(&mut self, depth: usize, place: (usize, usize), operand: usize, actions: &mut Vec<Action>) -> usize {
        let tile = self.tile(place);
        let line = self.line(depth, format!("{} = pl.tile.neg(t{operand})", self.annotated(tile)));
        actions.extend([Action::Read { line, tile: operand }, Action::Write(tile)]);
        tile
    }

    /// Writes a block. One that `ends` computes a tile at some place, and yields it as some result.
    fn block(
        &mut self,
        depth: usize,
        block: &[Sketch],
        mut scope: Vec<usize>,
        ends: Option<(usize, usize, usize)>,
    ) -> Vec<Action> {
        let mut actions = Vec::new();
        for sketch in block {
            let pick = |number: usize| scope[number % scope.len()];
            let new = match *sketch {
                Sketch::Compute { slot, width, operand } => {
                    self.compute(depth, (slot, width), pick(operand), &mut actions)
                }
                Sketch::Store(tile) => {
                    let line = self.line(depth, format!("pl.tile.store(t{}, [0, 0], out)", pick(tile)));
                    actions.push(Action::Read { line, tile: pick(tile) });
                    continue;
                }
                Sketch::Alias(old) => {
                    let (old, new) = (pick(old), self.tile(self.tiles[pick(old)]));
                    self.line(depth, format!("{} = t{old}", self.annotated(new)));
                    actions.push(Action::Rename { new, old });
                    new
                }
                Sketch::Loop { carried, operand, ref body } => {
                    let initial = pick(carried);
                    let [carry, result] = [(); 2].map(|()| self.tile(self.tiles[initial]));
                    self.line(depth, format!("for i, (t{carry},) in pl.range(n, init_values=(t{initial},)):"));
                    let body =
                        self.block(depth + 1, body, [&scope[..], &[carry]].concat(), Some((operand, result, carry)));
                    actions.extend([
                        Action::Rename { new: carry, old: initial },
                        Action::Repeat(body),
                        Action::Rename { new: result, old: carry },
                    ]);
                    result
                }
                Sketch::Branch { slot, operand, ref arms } => {
                    let result = self.tile((slot, 1));
                    actions.push(Action::Either([0, 1].map(|arm| {
                        self.line(depth, ["if n > 0:", "else:"][arm].into());
                        self.block(depth + 1, &arms[arm], scope.clone(), Some((operand + arm, result, result)))
                    })));
                    result
                }
            };
            scope.push(new);
        }
        if let Some((operand, result, receiver)) = ends {
            let last = self.compute(depth, self.tiles[result], scope[operand % scope.len()], &mut actions);
            self.line(depth, format!("t{result} = pl.yield_(t{last})"));
            actions.push(Action::Rename { new: receiver, old: last });
        }
        actions
    }

    /// A state is the set of tiles whose bytes still hold them.
    fn run(
        &self,
        actions: &[Action],
        mut states: BTreeSet<BTreeSet<usize>>,
        bad_reads: &mut BTreeSet<u32>,
    ) -> BTreeSet<BTreeSet<usize>> {
        let overlap = |(a, a_width): (usize, usize), (b, b_width): (usize, usize)| a < b + b_width && b < a + a_width;
        for action in actions {
            states = match *action {
                Action::Read { line, tile } => {
                    bad_reads.extend(states.iter().any(|intact| !intact.contains(&tile)).then_some(line));
                    states
                }
                Action::Write(tile) => {
                    let spared = |intact: BTreeSet<usize>| {
                        intact.into_iter().filter(|&it| !overlap(self.tiles[it], self.tiles[tile]))
                    };
                    states.into_iter().map(|intact| spared(intact).chain([tile]).collect()).collect()
                }
                Action::Rename { new, old } => {
                    let renamed = |it: BTreeSet<usize>| {
                        it.iter().copied().filter(|&it| it != new).chain(it.contains(&old).then_some(new)).collect()
                    };
                    states.into_iter().map(renamed).collect()
                }
                Action::Either(ref arms) => {
                    arms.iter().flat_map(|arm| self.run(arm, states.clone(), bad_reads)).collect()
                }
                Action::Repeat(ref body) => loop {
                    let after = self.run(body, states.clone(), bad_reads);
                    if after.is_subset(&states) {
                        break states;
                    }
                    states.extend(after);
                },
            };
        }
        states
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 1500, failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_clobber_is_found_exactly_when_some_path_reads_an_overwritten_tile(sketches in any_kernel()) {
        let mut kernel = Kernel::default();
        let first = kernel.tile((0, 1));
        kernel.line(0, "def f(n, out):".into());
        kernel.line(1, format!("{} = pl.tile.full([1, 8])", kernel.annotated(first)));
        let actions = kernel.block(1, &sketches, vec![first], None);
        let mut bad_reads = BTreeSet::new();
        kernel.run(&actions, [[first].into()].into(), &mut bad_reads);

        let text = kernel.lines.join("\n");
        let map = maps_of(&lower_snapshot(&read_snapshot(&text)).functions[0], true).remove(0);
        prop_assert_eq!(map.clobbers.is_empty(), bad_reads.is_empty(), "\n{}", text);
        prop_assert!(map.clobbers.iter().all(|it| bad_reads.contains(&it.read_line)), "\n{}", text);
    }
}
