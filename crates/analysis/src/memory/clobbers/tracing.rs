//! Follows overwritten bytes forward through a function, to the statements that read them.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashSet;
use tilescope_ir::flow::{Flow, Liveness, Node, Point, StepId, Storage, TileId};
use tilescope_ir::ops::{Op, Window};
use tilescope_ir::{Expr, Kind, Loop, LoopKind, ValueId};

use super::accesses::{Accesses, Update};
use super::suspects::Suspect;
use super::{Clobber, Clobbers};
use crate::memory::layout::Layout;
use crate::memory::region::{ByteSet, Region};
use crate::memory::scalars::{KnownRange, Scalars};

/// If a loop's end is not known, its counter is known for this many trips.
const MAX_OPEN_TRIPS: u64 = 512;
/// In steps, and in runs of lost bytes at each step. Past it, the search starts again without any counter.
const BUDGET: usize = 1_000_000;

/// Bytes that no longer hold what a tile's name promises.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Loss {
    /// The step that overwrote them, and the tile that it wrote.
    write: (StepId, TileId),
    victim: TileId,
    bytes: ByteSet,
    share: Share,
}

/// How many of a loss's bytes are lost.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Share {
    All,
    AtLeastOne,
    Unknown,
}

/// The losses on any way to a point. `None` says that no way leads there.
type State = Option<BTreeSet<Loss>>;

fn join(state: &mut State, other: State) {
    if let Some(losses) = other {
        state.get_or_insert_default().extend(losses);
    }
}

/// The ways that have left a loop's body early.
#[derive(Default)]
struct Jumps {
    breaks: State,
    continues: State,
}

struct Tracer<'a> {
    flow: &'a Flow<'a>,
    liveness: &'a Liveness,
    layout: &'a Layout<'a>,
    suspects: &'a [Suspect],
    accesses: Vec<Accesses>,
    /// Loops over these counters are unrolled.
    indices: FxHashSet<ValueId>,
    /// Where each tile lies in the current trip.
    regions: Vec<Option<Region>>,
    scalars: Scalars,
    loops: Vec<Jumps>,
    /// Whether a loop has outlasted its unrolled trips. Nothing that is found then is certain.
    is_past_unrolling: bool,
    /// The steps whose window had moved off its tile in the latest unrolled trip.
    reads_past_edge: FxHashSet<StepId>,
    work: usize,
    certain: BTreeMap<(StepId, TileId), Clobber>,
    possible: BTreeMap<(StepId, TileId), Clobber>,
}

pub(super) fn trace<'a>(
    flow: &'a Flow<'a>,
    liveness: &'a Liveness,
    layout: &'a Layout<'a>,
    regions: &[Option<Region>],
    suspects: &'a [Suspect],
    unrolls: bool,
) -> Clobbers {
    let accesses: Vec<_> = flow.steps.iter().map(|step| Accesses::of(flow, step)).collect();
    let mut tracer = Tracer {
        flow,
        liveness,
        layout,
        suspects,
        indices: if unrolls { indices(flow, &accesses, suspects) } else { FxHashSet::default() },
        accesses,
        regions: regions.to_vec(),
        scalars: Scalars::default(),
        loops: Vec::new(),
        is_past_unrolling: false,
        reads_past_edge: FxHashSet::default(),
        work: 0,
        certain: BTreeMap::new(),
        possible: BTreeMap::new(),
    };
    tracer.block(&flow.body, Some(BTreeSet::new()));
    let Tracer { certain, mut possible, work, .. } = tracer;
    possible.retain(|write, _| !certain.contains_key(write));
    Clobbers {
        certain: certain.into_values().collect(),
        possible: possible.into_values().collect(),
        is_incomplete: work > BUDGET,
    }
}

/// The scalars that decide which bytes of the suspects' tiles are touched, and whether they are.
fn indices(flow: &Flow, accesses: &[Accesses], suspects: &[Suspect]) -> FxHashSet<ValueId> {
    let tiles = suspects.iter().flat_map(|suspect| [suspect.victim, suspect.written]);
    let roots: FxHashSet<TileId> = tiles.map(|tile| flow.root(tile)).collect();
    let mut indices = FxHashSet::default();
    let mut next_involved_line = u32::MAX;
    for (step, accesses) in flow.steps.iter().zip(accesses).rev() {
        let is_involved = step.mentions.iter().chain(&step.writes).any(|&tile| roots.contains(&flow.root(tile)));
        if is_involved {
            next_involved_line = step.lines.first;
            indices.extend(accesses.windows().flat_map(|window| &window.offset).flat_map(Expr::values));
        }
        let Some(instruction) = step.instruction else { continue };
        let makes_window = step.passes_on.iter().any(|&(new, _)| matches!(flow.tiles[new].storage, Storage::Within(_)));
        let matters = match &instruction.kind {
            Kind::If(_) => instruction.span.lines.contains(next_involved_line),
            Kind::Loop(Loop { kind: LoopKind::Counted(range), .. }) => indices.contains(&range.counter),
            Kind::Op(Op::Let(_)) => instruction.results.iter().any(|result| indices.contains(result)),
            _ => is_involved && makes_window,
        };
        if matters {
            indices.extend(instruction.uses());
        }
    }
    indices
}

impl<'a> Tracer<'a> {
    fn block(&mut self, block: &'a [Node<'a>], state: State) -> State {
        let mut losses = state?;
        for node in block {
            if self.work > BUDGET {
                return None;
            }
            losses = match node {
                Node::Step(id) => self.step(*id, losses),
                Node::Return(id) => {
                    self.step(*id, losses);
                    return None;
                }
                Node::Break | Node::Continue => {
                    let jumps = self.loops.last_mut()?;
                    let target = if matches!(node, Node::Break) { &mut jumps.breaks } else { &mut jumps.continues };
                    join(target, Some(losses));
                    return None;
                }
                Node::If { test, condition, arms } => {
                    let losses = self.step(*test, losses);
                    let outcome = self.scalars.evaluate(condition).map(|value| value != 0);
                    let mut after = None;
                    for (arm, taken_when) in arms.iter().zip([true, false]) {
                        if outcome.is_none_or(|outcome| outcome == taken_when) {
                            join(&mut after, self.block(arm, Some(losses.clone())));
                        }
                    }
                    after?
                }
                Node::Loop { entry, header, body, exit } => {
                    let mut losses = self.step(*entry, losses);
                    let has_suspects = self.suspects_from(*entry).first().is_some_and(|next| next.step < *exit);
                    if has_suspects || !losses.is_empty() {
                        losses = self.repeat(header, body, losses)?;
                    }
                    self.step(*exit, losses)
                }
            };
        }
        Some(losses)
    }

    fn suspects_from(&self, step: StepId) -> &'a [Suspect] {
        &self.suspects[self.suspects.partition_point(|suspect| suspect.step < step)..]
    }

    fn repeat(&mut self, header: &Loop, body: &'a [Node<'a>], losses: BTreeSet<Loss>) -> State {
        let (counter, range) = match &header.kind {
            LoopKind::Counted(range) => (Some(range.counter), self.scalars.range_of(range)),
            LoopKind::While(_) => (None, KnownRange::default()),
        };
        let unrolled = counter.filter(|counter| self.indices.contains(counter)).zip(range.start_and_step);
        let was_past_unrolling = self.is_past_unrolling;
        self.loops.push(Jumps::default());

        let mut state = Some(losses);
        let mut after = None;
        for trip in 0.. {
            if range.trips.is_none_or(|trips| trips == trip) {
                join(&mut after, state.clone());
            }
            if state.is_none() || range.trips == Some(trip) || self.work > BUDGET {
                break;
            }
            let mut counter_value = None;
            if let Some((_, (start, step))) = unrolled {
                if range.trips.is_none() && trip >= MAX_OPEN_TRIPS {
                    self.is_past_unrolling = true;
                } else {
                    counter_value = step.checked_mul(trip as i64).and_then(|distance| start.checked_add(distance));
                }
            }
            if let Some(counter) = counter {
                self.scalars.set(counter, counter_value);
            }
            self.work += 1;
            let mut next = self.block(body, state.clone());
            join(&mut next, self.loops.last_mut().and_then(|jumps| jumps.continues.take()));
            if counter_value.is_none() && trip > 0 {
                // All further trips look alike, so they are followed until they bring nothing new.
                join(&mut next, state.clone());
                if next == state {
                    join(&mut after, next);
                    break;
                }
            }
            state = next;
        }

        self.is_past_unrolling = was_past_unrolling;
        if let Some(counter) = counter {
            self.scalars.set(counter, None);
        }
        join(&mut after, self.loops.pop().and_then(|jumps| jumps.breaks));
        after
    }

    fn step(&mut self, id: StepId, losses: BTreeSet<Loss>) -> BTreeSet<Loss> {
        let step = &self.flow.steps[id];
        self.work += 1 + losses.iter().map(|loss| loss.bytes.run_count()).sum::<usize>();
        for loss in &losses {
            self.check_reads(id, loss);
        }
        if let Some(instruction) = step.instruction {
            self.scalars.assign(instruction);
        }
        for new in step.passes_on.iter().map(|&(new, _)| new).chain(step.defines.iter().copied()) {
            self.regions[new] = self.layout.region(self.flow, new, &self.regions, &self.scalars);
        }

        let update = self.accesses[id].update.as_ref();
        let mut after = Vec::new();
        for mut loss in losses {
            for &(new, old) in &step.passes_on {
                if old == loss.victim {
                    after.extend(self.passed_on(&loss, new));
                }
            }
            if let Some(update) = update.filter(|update| update.overwrites)
                && self.flow.root(update.target) == self.flow.root(loss.victim)
            {
                self.repair(update, &mut loss);
                if update.target == loss.victim {
                    after.extend(step.defines.iter().map(|&victim| Loss { victim, ..loss.clone() }));
                }
            }
            if !step.binds(loss.victim) {
                after.push(loss);
            }
        }
        for suspect in self.suspects_from(id).iter().take_while(|suspect| suspect.step == id) {
            let window = update.filter(|update| update.target == suspect.written).map(|update| &update.window);
            let Some(region) = self.accessed(suspect.written, window) else { continue };
            let share = if region.is_exact { Share::All } else { Share::AtLeastOne };
            after.push(Loss {
                write: (id, suspect.written),
                victim: suspect.victim,
                bytes: ByteSet::of(region),
                share,
            });
        }
        after.retain(|loss| {
            let is_open = !loss.bytes.is_empty() && !self.certain.contains_key(&loss.write);
            is_open && self.liveness.is_live(loss.victim, Point::after(id))
        });
        after.into_iter().collect()
    }

    /// The result of an `if` counts as lying where the first arm's tile does, so another arm's loss moves there.
    fn passed_on(&self, loss: &Loss, new: TileId) -> Option<Loss> {
        let is_window = matches!(self.flow.tiles[new].storage, Storage::Within(_));
        match (self.regions[loss.victim], self.regions[new]) {
            (Some(from), Some(to)) if from != to && !is_window => {
                ByteSet::of(from).shared_with(&loss.bytes).span()?;
                let share = if from.is_exact && loss.share == Share::All { Share::AtLeastOne } else { Share::Unknown };
                Some(Loss { write: loss.write, victim: new, bytes: ByteSet::of(to), share })
            }
            _ => Some(Loss { victim: new, ..loss.clone() }),
        }
    }

    /// The bytes of a tile's window, or of all of it.
    fn accessed(&self, tile: TileId, window: Option<&Window>) -> Option<Region> {
        let region = self.regions[tile]?;
        Some(window.map_or(region, |window| region.window(self.flow.tiles[tile].ty, window, &self.scalars)))
    }

    /// A write into the victim itself makes those bytes right again.
    fn repair(&self, update: &Update, loss: &mut Loss) {
        let Some(region) = self.accessed(update.target, Some(&update.window)) else { return };
        let rest = loss.bytes.without(&ByteSet::of(region));
        if rest != loss.bytes && !(region.is_exact && loss.share == Share::All) {
            loss.share = Share::Unknown;
        }
        if region.is_exact {
            loss.bytes = rest;
        }
    }

    fn check_reads(&mut self, id: StepId, loss: &Loss) {
        let reads = self.accesses[id].reads.iter().filter(|(tile, _)| *tile == loss.victim);
        for region in Vec::from_iter(reads.filter_map(|(tile, window)| self.accessed(*tile, window.as_ref()))) {
            self.check_read(id, region, loss);
        }
    }

    fn check_read(&mut self, id: StepId, region: Region, loss: &Loss) {
        let read = ByteSet::of(region);
        if self.is_past_unrolling {
            if self.reads_past_edge.contains(&id) {
                return;
            }
        } else if read.is_empty() {
            self.reads_past_edge.insert(id);
        } else {
            self.reads_past_edge.remove(&id);
        }
        let shared = read.shared_with(&loss.bytes);
        let Some((start, end)) = shared.span() else { return };
        let is_certain = match loss.share {
            Share::All => region.is_exact || shared == read,
            Share::AtLeastOne => region.is_exact && shared == loss.bytes,
            Share::Unknown => false,
        };
        let (write_step, written) = loss.write;
        let victim = &self.flow.tiles[loss.victim];
        let clobbers = if is_certain && !self.is_past_unrolling { &mut self.certain } else { &mut self.possible };
        clobbers.entry(loss.write).or_insert_with(|| Clobber {
            space: region.space,
            base: victim.ty.memref.as_ref().map(|memref| memref.base.clone()).unwrap_or_default(),
            offset: start,
            size: end - start,
            write_line: self.flow.steps[write_step].lines.first,
            writer: self.flow.tiles[written].name.into(),
            read_line: self.flow.steps[id].lines.first,
            read_as: victim.name.into(),
        });
    }
}
