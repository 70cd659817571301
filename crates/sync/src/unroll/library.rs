//! Tells the names that may come from pto-isa or the standard library.

use crate::syntax::Name;

/// The namespaces and enums of the headers whose members are known here by their last word.
const LIBRARY_SCOPES: [&str; 9] = ["", "pto", "std", "comm", "TileType", "BLayout", "SLayout", "pipe_t", "event_t"];

/// Whether a name that the file does not define may be one of those that are built in.
pub fn is_library_name(name: &Name) -> bool {
    name.scope.as_ref().is_none_or(|scope| LIBRARY_SCOPES.contains(&scope.text.as_str()) && is_library_name(scope))
}
