//! The chip and its clocks.

use serde::Deserialize;
use serde_json::Value;
use tilescope_model::{Clock, Code, Core, Engine, HostLink, Provenance, Run};

use crate::json::{Int, Time};
use crate::tally::{Fault, Tally};

const DROPPED: Fault =
    Fault { code: Code::DroppedRecords, noun: "host record", fate: "dropped by the runtime while it was profiling" };
const INCOMPLETE: Fault = Fault { code: Code::DroppedRecords, noun: "host capture", fate: "marked as incomplete" };

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Metadata {
    clock_freq_hz: Option<Int>,
    core_types: Option<Vec<String>>,
    pub core_to_thread: Option<Vec<Int>>,
    runtime: Option<String>,
    platform: Option<String>,
    /// Ours: set by `tilescope-synth`.
    synthetic: Option<bool>,
    host_capture: Option<HostCapture>,
    host_clock_domain_id: Option<String>,
    clock_anchors: Option<Anchors>,
    clock_alignment: Option<Alignment>,
}

#[derive(Deserialize)]
struct HostCapture {
    status: Option<String>,
    dropped_records: Option<Int>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Anchors {
    provider: Option<String>,
    device_timestamp_unit: Option<String>,
    raw_device_timestamp_unit: Option<String>,
    samples: Vec<Sample>,
}

/// The chip's counter, read between two readings of the host's clock.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Sample {
    position: String,
    sample_idx: Int,
    host_before_ns: Time,
    device_cycles: Time,
    host_after_ns: Time,
    error: Value,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Alignment {
    status: String,
    device_anchor_cycles: Time,
    host_anchor_ns: Time,
    host_anchor_min_ns: Time,
    host_anchor_max_ns: Time,
}

pub(super) fn engine(core_type: &str) -> Option<Engine> {
    Engine::ALL.into_iter().find(|engine| engine.as_str().eq_ignore_ascii_case(core_type))
}

impl Metadata {
    /// The joined shape keeps `core_to_thread` outside, and may give it first.
    pub fn replace(&mut self, read: Option<Metadata>) {
        let earlier = std::mem::replace(self, read.unwrap_or_default());
        self.core_to_thread = self.core_to_thread.take().or(earlier.core_to_thread);
    }

    pub fn clock(&self) -> Option<Clock> {
        Clock::from_hz(self.clock_freq_hz?.to()?)
    }

    pub fn describe(&self, run: &mut Run) {
        let types = self.core_types.iter().flatten().take(usize::from(u16::MAX) + 1);
        run.cores = types.map(|core_type| Core { engine: engine(core_type), ..Core::default() }).collect();
        run.knows_all_cores = !run.cores.is_empty();
        // With C cube cores first, cube c has the vector cores C + 2c and C + 2c + 1.
        let vectors = run.cores.iter_mut().filter(|core| core.engine == Some(Engine::Aiv));
        vectors.zip([0, 1].into_iter().cycle()).for_each(|(core, half)| core.vector_half = Some(half));
        for (id, thread) in (0..=u16::MAX).zip(self.core_to_thread.iter().flatten()) {
            run.core_mut(id).scheduler = thread.to();
        }
        run.id_layout = self.runtime.as_deref().map(crate::producers::pypto_runtime::id_layout).unwrap_or_default();
        run.host_clock_domain = self.host_clock_domain_id.clone().filter(|id| !id.is_empty());
        let provider = self.clock_anchors.as_ref().and_then(|anchors| anchors.provider.as_deref());
        run.provenance = if self.synthetic == Some(true) {
            Provenance::Synthetic
        } else if self.platform.as_deref() == Some("cpu") {
            Provenance::Cpu
        } else if provider == Some("sim_syscnt") || self.platform.as_ref().is_some_and(|it| it.ends_with("sim")) {
            Provenance::Simulated
        } else {
            Provenance::Recorded
        };
    }

    pub fn count_dropped(&self, tally: &mut Tally) {
        let Some(capture) = &self.host_capture else { return };
        match capture.dropped_records.and_then(Int::to).unwrap_or(0) {
            0 if capture.status.as_ref().is_some_and(|status| status != "complete") => tally.add(INCOMPLETE, None),
            dropped => tally.add_many(DROPPED, dropped, None),
        }
    }

    pub fn host_link(&self, run: &Run) -> Option<HostLink> {
        let bounded = self.clock_alignment.as_ref().and_then(|alignment| alignment.link(run.clock));
        bounded.or_else(|| self.clock_anchors.as_ref()?.link(run))
    }
}

impl Alignment {
    fn link(&self, clock: Clock) -> Option<HostLink> {
        let anchor = self.host_anchor_ns.0.filter(|_| self.status == "bounded")?;
        let uncertainty = (anchor - self.host_anchor_min_ns.0?).max(self.host_anchor_max_ns.0? - anchor);
        Some(HostLink::nominal(clock, self.device_anchor_cycles.0?, anchor, uncertainty))
    }
}

impl Anchors {
    /// Interpolates between the best samples before and after the run, which must enclose all of it.
    fn link(&self, run: &Run) -> Option<HostLink> {
        let best = |position: &str| {
            let is_sound = |sample: &&Sample| sample.error.is_null() || sample.error == 0 || sample.error == "";
            let samples = self.samples.iter().filter(|sample| sample.position == position).filter(is_sound);
            let readings = samples.filter_map(|sample| {
                let before = sample.host_before_ns.0?;
                let trip = Some(sample.host_after_ns.0? - before).filter(|&trip| trip >= 0)?;
                Some((trip, sample.sample_idx.0, sample.device_cycles.0?, before + trip / 2))
            });
            readings.min()
        };
        let (first_trip, _, device_anchor, host_anchor_ns) = best("pre_host_orchestration")?;
        let (last_trip, _, device_end, host_end_ns) = best("post_device_execution")?;
        let (earliest, latest) = run.device_extent()?;
        let (rate_ns, rate_ticks) = (host_end_ns - host_anchor_ns, device_end - device_anchor);
        let counts_ticks = self.device_timestamp_unit.as_deref().is_none_or(|unit| unit == "syscnt_cycles");
        let resolution = if self.raw_device_timestamp_unit.as_deref() == Some("device_uptime_us") { 1000 } else { 0 };
        let uncertainty_ns = (first_trip.max(last_trip) + 1) / 2 + resolution;
        (counts_ticks && rate_ns > 0 && rate_ticks > 0 && device_anchor <= earliest && latest <= device_end)
            .then_some(HostLink { device_anchor, host_anchor_ns, rate_ns, rate_ticks, uncertainty_ns })
    }
}
