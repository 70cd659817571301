//! The functions' names in a build's `kernel_config.py`. PyPTO writes a name map only beside times or a task graph.
//!
//! ```text
//! {"func_id": 0, "name": "rms_norm", "source": …, "core_type": "aiv"},
//! ```

use std::collections::BTreeMap;

use tilescope_model::FunctionId;

use crate::{Result, Source};

pub(super) const NAME: &str = "kernel_config.py";

fn function_in(line: &str) -> Option<(FunctionId, String)> {
    let id = line.split_once("\"func_id\":")?.1.split(',').next()?.trim().parse().ok()?;
    let name = line.split_once("\"name\":")?.1.split('"').nth(1)?;
    Some((FunctionId(id), name.to_owned()))
}

pub(super) fn read_function_names(source: &Source) -> Result<BTreeMap<FunctionId, String>> {
    let mut names = BTreeMap::new();
    source.for_each_line(|line| names.extend(function_in(line)))?;
    Ok(names)
}
