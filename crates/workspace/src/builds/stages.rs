//! The page's questions about one build or one stage.

use serde::{Deserialize, Serialize};
use tilescope_analysis::diff::TextDiff;
use tilescope_analysis::passes::{Against, BuildOverview, Focus, Kernel, Side};
use tilescope_model::{Document, LogEntry};
use ts_rs::TS;

use super::KernelRef;
use crate::{QueryError, Workspace};

#[derive(Clone, Debug, Deserialize, TS)]
pub struct StageRef {
    #[serde(flatten)]
    pub kernel: KernelRef,
    pub stage: usize,
}

/// What a stage's output is compared with.
#[derive(Clone, Debug, Deserialize, TS)]
#[serde(rename_all = "lowercase")]
pub enum Baseline {
    Nothing,
    Input,
    Previous,
    #[serde(untagged)]
    Stage(StageRef),
}

#[derive(Clone, Debug, Serialize, TS)]
pub struct BuildDetails {
    #[serde(flatten)]
    pub overview: BuildOverview,
    /// The stage of the first compilation whose file the user named.
    pub named_stage: Option<usize>,
    /// The path of the script that was run, as recorded.
    pub script: Option<String>,
    pub environment: Vec<(String, String)>,
    pub logs: Vec<LogEntry>,
}

impl Workspace {
    pub(crate) fn build_details(&self, name: &str) -> Result<BuildDetails, QueryError> {
        let (entry, open) = self.build(name)?;
        let (build, script) = (&open.build, open.build.script.as_ref());
        let of_run = [
            ("arguments", script.and_then(|it| Some(it.args.as_ref()?.join(" "))).filter(|it| !it.is_empty())),
            ("working folder", script.and_then(|it| it.cwd.clone())),
            ("started", build.created_at.clone().filter(|it| !it.is_empty())),
            ("ended", build.ended_at.clone()),
        ];
        let of_run = of_run.into_iter().filter_map(|(key, value)| Some((key.to_owned(), value?)));
        Ok(BuildDetails {
            overview: open.overview(),
            named_stage: open.kernels().next().and_then(|kernel| entry.named_stage(kernel)),
            script: script.filter(|it| !open.lines(it.source).is_empty()).map(|script| script.path.clone()),
            environment: build.environment.iter().cloned().chain(of_run).collect(),
            logs: build.logs.clone(),
        })
    }

    pub(crate) fn stage(&self, at: &StageRef) -> Result<Kernel<'_>, QueryError> {
        let kernel = Some(self.kernel(&at.kernel)?).filter(|kernel| at.stage < kernel.stages.len());
        kernel.ok_or_else(|| QueryError::Invalid("that stage is not in this compilation".into()))
    }

    pub(crate) fn document(&self, at: &StageRef, side: Side) -> Result<(Kernel<'_>, Document), QueryError> {
        let kernel = self.stage(at)?;
        let document = if side == Side::Input { kernel.stages[at.stage].input } else { kernel.stages[at.stage].output };
        Ok((kernel, document.ok_or_else(|| QueryError::Unavailable("that text was not recorded".into()))?))
    }

    pub(crate) fn stage_text(&self, at: &StageRef, baseline: &Baseline, focus: &Focus) -> Result<TextDiff, QueryError> {
        let against = match baseline {
            Baseline::Nothing => Against::Nothing,
            Baseline::Input => Against::Input,
            Baseline::Previous => Against::Previous,
            Baseline::Stage(other) => Against::Stage(self.stage(other)?, other.stage),
        };
        self.stage(at)?.view(at.stage, against, focus).map_err(QueryError::Unavailable)
    }
}
