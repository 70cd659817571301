//! The built page, the examples and the collectors, embedded so that the binary is the whole product.

use std::io;
use std::path::Path;

use include_dir::{Dir, include_dir};

pub const PAGE: &str = include_str!("../../../web/index.html");
pub const SCRIPT: &str = include_str!(concat!(env!("OUT_DIR"), "/app.js"));
pub const STYLES: &str = include_str!(concat!(env!("OUT_DIR"), "/app.css"));

static EXAMPLES: Dir = include_dir!("$CARGO_MANIFEST_DIR/../../examples");

static COLLECTORS: Dir = include_dir!("$CARGO_MANIFEST_DIR/../../python/tilescope");
const STARTUP: &str = include_str!("../../../python/startup/sitecustomize.py");

/// Fills a folder that is to go first on `PYTHONPATH`.
pub fn write_collectors(folder: &Path) -> io::Result<()> {
    std::fs::create_dir(folder.join("tilescope"))?;
    COLLECTORS.extract(folder.join("tilescope"))?;
    std::fs::write(folder.join("sitecustomize.py"), STARTUP)
}

pub fn write_examples(folder: &Path) -> io::Result<()> {
    EXAMPLES.extract(folder)
}
