//! The built page, the examples and the collectors, embedded so that the binary is the whole product.

use std::path::Path;
use std::{fs, io};

pub const PAGE: &str = include_str!("../../../web/index.html");
pub const SCRIPT: &str = include_str!(concat!(env!("OUT_DIR"), "/app.js"));
pub const STYLES: &str = include_str!(concat!(env!("OUT_DIR"), "/app.css"));

/// Each path in `embedded.txt`, with its content.
static FILES: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/files.rs"));
const STARTUP: &str = include_str!("../../../python/startup/sitecustomize.py");

/// Fills a folder that is to go first on `PYTHONPATH`.
pub fn write_collectors(folder: &Path) -> io::Result<()> {
    write_files_under("python/", folder)?;
    fs::write(folder.join("sitecustomize.py"), STARTUP)
}

pub fn write_examples(folder: &Path) -> io::Result<()> {
    write_files_under("examples/", folder)
}

fn write_files_under(prefix: &str, folder: &Path) -> io::Result<()> {
    for (path, content) in FILES {
        let Some(relative_path) = path.strip_prefix(prefix) else { continue };
        let destination = folder.join(relative_path);
        fs::create_dir_all(destination.parent().unwrap_or(folder))?;
        fs::write(destination, content)?;
    }
    Ok(())
}
