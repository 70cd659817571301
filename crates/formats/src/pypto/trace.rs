//! Chrome traces, which may prove to be a converted run or a serving trace.

use tilescope_model::{Finding, NameId, Run, Trace};

use super::merged;
use crate::{Result, Source, chrome};

#[derive(Debug)]
pub enum Timed {
    Run(Box<Run>),
    Trace(Box<Trace>),
}

pub fn read_trace(source: &Source, findings: &mut Vec<Finding>) -> Result<Timed> {
    let (mut trace, notes) = chrome::read(source, findings, merged::note)?;
    if merged::is_converted_run(&trace, &notes) {
        return Ok(Timed::Run(Box::new(merged::into_run(trace, &notes, findings))));
    }
    let names = (0..).map(NameId).zip(trace.tracks.names.iter());
    trace.worker_tasks = names.filter(|(_, name)| name.starts_with("WorkerProcess.")).map(|(id, _)| id).collect();
    Ok(Timed::Trace(Box::new(trace)))
}
