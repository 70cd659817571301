//! Loads and joins runs and builds, and answers questions about them.
//!
//! Each question is one [`Request`] type in [`requests`]. The command line, MCP, the window and the exporter all ask
//! through those, and hold no analysis.

mod artifact;
mod build_entry;
mod chip_program;
mod error;
mod inputs;
mod last_tensor;
mod loading;
mod opening;
mod request;
pub mod requests;
mod run_entry;
mod selection;
pub mod sources;
mod streaming;
mod timeline_group;
pub mod values;
mod workspace;

pub use artifact::Artifact;
pub use build_entry::{BuildEntry, BuildFilter};
pub use chip_program::{ChipProgram, ProgramChoice};
pub use error::{OpenError, RequestError};
pub use inputs::InputQuery;
pub use inputs::options::{GivenInputs, LimitOptions, RunningOptions};
pub use last_tensor::TensorRef;
pub use opening::open;
pub use request::{InPage, Reply, Request};
pub use requests::{Answer, Query};
pub use run_entry::{NO_TIMING, RunEntry};
pub use selection::{KernelRef, Selection, StageRef};
pub use streaming::open_streaming;
pub use timeline_group::TimelineGroup;
pub use workspace::{OpenOptions, Workspace};
