//! Keeps the last few workspaces, for as long as their files stay as they are.

use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use tilescope_discovery::{Inputs, find};
use tilescope_formats::Source;
use tilescope_model::{Job, lock};
use tilescope_workspace::{OpenError, OpenOptions, Workspace};

/// Enough for what is served, a part of it, and both sides of a comparison.
const MAX_WORKSPACES: usize = 4;

/// It is locked while it is filled, so that calls which come together read the files once.
type Slot = Arc<Mutex<Option<Kept>>>;

struct Kept {
    workspace: Arc<Workspace>,
    /// What the search found just before it was opened.
    found: Vec<String>,
}

pub struct WorkspaceCache {
    options: OpenOptions,
    /// The one that was used last comes last.
    slots: Mutex<Vec<(Vec<PathBuf>, Slot)>>,
}

impl WorkspaceCache {
    pub fn new(options: OpenOptions) -> WorkspaceCache {
        WorkspaceCache { options, slots: Mutex::default() }
    }

    pub fn open(&self, paths: &[PathBuf], job: &Job) -> Result<Arc<Workspace>, OpenError> {
        let inputs = Inputs::new(paths);
        let slot = self.slot_for(paths);
        let mut slot = lock(&slot);
        let found = self.search(&inputs, job)?;
        if let Some(kept) = slot.as_ref().filter(|kept| kept.found == found) {
            return Ok(kept.workspace.clone());
        }
        // The old one's memory is freed first.
        *slot = None;
        let workspace = Arc::new(tilescope_workspace::open(&inputs, self.options.clone(), job)?);
        *slot = Some(Kept { workspace: workspace.clone(), found });
        Ok(workspace)
    }

    fn slot_for(&self, paths: &[PathBuf]) -> Slot {
        let mut slots = lock(&self.slots);
        let slot = match slots.iter().position(|(own, _)| own == paths) {
            Some(position) => slots.remove(position).1,
            None => Slot::default(),
        };
        if slots.len() == MAX_WORKSPACES {
            slots.remove(0);
        }
        slots.push((paths.to_vec(), slot.clone()));
        slot
    }

    /// Each file with its size and time, and each error. A folder's time would not show a file that was rewritten in
    /// place and only then became readable.
    fn search(&self, inputs: &Inputs, job: &Job) -> Result<Vec<String>, OpenError> {
        let reading_job = Arc::new(job.clone());
        let reading = tilescope_formats::ReadOptions { limits: self.options.limits, job: Arc::downgrade(&reading_job) };
        let found = find(inputs, &reading, self.options.max_files);
        job.check()?;
        let found = found?;
        let describe = |source: &Source| format!("{:?}", tilescope_discovery::stamps_of(source));
        Ok(found.sources().map(describe).chain(found.errors.iter().map(ToString::to_string)).collect())
    }
}
