//! `kernels`: Triton's kernels, with their launches and tuning.

use std::collections::BTreeMap;

use clap::Args;
use rayon::prelude::*;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tilescope_analysis::kernels::{
    Jitted, KernelDetails, KernelRow, LaunchFilter, LaunchPage, LineTable, TuningReport, report_findings,
};
use tilescope_model::{Job, Provenance, ranked};
use ts_rs::TS;

use crate::sources::kernel_details;
use crate::{InPage, Reply, Request, RequestError, Selection, Workspace};

#[derive(Clone, Debug, Default, Args, Serialize, Deserialize, TS)]
#[serde(default)]
#[ts(optional_fields = nullable)]
pub struct KernelsRequest {
    /// Only this trace or cache
    #[arg(long, value_name = "NAME")]
    pub build: Option<String>,
    /// Describe this kernel, by name, by its number from 1, or by the start of its hash
    #[arg(long, value_name = "KERNEL")]
    pub kernel: Option<String>,
    /// With --kernel, print all its settings too
    #[arg(long, requires = "kernel")]
    #[ts(as = "Option<bool>", optional)]
    pub settings: bool,
    /// Only kernels whose name, hash or variant contains this text, in any case
    #[arg(long, value_name = "TEXT")]
    pub filter: Option<String>,
    /// List the launches; only those that meet conditions such as 'n>=128,x.shape[0]=8'
    #[arg(long, value_name = "CONDITIONS", num_args = 0..=1, default_missing_value = "")]
    pub launches: Option<String>,
    /// Give each line of each stage its source line
    #[arg(long)]
    #[ts(as = "Option<bool>", optional)]
    pub lines: bool,
    /// The most rows in each table. JSON always has all kernels [default: 40; with --json, all]
    #[arg(long, value_name = "N")]
    pub top: Option<usize>,
    /// The window gets the findings of the reports from `summary`, so that its list need not wait for them.
    #[arg(skip = true)]
    #[serde(skip)]
    #[ts(skip)]
    pub wants_findings: bool,
}

#[derive(Clone, Debug, Serialize, JsonSchema, TS)]
pub struct Kernels {
    pub provenance: Provenance,
    pub kernels: Vec<ListedKernel>,
    pub tunings: Vec<TuningReport>,
}

#[derive(Clone, Debug, Serialize, JsonSchema, TS)]
pub struct ListedKernel {
    #[serde(flatten)]
    pub row: KernelRow,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[ts(skip)]
    pub details: Option<KernelDetails>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[ts(skip)]
    pub launch_table: Option<LaunchPage>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[ts(skip)]
    pub line_map: Option<LineTable>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[ts(skip)]
    pub inlined_at: Option<LineTable>,
}

impl Request for KernelsRequest {
    type Answer = Reply<Kernels>;
    const IN_PAGE: InPage<Self> = InPage::Listed {
        what: "lists of kernels",
        list: |workspace| {
            let names = workspace.builds.iter().map(|build| build.files.name.clone());
            names.map(|name| Self { build: Some(name), ..Self::default() }).collect()
        },
    };
    const IS_LONG: bool = true;

    fn answer(&self, workspace: &Workspace, job: &Job) -> Result<Self::Answer, RequestError> {
        let selection = Selection { build: self.build.clone(), kernel: self.kernel.clone(), ..Selection::default() };
        let chosen = workspace.select_triton_kernels(&selection, job)?;
        if let Some(conditions) = &self.launches {
            LaunchFilter::check(conditions, &chosen).map_err(RequestError::Invalid)?;
        }
        let mut answer = Kernels { provenance: Provenance::Recorded, kernels: Vec::new(), tunings: Vec::new() };
        let mut reported = Vec::new();
        for of_build in chosen.chunk_by(|a, b| a.kernel.open.name == b.kernel.open.name) {
            let open = of_build[0].kernel.open;
            let by_position = BTreeMap::from_iter(of_build.iter().map(|jitted| (jitted.kernel.position, jitted)));
            let rows = open.kernel_rows().into_par_iter().filter(|row| self.keeps(row));
            let rows = rows.filter_map(|row| Some((*by_position.get(&row.compilation)?, row)));
            let kernels: Vec<_> =
                rows.map(|(kernel, row)| self.describe(workspace, kernel, row, job)).collect::<Result<_, _>>()?;
            let listed = kernels.iter().filter_map(|listed| by_position.get(&listed.row.compilation));
            reported.extend(listed.map(|kernel| **kernel));

            let is_listed = |tuning: &TuningReport| kernels.iter().any(|kernel| kernel.row.name == tuning.name);
            answer.tunings.extend(open.tunings().into_iter().filter(is_listed));
            answer.kernels.extend(kernels);
            if open.build.provenance != Provenance::Recorded {
                answer.provenance = open.build.provenance;
            }
        }
        reported.retain(|kernel| self.wants_findings && (self.kernel.is_some() || !kernel.was_only_tried()));
        let findings = [workspace.build_findings(self.build.as_deref()), report_findings(&reported)].concat();
        Ok(Reply { answer, findings: ranked(findings) })
    }
}

impl KernelsRequest {
    fn keeps(&self, row: &KernelRow) -> bool {
        let filter = self.filter.as_deref().unwrap_or_default().to_lowercase();
        let texts = [&row.name, &row.variant, row.hash.as_deref().unwrap_or_default()];
        texts.iter().any(|text| text.to_lowercase().contains(&filter))
    }

    fn describe(
        &self,
        workspace: &Workspace,
        kernel: &Jitted,
        row: KernelRow,
        job: &Job,
    ) -> Result<ListedKernel, RequestError> {
        job.check()?;
        let (line_map, inlined_at) = self.lines.then(|| kernel.line_tables().into()).unzip();
        let rows = 0..self.top.unwrap_or(usize::MAX);
        let launch_table = self.launches.as_ref().map(|conditions| kernel.launch_page(conditions, rows));
        Ok(ListedKernel {
            row,
            details: self.kernel.is_some().then(|| kernel_details(workspace, kernel)),
            launch_table: launch_table.transpose().map_err(RequestError::Invalid)?,
            line_map,
            inlined_at,
        })
    }
}
