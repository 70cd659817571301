//! The rows of the table `gpu_events`.

use tilescope_analysis::gpu::{IdleParts, Synchronisations};
use tilescope_model::{Clock, Ticks, Trace};

use crate::cells::{Rows, row, word};

/// Times count from `first`.
pub(super) fn gpu_events(trace: &Trace, first: Ticks) -> Rows<'_> {
    let Some(activity) = trace.gpu.as_deref() else { return Box::new(std::iter::empty()) };
    let micros = |nanos: Ticks| Clock::NANOSECONDS.micros(nanos);
    let name = |label| trace.function(label).0;
    let synchronisations = Synchronisations::new(activity);
    Box::new(activity.devices.iter().flat_map(move |device| {
        let mut gaps = synchronisations.gaps(device).into_iter().peekable();
        device.events.iter().enumerate().map(move |(index, event)| {
            let gap = gaps.next_if(|gap| gap.next_event == index);
            let idle = IdleParts::of(gap.as_slice());
            let operator = activity.operator_of(event);
            row![
                trace.name.as_str(),
                word(trace.provenance),
                trace.rank,
                device.id,
                event.stream,
                word(event.work),
                name(event.label),
                micros(event.start - first),
                micros(event.end - event.start),
                activity.launch_of(event).map(|launch| micros(launch.start - first)),
                operator.map(|operator| name(operator.label)),
                operator.and_then(|operator| operator.inputs).map(|inputs| activity.inputs[inputs as usize].as_str()),
                activity.step_of(event).map(|step| name(activity.steps[step].label)),
                micros(gap.map_or(0, |gap| gap.length())),
                idle.launched_late_us,
                idle.synchronised_us,
                idle.waiting_us,
            ]
        })
    }))
}
