//! The questions that a page can ask, each with the type of its answer.

use serde::{Deserialize, Serialize};
use tilescope_analysis::SliceRef;
use tilescope_analysis::diff::TextDiff;
use tilescope_analysis::graph::{EdgeDetails, GraphSummary, Picture, PictureOptions, TaskDetails, TaskMatches};
use tilescope_analysis::kernels::{KernelDetails, LaunchDetails, LaunchFilter, LaunchPage};
use tilescope_analysis::memory::{MemoryOptions, MemoryPlan, NamedTile};
use tilescope_analysis::overview::Overview;
use tilescope_analysis::passes::{
    BuildComparison, Finds, Focus, LineHistory, Side, StageList, compare_builds, compare_pair,
};
use tilescope_analysis::schedule::{CriticalPath, Limits, PathKind, PathOptions, Reports, Scale, WhatIf};
use tilescope_analysis::source_maps::LineLinks;
use tilescope_analysis::timeline::{Arrow, Highlight, Layout, RangeStatistics, SearchHit, SliceDetails, Tile, TileKey};
use tilescope_model::{Finding, TaskId};
use ts_rs::TS;

use crate::builds::{
    Baseline, BuildDetails, CompiledFunction, KernelList, KernelRef, Marks, ReproducerScript, SourceFile, StageRef,
};
use crate::cycles::{BlockSource, Cycles};
use crate::workspace::Catalog;
use crate::{Comparisons, Functions, InputQuery, QueryError, Races, TableQuery, Verified, Workers, Workspace};

/// In a list that the page shows. The command line gives all.
pub(crate) const MOST_ROWS: usize = 2000;

/// Keeps each query, its answer's type and the way to it under one name, which is how the page's types pair them.
macro_rules! queries {
    ($workspace:ident; $($(#[$doc:meta])* $name:ident { $($field:ident: $type:ty),* } -> $answer:ty = $body:expr;)*) => {
        #[derive(Clone, Debug, Deserialize, TS)]
        #[serde(tag = "kind", rename_all = "snake_case")]
        pub enum Query {
            $($(#[$doc])* $name { $($field: $type),* },)*
        }

        #[derive(Clone, Debug, Serialize, TS)]
        #[serde(tag = "kind", content = "value", rename_all = "snake_case")]
        pub enum Answer {
            $($name(Box<$answer>),)*
        }

        impl Workspace {
            pub fn answer(&self, query: Query) -> Result<Answer, QueryError> {
                let $workspace = self;
                Ok(match query {
                    $(Query::$name { $($field),* } => Answer::$name(Box::new($body)),)*
                })
            }
        }
    };
}

queries! {
    it;

    // These are enumerable: a page without a server can hold all their answers.
    Catalog {} -> Catalog = it.catalog();
    Findings {} -> Vec<Finding> = it.findings().to_vec();
    Overview { run: String } -> Overview = it.overview(it.entry(&run)?).ok_or_else(no_timing)?;
    Functions { run: String } -> Functions = it.functions(&TableQuery { run: Some(run), order: None })?;
    Workers { run: String } -> Workers = it.workers(&TableQuery { run: Some(run), order: None })?;
    Layout { board: String } -> Layout = it.timeline(&board)?.layout();
    Tile { board: String, key: TileKey } -> Tile = it.timeline(&board)?.tile(key, None);
    Slice { board: String, slice: SliceRef } -> SliceDetails = it.with_record_fields(it.slice(&board, &slice)?);
    Deps { run: String } -> GraphSummary = it.entry(&run)?.graph()?.summary();
    Task { run: String, task: TaskId } -> TaskDetails = it.task_details(it.entry(&run)?, task)?;
    Edge { run: String, pred: TaskId, succ: TaskId } -> Option<EdgeDetails> = it.entry(&run)?.graph()?.edge_between(pred, succ);
    /// It has every gap, for the page to filter.
    CriticalPath { run: String } -> CriticalPath = {
        let options = PathOptions { gap_threshold_us: 0.0, most_steps: MOST_ROWS, lists_slack: false };
        it.entry(&run)?.schedule()?.critical_path(options, it.palette())
    };
    PathArrows { board: String, run: String, path: PathKind } -> Vec<Arrow> =
        it.timeline(&board)?.arrows(&run, &it.entry(&run)?.schedule()?.path_arrows(path));
    Limits { run: String } -> Limits = it.entry(&run)?.schedule()?.limits().clone();
    Reports { run: String } -> Reports = it.entry(&run)?.reports(MOST_ROWS);
    Cycles { run: String } -> Cycles = it.cycles(&run)?;
    BlockSource { run: String, label: String } -> BlockSource = it.block_source(&run, &label)?;
    Build { build: String } -> BuildDetails = it.build_details(&build)?;
    Stages { kernel: KernelRef, focus: Focus } -> StageList = it.kernel(&kernel)?.stage_list(&focus);
    /// It is open unless the baseline is nothing or the input.
    Text { at: StageRef, baseline: Baseline, focus: Focus } -> TextDiff = it.stage_text(&at, &baseline, &focus)?;
    Tiles { at: StageRef, side: Side } -> Vec<NamedTile> = it.document(&at, side).map(|(kernel, text)| kernel.open.tiles(text))?;
    SourceMap { at: StageRef, side: Side } -> LineLinks = it.document(&at, side).map(|(kernel, text)| kernel.line_links(text))?;
    Source { kernel: KernelRef, file: String } -> SourceFile = it.source_file(&kernel, &file)?;
    Kernels { build: String } -> KernelList = it.kernel_list(&build)?;
    KernelDetails { kernel: KernelRef } -> KernelDetails = it.jitted(&kernel)?.details();
    Memory { kernel: KernelRef, options: MemoryOptions } -> MemoryPlan =
        it.kernel(&kernel)?.memory(options).map_err(QueryError::Unavailable)?;
    Function { kernel: KernelRef, name: String } -> CompiledFunction = it.compiled_function(it.kernel(&kernel)?, &name)?;

    // These are open.
    FindText { kernel: KernelRef, text: String, focus: Focus } -> Finds = it.kernel(&kernel)?.find(&text, &focus);
    History { at: StageRef, side: Side, line: u32 } -> Vec<LineHistory> =
        it.stage(&at)?.history(at.stage, side, line).ok_or(QueryError::Invalid("that line is not in this stage".into()))?;
    /// It is enumerable without a filter.
    Launches { kernel: KernelRef, filter: String, start: usize, count: usize } -> LaunchPage = {
        let jitted = it.jitted(&kernel)?;
        LaunchFilter::check(&filter, [&jitted]).map_err(QueryError::Invalid)?;
        jitted.launch_page(&filter, start..start.saturating_add(count.min(MOST_ROWS))).map_err(QueryError::Invalid)?
    };
    Launch { kernel: KernelRef, position: usize } -> LaunchDetails =
        it.jitted(&kernel)?.launch_details(position).ok_or(QueryError::Invalid("that launch is not in this trace".into()))?;
    /// These two are for an editor, and give paths on this machine.
    Marks {} -> Marks = it.marks();
    Locate { build: String, file: String } -> Option<String> = it.locate(&build, &file)?;
    Reproducer { kernel: KernelRef, position: usize } -> ReproducerScript = it.reproducer(&kernel, position)?;
    CompareKernels { before: KernelRef, after: KernelRef } -> BuildComparison = compare_pair([it.kernel(&before)?, it.kernel(&after)?]);
    CompareBuilds { before: String, after: String } -> BuildComparison = compare_builds(it.build(&before)?.1, it.build(&after)?.1);
    /// These two run the program, on generated inputs.
    Verify { kernel: KernelRef, function: Option<String> } -> Verified = it.verify_one(&kernel, function)?;
    Races { run: String } -> Races = it.races_of(it.entry(&run)?, &InputQuery::default())?;
    /// Like `Slice`, but reads no file, which in a compressed one can take a while.
    Hover { board: String, slice: SliceRef } -> SliceDetails = it.slice(&board, &slice)?;
    /// The slices of a tile that a highlight lights.
    LitTile { board: String, key: TileKey, highlight: Highlight } -> Tile =
        it.timeline(&board)?.tile(key, Some(&it.with_path_tasks(highlight)?));
    Search { board: String, highlight: Highlight, position: i64 } -> SearchHit =
        it.timeline(&board)?.search(&it.with_path_tasks(highlight)?, position);
    Range { board: String, start_ns: i64, end_ns: i64, lanes: Option<Vec<u32>> } -> RangeStatistics =
        it.timeline(&board)?.range_statistics(start_ns, end_ns, lanes.as_deref());
    Arrows { board: String, run: String, task: TaskId, depth: u32 } -> Vec<Arrow> =
        it.timeline(&board)?.arrows(&run, &it.entry(&run)?.schedule()?.arrows_around(task, depth));
    Picture { run: String, options: PictureOptions } -> Picture = it.entry(&run)?.graph()?.picture(&options, it.palette());
    FindTasks { run: String, text: String } -> TaskMatches = it.entry(&run)?.graph()?.find_tasks(&text);
    WhatIf { run: String, scales: Vec<Scale> } -> WhatIf =
        it.entry(&run)?.schedule()?.what_if(&scales).map_err(QueryError::Invalid)?;
    Compare { before: String, after: String } -> Comparisons = it.compare_sets(&before, &after)?;
}

pub(crate) fn no_timing() -> QueryError {
    QueryError::Unavailable("there is no timing; record with `enable_chip_swimlane=4`".into())
}

impl Workspace {
    fn slice(&self, board: &str, slice: &SliceRef) -> Result<SliceDetails, QueryError> {
        self.timeline(board)?.details(slice).ok_or_else(|| QueryError::Invalid("that slice is not in this file".into()))
    }

    pub(crate) fn with_path_tasks(&self, mut highlight: Highlight) -> Result<Highlight, QueryError> {
        if let Some((run, path)) = highlight.run.as_ref().zip(highlight.path) {
            highlight.tasks = Some(self.entry(run)?.schedule()?.path_tasks(path));
        }
        Ok(highlight)
    }
}
