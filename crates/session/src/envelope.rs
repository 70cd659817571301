//! What passes between a page and the binary, over a WebSocket, a pipe or a worker's port: one JSON object each.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use tilescope_model::Progress;
use tilescope_workspace::{Answer, Query};

/// How often long work reports its progress. Work that ends sooner reports nothing.
pub const PROGRESS_INTERVAL: Duration = Duration::from_millis(150);

#[derive(Debug, Deserialize, TS)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum ClientMessage {
    Query {
        id: u32,
        query: Box<Query>,
    },
    /// Stops a request. Its one reply is then `cancelled`, unless it has had another.
    Cancel {
        id: u32,
    },
    /// Reads the files again. If that fails, what was open stays open.
    Reload {
        id: u32,
    },
    /// Closes files that were opened from the window, or that were added to a run.
    Close {
        id: u32,
        folder: String,
    },
    /// Gives files that were opened from the window another name.
    Rename {
        id: u32,
        folder: String,
        name: String,
    },
}

#[derive(Serialize, TS)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum ServerMessage {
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
    /// Of a request or, without an id, of files that are being read for all.
    Progress {
        id: Option<u32>,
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

impl ClientMessage {
    /// The error is the reply to send.
    pub fn parse(text: &str) -> Result<ClientMessage, Box<ServerMessage>> {
        serde_json::from_str(text).map_err(|error| {
            let message = serde_json::from_str::<serde_json::Value>(text).unwrap_or_default();
            let id = message["id"].as_u64().and_then(|id| id.try_into().ok());
            Box::new(ServerMessage::Error { id, reason: format!("bad request: {error}") })
        })
    }

    pub fn id(&self) -> u32 {
        match *self {
            ClientMessage::Query { id, .. }
            | ClientMessage::Cancel { id }
            | ClientMessage::Reload { id }
            | ClientMessage::Close { id, .. }
            | ClientMessage::Rename { id, .. } => id,
        }
    }
}

impl ServerMessage {
    pub fn to_json(&self) -> String {
        serde_json::to_string(self).expect("every key of an answer is a string")
    }
}
