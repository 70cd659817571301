use tilescope_model::wording::{counted, grouped};
use tilescope_model::{Code, Finding, RecordRef};

use crate::Source;

/// One way in which records go wrong.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Fault {
    pub code: Code,
    /// What the records are: `slice`.
    pub noun: &'static str,
    /// What happened to them, fit for one or many: `left out for ending before the start`.
    pub fate: &'static str,
}

impl Fault {
    pub const fn invalid(noun: &'static str, fate: &'static str) -> Fault {
        Fault { code: Code::InvalidRecords, noun, fate }
    }
}

/// Counts faults, so that a million bad records make one finding that points to the first.
#[derive(Debug, Default)]
pub(crate) struct Tally(Vec<(Fault, usize, Option<RecordRef>)>);

impl Tally {
    pub fn add(&mut self, fault: Fault, record: Option<RecordRef>) {
        self.add_many(fault, 1, record);
    }

    pub fn add_many(&mut self, fault: Fault, count: usize, first: Option<RecordRef>) {
        match self.0.iter_mut().find(|entry| entry.0 == fault) {
            Some(entry) => entry.1 = entry.1.saturating_add(count),
            None if count > 0 => self.0.push((fault, count, first)),
            None => {}
        }
    }

    pub fn absorb(&mut self, later: Tally) {
        later.0.into_iter().for_each(|(fault, count, first)| self.add_many(fault, count, first));
    }

    pub fn has(&self, code: Code) -> bool {
        self.0.iter().any(|entry| entry.0.code == code)
    }

    pub fn report(self, source: &Source, findings: &mut Vec<Finding>) {
        for (fault, count, first) in self.0 {
            let place = first.and_then(|record| source.locate(record.0.get()));
            // In a file of one long line, the line alone would not find it.
            let column = place.filter(|&(_, column)| column > 200);
            let column = column.map_or(String::new(), |(_, column)| format!(" (first at column {})", grouped(column)));
            let message = format!("{} {}{column}.", counted(count, fault.noun), fault.fate);
            let line = place.map(|(line, _)| line);
            findings.push(Finding::new(fault.code, message).at(source.path(), line).counting(count));
        }
    }
}
