//! Files that are written appear whole or not at all.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::Path;

use crate::find::folder_of;

pub(crate) fn write_whole(path: &Path, write: impl FnOnce(&mut BufWriter<&File>) -> io::Result<()>) -> io::Result<()> {
    fs::create_dir_all(folder_of(path))?;
    // Unlike the library's own files, this one gets the usual permissions.
    let partial = tempfile::Builder::new().make_in(folder_of(path), |path| File::create_new(path))?;
    let mut writer = BufWriter::new(partial.as_file());
    write(&mut writer).and_then(|()| writer.flush())?;
    drop(writer);
    partial.persist(path).map(drop).map_err(|failure| failure.error)
}
