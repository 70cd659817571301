//! Chooses among a folder's name maps. Ids restart in every program, so two maps are never merged.

use std::collections::BTreeSet;
use std::path::PathBuf;

use tilescope_formats::pypto::NameMap;
use tilescope_model::wording::{counted, listed};
use tilescope_model::{Code, Finding, FunctionId, Run};

use crate::find::File;

#[derive(Default)]
pub(super) struct NameMaps(pub Vec<(File, NameMap)>);

impl NameMaps {
    /// Names the run's functions. Returns the map that was used.
    pub fn apply(&self, run: &mut Run, findings: &mut Vec<Finding>) -> Option<PathBuf> {
        let mut ids = BTreeSet::new();
        run.slices.function.iter().flatten().for_each(|&id| _ = ids.insert(id));
        let chosen = self.choose(&ids, findings);
        if let Some((_, map)) = chosen {
            run.function_names.extend(map.names.clone());
        }
        let unnamed = ids.iter().filter(|id| !run.function_names.contains_key(id)).count();
        if unnamed > 0 {
            let (reason, file) = match chosen {
                Some((file, _)) => ("the name map does not list them", file.source.path()),
                None => ("no `name_map*.json` for kernels is beside the records", &*run.file),
            };
            let message = format!("{} shown by number, because {reason}.", counted(unnamed, "function"));
            let finding = Finding::new(Code::MissingNames, message).in_file(file).counting(unnamed);
            findings
                .push(finding.remedy("Put the `name_map*.json` of this program in the same folder as the records."));
        }
        chosen.map(|(file, _)| file.source.path().to_owned())
    }

    /// The map that names the most of `ids`, and the newest of those.
    fn choose(&self, ids: &BTreeSet<FunctionId>, findings: &mut Vec<Finding>) -> Option<&(File, NameMap)> {
        let maps: Vec<_> = self.0.iter().filter(|(_, map)| !map.names_host_callables).collect();
        let coverage = |map: &NameMap| ids.iter().filter(|id| map.names.contains_key(id)).count();
        let chosen = *maps.iter().max_by_key(|(file, map)| (coverage(map), file.source.modified()))?;
        if maps.len() > 1 {
            let differs = |map: &NameMap| ids.iter().any(|id| map.names.get(id) != chosen.1.names.get(id));
            let names: Vec<String> = maps.iter().map(|(file, _)| file.name()).collect();
            let outcome = match maps.iter().any(|(_, map)| differs(map)) {
                true => format!("They disagree; {} was used, as the newest that names the most", chosen.0.name()),
                false => "They agree on this run's functions".to_owned(),
            };
            let message = format!("There are {}: {}. {outcome}.", counted(maps.len(), "name map"), listed(&names, 4));
            let finding = Finding::new(Code::SeveralNameMaps, message).in_file(chosen.0.source.path());
            let remedy = "Remove the stale ones, or give the records file and the right map as two paths.";
            findings.push(finding.counting(maps.len()).remedy(remedy));
        }
        Some(chosen)
    }
}
