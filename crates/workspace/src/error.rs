use std::path::PathBuf;
use tilescope_formats::READABLE;

use tilescope_discovery::FindError;
use tilescope_formats::Error;
use tilescope_model::Cancelled;

fn lines(errors: &[Error]) -> String {
    errors.iter().map(Error::to_string).collect::<Vec<_>>().join("\n")
}

#[derive(Debug, thiserror::Error)]
pub enum OpenError {
    #[error("{}", lines(.0))]
    Unreadable(Vec<Error>),
    #[error(
        "{}: nothing here is {READABLE}. \
         To record a run, use RunConfig(enable_chip_swimlane=4, enable_dep_gen=True); it goes to dfx_outputs. \
         To keep the passes, add dump_passes=True. For Triton or TileLang, use `tilescope capture SCRIPT`. \
         To see an example, use `tilescope demo`.",
        .0.display()
    )]
    NothingFound(PathBuf),
    #[error(transparent)]
    Cancelled(#[from] Cancelled),
}

impl From<FindError> for OpenError {
    fn from(error: FindError) -> OpenError {
        match error {
            FindError::Unreadable(error) => error.into(),
            FindError::NothingFound(folder) => OpenError::NothingFound(folder),
        }
    }
}

impl From<Error> for OpenError {
    fn from(error: Error) -> OpenError {
        OpenError::Unreadable(vec![error])
    }
}

#[derive(Clone, Debug, thiserror::Error)]
pub enum RequestError {
    /// The question is sound, but what is open cannot answer it. The text says what could.
    #[error("{0}")]
    Unavailable(String),
    #[error("{0}")]
    Invalid(String),
    #[error(transparent)]
    Cancelled(#[from] Cancelled),
}

impl From<Error> for RequestError {
    fn from(error: Error) -> RequestError {
        RequestError::Invalid(error.to_string())
    }
}
