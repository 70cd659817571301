//! Puts clocks on one axis: truly where the files relate them, and side by side, saying so, where they do not.

use serde::Serialize;
use tilescope_model::wording::duration;
use tilescope_model::{Clock, HostLink, MAX_TICKS, Ticks, TrackGroup};
use ts_rs::TS;

use crate::Subject;

#[derive(Clone, Debug, PartialEq, Serialize, TS)]
#[serde(tag = "state", rename_all = "snake_case")]
pub enum Alignment {
    OneClock,
    Aligned { note: String },
    Unaligned { note: String },
}

/// From one subject's clocks to the axis.
#[derive(Clone, Copy, Debug)]
pub(super) struct Placement {
    clock: Clock,
    link: Option<HostLink>,
    /// Without a link, `device_zero` is drawn at `device_start_ns`.
    device_zero: Ticks,
    device_start_ns: i64,
    host_zero_ns: i64,
}

impl Placement {
    pub fn of(&self, ticks: Ticks) -> i64 {
        match self.link {
            Some(link) => self.of_host(link.host_ns(ticks)),
            None => (self.device_start_ns + self.clock.nanos(ticks - self.device_zero)).min(MAX_TICKS),
        }
    }

    pub fn of_group(&self, group: &TrackGroup, time: Ticks) -> i64 {
        if group.on_host_clock { self.of_host(time) } else { self.of(time) }
    }

    fn of_host(&self, host_ns: i64) -> i64 {
        (host_ns - self.host_zero_ns).min(MAX_TICKS)
    }
}

struct Clocks<'a> {
    subject: &'a Subject,
    link: Option<HostLink>,
    device_zero: Option<Ticks>,
    host: Option<(i64, i64)>,
}

impl Clocks<'_> {
    fn of(subject: &Subject) -> Clocks<'_> {
        let extent = |on_host: bool| {
            let groups = subject.tracks().groups.iter().filter(|group| group.on_host_clock == on_host);
            groups.filter_map(TrackGroup::extent).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))
        };
        let device = subject.run().map_or_else(|| extent(false), |run| run.device_extent());
        let link = subject.run().and_then(|run| run.host_link);
        Clocks { subject, link, device_zero: device.map(|extent| extent.0), host: extent(true) }
    }

    /// The host time of the earliest record, if the chip's are linked to it.
    fn linked_start(&self) -> Option<i64> {
        let device = self.device_zero.map(|zero| Some(self.link?.host_ns(zero))).unwrap_or(Some(i64::MAX))?;
        Some(self.host.map_or(device, |host| host.0.min(device)))
    }

    fn linked(&self, host_zero_ns: i64) -> Placement {
        Placement { clock: self.subject.clock(), link: self.link, device_zero: 0, device_start_ns: 0, host_zero_ns }
    }

    /// Starts at 0. The link is used only when there are host lanes, as it stretches the chip's time a little.
    fn alone(&self) -> Placement {
        match (self.host, self.linked_start()) {
            (Some(_), Some(start)) => self.linked(start),
            _ => Placement {
                link: None,
                device_zero: self.device_zero.unwrap_or(0),
                device_start_ns: self.host.map_or(0, |(start, end)| end - start),
                ..self.linked(self.host.map_or(0, |host| host.0))
            },
        }
    }
}

pub(super) fn place(subjects: &[Subject]) -> (Vec<Placement>, Alignment) {
    let clocks: Vec<Clocks> = subjects.iter().map(Clocks::of).collect();
    let links = clocks.iter().filter_map(|clocks| clocks.link);
    let uncertainty = duration(links.map(|link| link.uncertainty_ns).max().unwrap_or(0) as f64 / 1e3);
    let aligned =
        |what: &str| Alignment::Aligned { note: format!("{what} on the host's clock, to within {uncertainty}.") };
    let apart = |note: &str| (clocks.iter().map(Clocks::alone).collect(), Alignment::Unaligned { note: note.into() });
    if let [only] = &clocks[..] {
        return match (only.host, only.linked_start()) {
            (None, _) => (vec![only.alone()], Alignment::OneClock),
            (Some(_), Some(_)) => (vec![only.alone()], aligned("The chip's lanes are placed")),
            (Some(_), None) => apart(
                "Nothing relates the chip's clock to the host's. The chip's lanes are drawn after the host's, \
                 and the gap between them is not a measurement.",
            ),
        };
    }
    let Some(starts) = clocks.iter().map(Clocks::linked_start).collect::<Option<Vec<_>>>() else {
        return apart(
            "Each chip has its own clock, and nothing relates them. Every rank is drawn from the left edge, \
             so durations can be compared but positions cannot.",
        );
    };
    let domains: Vec<_> = subjects.iter().map(|it| it.run().and_then(|run| run.host_clock_domain.as_ref())).collect();
    if domains.iter().any(|domain| domain.is_none() || *domain != domains[0]) {
        return apart(
            "The ranks are not known to share one host's clock (`host_clock_domain_id`). Every rank is drawn from the left edge, \
             so durations can be compared but positions cannot.",
        );
    }
    let start = starts.into_iter().min().unwrap_or(0);
    (clocks.iter().map(|clocks| clocks.linked(start)).collect(), aligned("The ranks are placed"))
}
