//! The window's questions about one build or one stage.

use serde::{Deserialize, Serialize};
use tilescope_analysis::diff::TextDiff;
use tilescope_analysis::layouts::{LayoutPicture, layout_pictures};
use tilescope_analysis::memory::NamedTile;
use tilescope_analysis::passes::{Against, BuildOverview, Finds, Focus, Kernel, LineHistory, Side, StageList};
use tilescope_analysis::source_maps::LineLinks;
use tilescope_model::{Document, Job, LogEntry, Quoted};
use ts_rs::TS;

use crate::sources::{SourceFile, source_file};
use crate::{InPage, KernelRef, Request, RequestError, StageRef, Workspace};

/// What a stage's output is compared with.
#[derive(Clone, Debug, Serialize, Deserialize, TS)]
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
    #[serde(serialize_with = "tilescope_model::marking::prose")]
    pub environment: Vec<(String, String)>,
    pub logs: Quoted<Vec<LogEntry>>,
    /// Whether any of its kernels has something for these two views.
    pub has_memory_map: bool,
    pub has_source_lines: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
pub struct BuildRequest {
    pub build: String,
}

impl Request for BuildRequest {
    type Answer = BuildDetails;
    const IN_PAGE: InPage<Self> = InPage::Listed {
        what: "builds",
        list: |workspace| workspace.builds.iter().map(|build| Self { build: build.files.name.clone() }).collect(),
    };

    fn answer(&self, workspace: &Workspace, _: &Job) -> Result<Self::Answer, RequestError> {
        let (entry, open) = workspace.build(&self.build)?;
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
            logs: Quoted(build.logs.clone()),
            has_memory_map: open.kernels().any(|kernel| kernel.has_memory_map()),
            has_source_lines: open.kernels().any(|kernel| kernel.has_source_lines()),
        })
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
pub struct StagesRequest {
    pub kernel: KernelRef,
    pub focus: Focus,
}

impl Request for StagesRequest {
    type Answer = StageList;
    const IN_PAGE: InPage<Self> = InPage::Ranked;

    fn answer(&self, workspace: &Workspace, _: &Job) -> Result<Self::Answer, RequestError> {
        Ok(workspace.kernel(&self.kernel)?.stage_list(&self.focus))
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
pub struct TextRequest {
    pub at: StageRef,
    pub baseline: Baseline,
    pub focus: Focus,
}

impl Request for TextRequest {
    type Answer = TextDiff;
    const IN_PAGE: InPage<Self> = InPage::Ranked;
    const NEEDS_BINARY: Option<&'static str> = Some("Comparing any two stages");

    fn answer(&self, workspace: &Workspace, _: &Job) -> Result<Self::Answer, RequestError> {
        let against = match &self.baseline {
            Baseline::Nothing => Against::Nothing,
            Baseline::Input => Against::Input,
            Baseline::Previous => Against::Previous,
            Baseline::Stage(other) => Against::Stage(workspace.kernel_with(other)?, other.stage),
        };
        workspace.kernel_with(&self.at)?.view(self.at.stage, against, &self.focus).map_err(RequestError::Unavailable)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
pub struct TilesRequest {
    pub at: StageRef,
    pub side: Side,
}

impl Request for TilesRequest {
    type Answer = Vec<NamedTile>;
    const IN_PAGE: InPage<Self> = InPage::Ranked;

    fn answer(&self, workspace: &Workspace, _: &Job) -> Result<Self::Answer, RequestError> {
        let (kernel, document) = document(workspace, &self.at, self.side)?;
        Ok(kernel.open.tiles(document))
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
pub struct LayoutsRequest {
    pub at: StageRef,
    pub side: Side,
    pub line: u32,
}

impl Request for LayoutsRequest {
    type Answer = Vec<LayoutPicture>;
    const IN_PAGE: InPage<Self> = InPage::Never;
    const NEEDS_BINARY: Option<&'static str> = Some("Drawing a layout");

    fn answer(&self, workspace: &Workspace, _: &Job) -> Result<Self::Answer, RequestError> {
        let (kernel, document) = document(workspace, &self.at, self.side)?;
        Ok(layout_pictures(&kernel.open.lines(document), self.line))
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
pub struct SourceMapRequest {
    pub at: StageRef,
    pub side: Side,
}

impl Request for SourceMapRequest {
    type Answer = LineLinks;
    const IN_PAGE: InPage<Self> = InPage::Ranked;

    fn answer(&self, workspace: &Workspace, _: &Job) -> Result<Self::Answer, RequestError> {
        let (kernel, document) = document(workspace, &self.at, self.side)?;
        Ok(kernel.line_links(document))
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
pub struct SourceRequest {
    pub kernel: KernelRef,
    #[serde(serialize_with = "tilescope_model::marking::prose")]
    pub file: String,
}

impl Request for SourceRequest {
    type Answer = SourceFile;
    const IN_PAGE: InPage<Self> = InPage::Ranked;

    fn answer(&self, workspace: &Workspace, _: &Job) -> Result<Self::Answer, RequestError> {
        source_file(workspace, &self.kernel, &self.file)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
pub struct FindTextRequest {
    pub kernel: KernelRef,
    pub text: String,
    pub focus: Focus,
}

impl Request for FindTextRequest {
    type Answer = Finds;
    const IN_PAGE: InPage<Self> = InPage::Never;
    const NEEDS_BINARY: Option<&'static str> = Some("Searching the passes");

    fn answer(&self, workspace: &Workspace, _: &Job) -> Result<Self::Answer, RequestError> {
        Ok(workspace.kernel(&self.kernel)?.find(&self.text, &self.focus))
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
pub struct HistoryRequest {
    pub at: StageRef,
    pub side: Side,
    pub line: u32,
}

impl Request for HistoryRequest {
    type Answer = Vec<LineHistory>;
    const IN_PAGE: InPage<Self> = InPage::Never;
    const NEEDS_BINARY: Option<&'static str> = Some("Tracing a line through the passes");

    fn answer(&self, workspace: &Workspace, _: &Job) -> Result<Self::Answer, RequestError> {
        let history = workspace.kernel_with(&self.at)?.history(self.at.stage, self.side, self.line);
        history.ok_or_else(|| RequestError::Invalid("that line is not in this stage".into()))
    }
}

fn document<'a>(workspace: &'a Workspace, at: &StageRef, side: Side) -> Result<(Kernel<'a>, Document), RequestError> {
    let kernel = workspace.kernel_with(at)?;
    let stage = &kernel.stages[at.stage];
    let document = if side == Side::Input { stage.input } else { stage.output };
    Ok((kernel, document.ok_or_else(|| RequestError::Unavailable("that text was not recorded".into()))?))
}
