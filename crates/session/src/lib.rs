//! A [`Session`] holds what is open, and replies to each [`ClientMessage`].
//!
//! It starts no thread and knows no transport, so the server and the browser's engine share it.

mod attachments;
mod envelope;
mod session;
mod watch;

pub use attachments::is_plain_name;
pub use envelope::{ClientMessage, PROGRESS_INTERVAL, ServerMessage};
pub use session::{Session, Sink};
