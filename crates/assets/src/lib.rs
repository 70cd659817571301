//! The built page and the examples, embedded so that the binary is the whole product.

use std::io;
use std::path::Path;

use include_dir::{Dir, include_dir};

pub const PAGE: &str = include_str!("../../../web/index.html");
pub const SCRIPT: &str = include_str!(concat!(env!("OUT_DIR"), "/app.js"));
pub const STYLES: &str = include_str!(concat!(env!("OUT_DIR"), "/app.css"));

static EXAMPLES: Dir = include_dir!("$CARGO_MANIFEST_DIR/../../examples");

pub fn write_examples(folder: &Path) -> io::Result<()> {
    EXAMPLES.extract(folder)
}
