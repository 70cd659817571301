//! Chrome traces, which may prove to be a converted run or a serving trace.

use tilescope_model::{Finding, NameId, Trace};

use super::merged;
use crate::producer::Timed;
use crate::{Result, Source, chrome};

pub fn read_trace(source: &Source, findings: &mut Vec<Finding>) -> Result<Timed> {
    let (mut trace, notes) = chrome::read(source, findings, merged::note)?;
    if merged::is_converted_run(&trace, &notes) {
        return Ok(Timed::Run(Box::new(merged::into_run(trace, &notes, findings))));
    }
    let labels = (0..trace.tracks.names.iter().len() as u32).map(NameId);
    trace.worker_tasks = labels.filter(|&label| trace.function(label).0.starts_with("WorkerProcess.")).collect();
    if !trace.worker_tasks.is_empty() {
        drop_step_numbers(&mut trace);
    }
    Ok(Timed::Trace(Box::new(trace)))
}

/// `D07 decode.main | bind` is the same stage in every step. The step stays in the slice's arguments.
fn drop_step_numbers(trace: &mut Trace) {
    let is_step = |word: &str| word.strip_prefix(['D', 'P']).is_some_and(|digits| digits.parse::<u32>().is_ok());
    let stages: Vec<String> = (trace.tracks.names.iter())
        .map(|name| {
            name.split_once(' ')
                .filter(|(step, rest)| is_step(step) && rest.contains(" | "))
                .map_or(name, |it| it.1)
                .to_owned()
        })
        .collect();
    let ids: Vec<NameId> = stages.iter().map(|stage| trace.tracks.names.intern(stage)).collect();
    let tracks = trace.tracks.groups.iter_mut().flat_map(|group| &mut group.tracks);
    tracks.flat_map(|track| &mut track.spans.name).for_each(|name| *name = ids[name.0 as usize]);
}
