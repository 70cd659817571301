//! Turns `embedded.txt` into a table of paths and contents. The compiler then watches each file itself.

use std::path::Path;
use std::{fs, io};

const LIST: &str = "embedded.txt";

pub fn write_table(out: &Path) -> io::Result<()> {
    println!("cargo::rerun-if-changed={LIST}");
    let mut table = String::from("&[\n");
    for path in fs::read_to_string(LIST)?.lines() {
        if path.is_empty() || path.starts_with('#') {
            continue;
        }
        let location = format!(r#"concat!(env!("CARGO_MANIFEST_DIR"), "/../../", {path:?})"#);
        table += &format!("    ({path:?}, include_bytes!({location})),\n");
    }
    table += "]\n";
    fs::write(out.join("files.rs"), table)
}
