//! Prepares what the binary embeds: the page, and the files that `embedded.txt` lists.

mod files;
mod page;

use std::env;
use std::path::PathBuf;
use std::process::ExitCode;

fn main() -> ExitCode {
    let out = PathBuf::from(env::var_os("OUT_DIR").unwrap_or_default());
    if let Err(error) = files::write_table(&out) {
        eprintln!("Cannot list the embedded files: {error}");
        return ExitCode::FAILURE;
    }
    if let Err(error) = page::write_bundle(&out) {
        eprintln!("Cannot build tilescope's page: {error}");
        eprintln!(
            "It needs Node.js 20.19 or later with npm, or {} set to a folder with app.js and app.css.",
            page::PREBUILT
        );
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}
