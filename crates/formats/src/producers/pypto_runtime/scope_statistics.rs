//! `scope_stats/scope_stats.jsonl`: a line with the rings' sizes, and then one for each begin and end of a scope.

use serde::Deserialize;
use tilescope_model::device::{RING_COUNT, RingSizes, ScopeRecord, ScopeStatistics};
use tilescope_model::wording::counted;
use tilescope_model::{Code, Finding};

use crate::skipped::{Skip, SkippedLines};
use crate::{Result, Source, json};

/// From this version on, the counters of the heap do not wrap.
const KNOWN_VERSION: u64 = 6;

#[derive(Deserialize)]
struct Header {
    version: u64,
    #[serde(default)]
    dropped: usize,
    total: Option<usize>,
    task_window_max: [u64; RING_COUNT],
    heap_max: [u64; RING_COUNT],
    dep_pool_max: [u64; RING_COUNT],
}

#[derive(Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
enum Phase {
    Begin,
    End,
}

/// The runtime's `_end` is a ring's head, at either phase.
#[derive(Deserialize)]
struct RawRecord {
    site: String,
    phase: Phase,
    depth: u32,
    ring: usize,
    task_window_end: u64,
    heap_end: u64,
}

fn parse_record(line: &str) -> Result<ScopeRecord, Skip> {
    let raw: RawRecord = serde_json::from_str(line)?;
    if raw.ring >= RING_COUNT {
        return Err(Skip::Damaged);
    }
    Ok(ScopeRecord {
        site: raw.site,
        is_begin: raw.phase == Phase::Begin,
        depth: raw.depth,
        ring: raw.ring,
        slots: raw.task_window_end,
        heap_bytes: raw.heap_end,
    })
}

pub(super) fn read_scope_statistics(source: &Source, findings: &mut Vec<Finding>) -> Result<ScopeStatistics> {
    let mut header: Option<Header> = None;
    let mut records = Vec::new();
    let mut skipped = SkippedLines::default();
    let mut number = 0;
    let was_cut = source.for_each_line(|line| {
        number += 1;
        let outcome = json::record_in(line).and_then(|record| match record {
            None => Ok(()),
            Some(line) if header.is_none() => {
                serde_json::from_str(line).map(|parsed| header = Some(parsed)).map_err(Skip::from)
            }
            Some(line) => parse_record(line).map(|record| records.push(record)),
        });
        if let Err(skip) = outcome {
            skipped.add(number, skip);
        }
    })?;
    let header = header.ok_or_else(|| source.error("it has no first line with the sizes of the four rings"))?;
    if header.version < KNOWN_VERSION {
        let cause = format!("it has version {}, whose counters wrap; record it with a newer runtime", header.version);
        return Err(source.error(cause));
    }
    if header.version > KNOWN_VERSION {
        let message = format!("The file has version {}, and is read as version {KNOWN_VERSION}.", header.version);
        findings.push(Finding::new(Code::UnknownVersion, message).in_file(source.path()));
    }
    let expected = header.total.map_or(0, |total| total.saturating_sub(header.dropped));
    let is_cut = skipped.take_cut(number) || was_cut || records.len() < expected;
    if is_cut {
        findings.push(json::cut_off(source));
    }
    if header.dropped > 0 {
        let message = format!("The runtime dropped {} of scopes.", counted(header.dropped, "record"));
        findings.push(Finding::new(Code::DroppedRecords, message).in_file(source.path()).counting(header.dropped));
    }
    findings.extend(skipped.findings(source, "being no record of a scope", "kind"));
    let capacities = std::array::from_fn(|ring| RingSizes {
        task_window: header.task_window_max[ring],
        heap_bytes: header.heap_max[ring],
        dep_pool: header.dep_pool_max[ring],
    });
    Ok(ScopeStatistics { file: source.path().into(), capacities, records, is_incomplete: is_cut || header.dropped > 0 })
}
