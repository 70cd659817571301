//! Kinds of files, and the groups in which files are read: a run's, and a build's.

use std::fmt;
use std::path::{Path, PathBuf};

use tilescope_model::{Build, Compiler, CycleProfile, Finding};

use super::content::{RunContent, Timed};
use super::place::Place;
use super::sample::{Outline, Sample};
use crate::{Result, Source};

/// Each is a `static`, and is equal only to itself.
pub struct FileKind {
    /// As `summary --json` gives it.
    pub id: &'static str,
    pub noun: &'static str,
    pub content: Content,
    /// Whether a file has the producer's own name for it, given its path and its name without `.gz`. That counts only
    /// if no kind knows the content. Such a file is then reported, and not passed over.
    pub has_usual_name: fn(&Path, &str) -> bool,
    /// Whether its reader is given such a file even if its start cannot be read.
    pub reads_past_damage: bool,
    pub role: Role,
}

/// How a kind is told by a file's start.
pub enum Content {
    Json(fn(&Outline, &Sample) -> bool),
    Text(fn(&Sample) -> bool),
}

pub enum Role {
    /// It has a run's times, and other files complete it.
    Records(fn(&RunFiles) -> RunContent),
    /// It has times, and needs no other file.
    Trace(fn(&RunFiles) -> RunContent),
    /// It has counts of cycles, and needs no other file.
    CycleLog(fn(&Source, &mut Vec<Finding>) -> Result<CycleProfile>),
    /// It completes records, and stands for its run where there are none.
    TaskGraph(fn(&RunFiles) -> RunContent),
    /// It completes a run, and stands for it where there are no records and no task graph.
    Untimed(fn(&RunFiles) -> RunContent),
    /// It only completes a run.
    Companion,
    Build(&'static BuildFormat),
}

pub struct BuildFormat {
    /// `None` if only reading tells.
    pub compiler: Option<Compiler>,
    /// The file or folder that stands for the whole build that a file is a part of.
    pub path_of_build: fn(&File) -> PathBuf,
    /// The name that the compiler gives every such folder. It is left out of a build's name.
    pub usual_folder: Option<&'static str>,
    /// Whether its files are only ever appended to, and are meant to be read while they grow.
    pub grows: bool,
    /// Whether it holds TritonParse's events, and so can be written in that layout.
    pub has_triton_events: bool,
    pub read: fn(&BuildFiles, &mut Vec<Finding>) -> Result<Build>,
}

impl BuildFormat {
    /// For a build that is one file. Other formats start from this.
    pub const fn new(compiler: Compiler, read: fn(&BuildFiles, &mut Vec<Finding>) -> Result<Build>) -> BuildFormat {
        BuildFormat {
            compiler: Some(compiler),
            path_of_build: |file| file.path().to_owned(),
            usual_folder: None,
            grows: false,
            has_triton_events: false,
            read,
        }
    }
}

impl FileKind {
    pub fn has_times(&self) -> bool {
        matches!(self.role, Role::Records(_)) || self.stands_alone()
    }

    pub fn stands_alone(&self) -> bool {
        matches!(self.role, Role::Trace(_) | Role::CycleLog(_))
    }

    pub fn is_task_graph(&self) -> bool {
        matches!(self.role, Role::TaskGraph(_))
    }

    pub fn is_untimed(&self) -> bool {
        matches!(self.role, Role::Untimed(_))
    }

    pub fn build_format(&self) -> Option<&'static BuildFormat> {
        if let Role::Build(format) = self.role { Some(format) } else { None }
    }
}

impl PartialEq for FileKind {
    fn eq(&self, other: &FileKind) -> bool {
        std::ptr::eq(self, other)
    }
}

impl fmt::Debug for FileKind {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(self.id)
    }
}

#[derive(Clone, Debug)]
pub struct File {
    pub source: Source,
    pub kind: &'static FileKind,
    /// Whether the user gave this very path.
    pub is_named: bool,
}

impl File {
    pub fn path(&self) -> &Path {
        self.source.path()
    }

    pub fn name(&self) -> String {
        self.path().file_name().unwrap_or_default().to_string_lossy().into_owned()
    }

    /// Whether it is a compressed copy of one of these.
    pub fn is_copy_among(&self, files: &[File]) -> bool {
        crate::is_compressed(self.path()) && files.iter().any(|other| other.path() == self.path().with_extension(""))
    }
}

/// A timed file or a task graph, with the files that complete it.
#[derive(Debug)]
pub struct RunFiles {
    pub name: String,
    pub place: Place,
    /// Without one, the run is its task graph or its other records.
    pub timed: Option<File>,
    /// What to read if that cannot be.
    pub fallback: Option<File>,
    /// Those that the user named come first.
    pub companions: Vec<File>,
}

impl RunFiles {
    pub fn main_file(&self) -> Option<&File> {
        let graph = self.companions.iter().find(|file| file.kind.is_task_graph());
        self.timed.as_ref().or(graph).or(self.companions.iter().find(|file| file.kind.is_untimed()))
    }

    pub fn read(&self) -> RunContent {
        let Some(file) = self.main_file() else { return RunContent::default() };
        match file.kind.role {
            Role::Records(read) | Role::Trace(read) | Role::TaskGraph(read) | Role::Untimed(read) => read(self),
            Role::CycleLog(read) => {
                RunContent::of_file(&file.source, |findings| read(&file.source, findings).map(Timed::Cycles))
            }
            Role::Companion | Role::Build(_) => RunContent::default(),
        }
    }
}

/// The files of one build.
#[derive(Clone)]
pub struct BuildFiles {
    pub name: String,
    /// That of its stages' files, and its format.
    pub kind: &'static FileKind,
    pub format: &'static BuildFormat,
    /// A record, a log, or a folder of dumps.
    pub path: PathBuf,
    /// The folder that holds that path with the rest of the build, and perhaps with its runs.
    pub folder: Option<PathBuf>,
    pub stages: Vec<Source>,
    /// Generated code, reports and warnings; for Triton, pass logs.
    pub companions: Vec<Source>,
    /// The one of its files that the user named.
    pub named: Option<PathBuf>,
    /// Whether what a process traced before it had a rank belongs to that rank.
    pub joins_early_files: bool,
}

impl BuildFiles {
    pub fn read(&self, findings: &mut Vec<Finding>) -> Result<Build> {
        let build = (self.format.read)(self, findings);
        if !self.format.grows {
            findings.extend(self.stages.iter().chain(&self.companions).find_map(Source::change_finding));
        }
        let build = build?;
        Ok(Build { path: self.path.clone(), producer: self.format.compiler.unwrap_or(build.producer), ..build })
    }
}
