//! TileLang's lowering: the DevKit's records and event streams, and TileLang's own dump folders.

mod events;
mod folders;
mod record;
mod schema;
mod write;

pub(super) use events::read_events;
pub(super) use folders::{read_dump_folder, read_lower_trace};
pub(super) use record::read_record;
pub use write::write_record;
