//! What a compiler did, whichever compiler it was.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::{Document, Frames, JitKernel, Location, Platform, Provenance, TextId, Texts, Tuning, Values};

/// All that one build folder, record or log holds.
#[derive(Debug, Default)]
pub struct Build {
    pub path: PathBuf,
    pub producer: Compiler,
    pub status: Status,
    pub provenance: Provenance,
    pub compilations: Vec<Compilation>,
    pub texts: Texts,
    /// What its kernels' metadata and launches refer to.
    pub values: Values,
    pub tunings: Vec<Tuning>,
    /// Whether our own collectors recorded it. They keep these two: source files by path, and where lines came from.
    pub is_capture: bool,
    pub sources: BTreeMap<String, Document>,
    pub spans: BTreeMap<TextId, SourceMap>,
    pub error: Option<Failure>,
    pub script: Option<Script>,
    pub environment: Vec<(String, String)>,
    pub logs: Vec<LogEntry>,
    pub id: Option<String>,
    pub created_at: Option<String>,
    pub ended_at: Option<String>,
    pub duration_ms: Option<f64>,
}

impl Build {
    /// Where the lines of a text came from. A line that the text does not have is left out.
    pub fn add_spans(&mut self, text: Document, places: impl Iterator<Item = (u32, SourcePlace)>) {
        let lines = 1..=self.texts.line_ids(text).len() as u32;
        let places = places.filter(|(line, _)| lines.contains(line));
        self.spans.insert(text.text, places.map(|(line, place)| (line, [(place, 0)].into())).collect());
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema, TS)]
#[serde(rename_all = "lowercase")]
pub enum Compiler {
    #[default]
    Pypto,
    Tilelang,
    Triton,
    Llvm,
    Mlir,
    /// A script that used several compilers, or none.
    #[serde(other)]
    Python,
}

impl Compiler {
    pub fn as_str(self) -> &'static str {
        match self {
            Compiler::Pypto => "PyPTO",
            Compiler::Tilelang => "TileLang",
            Compiler::Triton => "Triton",
            Compiler::Llvm => "LLVM",
            Compiler::Mlir => "MLIR",
            Compiler::Python => "Python",
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema, TS)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    #[default]
    Succeeded,
    Failed,
    Cancelled,
    Interrupted,
    // TileLang DevKit calls a run that has not ended `pending`.
    #[serde(alias = "pending")]
    Running,
}

impl Status {
    pub fn as_str(self) -> &'static str {
        match self {
            Status::Succeeded => "succeeded",
            Status::Failed => "failed",
            Status::Cancelled => "cancelled",
            Status::Interrupted => "interrupted",
            Status::Running => "running",
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema, TS)]
#[serde(rename_all = "kebab-case")]
pub enum Cache {
    Hit,
    Miss,
    Disabled,
    NotApplicable,
    #[default]
    #[serde(other)]
    Unknown,
}

/// One request to compile one kernel or program.
#[derive(Debug, Default)]
pub struct Compilation {
    pub name: String,
    pub symbol: Option<String>,
    pub status: Status,
    pub cache: Cache,
    /// The layer that was hit.
    pub cache_source: Option<String>,
    /// In the order in which they began.
    pub stages: Vec<Stage>,
    pub hints: Vec<Diagnostic>,
    /// With the file that states it.
    pub platform: Option<(Platform, PathBuf)>,
    /// How many chips a host's program was compiled for.
    pub world_size: Option<u32>,
    /// For one that a capture saw, the build folder that it wrote.
    pub folder: Option<PathBuf>,
    /// Where each function's statements come from, according to the generated code.
    pub origins: BTreeMap<String, Vec<Origin>>,
    /// Why it failed, if no stage did.
    pub error: Option<Failure>,
    pub error_place: Option<SourcePlace>,
    pub jit: Option<Box<JitKernel>>,
}

impl Compilation {
    /// The one that it states, and else PyPTO's default.
    pub fn assumed_platform(&self) -> Platform {
        self.platform.as_ref().map_or(Platform::A2a3, |(platform, _)| *platform)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema, TS)]
#[serde(rename_all = "lowercase")]
pub enum StageKind {
    Source,
    Frontend,
    #[default]
    Pass,
    Codegen,
    Jit,
    Cache,
}

/// How well a stage's input is known.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, JsonSchema, TS)]
#[serde(rename_all = "lowercase")]
pub enum InputBasis {
    #[default]
    Recorded,
    /// It is the text that came before, which is not always what the stage was given.
    Previous,
    /// Steps whose result is not on record lie between it and the stage.
    Stale,
}

#[derive(Clone, Debug, Default)]
pub struct Stage {
    pub name: String,
    pub kind: StageKind,
    pub depth: u32,
    /// The number in its file's name.
    pub index: Option<u32>,
    /// Its turn among the stages of all compilations, which threads interleave.
    pub sequence: Option<u64>,
    /// The part of the program that it ran on.
    pub unit: Option<String>,
    pub phase: Option<String>,
    pub status: Status,
    pub input: Option<Document>,
    pub input_basis: InputBasis,
    pub output: Option<Document>,
    /// Whether it changed anything, where the producer says so.
    pub stated_change: Option<bool>,
    pub duration_ms: Option<f64>,
    pub error: Option<Failure>,
    pub warnings: Vec<Diagnostic>,
    /// Where its text lies.
    pub location: Option<Location>,
}

impl Stage {
    pub fn changed(&self) -> Option<bool> {
        let differs = self.input.zip(self.output).map(|(input, output)| input.text != output.text);
        self.stated_change.or(differs.filter(|&differs| !differs || self.input_basis != InputBasis::Stale))
    }

    /// Its output or, if it has none, its input.
    pub fn shown(&self) -> Option<Document> {
        self.output.or(self.input)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema, TS)]
pub struct Failure {
    pub phase: String,
    #[serde(serialize_with = "crate::marking::prose")]
    pub message: String,
    pub traceback: Option<crate::Quoted<String>>,
}

/// A compiler's warning or performance hint.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema, TS)]
pub struct Diagnostic {
    pub rule: Option<String>,
    #[serde(serialize_with = "crate::marking::prose")]
    pub message: String,
    /// In the stage's own text.
    pub line: Option<u32>,
    pub source: Option<SourcePlace>,
}

/// A place in a user's file, as recorded, perhaps on another machine.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, JsonSchema, TS)]
pub struct SourcePlace {
    #[serde(serialize_with = "crate::marking::prose")]
    pub file: Arc<str>,
    pub line: u32,
}

impl SourcePlace {
    /// Reads `file:line` or `file:line:column`.
    pub fn parse(text: &str) -> Option<SourcePlace> {
        fn split(text: &str) -> Option<(&str, u32)> {
            text.rsplit_once(':').and_then(|(rest, number)| Some((rest, number.parse().ok()?)))
        }
        let (rest, last) = split(text.trim())?;
        let (file, line) = split(rest).unwrap_or((rest, last));
        Some(SourcePlace { file: file.trim_matches('"').into(), line })
    }
}

/// Lines of a text, from 1, with the source that each comes from.
pub type SourceMap = BTreeMap<u32, Frames>;

/// A statement of a device function that defines or stores a tile.
#[derive(Clone, Debug, PartialEq)]
pub struct Origin {
    pub role: OriginRole,
    pub place: SourcePlace,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum OriginRole {
    Defines(String),
    /// Defines a tile whose name the generated code does not keep.
    DefinesUnnamed,
    Stores,
}

#[derive(Clone, Debug)]
pub struct Script {
    pub path: String,
    pub function: String,
    pub source: Document,
    pub args: Option<Vec<String>>,
    pub cwd: Option<String>,
    /// As JSON.
    pub keywords: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema, TS)]
#[serde(default)]
pub struct LogEntry {
    pub timestamp: String,
    pub stream: String,
    pub text: String,
}
