//! What PyPTO refuses in an operation that has a type and a meaning. The rules are those of its commit e2d0f78.
//!
//! Each family of rules comes in two parts. Those of the parser hold even in code that never runs. Those of the passes
//! and of code generation hold only in code that is left after constant conditions are folded.

mod elements;
mod elementwise;
mod indexed;
mod placement;
mod products;
mod windows;

use tilescope_ir::{Diagnostic, Placement};
use tilescope_model::Code;

use super::provenance::Application;

type Verdict = Result<(), Diagnostic>;

fn refuse(code: Code, message: impl Into<String>, remedy: impl Into<String>) -> Verdict {
    Err(Diagnostic::new(code, message).remedy(remedy))
}

pub(super) fn when_parsed(application: &Application) -> Verdict {
    elements::when_parsed(application)?;
    elementwise::when_parsed(application)?;
    products::when_parsed(application)?;
    indexed::when_parsed(application)?;
    windows::when_parsed(application)
}

pub(super) fn in_later_passes(application: &Application) -> Verdict {
    placement::in_later_passes(application)?;
    if application.placement == Placement::Control {
        return Ok(());
    }
    elements::in_later_passes(application)?;
    elementwise::in_later_passes(application)?;
    products::in_later_passes(application)?;
    indexed::in_later_passes(application)?;
    windows::in_later_passes(application)
}
