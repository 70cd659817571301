//! Serves a session to pages and editors, and keeps workspaces open for an assistant.
//!
//! Each client has a [`Connection`] to the session, over any transport.

mod cache;
mod connection;
pub mod http;
mod running;

pub use cache::WorkspaceCache;
pub use connection::Connection;
pub use running::{run_apart, watched_session, with_progress};
