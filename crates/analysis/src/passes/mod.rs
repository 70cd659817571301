//! What each stage of a compilation did, for any producer.

mod findings;
mod history;
mod lineage;
mod listing;
mod purposes;
mod search;
mod sources;
mod viewing;

use std::ops::Deref;
use std::sync::Arc;

use tilescope_ir::lower::lower_snapshot;
use tilescope_model::{
    Build, BuildPlace, Compilation, Compiler, Document, Finding, Language, SourceMap, Stage, TextId,
};
use tilescope_syntax::{Program, read_snapshot};

use crate::diff::{Edit, Pair};
use crate::kernel_report::KernelReport;
use crate::memo::Memo;
use crate::space_map::SnapshotMaps;
pub use history::{LineEvent, LineHistory, Side};
use lineage::Outline;
pub use listing::{BuildOverview, Focus, KernelOverview, StageList, StageRow};
pub use search::{Finds, Presence, TextFind};
pub use sources::FunctionSource;
pub use viewing::Against;

/// A build, with what has been worked out about it so far.
pub struct OpenBuild {
    pub name: String,
    pub build: Build,
    programs: Memo<TextId, Program>,
    lowered: Memo<TextId, tilescope_ir::Program>,
    counts: Memo<[TextId; 2], (u32, u32)>,
    alignments: Memo<[TextId; 2], Vec<Pair>>,
    /// By a digest of both sides and the leniency.
    edits: Memo<u128, Vec<Edit>>,
    outlines: Memo<Document, Outline>,
    /// These are by kernel.
    labels: Memo<usize, Vec<String>>,
    function_names: Memo<usize, Vec<String>>,
    source_maps: Memo<(usize, Document), SourceMap>,
    pub(crate) memory_maps: Memo<(usize, usize), Result<SnapshotMaps, String>>,
    pub(crate) memory_findings: Memo<usize, Vec<Finding>>,
    pub(crate) sync_findings: Memo<usize, Vec<Finding>>,
    pub(crate) kernel_reports: Memo<usize, KernelReport>,
    /// By kernel and filter.
    pub(crate) filtered_launches: Memo<(usize, String), Result<Vec<usize>, String>>,
}

/// One of a build's compilations.
#[derive(Clone, Copy)]
pub struct Kernel<'a> {
    pub open: &'a OpenBuild,
    pub position: usize,
}

impl OpenBuild {
    pub fn new(name: String, build: Build) -> OpenBuild {
        OpenBuild {
            name,
            build,
            programs: Memo::holding(4),
            lowered: Memo::holding(4),
            counts: Memo::holding_all(),
            edits: Memo::holding(512),
            memory_maps: Memo::holding(4),
            outlines: Memo::holding(1024),
            labels: Memo::holding(64),
            function_names: Memo::holding(64),
            source_maps: Memo::holding(8),
            memory_findings: Memo::holding_all(),
            sync_findings: Memo::holding_all(),
            alignments: Memo::holding(256),
            kernel_reports: Memo::holding_all(),
            filtered_launches: Memo::holding(4),
        }
    }

    pub fn kernels(&self) -> impl Iterator<Item = Kernel<'_>> {
        (0..self.build.compilations.len()).map(|position| Kernel { open: self, position })
    }

    pub fn lines(&self, document: Document) -> Vec<&str> {
        self.build.texts.lines(document)
    }

    fn outline(&self, document: Document) -> Arc<Outline> {
        self.outlines.get(document, || Outline::of(&self.lines(document), document.language))
    }

    /// Its syntax tree, in today's spelling. `None` for a text in another language.
    pub fn program(&self, document: Document) -> Option<Arc<Program>> {
        let parse = || read_snapshot(&self.build.texts.string(document));
        (document.language == Language::Pypto).then(|| self.programs.get(document.text, parse))
    }

    /// Its typed IR, with the functions in the order of the text. It is empty for a text in another language.
    pub fn lowered(&self, document: Document) -> Arc<tilescope_ir::Program> {
        self.lower(document, &self.program(document).unwrap_or_default())
    }

    /// For a caller that holds the document's [`OpenBuild::program`] already.
    pub fn lower(&self, document: Document, syntax: &Program) -> Arc<tilescope_ir::Program> {
        self.lowered.get(document.text, || {
            let mut program = lower_snapshot(syntax);
            program.functions.sort_by_key(|function| function.span.lines.first);
            program
        })
    }
}

impl Deref for Kernel<'_> {
    type Target = Compilation;

    fn deref(&self) -> &Compilation {
        &self.open.build.compilations[self.position]
    }
}

impl Kernel<'_> {
    /// By name, by its number from 1, or by the start of its hash.
    pub fn is_called(&self, text: &str) -> bool {
        let has_hash = text.len() >= 6 && self.hash().is_some_and(|hash| hash.starts_with(text));
        self.name == text || text.parse() == Ok(self.position + 1) || has_hash
    }

    /// TileLang runs `Filter` twice on one text, to pick the host's functions and then the device's. What one half
    /// leaves out has not been removed.
    fn is_one_half_of_a_split(&self, at: usize) -> bool {
        let stage = &self.stages[at];
        let is_other_half =
            |other: &Stage| other.name == stage.name && other.input == stage.input && other.output != stage.output;
        let neighbours = [at.checked_sub(1), Some(at + 1)];
        stage.name.ends_with("Filter")
            && neighbours.into_iter().flatten().filter_map(|other| self.stages.get(other)).any(is_other_half)
    }

    pub fn hash(&self) -> Option<&str> {
        self.jit.as_ref()?.hash.as_deref()
    }

    /// The stages whose output is PyPTO's IR.
    pub fn snapshots(&self) -> impl DoubleEndedIterator<Item = (usize, Document)> {
        let outputs =
            self.stages.iter().enumerate().filter(|(_, stage)| stage.status == tilescope_model::Status::Succeeded);
        outputs.filter_map(|(at, stage)| Some((at, stage.output.filter(|it| it.language == Language::Pypto)?)))
    }

    /// Completes `need` for a kernel that has no snapshots. Only for PyPTO's can its user get some.
    pub fn why_no_snapshots(&self, need: &str) -> String {
        match self.open.build.producer {
            Compiler::Pypto => format!("{need}; compile with `RunConfig(dump_passes=True)`"),
            Compiler::Python => format!("{need}, and `{}` has none", self.name),
            other => format!("{need}, and this is the output of {}", other.as_str()),
        }
    }

    pub fn place(&self, stage: Option<usize>) -> BuildPlace {
        BuildPlace { name: self.open.name.clone(), compilation: self.position, stage, ..BuildPlace::default() }
    }

    /// Points a finding to a place in this kernel, and to the file that holds it.
    pub fn locate(&self, finding: Finding, place: BuildPlace) -> Finding {
        let finding = finding.in_file(&self.open.build.path);
        let mut location = place.stage.and_then(|at| self.stages[at].location.clone());
        if let Some((location, &line)) = location.as_mut().zip(place.lines.first()) {
            location.line = location.line.or(Some(line.into()));
        }
        Finding { location: location.or(finding.location), build: Some(place), ..finding }
    }
}
