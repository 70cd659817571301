//! What the timeline asks. `board` is the id of a [`crate::TimelineGroup`].

use serde::{Deserialize, Serialize};
use tilescope_analysis::SliceRef;
use tilescope_analysis::schedule::PathKind;
use tilescope_analysis::timeline::{Arrow, Highlight, Layout, RangeStatistics, SearchHit, SliceDetails, Tile, TileKey};
use tilescope_model::{Job, TaskId};
use ts_rs::TS;

use super::record_fields::with_record_fields;
use crate::{InPage, Request, RequestError, Workspace};

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
pub struct LayoutRequest {
    pub board: String,
}

impl Request for LayoutRequest {
    type Answer = Layout;
    const IN_PAGE: InPage<Self> = InPage::Listed {
        what: "timelines",
        list: |workspace| workspace.timelines.iter().map(|group| Self { board: group.id.clone() }).collect(),
    };

    fn answer(&self, workspace: &Workspace, _: &Job) -> Result<Self::Answer, RequestError> {
        Ok(workspace.timeline(&self.board)?.layout())
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
pub struct TileRequest {
    pub board: String,
    pub key: TileKey,
}

impl Request for TileRequest {
    type Answer = Tile;
    const IN_PAGE: InPage<Self> = InPage::Ranked;

    fn answer(&self, workspace: &Workspace, _: &Job) -> Result<Self::Answer, RequestError> {
        Ok(workspace.timeline(&self.board)?.tile(self.key, None))
    }
}

/// The slices of a tile that a highlight lights.
#[derive(Clone, Debug, Serialize, Deserialize, TS)]
pub struct LitTileRequest {
    pub board: String,
    pub key: TileKey,
    pub highlight: Highlight,
}

impl Request for LitTileRequest {
    type Answer = Tile;
    const IN_PAGE: InPage<Self> = InPage::Ranked;

    fn answer(&self, workspace: &Workspace, _: &Job) -> Result<Self::Answer, RequestError> {
        Ok(workspace.timeline(&self.board)?.tile(self.key, Some(&with_path_tasks(workspace, &self.highlight)?)))
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
pub struct SliceRequest {
    pub board: String,
    pub slice: SliceRef,
}

impl Request for SliceRequest {
    type Answer = SliceDetails;
    const IN_PAGE: InPage<Self> = InPage::Ranked;

    fn answer(&self, workspace: &Workspace, _: &Job) -> Result<Self::Answer, RequestError> {
        Ok(with_record_fields(workspace, details(workspace, &self.board, &self.slice)?))
    }
}

/// Like [`SliceRequest`], but reads no file, which in a compressed one can take a while. A page asks that instead.
#[derive(Clone, Debug, Serialize, Deserialize, TS)]
pub struct HoverRequest {
    pub board: String,
    pub slice: SliceRef,
}

impl Request for HoverRequest {
    type Answer = SliceDetails;
    const IN_PAGE: InPage<Self> = InPage::NotAsked;

    fn answer(&self, workspace: &Workspace, _: &Job) -> Result<Self::Answer, RequestError> {
        details(workspace, &self.board, &self.slice)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
pub struct SearchRequest {
    pub board: String,
    pub highlight: Highlight,
    pub position: i64,
}

impl Request for SearchRequest {
    type Answer = SearchHit;
    const IN_PAGE: InPage<Self> = InPage::Ranked;
    const NEEDS_BINARY: Option<&'static str> = Some("Searching the timeline");

    fn answer(&self, workspace: &Workspace, _: &Job) -> Result<Self::Answer, RequestError> {
        Ok(workspace.timeline(&self.board)?.search(&with_path_tasks(workspace, &self.highlight)?, self.position))
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
pub struct RangeRequest {
    pub board: String,
    pub start_ns: i64,
    pub end_ns: i64,
    pub lanes: Option<Vec<u32>>,
}

impl Request for RangeRequest {
    type Answer = RangeStatistics;
    const IN_PAGE: InPage<Self> = InPage::Never;
    const NEEDS_BINARY: Option<&'static str> = Some("Measuring a range");

    fn answer(&self, workspace: &Workspace, _: &Job) -> Result<Self::Answer, RequestError> {
        Ok(workspace.timeline(&self.board)?.range_statistics(self.start_ns, self.end_ns, self.lanes.as_deref()))
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
pub struct ArrowsRequest {
    pub board: String,
    pub run: String,
    pub task: TaskId,
    pub depth: u32,
}

impl Request for ArrowsRequest {
    type Answer = Vec<Arrow>;
    const IN_PAGE: InPage<Self> = InPage::Ranked;
    const NEEDS_BINARY: Option<&'static str> = Some("Drawing arrows more than 2 steps deep");

    fn answer(&self, workspace: &Workspace, _: &Job) -> Result<Self::Answer, RequestError> {
        let arrows = workspace.run(&self.run)?.schedule()?.arrows_around(self.task, self.depth);
        Ok(workspace.timeline(&self.board)?.arrows(&self.run, &arrows))
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
pub struct PathArrowsRequest {
    pub board: String,
    pub run: String,
    pub path: PathKind,
}

impl Request for PathArrowsRequest {
    type Answer = Vec<Arrow>;
    const IN_PAGE: InPage<Self> = InPage::Ranked;

    fn answer(&self, workspace: &Workspace, _: &Job) -> Result<Self::Answer, RequestError> {
        let arrows = workspace.run(&self.run)?.schedule()?.path_arrows(self.path);
        Ok(workspace.timeline(&self.board)?.arrows(&self.run, &arrows))
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
pub struct ArrowsAgainstTimeRequest {
    pub board: String,
    pub run: String,
}

impl Request for ArrowsAgainstTimeRequest {
    type Answer = Vec<Arrow>;
    const IN_PAGE: InPage<Self> = InPage::Listed {
        what: "edges against time",
        list: |workspace| {
            let mut requests = Vec::new();
            for group in &workspace.timelines {
                requests.extend(
                    group.runs().into_iter().map(|run| Self { board: group.id.clone(), run: run.name.clone() }),
                );
            }
            requests
        },
    };

    fn answer(&self, workspace: &Workspace, _: &Job) -> Result<Self::Answer, RequestError> {
        let arrows = workspace.run(&self.run)?.schedule()?.arrows_against_time();
        Ok(workspace.timeline(&self.board)?.arrows(&self.run, &arrows))
    }
}

fn details(workspace: &Workspace, board: &str, slice: &SliceRef) -> Result<SliceDetails, RequestError> {
    workspace
        .timeline(board)?
        .details(slice)
        .ok_or_else(|| RequestError::Invalid("that slice is not in this file".into()))
}

/// A timeline does not know the critical paths, so it is given their tasks.
pub fn with_path_tasks(workspace: &Workspace, highlight: &Highlight) -> Result<Highlight, RequestError> {
    let mut highlight = highlight.clone();
    if let Some((run, path)) = highlight.run.as_ref().zip(highlight.path) {
        highlight.tasks = Some(workspace.run(run)?.schedule()?.path_tasks(path));
    }
    Ok(highlight)
}
