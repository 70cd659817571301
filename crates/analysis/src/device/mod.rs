//! What the device's own records say: why a call failed, how full the rings were, and which pipe limits a core.

pub mod failures;
pub mod pipes;
pub mod scopes;
mod synchronisation;
