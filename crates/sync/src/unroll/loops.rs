//! Unrolls a loop as far as the plan says.

use super::statements::Jumps;
use super::value::{Slot, Value};
use super::{Path, Result, Unroller};
use crate::graph::{Decision, Step};
use crate::limits::{MAX_TRIPS, Unchecked};
use crate::syntax::{Expression, Loop};

/// The counter of a loop such as `for (…; i < 64; i += 2)`, at the start of a trip.
struct Counter {
    slot: Slot,
    value: i64,
    step: i64,
    trips_left: i64,
}

impl<'a> Unroller<'a> {
    pub(super) fn run_loop(
        &mut self,
        repeated: &'a Loop,
        mut paths: Vec<Path<'a>>,
        jumps: &mut Jumps<'a>,
    ) -> Result<Vec<Path<'a>>> {
        let line = self.line;
        let start = self.scope.names.len();
        let mut exits = Vec::new();
        // The trips on which some path could leave, although no counter said so.
        let mut open_trips = 0;
        let mut previous: Option<Path> = None;
        for trips in 0.. {
            self.line = line;
            self.spend(Self::WORK_PER_STATEMENT)?;
            let left_before = exits.len();
            if trips > 0 || repeated.tests_first {
                paths = self.test(repeated, trips, paths, &mut exits)?;
            }
            let Some(first) = paths.first_mut() else { break };
            if trips > MAX_TRIPS {
                return Err(Unchecked::over_budget(line));
            }
            let is_counted = self.counter(repeated, first)?.is_some();
            if open_trips >= self.plan.trips && !is_counted {
                for path in &mut paths {
                    self.emit(path, Step::Cut);
                }
                break;
            }
            if self.plan.shortens && is_counted {
                match &previous {
                    Some(previous) if trips == self.plan.trips => {
                        self.skip_middle_trips(repeated, previous, &mut paths)?
                    }
                    _ if trips + 1 == self.plan.trips => previous = Some(self.fork(&paths[0])?),
                    _ => {}
                }
            }
            if repeated.step.is_none() {
                // Such a loop may be waiting for another core to write.
                self.memory_version += 1;
            }

            let mut inner = Jumps::default();
            paths = self.run_scoped(&repeated.body, paths, &mut inner)?;
            self.line = line;
            for mut path in inner.breaks {
                self.emit(&mut path, Step::Decide(Decision::Trips(trips + 1)));
                exits.push(path);
            }
            if exits.len() > left_before || !inner.returns.is_empty() {
                open_trips += 1;
            }
            jumps.returns.extend(inner.returns);
            paths.extend(inner.continues);
            paths = self.leave_scope(start, paths)?;
            if let Some(step) = &repeated.step {
                for path in &mut paths {
                    self.evaluate(step, path)?;
                }
            }
        }
        self.leave_scope(start, exits)
    }

    /// Gives the paths that make another trip.
    fn test(
        &mut self,
        repeated: &'a Loop,
        trips: usize,
        paths: Vec<Path<'a>>,
        exits: &mut Vec<Path<'a>>,
    ) -> Result<Vec<Path<'a>>> {
        let Some(condition) = &repeated.condition else { return Ok(paths) };
        let mut staying = Vec::new();
        for mut path in paths {
            let condition = self.evaluate_integer(condition, &mut path)?;
            let [stays, leaves] = self.split(path, &condition)?;
            staying.extend(stays);
            if let Some(mut path) = leaves {
                if condition.constant().is_none() || repeated.step.is_none() {
                    self.emit(&mut path, Step::Decide(Decision::Trips(trips)));
                }
                exits.push(path);
            }
        }
        Ok(staying)
    }

    fn counter(&mut self, repeated: &'a Loop, path: &mut Path<'a>) -> Result<Option<Counter>> {
        let Some(Expression::Binary(comparison @ ("<" | "<="), tested, bound)) = &repeated.condition else {
            return Ok(None);
        };
        let Some(Expression::Assign { operator: Some("+"), target, value: step, .. }) = &repeated.step else {
            return Ok(None);
        };
        let Some(slot) = target
            .as_name()
            .filter(|name| tested.as_name() == Some(name))
            .and_then(|name| self.scope.locals(name).next())
        else {
            return Ok(None);
        };
        let (bound, step) = self.without_effects("a loop's bound or step", |this| {
            Ok((this.evaluate(bound, path)?, this.evaluate(step, path)?.constant()))
        })?;
        let kind = path.slots[slot].kind();
        let compared = kind.common(bound.kind());
        let (Some(value), Some(bound), Some(step @ 1..)) = (path.slots[slot].constant(), bound.constant(), step) else {
            return Ok(None);
        };
        let last = bound.saturating_sub(i64::from(*comparison == "<"));
        // A counter that wraps, or that the test converts, does not simply run up to its bound.
        if !kind.holds(i128::from(last) + i128::from(step)) || value.min(bound) < 0 && !compared.holds(-1) {
            return Ok(None);
        }
        Ok(Some(Counter { slot, value, step, trips_left: (last.saturating_sub(value) / step).saturating_add(1) }))
    }

    /// Moves the counter on by whole periods, unless the last trip changed another known integer.
    fn skip_middle_trips(&mut self, repeated: &'a Loop, previous: &Path<'a>, paths: &mut [Path<'a>]) -> Result<()> {
        for path in paths {
            let Some(counter) = self.counter(repeated, path)? else { continue };
            let mut carries_a_count = false;
            for (slot, (now, before)) in path.slots.iter().zip(&previous.slots).enumerate() {
                carries_a_count |= slot != counter.slot && now != before && now.constant().is_some_and(|now| now > 1);
            }
            if !carries_a_count {
                let skipped = (counter.trips_left - self.plan.trips as i64).max(0) / self.period * self.period;
                let value = counter.value.saturating_add(skipped.saturating_mul(counter.step));
                path.slots[counter.slot] = Value::Integer(value.into(), path.slots[counter.slot].kind());
            }
        }
        Ok(())
    }

    /// Notes that the kernel rotates through this many buffers or flags.
    pub(super) fn note_rotation(&mut self, length: i64) {
        if (2..=8).contains(&length) {
            let period = self.period;
            while self.period % length != 0 {
                self.period += period;
            }
        }
    }
}
