//! Chooses among a folder's name maps. Ids restart in every program, so two maps are never merged, and one that shows
//! signs of being another program's is not believed.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use tilescope_model::kernel_names::{CUBE_ENDING, VECTOR_ENDING, without_spmd};

use tilescope_model::wording::{counted, listed};
use tilescope_model::{Code, Engine, Finding, FunctionId, Run, Severity};

use crate::producer::File;
use crate::producers::pypto_runtime::name_map::NameMap;

const REMEDY: &str = "Put the `name_map*.json` of this program in the same folder as the records.";

#[derive(Default)]
pub(super) struct NameMaps(pub Vec<(File, NameMap)>);

impl NameMaps {
    /// Names the run's functions. Returns the map that was used.
    pub fn apply(&self, run: &mut Run, findings: &mut Vec<Finding>) -> Option<PathBuf> {
        let uses = run.slices.iter().filter_map(|slice| Some((slice.function?, run.core(slice.core).engine)));
        let uses: BTreeSet<_> = uses.collect::<rustc_hash::FxHashSet<_>>().into_iter().collect();
        let ids: BTreeSet<FunctionId> = uses.iter().map(|(id, _)| *id).collect();
        let Some((file, map)) = self.choose(&ids, findings) else {
            let unnamed = ids.iter().filter(|id| !run.function_names.contains_key(id)).count();
            let message = format!(
                "{} shown by number, because no `name_map*.json` for kernels is beside the records.",
                counted(unnamed, "function")
            );
            findings.extend((unnamed > 0).then(|| {
                Finding::new(Code::MissingNames, message).in_file(&run.file).counting(unnamed).remedy(REMEDY)
            }));
            return None;
        };
        let mismatch =
            |message: String| Finding::new(Code::NameMapMismatch, message).in_file(file.source.path()).remedy(REMEDY);
        if let Some(reason) = uses.iter().find_map(|&(id, engine)| contradiction(run, id, engine, map.names.get(&id)?))
        {
            findings.push(mismatch(format!("The name map is of another program, and was not used: {reason}.")));
            return None;
        }
        run.function_names.extend(map.names.clone());
        let unnamed = ids.iter().filter(|id| !run.function_names.contains_key(id)).count();
        let message = format!(
            "The name map lacks {} that ran, so it may be another program's, and its names wrong.",
            counted(unnamed, "function")
        );
        findings.extend((unnamed > 0).then(|| mismatch(message).counting(unnamed)));
        Some(file.source.path().to_owned())
    }

    /// For files that have no run: the map for these functions, and its names.
    pub fn for_functions(
        &self,
        ids: &BTreeSet<FunctionId>,
        findings: &mut Vec<Finding>,
    ) -> Option<(PathBuf, BTreeMap<FunctionId, String>)> {
        self.choose(ids, findings).map(|(file, map)| (file.source.path().to_owned(), map.names.clone()))
    }

    /// The map that names the most of `ids` and the fewest others, and the newest of those.
    fn choose(&self, ids: &BTreeSet<FunctionId>, findings: &mut Vec<Finding>) -> Option<&(File, NameMap)> {
        let maps: Vec<_> = self.0.iter().filter(|(_, map)| !map.names_host_callables).collect();
        let coverage = |map: &NameMap| ids.iter().filter(|id| map.names.contains_key(id)).count();
        let chosen = *maps
            .iter()
            .max_by_key(|(file, map)| (coverage(map), usize::MAX - map.names.len(), file.source.modified()))?;
        if maps.len() > 1 {
            let differs = |map: &NameMap| ids.iter().any(|id| map.names.get(id) != chosen.1.names.get(id));
            let names: Vec<String> = maps.iter().map(|(file, _)| file.name()).collect();
            let (severity, outcome) = match maps.iter().any(|(_, map)| differs(map)) {
                true => (
                    Severity::Warning,
                    format!("They disagree; {} was used, as the newest that fits best", chosen.0.name()),
                ),
                false => (Severity::Note, "They agree on this run's functions".to_owned()),
            };
            let message = format!("There are {}: {}. {outcome}.", counted(maps.len(), "name map"), listed(&names, 4));
            let finding =
                Finding { severity, ..Finding::new(Code::SeveralNameMaps, message).in_file(chosen.0.source.path()) };
            let remedy = "Remove the stale ones, or give the records file and the right map as two paths.";
            findings.push(finding.counting(maps.len()).remedy(remedy));
        }
        Some(chosen)
    }
}

/// Why `name` cannot be that of a function that ran on `engine`.
fn contradiction(run: &Run, id: FunctionId, engine: Option<Engine>, name: &str) -> Option<String> {
    match (run.function_names.get(&id), engine) {
        (Some(own), _) if without_spmd(own) != without_spmd(name) => Some(format!("it calls `{own}` `{name}`")),
        (_, Some(Engine::Aiv)) if name.ends_with(CUBE_ENDING) => {
            Some(format!("`{name}` would have run on a vector core"))
        }
        (_, Some(Engine::Aic)) if name.ends_with(VECTOR_ENDING) => {
            Some(format!("`{name}` would have run on a cube core"))
        }
        _ => None,
    }
}
