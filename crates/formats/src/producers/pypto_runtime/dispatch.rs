//! The small files that say which dispatch a capture belongs to.

use serde::Deserialize;
use serde::de::DeserializeOwned;
use tilescope_model::Finding;

use crate::{Result, Source, json};

#[derive(Clone, Debug, Default, Deserialize)]
pub struct DispatchIdentity {
    run_id: Option<i64>,
    task_slot: Option<i64>,
    group_size: Option<u64>,
    pub(super) host_pid: Option<i64>,
    endpoint_dispatch_id: Option<i64>,
    pipeline_slot: Option<i64>,
    pipeline_generation: Option<i64>,
}

impl DispatchIdentity {
    /// What the dispatches that were submitted to several ranks as one group share.
    pub fn group(&self) -> Option<(i64, i64)> {
        self.run_id.zip(self.task_slot).filter(|_| self.group_size.is_none_or(|size| size > 1))
    }

    /// The numbers by which the host's log knows this dispatch.
    pub(super) fn log_key(&self) -> Option<[i64; 4]> {
        Some([self.run_id?, self.endpoint_dispatch_id?, self.pipeline_slot?, self.pipeline_generation?])
    }
}

pub fn read_dispatch_identity(source: &Source, findings: &mut Vec<Finding>) -> Result<DispatchIdentity> {
    read_whole(source, findings)
}

/// The name of the program that was dispatched.
pub fn read_dispatch_program(source: &Source, findings: &mut Vec<Finding>) -> Result<Option<String>> {
    #[derive(Default, Deserialize)]
    struct Dispatch {
        program: Option<String>,
    }
    read_whole(source, findings).map(|dispatch: Dispatch| dispatch.program)
}

fn read_whole<T: Default + DeserializeOwned>(source: &Source, findings: &mut Vec<Finding>) -> Result<T> {
    let mut content = T::default();
    json::read_document(source, findings, |stream| stream.value().map(|value| content = value))?;
    Ok(content)
}
