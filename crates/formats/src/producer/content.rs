//! What the files of a run hold.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use tilescope_model::device::DeviceRecords;
use tilescope_model::{CycleProfile, Finding, FunctionId, Run, TaskGraph, TaskTable, Trace};

use crate::{Error, Result, Source};

#[derive(Debug)]
pub enum Timed {
    Run(Box<Run>),
    Trace(Box<Trace>),
    Cycles(CycleProfile),
}

#[derive(Debug, Default)]
pub struct RunContent {
    /// A file may hold several epochs.
    pub timed: Vec<Timed>,
    pub graph: Option<Arc<GraphFile>>,
    /// The runs that it does not fit.
    pub with_foreign_graph: Vec<String>,
    /// The names for files that have no run to hold them.
    pub function_names: BTreeMap<FunctionId, String>,
    pub device: DeviceRecords,
    /// What the dispatches of one group of ranks share.
    pub group: Option<(i64, i64)>,
    pub used: Vec<PathBuf>,
    pub findings: Vec<Finding>,
    pub errors: Vec<Error>,
}

impl RunContent {
    /// For a file that needs no other.
    pub fn of_file(source: &Source, read: impl FnOnce(&mut Vec<Finding>) -> Result<Timed>) -> RunContent {
        let mut findings = Vec::new();
        match read(&mut findings) {
            Ok(timed) => {
                findings.extend(source.change_finding());
                RunContent {
                    timed: vec![timed],
                    used: vec![source.path().to_owned()],
                    findings,
                    ..RunContent::default()
                }
            }
            Err(error) => RunContent { errors: vec![error], ..RunContent::default() },
        }
    }
}

type ReadEdges = fn(&Source, Arc<TaskTable>, &mut Vec<Finding>) -> Result<TaskGraph>;

/// A task graph's file. Its tasks are read at once, and its edges when they are first needed.
#[derive(Debug)]
pub struct GraphFile {
    pub source: Source,
    pub tasks: Arc<TaskTable>,
    read_edges: ReadEdges,
    whole: OnceLock<(Result<Arc<TaskGraph>>, Vec<Finding>)>,
}

impl GraphFile {
    pub(crate) fn new(source: Source, tasks: TaskTable, read_edges: ReadEdges) -> GraphFile {
        GraphFile { source, tasks: Arc::new(tasks), read_edges, whole: OnceLock::new() }
    }

    /// One that takes no memory, and only says that the file is there.
    pub fn emptied(&self) -> GraphFile {
        GraphFile::new(self.source.clone(), TaskTable::default(), self.read_edges)
    }

    /// With what is wrong with the file.
    pub fn whole(&self) -> &(Result<Arc<TaskGraph>>, Vec<Finding>) {
        self.whole.get_or_init(|| {
            let mut findings = Vec::new();
            let graph = (self.read_edges)(&self.source, self.tasks.clone(), &mut findings).map(Arc::new);
            findings.extend(graph.as_ref().err().map(Error::to_finding));
            (graph, findings)
        })
    }
}
