//! The events of a capture's file, but for `value` and `launch`, whose JSON is kept as it was written.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value as Json};
use tilescope_model::{Cache, Compiler, Failure, StageKind, Status};

#[derive(Deserialize, Serialize)]
#[serde(tag = "event", rename_all = "lowercase")]
pub(super) enum Event {
    Capture(Header),
    Compiler {
        name: String,
        version: String,
    },
    /// `first` is the number of its first new line.
    Text {
        id: u64,
        first: usize,
        lines: Vec<Part>,
    },
    Source {
        path: String,
        text: u64,
    },
    /// For each source file, pairs of a line of the text and a line of that file.
    Spans {
        text: u64,
        files: std::collections::BTreeMap<String, Vec<u32>>,
    },
    Begin {
        id: u64,
        compiler: Compiler,
        name: String,
        time: f64,
    },
    Stage {
        id: u64,
        of: u64,
        kind: StageKind,
        name: String,
        #[serde(default)]
        depth: u32,
        phase: Option<String>,
        input: Option<u64>,
    },
    Done {
        id: u64,
        output: Option<u64>,
        ms: Option<f64>,
    },
    End {
        of: u64,
        status: Status,
        error: Option<Failure>,
        #[serde(default)]
        cache: Cache,
        layer: Option<String>,
        platform: Option<String>,
    },
    Kernel(Box<Kernel>),
    /// The launch that has this `site` and `time` never ran.
    Refusal {
        site: u64,
        time: f64,
        message: String,
    },
    /// The arguments of that launch, by name, as it left them.
    Result {
        site: u64,
        time: f64,
        args: Json,
    },
    Tuning {
        fields: Map<String, Json>,
    },
    Folder {
        of: Option<u64>,
        path: String,
    },
    Finding {
        code: String,
        message: String,
    },
    Log {
        time: f64,
        stream: String,
        text: String,
    },
    Finish {
        time: f64,
        status: Status,
        error: Option<Failure>,
    },
    #[serde(other)]
    Unknown,
}

#[derive(Default, Deserialize, Serialize)]
#[serde(default)]
pub(super) struct Header {
    pub version: u32,
    pub time: f64,
    pub pid: u32,
    pub rank: Option<u32>,
    pub python: Option<String>,
    /// Only the runner's file has this.
    pub script: Option<ScriptRecord>,
}

#[derive(Deserialize, Serialize)]
pub struct ScriptRecord {
    /// Or the module's name.
    pub path: String,
    pub source: String,
    pub args: Vec<String>,
    pub cwd: String,
}

#[derive(Deserialize, Serialize)]
#[serde(untagged)]
pub(super) enum Part {
    New(String),
    /// The number of an earlier line, and how many from there on.
    Known(usize, usize),
}

/// A compilation of Triton's. The numbers are those of values and texts.
#[derive(Deserialize, Serialize)]
pub(super) struct Kernel {
    pub time: f64,
    pub metadata: u64,
    pub stack: Option<u64>,
    pub files: Map<String, Json>,
    pub pt_info: Option<Json>,
    pub source: Option<Json>,
    pub code: Option<u64>,
    pub definitions: Option<u64>,
    /// Compressed with zlib, in base 64.
    pub cubin: Option<String>,
    #[serde(default)]
    pub status: Status,
    pub error: Option<Failure>,
    pub place: Option<(String, u32)>,
}
