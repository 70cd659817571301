use std::fmt;
use std::path::{Path, PathBuf};

use tilescope_model::{Code, Finding};

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a file cannot be read, and where.
#[derive(Clone, Debug, thiserror::Error)]
pub struct Error {
    pub file: PathBuf,
    /// Line and column, from 1.
    pub place: Option<(u64, u64)>,
    pub cause: String,
}

impl Error {
    pub fn new(file: &Path, cause: impl fmt::Display) -> Error {
        Error { file: file.to_owned(), place: None, cause: cause.to_string() }
    }

    /// Whether compressed data could not be unpacked.
    pub(crate) fn is_damage(&self) -> bool {
        self.cause.contains("data is damaged")
    }

    pub fn to_finding(&self) -> Finding {
        let column = self.place.map_or(String::new(), |(_, column)| format!(" (column {column})"));
        Finding::new(Code::UnreadableFile, format!("Cannot read this file: {}{column}.", self.cause))
            .at(&self.file, self.place.map(|(line, _)| line))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let place = self.place.map_or(String::new(), |(line, column)| format!(":{line}:{column}"));
        write!(out, "{}{place}: {}", self.file.display(), self.cause)
    }
}
