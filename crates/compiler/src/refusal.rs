use std::fmt;

use tilescope_ir::Statement;
use tilescope_model::SourcePlace;

/// Why a program cannot be compiled.
#[derive(Clone, Debug)]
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
    pub(crate) fn at(self, source: &Option<SourcePlace>) -> Refusal {
        Refusal { source: self.source.or_else(|| source.clone()), ..self }
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.source.iter().try_for_each(|it| write!(out, "{}:{}: ", it.file, it.line))?;
        out.write_str(&self.message)
    }
}

impl From<tilescope_semantics::Fault> for Refusal {
    fn from(fault: tilescope_semantics::Fault) -> Refusal {
        Refusal::new(fault.message)
    }
}

pub(crate) fn refuse<T>(message: impl Into<String>) -> Result<T> {
    Err(Refusal::new(message))
}

pub(crate) fn refuse_at<T>(statement: &Statement, message: impl Into<String>) -> Result<T> {
    Err(Refusal::new(message).at(&statement.source))
}
