//! The questions that a page can ask, each with the type of its answer.

use serde::{Deserialize, Serialize};
use tilescope_analysis::SliceRef;
use tilescope_analysis::overview::Overview;
use tilescope_analysis::timeline::{Highlight, Layout, RangeStatistics, SearchHit, SliceDetails, Tile, TileKey};
use tilescope_model::Finding;
use ts_rs::TS;

use crate::workspace::Catalog;
use crate::{Functions, QueryError, TableQuery, Workers, Workspace};

/// Keeps each query and its answer under one name, which is how the page's types pair them.
macro_rules! queries {
    ($($(#[$doc:meta])* $name:ident { $($(#[$meta:meta])* $field:ident: $type:ty),* } -> $answer:ty;)*) => {
        #[derive(Clone, Debug, Deserialize, TS)]
        #[serde(tag = "kind", rename_all = "snake_case")]
        pub enum Query {
            $($(#[$doc])* $name { $($(#[$meta])* $field: $type),* },)*
        }

        #[derive(Clone, Debug, Serialize, TS)]
        #[serde(tag = "kind", content = "value", rename_all = "snake_case")]
        pub enum Answer {
            $($name(Box<$answer>),)*
        }
    };
}

queries! {
    Catalog {} -> Catalog;
    Findings {} -> Vec<Finding>;
    Overview { run: String } -> Overview;
    Functions { run: String } -> Functions;
    Workers { run: String } -> Workers;
    Layout { board: String } -> Layout;
    Tile { board: String, key: TileKey } -> Tile;
    Slice { board: String, slice: SliceRef } -> SliceDetails;

    // The queries above are enumerable: a page without a server can hold all their answers. These are open.

    /// Like `Slice`, but reads no file, which in a compressed one can take a while.
    Hover { board: String, slice: SliceRef } -> SliceDetails;
    /// The slices of a tile that a highlight lights.
    LitTile { board: String, key: TileKey, highlight: Highlight } -> Tile;
    Search { board: String, highlight: Highlight, position: i64 } -> SearchHit;
    Range { board: String, start_ns: i64, end_ns: i64, lanes: Option<Vec<u32>> } -> RangeStatistics;
}

impl Workspace {
    pub fn answer(&self, query: Query) -> Result<Answer, QueryError> {
        let table_of = |run| TableQuery { run: Some(run), order: None };
        let details = |board: &str, slice: &SliceRef| {
            self.timeline(board)?
                .details(slice)
                .ok_or_else(|| QueryError::Invalid("that slice is not in this file".into()))
        };
        Ok(match query {
            Query::Catalog {} => Answer::Catalog(self.catalog().into()),
            Query::Findings {} => Answer::Findings(self.findings().to_vec().into()),
            Query::Overview { run } => {
                let overview = self.overview(self.select(Some(&run))?[0]);
                Answer::Overview(
                    overview.ok_or_else(|| QueryError::Unavailable(format!("`{run}` has no timing")))?.into(),
                )
            }
            Query::Functions { run } => Answer::Functions(self.functions(&table_of(run))?.into()),
            Query::Workers { run } => Answer::Workers(self.workers(&table_of(run))?.into()),
            Query::Layout { board } => Answer::Layout(self.timeline(&board)?.layout().into()),
            Query::Tile { board, key } => Answer::Tile(self.timeline(&board)?.tile(key, None).into()),
            Query::Slice { board, slice } => {
                let mut details = details(&board, &slice)?;
                self.add_record_fields(&mut details);
                Answer::Slice(details.into())
            }
            Query::Hover { board, slice } => Answer::Hover(details(&board, &slice)?.into()),
            Query::LitTile { board, key, highlight } => {
                Answer::LitTile(self.timeline(&board)?.tile(key, Some(&highlight)).into())
            }
            Query::Search { board, highlight, position } => {
                Answer::Search(self.timeline(&board)?.search(&highlight, position).into())
            }
            Query::Range { board, start_ns, end_ns, lanes } => {
                Answer::Range(self.timeline(&board)?.range_statistics(start_ns, end_ns, lanes.as_deref()).into())
            }
        })
    }
}
