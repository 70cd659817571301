//! What can be wrong with a program, before it runs and while it runs.

use std::fmt;

use tilescope_model::{Code, SourcePlace};

/// A finding without its place.
#[derive(Clone, Debug)]
pub struct Diagnostic {
    pub code: Code,
    pub message: String,
    pub remedy: Option<String>,
    /// The text to underline in the statement.
    pub culprit: String,
}

impl Diagnostic {
    pub fn new(code: Code, message: impl Into<String>) -> Diagnostic {
        Diagnostic { code, message: message.into(), remedy: None, culprit: String::new() }
    }

    pub fn remedy(self, remedy: impl Into<String>) -> Diagnostic {
        Diagnostic { remedy: Some(remedy.into()), ..self }
    }

    /// The first culprit that is named stays, since it is the innermost.
    pub fn about(mut self, culprit: impl ToString) -> Diagnostic {
        if self.culprit.is_empty() {
            self.culprit = culprit.to_string();
        }
        self
    }

    /// Offers the known name that is nearest to a misspelt one.
    pub fn suggesting<'a>(self, wrong: &str, known: impl IntoIterator<Item = &'a str>) -> Diagnostic {
        let distance = |name: &str| strsim::osa_distance(&wrong.to_lowercase(), &name.to_lowercase());
        let others = known.into_iter().filter(|name| *name != wrong);
        match others.map(|name| (distance(name), name)).min() {
            Some((distance, nearest)) if distance <= wrong.len() / 3 => {
                self.remedy(format!("Did you mean `{nearest}`?"))
            }
            _ => self,
        }
    }

    /// The message as a part of another sentence.
    pub fn clause(&self) -> String {
        let mut letters = self.message.trim_end_matches('.').chars();
        letters.next().into_iter().flat_map(char::to_lowercase).chain(letters).collect()
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Place {
    pub function: String,
    /// In the text that the program was parsed from.
    pub line: u32,
    pub source: Option<SourcePlace>,
    /// What the statement assigns to.
    pub target: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    Unsupported,
    Invalid,
    OutOfBounds,
    /// It waits for another core or rank. The interpreter tries again later, and this is the fault if none can move.
    Deadlock,
    Limit,
    /// It depends on a value that a dry run does not have.
    Unknown,
}

/// Why a run could not go on.
#[derive(Clone, Debug)]
pub struct Fault {
    pub cause: Cause,
    pub message: String,
    pub place: Option<Box<Place>>,
}

impl Fault {
    pub fn new(cause: Cause, message: impl Into<String>) -> Fault {
        Fault { cause, message: message.into(), place: None }
    }

    pub fn invalid(message: impl Into<String>) -> Fault {
        Fault::new(Cause::Invalid, message)
    }

    pub fn unsupported(what: impl fmt::Display) -> Fault {
        Fault::new(Cause::Unsupported, format!("{what} is not supported"))
    }

    pub fn out_of_memory(limit_bytes: usize) -> Fault {
        Fault::new(Cause::Limit, format!("it needs more than {limit_bytes} bytes of memory (--max-memory)"))
    }

    pub fn unknown() -> Fault {
        Fault::new(Cause::Unknown, "it depends on a value that is not known")
    }
}

impl From<Diagnostic> for Fault {
    fn from(diagnostic: Diagnostic) -> Fault {
        let cause = if diagnostic.code == Code::UnsupportedOperation { Cause::Unsupported } else { Cause::Invalid };
        Fault::new(cause, diagnostic.clause())
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self.place.as_deref() {
            Some(Place { source: Some(source), .. }) => write!(out, "{}:{}: ", source.file, source.line)?,
            Some(place) => write!(out, "line {}, in `{}`: ", place.line, place.function)?,
            None => {}
        }
        out.write_str(&self.message)
    }
}
