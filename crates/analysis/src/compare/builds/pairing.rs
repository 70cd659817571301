//! Which kernel of one build is which of another.

use std::collections::{BTreeMap, BTreeSet};

use crate::passes::{Kernel, OpenBuild};

type Key<'a> = &'a dyn Fn(&Kernel) -> Option<String>;

/// The pairs, and the names of those that only one side has.
pub(super) fn pairs<'a>(before: &'a OpenBuild, after: &'a OpenBuild) -> (Vec<[Kernel<'a>; 2]>, [Vec<String>; 2]) {
    let mut left = [before, after].map(|open| BTreeMap::from_iter(open.kernels().map(|it| (it.position, it))));
    let is_one_to_one = left.iter().all(|side| side.len() == 1);
    // From the surest sign to the least sure.
    let keys: [Key; 5] = [
        &|kernel| kernel.hash().map(Into::into),
        &|kernel| Some(kernel.jitted()?.bare_lines("ttir")?.join("\n")),
        &|kernel| Some(kernel.name.clone()),
        &|kernel| Some(kernel.jitted()?.body()?.join("\n")),
        &|_| is_one_to_one.then(String::new),
    ];
    let mut pairs = Vec::new();
    for key in keys {
        let mut groups = BTreeMap::<String, [Vec<Kernel>; 2]>::new();
        for (side, kernels) in left.iter().enumerate() {
            kernels
                .values()
                .filter_map(|it| Some((key(it)?, *it)))
                .for_each(|(key, it)| groups.entry(key).or_default()[side].push(it));
        }
        for [old, new] in groups.values().flat_map(nearest_first) {
            if left[0].contains_key(&old) && left[1].contains_key(&new) {
                pairs.extend(left[0].remove(&old).zip(left[1].remove(&new)).map(<[Kernel; 2]>::from));
            }
        }
    }
    pairs.sort_by_key(|pair| pair[0].position);
    (pairs, left.map(|side| side.values().map(|kernel| kernel.name.clone()).collect()))
}

/// The positions of every possible pair, by how many of their settings differ.
fn nearest_first(group: &[Vec<Kernel>; 2]) -> Vec<[usize; 2]> {
    let traits = |kernel: &Kernel| (kernel.position, kernel.jitted().map_or_else(BTreeSet::new, |it| it.traits()));
    let [old, new] = group.each_ref().map(|side| Vec::from_iter(side.iter().map(traits)));
    let measured =
        old.iter().flat_map(|a| new.iter().map(move |b| (a.1.symmetric_difference(&b.1).count(), [a.0, b.0])));
    BTreeSet::from_iter(measured).into_iter().map(|it| it.1).collect()
}
