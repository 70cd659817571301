use std::collections::VecDeque;

use rustc_hash::FxHashSet;

use super::{Flow, StepId, ValueId};

/// For each step, the values that some way on from it reads, under this name or another.
#[derive(Debug)]
pub struct Liveness {
    pub before: Vec<Vec<ValueId>>,
    pub after: Vec<Vec<ValueId>>,
    pub is_reached: Vec<bool>,
}

impl Flow<'_> {
    /// Walks back from each read, so that the cost is the total length of all lifetimes, however deep loops nest.
    pub fn liveness(&self) -> Liveness {
        let count = self.steps.len();
        let (mut previous, mut is_reached) = (vec![Vec::new(); count], vec![false; count]);
        is_reached[0] = true;
        for (id, step) in self.steps.iter().enumerate() {
            for &next in step.next.iter().take(if is_reached[id] { usize::MAX } else { 0 }) {
                previous[next].push(id);
                is_reached[next] = true;
            }
        }
        let reads = self.steps.iter().enumerate().flat_map(|(id, step)| step.reads.iter().map(move |&read| (id, read)));
        let mut waiting: Vec<_> = reads.filter(|&(id, _)| is_reached[id]).collect();
        let mut live = Liveness { before: vec![Vec::new(); count], after: vec![Vec::new(); count], is_reached };
        let (mut seen_before, mut seen_after) = (FxHashSet::default(), FxHashSet::default());
        while let Some((id, value)) = waiting.pop() {
            if !seen_before.insert((id, value)) {
                continue;
            }
            live.before[id].push(value);
            for &earlier in previous[id].iter().filter(|&&earlier| seen_after.insert((earlier, value))) {
                live.after[earlier].push(value);
                let step = &self.steps[earlier];
                match step.passes_on.iter().find(|&&(new, _)| new == value) {
                    Some(&(_, old)) => waiting.push((earlier, old)),
                    None => waiting.extend((!step.defines.contains(&value)).then_some((earlier, value))),
                }
            }
        }
        live
    }

    /// The nearest step after `from` that reads one of these values, and the name that it has there.
    pub fn next_read(&self, from: StepId, values: &[ValueId]) -> Option<(StepId, ValueId)> {
        let onward = |step: StepId, value: ValueId| self.steps[step].next.iter().map(move |&next| (next, value));
        let mut waiting: VecDeque<_> = values.iter().flat_map(|&value| onward(from, value)).collect();
        let mut seen = FxHashSet::default();
        while let Some((id, value)) = waiting.pop_front() {
            let step = &self.steps[id];
            if step.reads.contains(&value) {
                return Some((id, value));
            }
            let renamed = step.passes_on.iter().filter(|&&(_, old)| old == value).map(|&(new, _)| new);
            let kept = renamed.chain((!step.binds(value)).then_some(value));
            waiting.extend(kept.flat_map(|value| onward(id, value)).filter(|&next| seen.insert(next)));
        }
        None
    }
}
