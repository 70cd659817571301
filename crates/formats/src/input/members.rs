//! Reads a file of many gzip members or zstd frames one by one, and finds the next after one that is damaged.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Cursor, Read, Seek, SeekFrom};

const GZIP: &[u8] = &[0x1F, 0x8B, 8];
const ZSTD: &[u8] = &[0x28, 0xB5, 0x2F, 0xFD];
/// Stands for a member that was lost, so that it is counted as a damaged line.
const LOST: &[u8] = b"{?\n";

pub(super) struct Members {
    file: BufReader<File>,
    largest: u64,
    member: Cursor<Vec<u8>>,
    is_in_damage: bool,
}

impl Members {
    pub fn new(file: File, largest: u64) -> Members {
        Members { file: BufReader::new(file), largest, member: Cursor::default(), is_in_damage: false }
    }

    fn next(&mut self) -> io::Result<Option<Vec<u8>>> {
        while !self.file.fill_buf()?.is_empty() {
            let (start, mut head, mut bytes) = (self.file.stream_position()?, Vec::new(), Vec::new());
            (&mut self.file).take(4).read_to_end(&mut head)?;
            self.file.seek_relative(-(head.len() as i64))?;
            let outcome = if head.starts_with(GZIP) {
                flate2::bufread::GzDecoder::new(&mut self.file).take(self.largest).read_to_end(&mut bytes)
            } else if head == ZSTD {
                zstd::Decoder::with_buffer(&mut self.file)?.single_frame().take(self.largest).read_to_end(&mut bytes)
            } else {
                Err(io::ErrorKind::InvalidData.into())
            };
            if outcome.is_ok() {
                self.is_in_damage = false;
                return Ok(Some(bytes));
            }
            self.file.seek(SeekFrom::Start(start + 1))?;
            while let rest @ [_, ..] = self.file.fill_buf()? {
                let (found, length) = (memchr::memchr2(GZIP[0], ZSTD[0], rest), rest.len());
                self.file.consume(found.unwrap_or(length));
                if found.is_some() {
                    break;
                }
            }
            if !std::mem::replace(&mut self.is_in_damage, true) {
                return Ok(Some(LOST.into()));
            }
        }
        Ok(None)
    }
}

impl Read for Members {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.member.fill_buf()?.is_empty() {
            let Some(bytes) = self.next()? else { break };
            self.member = Cursor::new(bytes);
        }
        self.member.read(buffer)
    }
}
