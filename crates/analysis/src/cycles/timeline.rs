//! One run of a profile as a trace, so that it has a timeline, a table and a comparison like any other.

use std::collections::BTreeMap;
use std::sync::Arc;

use tilescope_model::{CycleProfile, CycleSample, GroupRole, Span, Spans, Trace, Track, TrackGroup};

/// Without a clock's rate, a cycle is shown as a nanosecond.
pub fn trace_of(profile: &Arc<CycleProfile>, run: usize, clock_hz: Option<f64>) -> Trace {
    let mut trace = Trace {
        file: profile.file.clone(),
        provenance: profile.provenance,
        cycles: Some((profile.clone(), run)),
        is_clock_assumed: clock_hz.is_none(),
        ..Trace::default()
    };
    let nanos = |cycles: u64| (cycles as f64 * 1e9 / clock_hz.unwrap_or(1e9)).round().min(1e18) as i64;
    let mut samples = Vec::from_iter(&profile.runs[run].samples);
    samples.sort_by_key(|it| it.depth);
    let (mut lanes, mut transfers) = (BTreeMap::<_, Spans>::new(), Vec::new());
    for &CycleSample { block, core, start, cycles, parts, .. } in samples {
        let (name, end) = (trace.tracks.names.intern(&profile.blocks[block].label), start.saturating_add(cycles));
        lanes.entry(core).or_default().push(Span::new(name, nanos(start), nanos(end), None));
        transfers.extend(
            parts.into_iter().flat_map(|[before, _, after]| {
                [(start, start.saturating_add(before)), (end.saturating_sub(after), end)]
            }),
        );
    }
    let title = if profile.is_reconstructed { "Reconstructed: blocks laid end to end" } else { "Blocks" };
    let mut group = TrackGroup::new(title, GroupRole::Process, profile.file.clone());
    for (core, mut spans) in lanes {
        spans.sort();
        group.tracks.push(Track { name: format!("Core {core}"), id: Some(core), nests: true, spans });
    }
    // A counter is drawn and not added up, which suits what is part of a tile's time already.
    let mut steps = Vec::from_iter(
        transfers.iter().filter(|it| it.0 < it.1).flat_map(|it| [(nanos(it.0), 1.0), (nanos(it.1), 0.0)]),
    );
    steps.sort_by(|a, b| a.0.cmp(&b.0).then(f64::total_cmp(&b.1, &a.1)));
    steps.dedup_by_key(|it| it.0);
    group
        .counters
        .extend((!steps.is_empty()).then(|| tilescope_model::Counter::from_samples("Waiting for DMA".into(), steps)));
    trace.tracks.groups.push(group);
    trace
}
