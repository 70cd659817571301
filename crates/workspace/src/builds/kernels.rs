//! Questions about Triton's kernels and their launches.

use std::collections::BTreeMap;

use rayon::prelude::*;
use serde::Serialize;
use tilescope_analysis::kernels::{
    Jitted, KernelDetails, KernelRow, LaunchFilter, LaunchPage, LineTable, TuningReport,
};
use tilescope_model::wording::listed;
use tilescope_model::{Finding, Provenance};
use ts_rs::TS;

use super::{KernelRef, Selection};
use crate::{QueryError, Workspace};

const NO_KERNELS: &str = "there is no Triton trace or cache. Triton keeps its kernels in `~/.triton/cache`; \
                          for other compilers, see `tilescope passes`";

#[derive(Clone, Debug, Serialize, TS)]
pub struct KernelList {
    pub kernels: Vec<KernelRow>,
}

#[derive(Clone, Debug, Default)]
pub struct KernelsQuery {
    pub selection: Selection,
    /// Text that the name, the hash or the variant must contain, in any case.
    pub filter: Option<String>,
    pub wants_lines: bool,
    /// Conditions on the launches to list, and the most to list for each kernel.
    pub launches: Option<(String, usize)>,
}

#[derive(Debug, Serialize)]
pub struct Kernels {
    pub provenance: Provenance,
    pub kernels: Vec<ListedKernel>,
    pub tunings: Vec<TuningReport>,
    #[serde(skip)]
    pub findings: Vec<Finding>,
}

#[derive(Debug, Serialize)]
pub struct ListedKernel {
    #[serde(flatten)]
    pub row: KernelRow,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub details: Option<KernelDetails>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub launch_table: Option<LaunchPage>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line_map: Option<LineTable>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub inlined_at: Option<LineTable>,
}

/// As TritonParse's `info` counts: by name.
#[derive(Debug, Serialize)]
pub struct Info {
    pub kernels: Vec<NamedKernel>,
    /// Those of the chosen name that pass the filter.
    pub launches: Option<Vec<NumberedLaunch>>,
    #[serde(skip)]
    pub findings: Vec<Finding>,
}

#[derive(Debug, Serialize)]
pub struct NamedKernel {
    pub name: String,
    pub launches: usize,
}

#[derive(Debug, Serialize)]
pub struct NumberedLaunch {
    /// Among those of its name, and in its file; both from 0.
    pub id: usize,
    pub line: u32,
    pub rank: Option<u32>,
    pub grid: Option<Vec<i64>>,
}

impl Workspace {
    pub(crate) fn jitted(&self, kernel: &KernelRef) -> Result<Jitted<'_>, QueryError> {
        self.kernel(kernel)?.jitted().ok_or(QueryError::Unavailable(NO_KERNELS.into()))
    }

    pub(crate) fn kernel_list(&self, build: &str) -> Result<KernelList, QueryError> {
        let kernels = self.build(build)?.1.kernel_rows();
        if kernels.is_empty() { Err(QueryError::Unavailable(NO_KERNELS.into())) } else { Ok(KernelList { kernels }) }
    }

    pub(super) fn select_jitted(&self, selection: &Selection) -> Result<Vec<Jitted<'_>>, QueryError> {
        let kernels = if self.builds.is_empty() { Vec::new() } else { self.select_kernels(selection)? };
        let jitted = Vec::from_iter(kernels.into_iter().filter_map(|it| it.1.jitted()));
        if jitted.is_empty() { Err(QueryError::Unavailable(NO_KERNELS.into())) } else { Ok(jitted) }
    }

    pub fn kernels(&self, query: &KernelsQuery) -> Result<Kernels, QueryError> {
        let (chosen, build) = (self.select_jitted(&query.selection)?, query.selection.build.as_deref());
        if let Some((conditions, _)) = &query.launches {
            LaunchFilter::check(conditions, &chosen).map_err(QueryError::Invalid)?;
        }
        let filter = query.filter.as_deref().unwrap_or_default().to_lowercase();
        let mut answer = Kernels {
            provenance: Provenance::Recorded,
            kernels: Vec::new(),
            tunings: Vec::new(),
            findings: self.build_findings(build),
        };
        for own in chosen.chunk_by(|a, b| a.kernel.open.name == b.kernel.open.name) {
            let (open, by_position) =
                (own[0].kernel.open, BTreeMap::from_iter(own.iter().map(|it| (it.kernel.position, it))));
            let is_found = |row: &KernelRow| {
                [&row.name[..], &row.variant, row.hash.as_deref().unwrap_or_default()]
                    .iter()
                    .any(|it| it.to_lowercase().contains(&filter))
            };
            let rows = open
                .kernel_rows()
                .into_par_iter()
                .filter(is_found)
                .filter_map(|row| Some((*by_position.get(&row.compilation)?, row)));
            let kernels: Vec<_> = rows
                .map(|(kernel, row)| described(kernel, row, query))
                .collect::<Result<_, _>>()
                .map_err(QueryError::Invalid)?;
            answer.tunings.extend(
                open.tunings().into_iter().filter(|tuning| kernels.iter().any(|it| it.row.name == tuning.name)),
            );
            answer.kernels.extend(kernels);
            answer.provenance =
                Some(open.build.provenance).filter(|&it| it != Provenance::Recorded).unwrap_or(answer.provenance);
        }
        Ok(answer)
    }

    pub fn info(&self, name: Option<&str>, conditions: &str) -> Result<Info, QueryError> {
        let all = self.select_jitted(&Selection::default())?;
        let mut counts = BTreeMap::<String, usize>::new();
        all.iter().for_each(|it| *counts.entry(it.kernel.name.clone()).or_default() += it.jit.launches.len());
        let launches_of = |name: &str| {
            if !counts.contains_key(name) {
                let mut names = Vec::from_iter(counts.keys());
                names.sort_by_key(|it| !it.to_lowercase().contains(&name.to_lowercase()));
                return Err(format!("no kernel is called `{name}`; found {}", listed(&names, 8)));
            }
            LaunchFilter::check(conditions, all.iter().filter(|jitted| jitted.kernel.name == name))?;
            let (mut launches, mut earlier) = (Vec::new(), 0);
            for it in all.iter().filter(|it| it.kernel.name == name) {
                launches.extend(it.filtered(conditions)?.into_iter().map(|at| {
                    let launch = it.jit.launches[at];
                    NumberedLaunch {
                        id: earlier + at,
                        line: launch.line - 1,
                        rank: it.jit.rank,
                        grid: it.kernel.open.build.values.parsed(launch.fields, "grid"),
                    }
                }));
                earlier += it.jit.launches.len();
            }
            Ok(launches)
        };
        let launches = name.map(launches_of).transpose().map_err(QueryError::Invalid)?;
        counts.retain(|own, _| name.is_none_or(|name| name == own));
        let kernels = counts.into_iter().map(|(name, launches)| NamedKernel { name, launches }).collect();
        Ok(Info { kernels, launches, findings: self.build_findings(None) })
    }
}

fn described(kernel: &Jitted, row: KernelRow, query: &KernelsQuery) -> Result<ListedKernel, String> {
    let (line_map, inlined_at) = query.wants_lines.then(|| kernel.line_tables().into()).unzip();
    let launch_table =
        query.launches.as_ref().map(|(conditions, most)| kernel.launch_page(conditions, 0..*most)).transpose()?;
    Ok(ListedKernel {
        row,
        details: query.selection.kernel.is_some().then(|| kernel.details()),
        launch_table,
        line_map,
        inlined_at,
    })
}
