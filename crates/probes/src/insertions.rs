//! Text that goes into a file between two marks, and comes out again.

use memchr::memmem;

use crate::Refusal;

const OPEN: &str = "/*tilescope<*/";
const CLOSE: &str = "/*>tilescope*/";

/// The order of those at one place.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Turn {
    CloseFirst,
    Close,
    Open,
    Finish,
}

pub(crate) struct Insertions<'a> {
    original: &'a [u8],
    all: Vec<(usize, Turn, String)>,
}

impl<'a> Insertions<'a> {
    pub fn new(original: &'a [u8]) -> Self {
        Insertions { original, all: Vec::new() }
    }

    pub fn open(&mut self, at: usize, text: impl Into<String>) {
        self.all.push((at, Turn::Open, text.into()));
    }

    pub fn close(&mut self, at: usize, text: impl Into<String>) {
        self.all.push((at, Turn::Close, text.into()));
    }

    /// It belongs to the statement before.
    pub fn close_first(&mut self, at: usize, text: impl Into<String>) {
        self.all.push((at, Turn::CloseFirst, text.into()));
    }

    /// After all else, as in a function with no statement.
    pub fn finish(&mut self, at: usize, text: impl Into<String>) {
        self.all.push((at, Turn::Finish, text.into()));
    }

    pub fn apply(mut self) -> Vec<u8> {
        self.all.sort_by_key(|it| (it.0, it.1));
        let (mut text, mut done) = (Vec::new(), 0);
        for same in self.all.chunk_by(|a, b| a.0 == b.0) {
            let (at, inserted) = (same[0].0, String::from_iter(same.iter().map(|it| &it.2[..])));
            // A directive must be the first thing on its line.
            let new_line = if self.original.get(at) == Some(&b'#') && !inserted.ends_with('\n') { "\n" } else { "" };
            text.extend([&self.original[done..at], format!("{OPEN}{inserted}{new_line}{CLOSE}").as_bytes()].concat());
            done = at;
        }
        [&text, &self.original[done..]].concat()
    }
}

/// The file as it was before it got probes.
pub fn remove(text: &[u8]) -> Result<Vec<u8>, Refusal> {
    let (mut original, mut rest) = (Vec::with_capacity(text.len()), text);
    let broken = |rest: &[u8], at: usize| {
        let line = memchr::memchr_iter(b'\n', &text[..text.len() - rest.len() + at]).count() as u32 + 1;
        Refusal {
            line: Some(line),
            cause: "a probe's marks do not pair up; start again from the file without probes".into(),
        }
    };
    loop {
        match (memmem::find(rest, OPEN.as_bytes()), memmem::find(rest, CLOSE.as_bytes())) {
            (None, None) => return Ok([&original, rest].concat()),
            (Some(start), Some(end))
                if start < end && memmem::find(&rest[start + 1..end], OPEN.as_bytes()).is_none() =>
            {
                original.extend(&rest[..start]);
                rest = &rest[end + CLOSE.len()..];
            }
            (start, end) => return Err(broken(rest, start.into_iter().chain(end).min().unwrap_or(0))),
        }
    }
}
