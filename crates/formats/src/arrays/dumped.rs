//! The bytes of a dumped tensor. They are read one tensor at a time, so a dump may be far larger than the memory.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use tilescope_model::device::ArgumentDump;

use crate::input::describe;
use crate::{Error, Result};

pub(crate) const USUAL_BYTES_FILE: &str = "args.bin";

/// Where the bytes usually are, if this is the listing of an argument dump.
pub fn dumped_bytes_beside(listing: &Path) -> Option<PathBuf> {
    crate::plain_name(listing).starts_with("args_dump").then(|| listing.with_file_name(USUAL_BYTES_FILE))
}

pub fn read_dumped_bytes(dump: &ArgumentDump, offset: u64, size: usize) -> Result<Vec<u8>> {
    let path = dump.bytes_file.as_ref().ok_or_else(|| Error::new(&dump.file, "its `args.bin` is missing"))?;
    let read = || -> io::Result<Vec<u8>> {
        let mut file = File::open(path)?;
        file.seek(SeekFrom::Start(offset))?;
        let mut bytes = vec![0; size];
        file.read_exact(&mut bytes)?;
        Ok(bytes)
    };
    read().map_err(|error| Error::new(path, describe(&error)))
}
