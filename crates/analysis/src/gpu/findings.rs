//! What costs a GPU the most time, and what to do about it.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;
use tilescope_model::gpu::{Gpu, GpuWork};
use tilescope_model::wording::{counted, duration, percent};
use tilescope_model::{Code, Evidence, Finding, NameId, Stretches, Ticks};

use super::{DeviceTime, Gap, GpuTime, IdleCause, Profile, micros, short_name};

/// A cost is reported from this share of a device's span.
const MIN_SHARE: f64 = 0.1;
/// Synchronisations are often easy to remove, so less is worth a finding.
const MIN_SYNCHRONISED_SHARE: f64 = 0.02;
/// A kernel is reported if the device computes for the first share of its span, and the kernel takes the second.
const MIN_COMPUTE_SHARE: f64 = 0.5;
const MIN_KERNEL_SHARE: f64 = 0.2;
/// No launch of a single operator takes the host this long.
const LONG_GAP_NANOS: Ticks = 1_000_000;

struct Device<'a> {
    profile: Profile<'a>,
    gpu: &'a Gpu,
    time: &'a DeviceTime,
    gaps: &'a [Gap<'a>],
    report: &'a GpuTime,
}

/// Each kind of finding is given once, for the device that has the most at stake.
pub(super) fn findings(profile: Profile, report: &GpuTime, gaps: &[Vec<Gap>]) -> Vec<Finding> {
    let mut findings = Vec::new();
    for ((gpu, time), gaps) in profile.activity.devices.iter().zip(&report.devices).zip(gaps) {
        let device = Device { profile, gpu, time, gaps, report };
        let own = [
            device.launched_late(),
            device.synchronised(),
            device.waiting(),
            device.exposed_communication(),
            device.exposed_copies(),
            device.dominant_kernel(),
        ];
        findings.extend(own.into_iter().flatten().map(|finding| finding.in_run(&profile.trace.name)));
    }
    findings.sort_by(Finding::by_importance);
    let mut codes = rustc_hash::FxHashSet::default();
    findings.retain(|finding| codes.insert(finding.code));
    findings
}

/// The key with the greatest sum, and that sum.
pub(super) fn greatest<Key: Copy + Ord + std::hash::Hash>(
    parts: impl Iterator<Item = (Key, Ticks)>,
) -> Option<(Key, f64)> {
    let mut sums: FxHashMap<Key, i128> = FxHashMap::default();
    for (key, nanos) in parts {
        *sums.entry(key).or_default() += i128::from(nanos);
    }
    let (key, nanos) = sums.into_iter().max_by_key(|&(key, nanos)| (nanos, Reverse(key)))?;
    Some((key, micros(nanos)))
}

impl Device<'_> {
    /// The time as a percentage of the span, if it is at least that share of it.
    fn share_from(&self, time_us: f64, min_share: f64) -> Option<String> {
        let share = time_us / self.time.span_us;
        (share >= min_share).then(|| percent(share))
    }

    /// Shows the gap that has the most of this cause, and the others that have some.
    fn worst_gap(&self, cause: IdleCause) -> Evidence {
        let gap = self.gaps.iter().max_by_key(|gap| gap.part(cause));
        let on_axis = |gap: &Gap| [gap.start, gap.end].map(|time| self.profile.on_axis(time));
        let stretches = Stretches::of(self.gaps.iter().filter(|gap| gap.part(cause) > 0).map(on_axis));
        Evidence { window_us: gap.map(on_axis), stretches, ..Evidence::default() }
    }

    /// The events of one kind that take the most time: their label, and that time.
    fn chief(&self, work: GpuWork) -> Option<(NameId, f64)> {
        let events = self.gpu.events.iter().filter(|event| event.work == work);
        greatest(events.map(|event| (event.label, event.end - event.start)))
    }

    fn lighting(&self, label: NameId) -> Evidence {
        Evidence { functions: vec![self.profile.label(label).to_owned()], ..Evidence::default() }
    }

    fn launched_late(&self) -> Option<Finding> {
        let late_us = self.time.idle.launched_late_us;
        let share = self.share_from(late_us, MIN_SHARE)?;
        let parts = self.gaps.iter().map(|gap| gap.part(IdleCause::LaunchedLate)).filter(|&nanos| nanos > 0);
        let (long, short): (Vec<Ticks>, Vec<Ticks>) = parts.partition(|&nanos| nanos >= LONG_GAP_NANOS);
        let long_us = micros(long.iter().sum::<Ticks>());

        let mut message =
            format!("GPU {} idles for {share} of its time because the host launches work late", self.time.id);
        let mut remedy;
        if long_us > late_us / 2.0 {
            message += &format!(": {} in {}.", duration(long_us), counted(long.len(), "long gap"));
            let mut gaps = self.report.gaps.iter();
            let longest = gaps.find(|gap| gap.device == self.time.id && gap.cause == IdleCause::LaunchedLate);
            if let Some(activity) = longest.and_then(|gap| gap.host.first()) {
                message += &format!(" In the longest, the host is in `{activity}`.");
            }
            remedy = "Move the host's work out of those gaps: load data in worker processes, and warm up before you \
                      record, so that compiling and allocating are done."
                .to_owned();
        } else {
            let mean_gap = duration((late_us - long_us) / short.len() as f64);
            let mean_event = duration(self.time.busy_us / self.time.events as f64);
            let gaps = counted(short.len(), if long.is_empty() { "gap" } else { "short gap" });
            message += &format!(": {gaps} of {mean_gap} on average, between events of {mean_event}.");
            remedy =
                "Launch fewer and larger kernels: use CUDA graphs, `torch.compile(mode=\"reduce-overhead\")` or a \
                      larger batch."
                    .to_owned();
        }
        if self.profile.activity.has_python_stacks {
            remedy += " Recording Python's stacks slows the host, so check first without `with_stack=True`.";
        }
        let finding = Finding::new(Code::GpuLaunchedLate, message).at_stake(late_us);
        Some(finding.remedy(remedy).evidence(self.worst_gap(IdleCause::LaunchedLate)))
    }

    fn synchronised(&self) -> Option<Finding> {
        let lost_us = self.time.idle.synchronised_us;
        let share = self.share_from(lost_us, MIN_SYNCHRONISED_SHARE)?;
        let operators = &self.profile.activity.operators;
        let by_caller = self.gaps.iter().filter_map(|gap| {
            let call = gap.synchronisation?;
            let operator = call.operator.map(|index| operators[index as usize].label);
            Some(((call.label, operator), gap.part(IdleCause::Synchronised)))
        });
        let ((call, operator), chief_us) = greatest(by_caller)?;
        let caller = operator.map_or(String::new(), |operator| format!(" in `{}`", self.profile.name(operator)));
        let message = format!(
            "GPU {} idles for {share} of its time because the host waits for it, and only then launches more. \
             `{}`{caller} costs {}.",
            self.time.id,
            self.profile.name(call),
            duration(chief_us)
        );
        let remedy = "Keep values on the GPU: avoid `.item()`, `.cpu()`, `nonzero` and `synchronize()` inside a step. \
                      Copy through pinned memory with `non_blocking=True`.";
        let finding = Finding::new(Code::GpuSynchronised, message).at_stake(lost_us);
        Some(finding.remedy(remedy).evidence(self.worst_gap(IdleCause::Synchronised)))
    }

    fn waiting(&self) -> Option<Finding> {
        let waiting_us = self.time.idle.waiting_us;
        let share = self.share_from(waiting_us, MIN_SHARE)?;
        let count = self.gaps.iter().filter(|gap| gap.part(IdleCause::Waiting) > 0).count();
        let longest = self.gaps.iter().map(|gap| gap.part(IdleCause::Waiting)).max()?;
        let message = format!(
            "GPU {} idles for {share} of its time although the next event is launched: {}, the longest of {}.",
            self.time.id,
            counted(count, "gap"),
            duration(micros(longest))
        );
        let remedy = "A gap of a few µs is the cost of starting a kernel, so fuse small kernels. In a longer one, the \
                      stream waits for an event, another device or another process.";
        let finding = Finding::new(Code::GpuWaiting, message).at_stake(waiting_us);
        Some(finding.remedy(remedy).evidence(self.worst_gap(IdleCause::Waiting)))
    }

    fn exposed_communication(&self) -> Option<Finding> {
        let exposed_us = self.time.exposed_communication_us;
        let share = self.share_from(exposed_us, MIN_SHARE)?;
        let (label, _) = self.chief(GpuWork::Communication)?;
        let message = format!(
            "GPU {} communicates without computing for {share} of its time. Computing hides {} of its communication, \
             of which `{}` takes the most.",
            self.time.id,
            percent(1.0 - exposed_us / self.time.communication_us),
            short_name(self.profile.name(label))
        );
        let remedy = "A collective also waits for the slowest rank, so open all ranks' traces together first. Then \
                      overlap it with computing: tune the buckets or the prefetching, or use `async_op=True`.";
        let finding = Finding::new(Code::ExposedCommunication, message).at_stake(exposed_us);
        Some(finding.remedy(remedy).evidence(self.lighting(label)))
    }

    fn exposed_copies(&self) -> Option<Finding> {
        let exposed_us = self.time.exposed_copy_us;
        let share = self.share_from(exposed_us, MIN_SHARE)?;
        let (label, _) = self.chief(GpuWork::Copy)?;
        let message = format!(
            "GPU {} only copies for {share} of its time. `{}` takes the most.",
            self.time.id,
            self.profile.name(label)
        );
        let remedy = "Keep tensors on the GPU. Copy the rest through pinned memory, on a stream of their own.";
        let finding = Finding::new(Code::ExposedCopies, message).at_stake(exposed_us);
        Some(finding.remedy(remedy).evidence(self.lighting(label)))
    }

    fn dominant_kernel(&self) -> Option<Finding> {
        self.share_from(self.time.compute_us, MIN_COMPUTE_SHARE)?;
        let (label, _) = self.chief(GpuWork::Compute)?;
        // Its launches may overlap on several streams.
        let own = self.gpu.events.iter().filter(|event| event.label == label);
        let running_us = micros(crate::intervals::covered(own.map(|event| (event.start, event.end)).collect()));
        let share = self.share_from(running_us, MIN_KERNEL_SHARE)?;
        let name = self.profile.name(label);
        let row = self.report.kernels.iter().find(|row| row.name == name);
        let operator = row.and_then(|row| row.operator.as_ref()).filter(|operator| *operator != name);
        let caller = operator.map_or(String::new(), |operator| format!(", from `{operator}`,"));
        let message = format!("`{}`{caller} runs for {share} of GPU {}'s time.", short_name(name), self.time.id);
        let remedy = "Tune this kernel first: check its shapes and its precision, or try another implementation.";
        let finding = Finding::new(Code::DominantKernel, message).at_stake(running_us);
        Some(finding.remedy(remedy).evidence(self.lighting(label)))
    }
}
