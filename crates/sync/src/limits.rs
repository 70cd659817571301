//! What bounds the cost of a check. Past one of these a kernel is unchecked, unless its comment says otherwise.

use crate::syntax::Line;

pub const MAX_FILE_BYTES: usize = 4 << 20;
/// The parser reports after each hundred of its operations.
pub const MAX_PARSER_ROUNDS: usize = 100_000;
/// Of statements, expressions, macros and calls.
pub const MAX_NESTING: usize = 96;
pub const MAX_KERNELS: usize = 32;
pub const MAX_FUNCTIONS: usize = 1024;
/// Of the names of a namespace and of those around it.
pub const MAX_NAMESPACE_BYTES: usize = 256;
/// The content of a longer array is not followed.
pub const MAX_ARRAY_ELEMENTS: usize = 256;
/// In scope at once, with each element of an array.
pub const MAX_VARIABLES: usize = 20_000;
/// Of one loop, after any shortening.
pub const MAX_TRIPS: usize = 10_000;
/// How many paths with different tiles, or different flags, are followed side by side.
pub const MAX_PATHS: usize = 256;
/// In pending accesses looked at, for one search for faults.
pub const MAX_ORDER_WORK: usize = 30_000_000;
/// The same for all searches for needless waits in a kernel. Past this one, only fewer of them are found.
pub const MAX_NEEDLESS_WORK: usize = 3_000_000;

/// How far loops are unrolled.
#[derive(Clone, Copy)]
pub struct Plan {
    /// The most trips of a loop whose bound is not known.
    pub trips: usize,
    /// Whether a long loop with a known bound makes only that many first and last trips.
    pub shortens: bool,
    /// In statements run.
    pub budget: usize,
}

/// Each is tried if the one before it runs out of its budget.
pub const PLANS: [Plan; 4] = [
    Plan { trips: 9, shortens: false, budget: 15_000 },
    Plan { trips: 4, shortens: true, budget: 30_000 },
    Plan { trips: 3, shortens: true, budget: 150_000 },
    Plan { trips: 2, shortens: true, budget: 600_000 },
];

/// Why a kernel could not be checked.
#[derive(Clone, Debug, PartialEq)]
pub struct Unchecked {
    pub line: Line,
    pub reason: String,
    /// Whether a plan with fewer trips may succeed.
    pub is_over_budget: bool,
}

impl Unchecked {
    pub fn new(line: Line, reason: impl Into<String>) -> Unchecked {
        Unchecked { line, reason: reason.into(), is_over_budget: false }
    }

    pub fn over_budget(line: Line) -> Unchecked {
        Unchecked { is_over_budget: true, ..Unchecked::new(line, "there are too many paths and trips to follow") }
    }
}
