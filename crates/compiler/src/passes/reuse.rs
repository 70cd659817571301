//! Lets buffers that are never live together share bytes. The largest are placed first, each in the first gap that fits,
//! so several small ones can lie side by side in a large one.

use std::cmp::Reverse;

use tilescope_ir::Function;
use tilescope_model::Platform;

use super::interference::{BufferId, Buffers};
use super::memrefs::{Base, declare};
use crate::refusal::Result;

pub(super) fn run(function: &mut Function, _: Platform) -> Result<()> {
    let buffers = Buffers::of(function);
    let mut order = Vec::from_iter(
        buffers.all.iter().enumerate().filter_map(|(id, buffer)| Some((id, buffer.space?, buffer.bytes))),
    );
    order.sort_by_key(|&(id, _, bytes)| (Reverse(bytes), id));
    let mut bases: Vec<Base> = Vec::new();
    for (buffer, space, bytes) in order {
        let mut candidates = bases.iter_mut().filter(|base| base.space == space);
        match candidates.find_map(|base| Some((first_gap(&buffers, buffer, base)?, base))) {
            Some((offset, base)) => base.members.push((buffer, offset)),
            None => bases.push(Base { space, bytes, members: vec![(buffer, 0)] }),
        }
    }
    bases.sort_by_key(|base| base.members[0].0);
    declare(function, &buffers, &bases);
    Ok(())
}

fn first_gap(buffers: &Buffers, buffer: BufferId, base: &Base) -> Option<u64> {
    let own = &buffers.all[buffer];
    let mut related = Vec::new();
    for &(other, start) in &base.members {
        let is_conflict = own.conflicts.contains(&other);
        if is_conflict || own.neighbours.contains(&other) {
            related.push((start..start + buffers.all[other].bytes, is_conflict));
        }
    }
    let fits = |start: &u64| {
        let end = start + own.bytes;
        end <= base.bytes
            && related.iter().all(|(other, is_conflict)| {
                end <= other.start || other.end <= *start || (!is_conflict && other.start == *start)
            })
    };
    related.iter().flat_map(|(other, _)| [other.start, other.end]).chain([0]).filter(fits).min()
}
