//! A loop or a branch hands a tile on as a copy. This finds the names for which a later write would tell the copy from
//! the original, so that [`super::mirroring`] can keep the two alike.

use rustc_hash::FxHashMap;
use tilescope_ir::alias::{Aliases, Graph, ValueSet, joins, reversed, views};
use tilescope_ir::ops::{Aliasing, Op};
use tilescope_ir::{ArrayType, Function, Instruction, Kind, ValueId};
use tilescope_syntax::names::in_source;

use super::sequence::Sequence;
use crate::refusal::{Result, refuse_at};

/// Names that may stand for one value. Each comes with the values through which a write changes it.
pub(super) type Namesakes = FxHashMap<ValueId, ValueSet>;

/// A carry or a result, with a value that it takes.
struct Handover {
    target: ValueId,
    value: ValueId,
    is_initial: bool,
}

fn handovers(instruction: &Instruction) -> Vec<Handover> {
    let mut sources =
        Vec::from_iter(instruction.blocks().iter().map(|block| (&instruction.results, &block.values, false)));
    if let Kind::Loop(looped) = &instruction.kind {
        sources.push((&looped.carries, &looped.initial, true));
    }
    let mut all = Vec::new();
    for (targets, values, is_initial) in sources {
        for (&target, value) in targets.iter().zip(values) {
            all.extend(value.as_value().map(|value| Handover { target, value, is_initial }));
        }
    }
    all
}

struct Sharing<'f> {
    function: &'f Function,
    local: &'f ValueSet,
    all: Sequence<'f>,
    aliases: Aliases<'f>,
    written: ValueSet,
    /// Between a view and what it is a view of, both ways.
    same_bytes: Graph,
    to_views: Graph,
    /// What lies in a slice that this task takes of a tensor. A write by another name does not change that.
    in_slices: ValueSet,
}

/// `local` are the values that become tiles.
pub(super) fn find(function: &Function, local: &ValueSet) -> Result<Vec<Namesakes>> {
    let (all, aliases, views) = (Sequence::of(function), Aliases::of(function), views(function));
    let slices = all.instructions.iter().filter(|own| matches!(own.op(), Some(Op::Slice(_))));
    let sharing = Sharing {
        function,
        local,
        written: aliases.written(),
        same_bytes: views.iter().flat_map(|edge| [*edge, reversed(*edge)]).collect(),
        to_views: views.into_iter().map(reversed).collect(),
        in_slices: &aliases.derived(slices.filter_map(|own| own.result())) - local,
        all,
        aliases,
    };
    let at_risk = sharing.aliases.may_be_mutated();
    let copies = joins(function).into_iter().filter(|(target, _)| local.contains(target));
    let copies: Graph = copies.flat_map(|edge| [edge, reversed(edge)]).collect();

    let mut found: Vec<Namesakes> = Vec::new();
    for (position, instruction) in sharing.all.instructions.iter().enumerate() {
        for handover in handovers(instruction) {
            let is_new = found.iter().all(|known| !known.contains_key(&handover.target));
            let is_at_risk = local.contains(&handover.target) && at_risk.contains(&handover.target);
            if !is_new || !is_at_risk || !sharing.can_be_told_apart(position, &handover) {
                continue;
            }
            let names = copies.reachable([handover.target]);
            if let Some(obstacle) = sharing.obstacle(&names) {
                let name = sharing.name(handover.target);
                let cause = format!("`{name}` is another name for a value on only some ways through this");
                return refuse_at(instruction, format!("{cause}, and a write must show through both, but {obstacle}"));
            }
            found.push(names.into_iter().map(|name| (name, sharing.changed_through(name))).collect());
        }
    }
    Ok(found)
}

impl Sharing<'_> {
    fn name(&self, value: ValueId) -> &str {
        in_source(self.function.name_of(value))
    }

    fn changed_through(&self, value: ValueId) -> ValueSet {
        if self.local.contains(&value) {
            self.same_bytes.reachable([value])
        } else if self.in_slices.contains(&value) {
            self.to_views.reachable([value])
        } else {
            &self.aliases.class_of(value) - self.local
        }
    }

    /// Whether a write through one of `changed` may come between the instruction at `start` and a use of `read`.
    fn is_used_after_write(&self, start: usize, changed: &ValueSet, read: &ValueSet) -> bool {
        let mut writes = (start..self.all.positions().end).filter(|position| self.all.writes(*position, changed));
        writes.any(|write| self.all.after(write, start).any(|later| self.all.uses(later, read)))
    }

    fn can_be_told_apart(&self, position: usize, handover: &Handover) -> bool {
        let Handover { target, value, is_initial } = *handover;
        if !self.local.contains(&value) {
            let changed = if self.in_slices.contains(&value) {
                self.aliases.derived([value])
            } else {
                self.aliases.class_of(value)
            };
            return self.written.contains(&target)
                || self.is_used_after_write(position, &changed, &self.aliases.derived([target]));
        }
        let original = self.same_bytes.reachable([value]);
        let is_twin = |other: &Handover| {
            other.target != target && other.is_initial == is_initial && original.contains(&other.value)
        };
        if handovers(self.all.instructions[position]).iter().any(is_twin) && self.written.contains(&target) {
            return true;
        }

        let made = original.iter().map(|value| self.all.definition(*value)).min().flatten();
        let last_before = if is_initial { position } else { self.all.extent(position).end - 1 };
        // In a loop that the value outlives, the next trip comes later too.
        let later = self.all.after(last_before, made.map_or(0, |made| made + 1));
        let class = self.aliases.class_of(target);
        // A block that this stands in may hand the original on as well.
        let mut around = (0..position).filter(|outer| self.all.extent(*outer).contains(&position));
        let is_handed_on = around.any(|outer| {
            let mut further = handovers(self.all.instructions[outer]).into_iter();
            further.any(|other| !other.is_initial && original.contains(&other.value))
        });
        is_handed_on && self.written.contains(&target)
            || later.clone().any(|later| self.all.uses(later, &original))
                && later.clone().any(|later| self.all.writes(later, &class))
    }

    /// Why a copy of the whole from one of these names to another would not do.
    fn obstacle(&self, names: &ValueSet) -> Option<String> {
        let mut sorted = Vec::from_iter(names.iter().copied());
        sorted.sort_unstable();
        let has_tensor = !names.is_subset(self.local);
        for value in sorted {
            let (name, bytes) = (self.name(value), self.changed_through(value));
            if self.function.array(value).is_some_and(ArrayType::has_partial_valid_shape) {
                return Some(format!("`{name}` is valid only in part; fill the rest with `pl.fillpad`"));
            }
            if self.local.contains(&value) && bytes.intersection(names).count() > 1 {
                return Some(format!("a view of `{name}` is handed on too; copy that, as with `pl.add(view, 0.0)`"));
            }
            // Only a write through it changes a tensor's slice.
            let may_change = !self.in_slices.contains(&value) || self.written.contains(&value);
            if may_change && self.is_passing_view(value, names) {
                return Some(format!("the view `{name}` is taken within it; take that before"));
            }
            // A slice of a tile shows later writes, and a slice of a tensor does not.
            if has_tensor && self.local.contains(&value) && self.has_stale_slice(value, names) {
                return Some(format!("a slice of `{name}` is used after that write; take it again"));
            }
        }
        None
    }

    /// Whether it is a view that ends with its block, while its bytes and a name for it go on.
    fn is_passing_view(&self, value: ValueId, names: &ValueSet) -> bool {
        let Some(taken) = self.all.definition(value) else { return false };
        // A tensor that a loop or a branch chooses is a view too.
        if self.local.contains(&value) && self.all.effects[taken].result.shared().is_none() {
            return false;
        }
        let origins = if self.local.contains(&value) {
            self.same_bytes.reachable([value])
        } else {
            self.aliases.origins([value])
        };
        let made = origins.iter().map(|origin| self.all.definition(*origin)).min().flatten();
        let is_carry = !self.all.instructions[taken].results.contains(&value);
        (made.map_or(0, |made| made + 1)..taken + usize::from(is_carry)).any(|outer| {
            let hands_on = self.all.instructions[outer]
                .results
                .iter()
                .any(|result| names.contains(result) && self.local.contains(result));
            hands_on && self.all.extent(outer).contains(&taken)
        })
    }

    fn has_stale_slice(&self, value: ValueId, names: &ValueSet) -> bool {
        let (views, class) = (self.to_views.reachable([value]), self.aliases.class_of(value));
        let class = &class | names;
        self.all.positions().any(|taken| {
            let is_slice = matches!(self.all.effects[taken].result, Aliasing::Window(of) if views.contains(&of));
            is_slice && {
                let slice = self.to_views.reachable(self.all.instructions[taken].result());
                self.is_used_after_write(taken, &(&class - &slice), &slice)
            }
        })
    }
}
