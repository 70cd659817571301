//! The workspace imports this crate under the name `ts_rs`.
//!
//! Only the test that writes the page's types runs what `#[derive(TS)]` generates. That is a tenth of our machine
//! code, so a release build derives nothing.

#[cfg(not(debug_assertions))]
pub use tilescope_no_derive::TS;
#[cfg(debug_assertions)]
pub use ts_rs::*;
