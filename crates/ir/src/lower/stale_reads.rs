//! The reads that `@pl.jit`'s renaming sends to a version of a name that does not hold its value.
//!
//! ```text
//! n = 0              # version 0
//! while n < 3:       # reads version 0 on every trip
//!     n = n + 1      # sets version 1
//! ```

use rustc_hash::FxHashMap;
use tilescope_model::Code;

use super::context::Body;
use crate::diagnostic::Diagnostic;
use crate::ops::Argument;
use crate::types::Level;

/// Where a name's value is, at one point of the text.
#[derive(Clone, Copy)]
pub(super) struct Holder {
    /// It is `None` if that depends on the path taken.
    version: Option<u32>,
    /// The lines of the earliest and the latest assignment that may have given the value.
    earliest: u32,
    latest: u32,
    /// Whether the version that reads get was made in a block that has ended.
    has_escaped: bool,
}

#[derive(Clone, Copy)]
pub(super) struct Read<'e> {
    pub name: &'e str,
    pub line: u32,
    pub version: u32,
    /// The line of the assignment that it should see.
    pub set_at: u32,
    pub has_escaped: bool,
}

#[derive(Default)]
pub(super) struct StaleReads<'e> {
    holders: FxHashMap<&'e str, Holder>,
    /// The reads that are right on a loop's first trip, each with the earliest line that its value may come from.
    sound: Vec<(Read<'e>, u32)>,
    pub found: Vec<Read<'e>>,
}

impl<'e> StaleReads<'e> {
    pub fn write(&mut self, name: &'e str, version: u32, line: u32) {
        self.holders.insert(name, Holder { version: Some(version), earliest: line, latest: line, has_escaped: false });
    }

    pub fn read(&mut self, name: &'e str, version: u32, line: u32) {
        let Some(holder) = self.holders.get(name) else { return };
        let read = Read { name, line, version, set_at: holder.latest, has_escaped: holder.has_escaped };
        if holder.version == Some(version) && !holder.has_escaped {
            self.sound.push((read, holder.earliest));
        } else {
            self.found.push(read);
        }
    }

    pub fn holder(&self, name: &str) -> Option<Holder> {
        self.holders.get(name).copied()
    }

    /// Gives back the holder that the name had.
    pub fn replace(&mut self, name: &'e str, holder: Option<Holder>) -> Option<Holder> {
        match holder {
            Some(holder) => self.holders.insert(name, holder),
            None => self.holders.remove(name),
        }
    }

    /// Another path, on which the name has this holder, meets the one at hand.
    pub fn join(&mut self, name: &'e str, other: Option<Holder>) {
        let Some(other) = other else { return };
        let own = self.holders.entry(name).or_insert(other);
        if own.version != other.version {
            own.version = None;
        }
        own.earliest = own.earliest.min(other.earliest);
        own.latest = own.latest.max(other.latest);
    }

    pub fn escape(&mut self, name: &str) {
        if let Some(holder) = self.holders.get_mut(name) {
            holder.has_escaped = true;
        }
    }

    /// A later trip of the loop that starts at this line reads what the trip before has set.
    pub fn end_loop(&mut self, first_line: u32) {
        for (read, earliest) in self.sound.iter().rev().take_while(|(read, _)| read.line >= first_line) {
            let Some(holder) = self.holders.get(read.name) else { continue };
            if *earliest < first_line && holder.latest >= first_line && holder.version != Some(read.version) {
                self.found.push(Read { set_at: holder.latest, ..*read });
            }
        }
    }
}

impl Body<'_, '_> {
    pub(super) fn note_stale_reads(&mut self) {
        for read in self.renaming.stale_reads.iter().filter(|read| read.line == self.heading.first) {
            // A name that has no value here is reported when it is read.
            if let Some(variable) = self.variables.get(read.name).filter(|variable| variable.escaped.is_none()) {
                self.stale_values.push((*read, self.heading, variable.value.clone()));
            }
        }
    }

    /// It waits for the function's end, where it is known which loops only write to their tensors.
    pub(super) fn report_stale_reads(&mut self) {
        for (Read { name, version, set_at, has_escaped, .. }, heading, value) in std::mem::take(&mut self.stale_values)
        {
            let tensor_of = |own: &Argument| {
                let is_tensor = self.type_of(own).level() == Some(Level::Tensor);
                own.to_expr().filter(|_| is_tensor).map(|operand| self.original(&operand))
            };
            let stale_tensor = self.first_values.get(&(name, version)).and_then(tensor_of);
            let diagnostic = if has_escaped {
                let message =
                    format!("`@pl.jit` renames `{name}` in the block of line {set_at}, so it has no value here.");
                Diagnostic::new(Code::EscapedName, message)
            } else if stale_tensor.is_some() && stale_tensor == tensor_of(&value) {
                continue;
            } else {
                let message =
                    format!("`@pl.jit` renames `{name}`, so on the device this misses what line {set_at} sets.");
                Diagnostic::new(Code::StaleName, message)
            };
            self.heading = heading;
            let remedy = "Give each new value a name of its own. Set a name that blocks change once, before them.";
            self.report(diagnostic.about(name).remedy(remedy));
        }
    }
}
