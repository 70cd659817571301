//! The reads that `@pl.jit`'s renaming sends to a version of a name that does not hold its value.
//!
//! ```text
//! n = 0              # version 0
//! while n < 3:       # reads version 0 on every trip
//!     n = n + 1      # sets version 1
//! ```

use rustc_hash::FxHashMap;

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
