//! `name_map*.json`: the names of one program's functions.

use std::collections::BTreeMap;

use tilescope_model::{Finding, FunctionId};

use crate::json::{self, Int};
use crate::{Result, Source};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct NameMap {
    /// A map of level 3 or above names host callables, whose ids have nothing to do with kernels'.
    pub names_host_callables: bool,
    pub names: BTreeMap<FunctionId, String>,
}

pub fn read_name_map(source: &Source, findings: &mut Vec<Finding>) -> Result<NameMap> {
    let mut map = NameMap::default();
    let mut has_names = false;
    let ending = json::read_document(source, findings, |stream| {
        stream.object(|stream, key| match key {
            "level" => {
                stream.value::<Option<Int>>().map(|level| map.names_host_callables = level.is_some_and(|it| it.0 > 2))
            }
            "callable_id_to_name" => {
                has_names = true;
                stream.object(|stream, id| {
                    let id =
                        id.trim().parse().map_err(|_| stream.invalid(format!("`{id:.40}` is not a function id")))?;
                    let name = stream.value::<Option<String>>()?.filter(|name| !name.is_empty());
                    map.names.extend(name.map(|name| (FunctionId(id), name)));
                    Ok(())
                })
            }
            _ => stream.skip(),
        })
    })?;
    if has_names { Ok(map) } else { Err(source.error(ending.explain("it has no `callable_id_to_name`"))) }
}
