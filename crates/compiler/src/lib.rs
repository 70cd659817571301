//! Compiles a PyPTO program for this CPU: small passes over the typed IR, and then C from the last snapshot.
//!
//! Nothing here does I/O. It gives the files of a build folder, and reads what the built program reports. The C in
//! `runtime/` runs the tasks.

mod c;
mod compilation;
pub mod dump;
mod entry;
mod hints;
mod passes;
pub mod protocol;
mod refusal;
mod reports;
pub mod trace;

pub use c::File;
pub use compilation::{Compiled, compile};
pub use entry::Target;
pub use passes::{Pass, peak_bytes};
pub use refusal::Refusal;
