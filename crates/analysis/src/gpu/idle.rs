//! Says why a device idles, from the launch of the event that ends each gap.
//!
//! ```text
//! thread        [ synchronise ]       [ launch ]
//! device   [ kernel ─────── ]                       [ next kernel ]
//!                           |---- the host's ----|--| waiting
//! ```
//!
//! The gap is the host's until the launch returns. If the host was waiting for the GPU when the gap began, it could have
//! launched sooner by the time that it had waited. That much of its part is *synchronised*, and the rest *launched late*.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Serialize;
use tilescope_model::Ticks;
use tilescope_model::gpu::{Gpu, GpuActivity, HostThread, RuntimeCall};
use ts_rs::TS;

use super::micros;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema, TS)]
#[serde(rename_all = "snake_case")]
pub enum IdleCause {
    LaunchedLate,
    Synchronised,
    Waiting,
    Unexplained,
}

impl IdleCause {
    pub fn in_words(self) -> &'static str {
        match self {
            IdleCause::LaunchedLate => "launched late",
            IdleCause::Synchronised => "synchronised",
            IdleCause::Waiting => "waiting",
            IdleCause::Unexplained => "unexplained",
        }
    }
}

#[derive(Clone, Copy, Debug, Serialize, JsonSchema, TS)]
pub struct IdleParts {
    /// The host had not yet launched the next event.
    pub launched_late_us: f64,
    /// The same, because the host had waited for the GPU.
    pub synchronised_us: f64,
    /// The next event was launched, but had not started.
    pub waiting_us: f64,
    /// The next event's launch is not in the trace.
    pub unexplained_us: f64,
}

impl IdleParts {
    /// The gaps are of one device.
    pub fn of(gaps: &[Gap]) -> IdleParts {
        let total = |cause| micros(gaps.iter().map(|gap| gap.part(cause)).sum::<Ticks>());
        IdleParts {
            launched_late_us: total(IdleCause::LaunchedLate),
            synchronised_us: total(IdleCause::Synchronised),
            waiting_us: total(IdleCause::Waiting),
            unexplained_us: total(IdleCause::Unexplained),
        }
    }

    pub fn by_cause(&self) -> [(IdleCause, f64); 4] {
        [
            (IdleCause::LaunchedLate, self.launched_late_us),
            (IdleCause::Synchronised, self.synchronised_us),
            (IdleCause::Waiting, self.waiting_us),
            (IdleCause::Unexplained, self.unexplained_us),
        ]
    }
}

/// A stretch in which no stream of a device works.
#[derive(Clone, Copy, Debug)]
pub struct Gap<'a> {
    pub start: Ticks,
    pub end: Ticks,
    /// The index of the device's event that ends it.
    pub next_event: usize,
    /// Where the host's part ends. `None` if the launch is not in the trace.
    pub(super) queued: Option<Ticks>,
    synchronised: Ticks,
    /// The call in which the host was waiting when it began.
    pub(super) synchronisation: Option<&'a RuntimeCall>,
}

impl Gap<'_> {
    pub fn length(&self) -> Ticks {
        self.end - self.start
    }

    pub(super) fn part(&self, cause: IdleCause) -> Ticks {
        match (cause, self.queued) {
            (IdleCause::LaunchedLate, Some(queued)) => queued - self.start - self.synchronised,
            (IdleCause::Synchronised, Some(_)) => self.synchronised,
            (IdleCause::Waiting, Some(queued)) => self.end - queued,
            (IdleCause::Unexplained, None) => self.length(),
            _ => 0,
        }
    }

    pub(super) fn chief_cause(&self) -> IdleCause {
        let mut chief = IdleCause::LaunchedLate;
        for cause in [IdleCause::Synchronised, IdleCause::Waiting, IdleCause::Unexplained] {
            if self.part(cause) > self.part(chief) {
                chief = cause;
            }
        }
        chief
    }
}

/// Each thread's synchronising calls, in order of their end.
pub struct Synchronisations<'a> {
    activity: &'a GpuActivity,
    by_thread: BTreeMap<HostThread, Vec<&'a RuntimeCall>>,
}

impl<'a> Synchronisations<'a> {
    pub fn new(activity: &'a GpuActivity) -> Self {
        let mut by_thread: BTreeMap<HostThread, Vec<&RuntimeCall>> = BTreeMap::new();
        for call in activity.calls.iter().filter(|call| call.synchronises) {
            let calls = by_thread.entry(call.thread).or_default();
            // The driver's call inside the runtime's is the same wait.
            if calls.last().is_none_or(|outer| outer.end < call.end) {
                calls.push(call);
            }
        }
        Synchronisations { activity, by_thread }
    }

    /// In order of time.
    pub fn gaps(&self, device: &Gpu) -> Vec<Gap<'a>> {
        let mut gaps = Vec::new();
        let mut busy_until = device.events.first().map_or(0, |event| event.start);
        for (next_event, event) in device.events.iter().enumerate() {
            if event.start > busy_until {
                let (start, end) = (busy_until, event.start);
                let mut gap = Gap { start, end, next_event, queued: None, synchronised: 0, synchronisation: None };
                if let Some(launch) = self.activity.launch_of(event) {
                    self.explain(&mut gap, launch);
                }
                gaps.push(gap);
            }
            busy_until = busy_until.max(event.end);
        }
        gaps
    }

    fn explain(&self, gap: &mut Gap<'a>, launch: &RuntimeCall) {
        // A blocking copy returns only after its own event.
        let queued = if launch.synchronises { launch.start } else { launch.end }.clamp(gap.start, gap.end);
        let calls = self.by_thread.get(&launch.thread).map_or(&[][..], Vec::as_slice);
        gap.queued = Some(queued);
        // A call that starts on an idle GPU is slow for another reason, as `cudaFree` is while a library loads.
        let first_to_return = calls.get(calls.partition_point(|call| call.end < gap.start));
        if let Some(&call) = first_to_return.filter(|call| call.start < gap.start && call.end <= queued) {
            gap.synchronised = (gap.start - call.start).min(queued - gap.start);
            gap.synchronisation = Some(call);
        }
    }
}
