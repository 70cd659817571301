//! The folder in which a capture keeps the arguments of a build's first call.

use std::collections::BTreeMap;

use serde::Deserialize;

use crate::{Result, Source};

pub const SAVED_CALL_FOLDER: &str = "call_arguments";
pub const SAVED_CALL_LISTING: &str = "arguments.json";
const VERSION: u32 = 1;

#[derive(Deserialize)]
struct Listing {
    version: u32,
    #[serde(default)]
    left_out: BTreeMap<String, Vec<usize>>,
}

/// The shapes of the arguments that have no file, by name.
pub fn read_left_out(source: &Source) -> Result<BTreeMap<String, Vec<usize>>> {
    let Listing { version, left_out } = serde_json::from_str(&source.text()?.0).map_err(|error| source.error(error))?;
    source.require_version(version, VERSION)?;
    Ok(left_out)
}
