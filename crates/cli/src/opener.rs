//! Opens the paths of a question: anew for a command, and from a cache for an assistant.

use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use anyhow::Result;
use tilescope_discovery::Inputs;
use tilescope_model::{Finding, Job, lock, ranked};
use tilescope_server::WorkspaceCache;
use tilescope_workspace::{OpenOptions, Request, Workspace};

/// What a command need not read, it does not.
#[derive(Clone, Copy, PartialEq)]
pub enum Needs {
    Everything,
    OnlyBuilds,
}

pub struct Opener<'a> {
    pub options: OpenOptions,
    pub cache: Option<&'a WorkspaceCache>,
    pub job: &'a Job,
    opened: Mutex<Vec<(Arc<Workspace>, Needs)>>,
}

impl<'a> Opener<'a> {
    pub fn new(options: OpenOptions, cache: Option<&'a WorkspaceCache>, job: &'a Job) -> Opener<'a> {
        Opener { options, cache, job, opened: Mutex::default() }
    }

    pub fn open(&self, paths: &[PathBuf], needs: Needs) -> Result<Arc<Workspace>> {
        let workspace = match self.cache {
            Some(cache) => cache.open(paths, self.job)?,
            None => {
                let options = OpenOptions { skips_runs: needs == Needs::OnlyBuilds, ..self.options.clone() };
                let workspace = Arc::new(tilescope_workspace::open(&Inputs::new(paths), options, self.job)?);
                // The process ends when it has answered, and freeing a workspace takes a while.
                std::mem::forget(workspace.clone());
                workspace
            }
        };
        lock(&self.opened).push((workspace.clone(), needs));
        Ok(workspace)
    }

    pub fn ask<R: Request>(&self, request: &R, paths: &[PathBuf], needs: Needs) -> Result<R::Answer> {
        Ok(request.answer(&*self.open(paths, needs)?, self.job)?)
    }

    /// When there is no answer, a file that could not be read, or a compile that failed, is often why.
    pub fn explanation(&self) -> Vec<Finding> {
        let mut findings = Vec::new();
        for (workspace, needs) in lock(&self.opened).iter() {
            findings.extend(workspace.input_findings.iter().cloned());
            if *needs == Needs::OnlyBuilds && workspace.builds.len() == 1 {
                let of_build = workspace.build_findings(None).into_iter();
                findings.extend(of_build.filter(|finding| finding.severity != tilescope_model::Severity::Note));
            }
        }
        ranked(findings)
    }
}
