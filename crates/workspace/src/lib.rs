//! Finds, loads and joins artifacts, and answers every question about them.
//!
//! The command line calls [`Workspace`]'s methods. A page sends the same questions as [`Query`] values through a
//! [`Session`], over whichever transport its host has. Neither holds any analysis.

mod artifact;
mod boards;
mod builds;
mod comparing;
mod cycles;
mod entry;
mod error;
mod exports;
mod find;
mod in_turns;
mod load;
mod opened_sides;
mod output;
mod privacy;
mod programs;
mod query;
mod record_fields;
mod session;
mod studies;
mod summary;
mod tables;
mod workspace;

pub use artifact::{Artifact, ArtifactKind};
pub use builds::{
    CompiledFunction, Culprit, Info, Judgement, Kernels, KernelsQuery, Memory, MemoryQuery, ParseQuery, Parsed, Passes,
    PassesQuery, Races, ReproduceQuery, Selection, StageChoice, StageVerdict, Verified, VerifiedSubject, VerifyQuery,
};
pub use comparing::{Comparisons, NamedComparison};
pub use cycles::{Cycles, InstrumentQuery, Instrumented, cycles, instrument};
pub use error::{OpenError, QueryError};
pub use exports::{About, Chosen, Exported, PageOptions, Partitioning, PlannedPage, TableName, export_parquet};
pub use output::{ChildProcess, TemporaryFolder, clean_up_before_exit, has_written_file_to_stdout};
pub use privacy::{PrivacyReport, PrivateData, Redactor};
pub use programs::*;
pub use query::{Answer, Query};
pub use session::{Connection, Message, Request, Session};
pub use studies::{Deps, PathStudy, Study};
pub use summary::{Summary, summarise};
pub use tables::{Functions, SortKey, TableOrder, TableQuery, Workers};
pub use tilescope_analysis as analysis;
pub use tilescope_formats::builds::{RunLog, ScriptRecord};
pub use tilescope_formats::exports::{Cell, write_csv};
pub use tilescope_formats::{Limits, READABLE, decode_python};
pub use tilescope_probes as probes;
pub use tilescope_semantics as semantics;
pub use workspace::{OpenOptions, Progress, Workspace};
