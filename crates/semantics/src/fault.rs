use std::fmt;

use tilescope_ir::{Function, Statement};
use tilescope_model::SourcePlace;

/// A statement, while its program is at hand.
#[derive(Clone, Copy)]
pub(crate) struct Site<'p> {
    pub function: &'p Function,
    pub statement: Option<&'p Statement>,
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

impl Site<'_> {
    pub fn line(self) -> u32 {
        self.statement.map_or(self.function.lines, |it| it.lines).first
    }

    pub fn place(self) -> Place {
        Place {
            function: self.function.name.clone(),
            line: self.line(),
            source: self.statement.and_then(|it| it.source.clone()),
            target: self.statement.and_then(|it| it.targets().first()).map(|it| it.name.clone()),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    Unsupported,
    Invalid,
    OutOfBounds,
    Deadlock,
    Limit,
    /// It depends on a value that a rehearsal does not have.
    Unknown,
}

/// Why a run could not go on.
#[derive(Clone, Debug)]
pub struct Fault {
    pub cause: Cause,
    pub message: String,
    pub place: Option<Box<Place>>,
}

pub(crate) type Result<T> = std::result::Result<T, Fault>;

impl Cause {
    pub(crate) fn because(self, message: impl Into<String>) -> Fault {
        Fault { cause: self, message: message.into(), place: None }
    }
}

impl Fault {
    pub(crate) fn at(self, site: Site) -> Fault {
        Fault { place: self.place.or_else(|| Some(site.place().into())), ..self }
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

pub(crate) fn invalid<T>(message: impl Into<String>) -> Result<T> {
    Err(Cause::Invalid.because(message))
}

pub(crate) fn unsupported<T>(what: impl fmt::Display) -> Result<T> {
    Err(Cause::Unsupported.because(format!("{what} is not supported")))
}

pub(crate) fn unknown<T>() -> Result<T> {
    Err(Cause::Unknown.because("it depends on a value that is not known"))
}
