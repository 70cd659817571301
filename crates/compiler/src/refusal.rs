//! Why a program cannot be compiled.

use std::fmt;

use tilescope_ir::{Diagnostic, Instruction, Span};
use tilescope_model::SourcePlace;

#[derive(Clone, Debug, PartialEq)]
pub struct Refusal {
    pub message: String,
    pub source: Option<SourcePlace>,
}

pub(crate) type Result<T> = std::result::Result<T, Refusal>;

impl Refusal {
    pub(crate) fn new(message: impl Into<String>) -> Refusal {
        Refusal { message: message.into(), source: None }
    }

    /// The innermost place stands.
    pub(crate) fn at(self, span: &Span) -> Refusal {
        Refusal { source: self.source.or_else(|| span.source()), ..self }
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        if let Some(source) = &self.source {
            write!(out, "{}:{}: ", source.file, source.line)?;
        }
        out.write_str(&self.message)
    }
}

impl From<Diagnostic> for Refusal {
    fn from(diagnostic: Diagnostic) -> Refusal {
        Refusal::new(diagnostic.clause())
    }
}

pub(crate) fn refuse<T>(message: impl Into<String>) -> Result<T> {
    Err(Refusal::new(message))
}

pub(crate) fn refuse_at<T>(instruction: &Instruction, message: impl Into<String>) -> Result<T> {
    Err(Refusal::new(message).at(&instruction.span))
}

pub(crate) const NOT_KNOWN: &str = "it depends on a value that is not known without running the file";
