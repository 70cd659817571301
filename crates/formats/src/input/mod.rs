//! The one place that knows compression, encodings and size limits. Readers see a stream of UTF-8.

mod batches;
mod decode;
mod members;
mod python;

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::Weak;
use std::time::SystemTime;

use tilescope_model::{Code, Finding, Job};

use crate::{Error, Result};
pub(crate) use batches::LineBatches;
pub(crate) use decode::Text;
pub use python::decode_python;

#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// Bytes of one file on disk.
    pub file_size: u64,
    /// Bytes of one file after decompression.
    pub decoded_size: u64,
    /// Bytes of one record, which is held whole.
    pub record_size: u64,
    pub nesting: u32,
}

impl Default for Limits {
    fn default() -> Limits {
        Limits { file_size: 32 << 30, decoded_size: 32 << 30, record_size: 256 << 20, nesting: 100 }
    }
}

impl Limits {
    /// By default a file may unpack to 1 GiB, or to 512 times its size up to the whole limit, so that a few megabytes
    /// cannot ask for all the memory there is.
    fn check_unpacked(&self, bytes: u64, file_size: u64) -> Result<(), String> {
        let share = (self.decoded_size >> 26).saturating_mul(file_size);
        let limit = share.max(self.decoded_size / 32).max(1 << 30).min(self.decoded_size);
        let scope = if limit < self.decoded_size { " for so small a file" } else { "" };
        match bytes > limit {
            true => Err(format!("it unpacks past the limit of {limit} bytes{scope} (--max-unpacked-size)")),
            false => Ok(()),
        }
    }

    /// Of one text. A line costs memory however short it is.
    pub(crate) fn most_lines(&self) -> u64 {
        (self.record_size / 32).max(1 << 16)
    }

    /// Refuses a text that is held whole.
    pub(crate) fn check_text(&self, bytes: u64, lines: u64) -> Result<(), String> {
        let (limit, most_lines) = (self.record_size, self.most_lines());
        match (bytes > limit, lines > most_lines) {
            (true, _) => Err(format!("past the limit of {limit} bytes (--max-record-size)")),
            (_, true) => Err(format!("past the limit of {most_lines} lines (--max-record-size)")),
            _ => Ok(()),
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct ReadOptions {
    pub limits: Limits,
    /// While this job lasts, it advances by every byte taken from disk, and reading fails once it is cancelled. What
    /// is read later is kept for all requests, so no single one may stop it.
    pub job: Weak<Job>,
}

impl From<Limits> for ReadOptions {
    fn from(limits: Limits) -> ReadOptions {
        ReadOptions { limits, job: Weak::new() }
    }
}

/// A file that can be read from the start, or from a record, any number of times.
#[derive(Clone, Debug)]
pub struct Source {
    path: PathBuf,
    size: u64,
    modified: Option<SystemTime>,
    options: ReadOptions,
}

impl Source {
    pub fn new(path: &Path, options: &ReadOptions) -> Result<Source> {
        let metadata = path.metadata().map_err(|error| Error::new(path, describe(&error)))?;
        if metadata.is_dir() {
            return Err(Error::new(path, "it is a folder; name a file in it"));
        }
        if !metadata.is_file() {
            return Err(Error::new(path, "not a regular file; save a pipe's output to a file first"));
        }
        let (size, modified) = (metadata.len(), metadata.modified().ok());
        Ok(Source { path: path.to_owned(), size, modified, options: options.clone() })
    }

    /// Another file, under the same limits.
    pub(crate) fn beside(&self, path: &Path) -> Result<Source> {
        Source::new(path, &self.options)
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn size(&self) -> u64 {
        self.size
    }

    pub fn modified(&self) -> Option<SystemTime> {
        self.modified
    }

    /// Whether the file on disk is no longer the one that was opened.
    pub fn has_changed(&self) -> bool {
        !self.path.metadata().is_ok_and(|now| now.len() == self.size && now.modified().ok() == self.modified)
    }

    /// To ask once it has been read.
    pub fn change_finding(&self) -> Option<Finding> {
        self.has_changed().then(|| {
            Finding::new(
                Code::ChangedWhileRead,
                "The file changed while it was read, so this may mix two versions of it.",
            )
            .in_file(&self.path)
            .remedy("Read it again once its producer has finished.")
        })
    }

    pub(crate) fn limits(&self) -> Limits {
        self.options.limits
    }

    /// For a format that has a compression of its own.
    pub(crate) fn check_unpacked(&self, bytes: u64) -> Result<()> {
        self.limits().check_unpacked(bytes, self.size).map_err(|cause| self.error(cause))
    }

    pub(crate) fn error(&self, cause: impl std::fmt::Display) -> Error {
        Error::new(&self.path, cause)
    }

    pub(crate) fn error_at(&self, offset: u64, cause: impl std::fmt::Display) -> Error {
        Error { place: self.locate(offset), ..self.error(cause) }
    }

    pub(crate) fn io_error(&self, error: &io::Error) -> Error {
        self.error(describe(error))
    }

    /// The decoded text, from `offset` on.
    pub(crate) fn open_at(&self, offset: u64) -> Result<Text> {
        if self.size > self.limits().file_size {
            let limit = self.limits().file_size;
            return Err(self.error(format!("its {} bytes are past the limit of {limit} (--max-file-size)", self.size)));
        }
        self.try_open_at(offset).map_err(|error| self.io_error(&error))
    }

    /// The start of the decoded text, whatever the file's size.
    pub(crate) fn head(&self, most: u64) -> Result<Vec<u8>> {
        let mut head = Vec::new();
        let read = self.try_open_at(0).and_then(|text| text.take(most).read_to_end(&mut head));
        read.map_err(|error| self.io_error(&error))?;
        Ok(head)
    }

    /// The last few bytes of a file that is stored as it is, without white space.
    pub(crate) fn plain_tail(&self) -> Option<Vec<u8>> {
        self.try_open_at(0).ok()?.plain_from()?;
        let mut tail = Vec::new();
        self.try_open_at(self.size.saturating_sub(64)).ok()?.read_to_end(&mut tail).ok()?;
        tail.retain(|byte| !byte.is_ascii_whitespace());
        Some(tail)
    }

    /// All of a file that counts as one record, and whether its compressed stream stopped short.
    pub fn text(&self) -> Result<(String, bool)> {
        let (bytes, was_cut_off) = self.whole()?;
        let text = String::from_utf8(bytes).unwrap_or_else(|it| String::from_utf8_lossy(it.as_bytes()).into_owned());
        Ok((text, was_cut_off))
    }

    /// As [`Source::text`], in the encoding that the file's coding line names.
    pub fn python_text(&self) -> Result<(String, bool)> {
        let (bytes, was_cut_off) = self.whole()?;
        Ok((decode_python(&bytes).map_err(|cause| self.error(cause))?, was_cut_off))
    }

    /// Its very bytes, for a file that is to be written back as it is.
    pub fn bytes(&self) -> Result<Vec<u8>> {
        let limit = self.limits().record_size;
        if self.size > limit {
            return Err(self.error(format!("it is past the limit of {limit} bytes (--max-record-size)")));
        }
        std::fs::read(&self.path).map_err(|error| self.error(error.kind()))
    }

    fn line_too_long(&self, line: u64) -> Error {
        let cause = format!("one line is past the limit of {} bytes (--max-record-size)", self.limits().record_size);
        Error { place: Some((line, 1)), ..self.error(cause) }
    }

    /// Refuses a file of one of tilescope's own formats that a later release wrote.
    pub(crate) fn require_version(&self, version: u32, latest: u32) -> Result<()> {
        if version > latest {
            return Err(self.error(format!(
                "it has version {version}, which needs a newer tilescope. This one reads up to {latest}"
            )));
        }
        Ok(())
    }

    fn whole(&self) -> Result<(Vec<u8>, bool)> {
        let (mut text, limit) = (self.open_at(0)?, self.limits().record_size);
        let mut bytes = Vec::with_capacity(self.size.min(limit) as usize + 1);
        (&mut text).take(limit.saturating_add(1)).read_to_end(&mut bytes).map_err(|error| self.io_error(&error))?;
        let lines = memchr::memchr_iter(b'\n', &bytes).count() as u64;
        self.limits().check_text(bytes.len() as u64, lines).map_err(|cause| self.error(format!("it is {cause}")))?;
        // A crash can leave a file padded with zeros.
        while bytes.pop_if(|last| matches!(last, 0 | 0x1A)).is_some() {}
        Ok((bytes, text.was_cut_off()))
    }

    /// Calls `line` with each line. Returns whether a compressed stream stopped short.
    pub(crate) fn for_each_line(&self, mut line: impl FnMut(&str)) -> Result<bool> {
        self.try_for_each_line(|text| {
            line(text);
            Ok(())
        })
    }

    pub(crate) fn try_for_each_line(&self, mut line: impl FnMut(&str) -> Result<()>) -> Result<bool> {
        self.read_lines(|text, _| line(text))
    }

    /// Also says whether each line has its ending. Only the last can lack it, and that one may be cut off.
    pub(crate) fn for_each_line_with_ending(&self, mut line: impl FnMut(&str, bool)) -> Result<bool> {
        self.read_lines(|text, has_ending| {
            line(text, has_ending);
            Ok(())
        })
    }

    fn read_lines(&self, mut line: impl FnMut(&str, bool) -> Result<()>) -> Result<bool> {
        let mut text = BufReader::with_capacity(1 << 16, self.open_at(0)?);
        let (mut bytes, limit) = (Vec::new(), self.limits().record_size);
        for number in 1.. {
            bytes.clear();
            (&mut text)
                .take(limit.saturating_add(1))
                .read_until(b'\n', &mut bytes)
                .map_err(|error| self.io_error(&error))?;
            if bytes.len() as u64 > limit {
                return Err(self.line_too_long(number));
            }
            if bytes.is_empty() {
                break;
            }
            let has_ending = matches!(bytes.last(), Some(b'\r' | b'\n'));
            line(String::from_utf8_lossy(&bytes).trim_end_matches(['\r', '\n']), has_ending)?;
        }
        Ok(text.get_ref().was_cut_off())
    }

    fn try_open_at(&self, offset: u64) -> io::Result<Text> {
        let mut text = Text::decode(File::open(&self.path)?, self.size, &self.options)?;
        match text.plain_from() {
            Some(start) if offset > 0 => {
                let mut file = File::open(&self.path)?;
                file.seek(SeekFrom::Start(start + offset))?;
                Ok(Text::plain(file, &self.options))
            }
            _ => io::copy(&mut (&mut text).take(offset), &mut io::sink()).map(|_| text),
        }
    }

    /// The line and column of an offset. Errors are rare, so reading again beats counting lines all along.
    pub(crate) fn locate(&self, offset: u64) -> Option<(u64, u64)> {
        let mut text = BufReader::with_capacity(1 << 16, self.try_open_at(0).ok()?.take(offset));
        let (mut line, mut column) = (1, 1);
        loop {
            let bytes = text.fill_buf().ok()?;
            let length = bytes.len();
            if length == 0 {
                return Some((line, column));
            }
            line += memchr::memchr_iter(b'\n', bytes).count() as u64;
            column = memchr::memrchr(b'\n', bytes).map_or(column + length as u64, |last| (length - last) as u64);
            text.consume(length);
        }
    }
}

/// An I/O error without the `(os error 2)`.
pub(crate) fn describe(error: &io::Error) -> String {
    let text = error.to_string();
    text.split(" (os error").next().unwrap_or_default().to_owned()
}
