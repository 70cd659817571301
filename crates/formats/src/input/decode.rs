//! Peels compression and encoding off a file, going by its first bytes and never by its name.

use std::fs::File;
use std::io::{self, Cursor, ErrorKind, Read};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Weak};

use encoding_rs::{Encoding, UTF_8};
use encoding_rs_io::DecodeReaderBytesBuilder;
use tilescope_model::Job;

use super::{Limits, ReadOptions};

type Stream = Box<dyn Read + Send>;

/// A download tool may compress what was already compressed; more layers than this are a trap.
const MAX_LAYERS: usize = 3;

/// A file's content as UTF-8.
pub(crate) struct Text {
    stream: Stream,
    plain_from: Option<u64>,
    cut_off: Arc<AtomicBool>,
}

impl Text {
    pub(super) fn plain(file: File, options: &ReadOptions) -> Text {
        let stream = Box::new(Counted { file, job: options.job.clone() });
        Text { stream: Bounded::boxed(stream, u64::MAX, options), plain_from: Some(0), cut_off: Arc::default() }
    }

    pub(super) fn by_members(file: File, size: u64, options: &ReadOptions) -> Text {
        let stream = Box::new(super::members::Members::new(file, options.limits.record_size));
        Text { stream: Bounded::boxed(stream, size, options), plain_from: None, cut_off: Arc::default() }
    }

    pub fn in_memory(bytes: Vec<u8>) -> Text {
        Text { stream: Box::new(Cursor::new(bytes)), plain_from: None, cut_off: Arc::default() }
    }

    pub(super) fn decode(file: File, size: u64, options: &ReadOptions) -> io::Result<Text> {
        let mut text = Text::plain(file, options);
        for _ in 0..=MAX_LAYERS {
            let mut head = Vec::new();
            (&mut text.stream).take(8).read_to_end(&mut head)?;
            let stream: Stream = Box::new(Cursor::new(head.clone()).chain(text.stream));
            let (decoder, format): (Stream, _) = match head[..] {
                [0x1F, 0x8B, ..] => (Box::new(flate2::read::MultiGzDecoder::new(stream)), "gzip"),
                [0x28, 0xB5, 0x2F, 0xFD, ..] | [0x50..=0x5F, 0x2A, 0x4D, 0x18, ..] => {
                    (Box::new(zstd::Decoder::new(stream)?), "zstd")
                }
                _ => {
                    refuse_unsupported(&head)?;
                    let decoder = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(stream);
                    let plain_from = text.plain_from.and(start_of_utf8(&head));
                    return Ok(Text { stream: Box::new(decoder), plain_from, ..text });
                }
            };
            // Each layer is bounded, since one may unpack to gigabytes from which the next makes nothing.
            let layer = Box::new(Decompressed { decoder, format, cut_off: text.cut_off.clone() });
            text.stream = Bounded::boxed(layer, size, options);
            text.plain_from = None;
        }
        Err(io::Error::other(format!("it is compressed more than {MAX_LAYERS} times over")))
    }

    /// Where the text starts on disk, if it is stored as it is, so that one can seek in it.
    pub(super) fn plain_from(&self) -> Option<u64> {
        self.plain_from
    }

    /// Whether a compressed stream stopped short. Known once the end has been read.
    pub fn was_cut_off(&self) -> bool {
        self.cut_off.load(Ordering::Relaxed)
    }
}

impl Read for Text {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.stream.read(buffer)
    }
}

struct Bounded {
    stream: Stream,
    decoded: u64,
    file_size: u64,
    limits: Limits,
}

impl Bounded {
    fn boxed(stream: Stream, file_size: u64, options: &ReadOptions) -> Stream {
        Box::new(Bounded { stream, decoded: 0, file_size, limits: options.limits })
    }
}

impl Read for Bounded {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.stream.read(buffer)?;
        self.decoded += count as u64;
        let outcome = self.limits.check_unpacked(self.decoded, self.file_size);
        outcome.map(|()| count).map_err(|cause| io::Error::new(ErrorKind::FileTooLarge, cause))
    }
}

/// Where the text starts, if the decoder passes it on unchanged.
fn start_of_utf8(head: &[u8]) -> Option<u64> {
    let (encoding, mark_length) = Encoding::for_bom(head).unwrap_or((UTF_8, 0));
    (encoding == UTF_8).then_some(mark_length as u64)
}

fn refuse_unsupported(head: &[u8]) -> io::Result<()> {
    let cause = match head {
        [b'P', b'K', 3, 4, ..] => "it is a zip archive; unpack it first",
        [0xFD, b'7', b'z', b'X', b'Z', ..] => "it is compressed with xz; only gzip and zstd are read",
        [b'B', b'Z', b'h', b'1'..=b'9', ..] => "it is compressed with bzip2; only gzip and zstd are read",
        _ => return Ok(()),
    };
    Err(io::Error::other(cause))
}

struct Counted {
    file: File,
    job: Weak<Job>,
}

impl Read for Counted {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.file.read(buffer)?;
        if let Some(job) = self.job.upgrade() {
            job.check().map_err(io::Error::other)?;
            job.advance(count as u64);
        }
        Ok(count)
    }
}

/// Turns a stream that stops short into one that ends, so that readers keep what came before.
struct Decompressed {
    decoder: Stream,
    format: &'static str,
    cut_off: Arc<AtomicBool>,
}

impl Read for Decompressed {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self.decoder.read(buffer) {
            Err(error) if error.kind() == ErrorKind::UnexpectedEof => {
                self.cut_off.store(true, Ordering::Relaxed);
                Ok(0)
            }
            Err(error) if error.raw_os_error().is_none() && error.kind() != ErrorKind::FileTooLarge => {
                Err(io::Error::other(format!("its {} data is damaged ({error})", self.format)))
            }
            other => other,
        }
    }
}
