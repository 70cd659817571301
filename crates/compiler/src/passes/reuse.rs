//! Lets buffers that are never live together share bytes. The largest are placed first, each in the first gap that fits,
//! so several small ones can lie side by side in a large one.

use std::cmp::Reverse;

use tilescope_ir::Function;

use super::buffers::{Base, declare};
use super::interference::Buffers;
use crate::refusal::Result;

pub(super) fn run(function: &mut Function) -> Result<()> {
    let buffers = Buffers::of(function);
    let mut order =
        Vec::from_iter(buffers.all.iter().enumerate().filter_map(|(at, it)| Some((at, it.space?, it.bytes))));
    order.sort_by_key(|&(at, _, bytes)| (Reverse(bytes), at));
    let mut bases: Vec<Base> = Vec::new();
    for (buffer, space, bytes) in order {
        match bases
            .iter_mut()
            .filter(|it| it.space == space)
            .find_map(|base| Some((first_gap(&buffers, buffer, base)?, base)))
        {
            Some((offset, base)) => base.members.push((buffer, offset)),
            None => bases.push(Base { space, bytes, members: vec![(buffer, 0)] }),
        }
    }
    bases.sort_by_key(|it| it.members[0].0);
    declare(function, &buffers, &bases);
    Ok(())
}

fn first_gap(buffers: &Buffers, buffer: usize, base: &Base) -> Option<u64> {
    let own = &buffers.all[buffer];
    let related = base.members.iter().filter(|it| own.conflicts.contains(&it.0) || own.neighbours.contains(&it.0));
    let related = Vec::from_iter(
        related.map(|&(other, start)| (start..start + buffers.all[other].bytes, !own.conflicts.contains(&other))),
    );
    let fits = |&start: &u64| {
        let is_apart = |other: &std::ops::Range<u64>| start + own.bytes <= other.start || other.end <= start;
        start + own.bytes <= base.bytes
            && related.iter().all(|(other, may_coincide)| is_apart(other) || *may_coincide && other.start == start)
    };
    related.iter().flat_map(|it| [it.0.start, it.0.end]).chain([0]).filter(fits).min()
}
