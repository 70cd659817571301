//! `info`: launches counted by name, as TritonParse does.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Serialize;
use tilescope_analysis::kernels::LaunchFilter;
use tilescope_model::Job;
use tilescope_model::wording::listed;

use crate::{Reply, RequestError, Selection, Workspace};

#[derive(Debug, Serialize, JsonSchema)]
pub struct Info {
    pub kernels: Vec<NamedKernel>,
    /// Those of the chosen name that pass the filter.
    pub launches: Option<Vec<NumberedLaunch>>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct NamedKernel {
    pub name: String,
    pub launches: usize,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct NumberedLaunch {
    /// Among those of its name, and in its file; both from 0.
    pub id: usize,
    pub line: u32,
    pub rank: Option<u32>,
    pub grid: Option<Vec<i64>>,
}

pub fn info(
    workspace: &Workspace,
    name: Option<&str>,
    conditions: &str,
    job: &Job,
) -> Result<Reply<Info>, RequestError> {
    let all = workspace.select_triton_kernels(&Selection::default(), job)?;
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
    let launches = name.map(launches_of).transpose().map_err(RequestError::Invalid)?;
    counts.retain(|own, _| name.is_none_or(|name| name == own));
    let kernels = counts.into_iter().map(|(name, launches)| NamedKernel { name, launches }).collect();
    Ok(Reply { answer: Info { kernels, launches }, findings: workspace.build_findings(None) })
}
