//! What was found, where the time went and what to change, from a digest of each run.

use std::path::PathBuf;

use rustc_hash::FxHashMap;
use serde::Serialize;
use tilescope_analysis::overview::{Overview, overview};
use tilescope_analysis::passes::BuildOverview;
use tilescope_analysis::ranks::{RankProfile, RankTable, rank_table};
use tilescope_analysis::workers::{WorkerRow, worker_rows};
use tilescope_analysis::{Palette, diagnosis};
use tilescope_model::Finding;

use crate::builds::BuildEntry;
use crate::entry::{Entry, EntryInfo};
use crate::in_turns::open_in_turns;
use crate::studies::ranked;
use crate::{Artifact, OpenError, OpenOptions, Progress, Workspace};

#[derive(Clone, Debug, Serialize)]
pub struct Summary {
    pub artifacts: Vec<Artifact>,
    pub runs: Vec<Overview>,
    /// Those that ran on several ranks.
    pub dispatches: Vec<RankTable>,
    /// Of the serving traces.
    pub workers: Vec<WorkerRow>,
    /// Task graphs that have no timing beside them.
    pub untimed: Vec<EntryInfo>,
    pub builds: Vec<BuildOverview>,
    /// The input's, and those about speed and builds, the most important first.
    #[serde(skip)]
    pub findings: Vec<Finding>,
}

/// All that a summary needs of one entry.
struct Digest {
    overview: Option<Overview>,
    workers: Vec<WorkerRow>,
    profile: Option<RankProfile>,
    findings: Vec<Finding>,
}

impl Digest {
    fn of(entry: &Entry, palette: &Palette) -> Digest {
        let mut findings = entry.graph_findings();
        // With edges missing, tasks would seem to have waited for no reason.
        let schedule = entry.schedule().ok().filter(|schedule| schedule.has_whole_graph());
        findings.extend(schedule.and_then(|schedule| schedule.edges_against_time()));
        findings.extend(entry.run().into_iter().flat_map(|run| diagnosis::diagnose(run, schedule)));
        let subject = entry.subject.as_ref();
        Digest {
            overview: subject.zip(entry.function_table(palette)).map(|(subject, table)| overview(subject, table)),
            workers: subject.map(|subject| worker_rows(subject, palette)).unwrap_or_default(),
            profile: entry.run().filter(|_| !entry.dispatch.is_empty()).map(|run| RankProfile::of(run)),
            findings,
        }
    }
}

/// Holds only a few runs at a time.
pub fn summarise(
    paths: &[PathBuf],
    options: OpenOptions,
    progress: impl Fn(Progress) + Send,
) -> Result<Summary, OpenError> {
    let digest = |_: &_, entry: &Entry| Digest::of(entry, &Palette::new(entry.subject.as_slice()));
    let (workspace, digests) = open_in_turns(paths, options, progress, digest)?;
    Ok(workspace.summary_of(digests))
}

impl Workspace {
    pub fn summary(&self) -> Summary {
        self.summary_of(self.entries.iter().map(|entry| Digest::of(entry, self.palette())).collect())
    }

    fn summary_of(&self, digests: Vec<Digest>) -> Summary {
        let (mut runs, mut workers, mut profiles) = (Vec::new(), Vec::new(), FxHashMap::default());
        let mut findings = self.input_findings().to_vec();
        for digest in digests {
            runs.extend(digest.overview);
            workers.extend(digest.workers);
            profiles.extend(digest.profile.map(|profile| (profile.name.clone(), profile)));
            findings.extend(digest.findings);
        }
        let mut dispatches = Vec::new();
        for board in self.boards.iter().filter(|board| board.subjects.len() > 1) {
            let ranks = Vec::from_iter(board.subjects.iter().filter_map(|subject| profiles.get(subject.name())));
            let straggler = diagnosis::straggler(&ranks);
            dispatches.push(rank_table(&board.id, &ranks, straggler.as_ref().and_then(|it| it.run.as_deref())));
            findings.extend(straggler);
        }
        findings.extend(self.builds.iter().flat_map(BuildEntry::all_findings));
        Summary {
            artifacts: self.artifacts.clone(),
            runs,
            dispatches,
            workers,
            untimed: self.entries.iter().filter(|entry| entry.subject.is_none()).map(Entry::info).collect(),
            builds: self.builds.iter().filter_map(|build| Some(build.open().ok()?.overview())).collect(),
            findings: ranked(findings),
        }
    }
}
