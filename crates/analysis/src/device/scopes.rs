//! What each scope took of its ring in a recorded run.
//!
//! That is how far the ring's head moved between the scope's begin and its end. The distance from head to tail only
//! says how far the orchestration ran ahead of the cores.

use schemars::JsonSchema;
use serde::Serialize;
use tilescope_model::device::{RingSizes, ScopeRecord, ScopeStatistics};
use tilescope_model::wording::listed;
use tilescope_model::{Code, Finding};
use ts_rs::TS;

#[derive(Clone, Debug, Serialize, JsonSchema, TS)]
pub struct ScopeUse {
    pub run: String,
    /// The file and line of the generated orchestration.
    pub site: String,
    pub depth: u32,
    pub ring: usize,
    pub slots: u64,
    /// With any bytes that were skipped at the ring's end.
    pub heap_bytes: u64,
}

#[derive(Clone, Debug, Serialize, JsonSchema, TS)]
pub struct RingUse {
    pub run: String,
    pub ring: usize,
    pub capacity: RingSizes,
    /// How many tasks its window holds.
    pub window_slots: u64,
    /// How many of its scopes ended, and the most that one of them took.
    pub scopes: usize,
    pub most_slots: u64,
    pub most_heap_bytes: u64,
}

/// The scopes that ended, in that order, and the begins of the others.
fn paired<'a>(run: &str, statistics: &'a ScopeStatistics) -> (Vec<ScopeUse>, Vec<&'a ScopeRecord>) {
    let mut open: Vec<&ScopeRecord> = Vec::new();
    let mut closed = Vec::new();
    for record in &statistics.records {
        if record.is_begin {
            open.push(record);
            continue;
        }
        // Where records were dropped, an end may lack its begin, and inner scopes their ends.
        while open.pop_if(|begin| begin.depth > record.depth).is_some() {}
        let Some(begin) = open.pop_if(|begin| (begin.depth, &begin.site) == (record.depth, &record.site)) else {
            continue;
        };
        closed.push(ScopeUse {
            run: run.into(),
            site: record.site.clone(),
            depth: record.depth,
            ring: record.ring,
            slots: record.slots.saturating_sub(begin.slots),
            heap_bytes: record.heap_bytes.saturating_sub(begin.heap_bytes),
        });
    }
    (closed, open)
}

pub fn scope_uses(run: &str, statistics: &ScopeStatistics) -> (Vec<ScopeUse>, Vec<RingUse>) {
    let (scopes, _) = paired(run, statistics);
    let mut rings = Vec::new();
    for (ring, capacity) in statistics.capacities.into_iter().enumerate() {
        let own = || scopes.iter().filter(|scope| scope.ring == ring);
        rings.push(RingUse {
            window_slots: capacity.slots(),
            run: run.into(),
            ring,
            capacity,
            scopes: own().count(),
            most_slots: own().map(|scope| scope.slots).max().unwrap_or(0),
            most_heap_bytes: own().map(|scope| scope.heap_bytes).max().unwrap_or(0),
        });
    }
    (scopes, rings)
}

/// After a ring's deadlock the file says that nothing was fatal. Only these show it.
pub fn open_scopes(run: &str, statistics: &ScopeStatistics) -> Option<Finding> {
    let (_, open) = paired(run, statistics);
    let innermost_first = open.iter().rev().map(|begin| format!("`{}` on ring {}", begin.site, begin.ring));
    let scopes = listed(&Vec::from_iter(innermost_first), 3);
    let message = format!("The run stopped inside the scopes {scopes}. The file does not say what those need.");
    let finding = Finding::new(Code::OpenScope, message).counting(open.len()).in_file(&statistics.file).in_run(run);
    (!open.is_empty() && !statistics.is_incomplete).then(|| finding.remedy("`tilescope rings KERNEL` works that out."))
}
