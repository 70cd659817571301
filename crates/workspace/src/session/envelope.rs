//! What passes between a page and the binary, over a WebSocket or standard input and output: one JSON object each.

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::{Answer, Progress, Query};

#[derive(Debug, Deserialize, TS)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Request {
    Query {
        id: u32,
        query: Query,
    },
    /// Drops a request that has not been started. It still gets its one reply.
    Cancel {
        id: u32,
    },
    /// Reads the files again. If that fails, what was open stays open.
    Reload {
        id: u32,
    },
    /// Takes files that were added to a run off it again.
    Detach {
        id: u32,
        attachment: String,
    },
}

#[derive(Debug, Serialize, TS)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Message {
    Answer {
        id: u32,
        answer: Answer,
    },
    Done {
        id: u32,
    },
    Cancelled {
        id: u32,
    },
    Unavailable {
        id: u32,
        reason: String,
    },
    /// `id` is null for a request that could not be read.
    Error {
        id: Option<u32>,
        reason: String,
    },
    Progress {
        progress: Progress,
    },
    /// Files on disk are no longer the ones that are open.
    Changed {
        files: Vec<String>,
    },
    /// Something else is open now, and every earlier answer is stale.
    Loaded,
    /// A capture has more events. Earlier answers still hold, but may be incomplete.
    Grown,
}
