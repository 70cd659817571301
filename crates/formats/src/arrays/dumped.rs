//! The bytes of a dumped tensor. They are read one tensor at a time, so a dump may be far larger than the memory.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};

use tilescope_model::device::ArgumentDump;

use crate::input::describe;
use crate::{Error, Result};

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
