//! The files around the records. Any can be missing or broken, and the timeline still opens.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::Arc;

use tilescope_model::device::{ArgumentDump, DeviceRecords};
use tilescope_model::wording::listed;
use tilescope_model::{Code, Finding, FunctionId, Run};

use super::name_maps::NameMaps;
use super::{functions, pmu};
use crate::producer::{File, FileKind, GraphFile, OUTPUTS, RunContent, RunFiles};
use crate::producers::pypto_runtime::argument_dump::{identify_tensors, read_argument_dump};
use crate::producers::pypto_runtime::deps::read_tasks;
use crate::producers::pypto_runtime::dispatch::{DispatchIdentity, read_dispatch_identity, read_dispatch_program};
use crate::producers::pypto_runtime::edges::read_graph;
use crate::producers::pypto_runtime::host_log::{HostLog, read_host_log};
use crate::producers::pypto_runtime::host_phases::{HostPhases, read_host_phases};
use crate::producers::pypto_runtime::name_map::read_name_map;
use crate::producers::pypto_runtime::pmu::{PmuTable, read_pmu};
use crate::producers::pypto_runtime::scope_statistics::read_scope_statistics;
use crate::producers::pypto_runtime::{kernel_config, kinds};
use crate::{Result, Source};

#[derive(Default)]
pub(super) struct Companions {
    graph: Option<Arc<GraphFile>>,
    name_maps: NameMaps,
    pmu: Option<(File, PmuTable)>,
    host_phases: Option<HostPhases>,
    host_log: HostLog,
    program: Option<String>,
    identity: Option<DispatchIdentity>,
}

struct Reader<'a> {
    files: &'a [File],
    content: RunContent,
}

impl Reader<'_> {
    fn all(&self, kind: &FileKind) -> Vec<File> {
        let files: Vec<File> = self.files.iter().filter(|file| file.kind == kind).cloned().collect();
        let is_any_named = files.iter().any(|file| file.is_named);
        files.into_iter().filter(|file| file.is_named == is_any_named).collect()
    }

    fn read<T>(&mut self, file: &File, read: impl FnOnce(&Source, &mut Vec<Finding>) -> Result<T>) -> Option<T> {
        read(&file.source, &mut self.content.findings).map_err(|error| self.content.errors.push(error)).ok()
    }

    /// Of several, takes the one with the producer's own name for it, or else the newest.
    fn read_one<T>(
        &mut self,
        kind: &FileKind,
        usual_name: &str,
        read: impl FnOnce(&Source, &mut Vec<Finding>) -> Result<T>,
    ) -> Option<(File, T)> {
        let files = self.all(kind);
        let is_usual = |file: &File| file.name().starts_with(usual_name);
        let file =
            files.iter().max_by_key(|file| (file.name() == usual_name, is_usual(file), file.source.modified()))?;
        if files.len() > 1 && !is_usual(file) {
            let names: Vec<String> = files.iter().map(File::name).collect();
            let noun = kind.noun;
            let message = format!("{} could each be this run's {noun}; the newest was used.", listed(&names, 4));
            let finding = Finding::new(Code::SeveralFiles, message).in_file(file.source.path()).counting(files.len());
            self.content.findings.push(finding.remedy("To choose, give the records file and that one as two paths."));
        }
        let value = self.read(file, read)?;
        self.content.used.push(file.source.path().to_owned());
        Some((file.clone(), value))
    }

    fn read_dump(&mut self, graph: Option<&GraphFile>) -> Option<ArgumentDump> {
        let (_, mut dump) = self.read_one(&kinds::ARGUMENT_DUMP, kinds::ARGUMENT_DUMP_NAME, read_argument_dump)?;
        if let Some(graph) = graph {
            self.content.errors.extend(identify_tensors(&mut dump, &graph.source).err());
        }
        Some(dump)
    }
}

fn names_in_build(files: &RunFiles) -> Option<BTreeMap<FunctionId, String>> {
    let outputs = PathBuf::from_iter(files.place.build());
    let config = outputs.parent().filter(|_| outputs.ends_with(OUTPUTS))?.join(kernel_config::NAME);
    kernel_config::read_function_names(&files.main_file()?.source.beside(&config).ok()?).ok()
}

fn functions_in(graph: Option<&GraphFile>, device: &DeviceRecords) -> BTreeSet<FunctionId> {
    let mut ids = BTreeSet::new();
    for task in graph.iter().flat_map(|graph| graph.tasks.tasks()) {
        ids.extend(task.kernels.unwrap_or_default().0.into_iter().flatten());
    }
    ids.extend(device.dump.iter().flat_map(|dump| &dump.records).flat_map(|record| &record.functions));
    ids.extend(device.pmu.iter().flat_map(|pmu| &pmu.functions).filter_map(|(function, ..)| *function));
    ids
}

impl Companions {
    pub fn read(files: &RunFiles) -> (Companions, RunContent) {
        let mut reader = Reader { files: &files.companions, content: RunContent::default() };
        let graph = reader.read_one(&kinds::DEPS, kinds::DEPS_NAME, read_tasks);
        let mut companions = Companions {
            graph: graph.map(|(file, tasks)| Arc::new(GraphFile::new(file.source, tasks, read_graph))),
            pmu: reader.read_one(&kinds::PMU, kinds::PMU_NAME, read_pmu),
            host_phases: reader
                .read_one(&kinds::HOST_PHASES, "host_phase_records.jsonl", read_host_phases)
                .map(|it| it.1),
            program: reader
                .read_one(&kinds::DISPATCH_PROGRAM, kinds::DISPATCH_PROGRAM_NAME, read_dispatch_program)
                .and_then(|it| it.1),
            identity: reader
                .read_one(&kinds::DISPATCH_IDENTITY, kinds::DISPATCH_IDENTITY_NAME, read_dispatch_identity)
                .map(|it| it.1),
            ..Companions::default()
        };
        for file in reader.all(&kinds::NAME_MAP) {
            companions.name_maps.0.extend(reader.read(&file, read_name_map).map(|map| (file.clone(), map)));
        }
        for file in reader.all(&kinds::HOST_LOG) {
            let read = reader.read(&file, |source, _| read_host_log(source, &mut companions.host_log));
            reader.content.used.extend(read.map(|()| file.source.path().to_owned()));
        }
        let device = DeviceRecords {
            dump: reader.read_dump(companions.graph.as_deref()),
            scopes: reader
                .read_one(&kinds::SCOPE_STATISTICS, kinds::SCOPE_STATISTICS_NAME, read_scope_statistics)
                .map(|it| it.1),
            pmu: companions.pmu.as_ref().map(|(file, table)| table.totals(file.path())),
            ..DeviceRecords::default()
        };
        if device.file().is_some() && companions.name_maps.0.is_empty() {
            reader.content.function_names = names_in_build(files).unwrap_or_default();
        }
        let group = companions.identity.as_ref().and_then(DispatchIdentity::group);
        let content = RunContent { graph: companions.graph.clone(), group, device, ..reader.content };
        (companions, content)
    }

    /// Gives the runs their names, counters and place on the host's clock.
    pub fn complete(self, runs: &mut [Run], content: &mut RunContent) -> Vec<Finding> {
        let (graph, is_only_run) = (self.graph.as_deref(), runs.len() == 1);
        let mut findings = Vec::new();
        if runs.is_empty()
            && let Some((file, names)) =
                self.name_maps.for_functions(&functions_in(graph, &content.device), &mut findings)
        {
            content.used.push(file);
            content.function_names = names;
        }
        for run in runs.iter_mut() {
            let (is_foreign, finding) = graph.map(|graph| functions::assign(run, graph)).unwrap_or_default();
            content.with_foreign_graph.extend(is_foreign.then(|| run.name.clone()));
            findings.extend(finding.map(|finding| finding.in_run(&run.name)));
        }
        if let Some((file, table)) = self.pmu {
            findings.extend(pmu::attach(runs, table).map(|finding| finding.in_file(file.source.path())));
        }
        for run in runs {
            let mut own = Vec::from_iter(functions::missing_deps(run, graph));
            run.program.clone_from(&self.program);
            // A map that lies beside another run's graph is that run's too.
            if !content.with_foreign_graph.contains(&run.name) {
                content.used.extend(self.name_maps.apply(run, &mut own));
            }
            // A merged trace has put the host on its own axis, and no longer knows the host's clock.
            if !run.is_derived {
                self.host_phases.iter().for_each(|phases| phases.add_to(run));
                run.host_link =
                    run.host_link.or_else(|| self.host_log.link(run, self.identity.as_ref()).filter(|_| is_only_run));
            }
            findings.extend(own.into_iter().map(|finding| finding.in_run(&run.name)));
        }
        findings
    }
}
