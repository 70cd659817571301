//! The program that a device ran: the last snapshot of its build, or a kernel file that the user names.

use std::sync::Arc;

use tilescope_analysis::passes::Kernel;
use tilescope_ir::{Function, Place, Program};
use tilescope_model::{BuildPlace, Compiler, Document, Job, Location, Platform, SourcePlace};
use tilescope_semantics::rings::Demand;
use tilescope_semantics::{Limits, Settings, Supplied, entry_of};

use crate::{BuildEntry, RunEntry, Workspace};

#[derive(Clone)]
pub struct ChipProgram<'a> {
    /// The kernel file's path, or the build's name.
    pub name: String,
    pub program: Arc<Program>,
    entry: Option<String>,
    pub(crate) platform: Platform,
    supplied: Supplied,
    snapshot: Option<(Kernel<'a>, usize, Document)>,
}

impl<'a> ChipProgram<'a> {
    pub fn of_file(path: String, program: Program, entry: String, platform: Platform, supplied: Supplied) -> Self {
        ChipProgram { name: path, program: Arc::new(program), entry: Some(entry), platform, supplied, snapshot: None }
    }

    fn of_kernel(kernel: Kernel<'a>) -> Option<Self> {
        let (stage, document) = kernel.snapshots().next_back()?;
        let program = kernel.open.lowered(document);
        Some(ChipProgram {
            name: kernel.open.name.clone(),
            entry: entry_of(&program).ok().map(|entry| entry.name.clone()),
            program,
            platform: kernel.assumed_platform(),
            supplied: Supplied::default(),
            snapshot: Some((kernel, stage, document)),
        })
    }

    fn of_build(build: &'a BuildEntry) -> Vec<Self> {
        let may_have_snapshots = build.files.format.compiler.is_none_or(|compiler| compiler == Compiler::Pypto);
        if may_have_snapshots { build.kernels().filter_map(ChipProgram::of_kernel).collect() } else { Vec::new() }
    }

    pub fn all_in(workspace: &'a Workspace) -> Vec<Self> {
        workspace.builds.iter().flat_map(ChipProgram::of_build).collect()
    }

    /// Those of the build that it is a run of.
    pub(crate) fn of_run(workspace: &'a Workspace, run: &RunEntry) -> Vec<Self> {
        let builds = workspace.builds.iter().filter(|build| Some(&build.files.name) == run.build.as_ref());
        builds.flat_map(ChipProgram::of_build).collect()
    }

    pub fn given(self, supplied: Supplied) -> Self {
        ChipProgram { supplied, ..self }
    }

    pub(crate) fn settings<'j>(&self, limits: Limits, job: &'j Job) -> Settings<'j> {
        Settings { limits, platform: self.platform, job: Some(job) }
    }

    fn entry(&self) -> Option<&Function> {
        self.program.function(self.entry.as_ref()?)
    }

    /// `None` if it has no entry, or if `tilescope compile` made it: that keeps none of the device's scopes.
    pub(crate) fn demand(&self, limits: Limits, job: &Job) -> Option<Demand> {
        let is_for_cpu =
            self.snapshot.is_some_and(|(kernel, _, text)| kernel.open.build.spans.contains_key(&text.text))
                && self.entry().is_some_and(|entry| !entry.attributes.has_only_stated_scopes);
        let entry = self.entry().filter(|_| !is_for_cpu)?;
        Some(Demand::of(&self.program, entry, &self.supplied, self.settings(limits, job)))
    }

    /// The line of the user's source that a statement comes from.
    pub(crate) fn source_of(&self, place: &Place) -> Option<SourcePlace> {
        let Some((kernel, _, document)) = self.snapshot else {
            return Some(place.source.clone().unwrap_or(SourcePlace { file: self.name[..].into(), line: place.line }));
        };
        Some(kernel.source_map(document).get(&place.line)?.last()?.0.clone())
    }

    pub(crate) fn source_of_function(&self, name: &str) -> Option<SourcePlace> {
        if let Some((kernel, ..)) = self.snapshot {
            return Some(kernel.function_source(name)?.place);
        }
        let function = self.program.function(name)?;
        Some(SourcePlace {
            file: function.span.file.clone().unwrap_or(self.name[..].into()),
            line: function.heading.first,
        })
    }

    pub(crate) fn in_build(&self, place: &Place) -> Option<BuildPlace> {
        let (kernel, stage, _) = self.snapshot?;
        Some(BuildPlace {
            function: Some(place.function.clone()),
            lines: vec![place.line],
            ..kernel.place(Some(stage))
        })
    }

    /// In the user's source if that is known, and otherwise in the snapshot.
    pub(crate) fn locate(&self, place: &Place) -> Option<Location> {
        if let Some(source) = self.source_of(place) {
            return Some(Location::from(&source));
        }
        let (kernel, stage, _) = self.snapshot?;
        Some(Location { line: Some(place.line.into()), ..kernel.stages[stage].location.clone()? })
    }
}

/// What the user says about the program that a run is of.
#[derive(Default)]
pub struct ProgramChoice<'a> {
    /// Stands in for the open builds.
    pub given: Option<&'a [ChipProgram<'a>]>,
    /// The shapes and values for the open builds.
    pub supplied: Supplied,
    pub limits: Limits,
}

impl<'a> ProgramChoice<'a> {
    pub fn or_open(&self, open: impl FnOnce() -> Vec<ChipProgram<'a>>) -> Vec<ChipProgram<'a>> {
        match self.given {
            Some(given) => given.to_vec(),
            None => open().into_iter().map(|program| program.given(self.supplied.clone())).collect(),
        }
    }
}
