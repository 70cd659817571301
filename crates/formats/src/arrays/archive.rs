//! Zip archives, as NumPy and PyTorch write them.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Read};

use flate2::CrcReader;
use flate2::read::DeflateDecoder;
use rawzip::{CompressionMethod, FileReader, RECOMMENDED_BUFFER_SIZE, ZipArchive, ZipArchiveEntryWayfinder};

use super::{Reading, damaged};

struct Entry {
    place: ZipArchiveEntryWayfinder,
    method: CompressionMethod,
    checksum: u32,
}

pub(super) struct Archive {
    zip: ZipArchive<FileReader>,
    entries: BTreeMap<String, Entry>,
}

/// Reading it to its end tests its checksum.
pub(super) struct Member<'a> {
    /// As the archive states it.
    pub size: u64,
    checksum: u32,
    content: CrcReader<Box<dyn Read + 'a>>,
}

impl Read for Member<'_> {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        let count = self.content.read(into)?;
        // PyTorch can be told to leave its checksums at 0.
        if count == 0 && !into.is_empty() && ![0, self.content.crc().sum()].contains(&self.checksum) {
            return Err(io::Error::other("a checksum is wrong"));
        }
        Ok(count)
    }
}

impl Archive {
    /// `writer` says what should have written it.
    pub fn open(file: File, writer: &str) -> Reading<Archive> {
        let mut buffer = vec![0; RECOMMENDED_BUFFER_SIZE];
        let zip =
            ZipArchive::from_file(file, &mut buffer).map_err(|_| format!("it is cut off, or is not what {writer}"))?;
        let mut entries = BTreeMap::new();
        let mut listing = zip.entries(&mut buffer);
        while let Some(own) = listing.next_entry().map_err(damaged)? {
            let entry = Entry { place: own.wayfinder(), method: own.compression_method(), checksum: own.crc32() };
            entries.insert(String::from_utf8_lossy(own.file_path().as_bytes()).into_owned(), entry);
        }
        Ok(Archive { zip, entries })
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.entries.keys().map(String::as_str)
    }

    pub fn member(&self, name: &str) -> Reading<Member<'_>> {
        let entry = self.entries.get(name).ok_or_else(|| damaged(format!("it lacks {name}")))?;
        let stored = self.zip.get_entry(entry.place).map_err(damaged)?.reader();
        let content: Box<dyn Read> = match entry.method {
            CompressionMethod::STORE => Box::new(stored),
            CompressionMethod::DEFLATE => Box::new(DeflateDecoder::new(stored)),
            _ => return Err(format!("its {name} is neither stored nor deflated")),
        };
        let size = entry.place.uncompressed_size_hint();
        Ok(Member { size, checksum: entry.checksum, content: CrcReader::new(content) })
    }
}
