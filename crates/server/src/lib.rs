//! Serves a workspace to pages and editors, and keeps workspaces open for an assistant.
//!
//! A [`Session`] holds what is open, and each client has a [`Connection`] to it, over any transport.

mod attachments;
mod cache;
mod connection;
mod envelope;
pub mod http;
mod running;
mod session;
mod watch;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use cache::WorkspaceCache;
pub use connection::Connection;
pub use envelope::{ClientMessage, ServerMessage};
pub use running::{run_apart, with_progress};
pub use session::Session;

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
