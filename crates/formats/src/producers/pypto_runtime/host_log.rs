//! The host's `[STRACE]` log, which bounds where a capture lies on the host's clock.
//!
//! All that a chip did for one dispatch happened inside that dispatch's `chip.run.runner_run` span. So the capture
//! can be placed at the span's start, and is out by at most the time that the span has to spare.

use std::collections::BTreeMap;

use tilescope_model::{HostLink, MAX_TICKS, Run};

use super::dispatch::DispatchIdentity;
use super::log::{field, spans_in, stage_of};
use crate::{Result, Source};

#[derive(Clone, Debug, Default)]
struct Invocation {
    key: Option<[i64; 4]>,
    /// Start and length, in nanoseconds.
    window: Option<(i64, i64)>,
}

/// Invocations by process id and number.
#[derive(Clone, Debug, Default)]
pub struct HostLog(BTreeMap<(i64, i64), Invocation>);

pub fn read_host_log(source: &Source, log: &mut HostLog) -> Result<()> {
    source.for_each_line(|line| spans_in(line).for_each(|fields| _ = log.add(fields))).map(drop)
}

impl HostLog {
    fn add(&mut self, fields: &str) -> Option<()> {
        let field = |key: &str| field(fields, key);
        let number = |key: &str| field(key)?.parse().ok().filter(|number| (0..=MAX_TICKS).contains(number));
        let invocation = self.0.entry((number("pid")?, number("inv")?)).or_default();
        match stage_of(field("name")?)? {
            "runner_run" => invocation.window = number("ts").zip(number("dur")),
            "" => {
                invocation.key =
                    Some([number("run_id")?, number("dispatch_id")?, number("slot_id")?, number("generation")?]);
            }
            _ => {}
        }
        Some(())
    }

    /// Places a run, if exactly one invocation can be its own and the run fits inside.
    pub fn link(&self, run: &Run, identity: Option<&DispatchIdentity>) -> Option<HostLink> {
        let (own_pid, own_key) = identity.map_or((None, None), |identity| (identity.host_pid, identity.log_key()));
        let candidates = self.0.iter().filter(|((pid, _), invocation)| {
            own_pid.is_none_or(|own| own == *pid) && own_key.zip(invocation.key).is_none_or(|(own, key)| own == key)
        });
        let [(start, length)] = candidates.filter_map(|(_, invocation)| invocation.window).collect::<Vec<_>>()[..]
        else {
            return None;
        };
        let (earliest, latest) = run.device_extent()?;
        let spare = length - run.clock.nanos(latest - earliest);
        (spare >= 0).then(|| HostLink::nominal(run.clock, earliest, start, spare))
    }
}
