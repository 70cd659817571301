//! The start of a file, by which a producer tells whether the file is its own.

use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::path::Path;

use memchr::memmem;

use crate::file_names::plain_name;
use crate::json::{self, Stop, Stream};
use crate::{Result, Source};

/// A profiler may put a large table before its events, and a log may say much else before its first dump.
const LONG_HEAD_BYTES: u64 = 8 << 20;

pub struct Sample<'a> {
    source: &'a Source,
    /// Without the ending that compression gave it.
    pub name: String,
    pub head: Vec<u8>,
    long_head: OnceCell<Vec<u8>>,
}

impl<'a> Sample<'a> {
    pub(crate) fn of(source: &'a Source) -> Result<Sample<'a>> {
        let head = source.head(json::MAX_PREAMBLE)?;
        Ok(Sample { source, name: plain_name(source.path()), head, long_head: OnceCell::new() })
    }

    pub fn path(&self) -> &Path {
        self.source.path()
    }

    pub fn contains(&self, text: &str) -> bool {
        memmem::find(&self.head, text.as_bytes()).is_some()
    }

    pub fn has_line_starting(&self, start: &str) -> bool {
        self.head.split(|&byte| byte == b'\n').any(|line| line.starts_with(start.as_bytes()))
    }

    pub fn starts_like_json(&self) -> bool {
        matches!(self.head.trim_ascii_start().first(), Some(b'{' | b'['))
    }

    /// Megabytes, where `head` has kilobytes.
    pub fn long_head(&self) -> &[u8] {
        if (self.head.len() as u64) < json::MAX_PREAMBLE {
            return &self.head;
        }
        self.long_head.get_or_init(|| self.source.head(LONG_HEAD_BYTES).unwrap_or_else(|_| self.head.clone()))
    }

    pub fn is_named_like_a_log(&self) -> bool {
        self.has_extension(&["log", "txt", "out", "err"])
    }

    /// As much as is searched for a line of a log. Source and manuals only quote such lines, so they give nothing.
    pub fn log_text(&self) -> &[u8] {
        if self.has_extension(&["c", "h", "py", "md", "rst"]) {
            return &[];
        }
        if self.is_named_like_a_log() { self.long_head() } else { &self.head }
    }

    fn has_extension(&self, extensions: &[&str]) -> bool {
        self.name.rsplit('.').next().is_some_and(|own| extensions.contains(&own))
    }
}

/// A document's keys, and as `tasks.task_id` those of the first element of each of its arrays.
#[derive(Default)]
pub struct Outline {
    pub(crate) keys: BTreeSet<String>,
    pub(crate) is_partial: bool,
}

impl Outline {
    pub(crate) fn of(bytes: Vec<u8>) -> Outline {
        let mut outline = Outline::default();
        let mut stream = Stream::over(bytes, crate::Limits::default());
        let outcome = match stream.peek() {
            Ok(b'[') => outline.add_elements(&mut stream, ""),
            _ => stream.object(|stream, key| {
                outline.keys.insert(key.to_owned());
                outline.add_elements(stream, key)
            }),
        };
        outline.is_partial = matches!(outcome, Err(Stop::CutOff));
        outline
    }

    fn add_elements(&mut self, stream: &mut Stream, array: &str) -> Result<(), Stop> {
        if stream.peek()? != b'[' {
            return stream.skip();
        }
        let mut is_first = true;
        stream.array(|stream| match std::mem::take(&mut is_first) {
            true if stream.peek()? == b'{' => stream.object(|stream, key| {
                self.keys.insert(format!("{array}.{key}"));
                stream.skip()
            }),
            true if stream.peek()? == b'[' => {
                self.keys.insert(format!("{array}.[]"));
                stream.skip()
            }
            _ => stream.skip(),
        })
    }

    pub fn has_any(&self, keys: &[&str]) -> bool {
        keys.iter().any(|&key| self.keys.contains(key))
    }

    pub fn has_all(&self, keys: &[&str]) -> bool {
        keys.iter().all(|&key| self.keys.contains(key))
    }
}
