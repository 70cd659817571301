//! What the rows of all tables are made with.

use serde::Serialize;
use tilescope_formats::exports::Row;

pub(super) type Rows<'a> = Box<dyn Iterator<Item = Row<'a>> + 'a>;

macro_rules! row {
    ($($cell:expr),* $(,)?) => { vec![$(tilescope_formats::exports::Cell::from($cell)),*] };
}
pub(super) use row;

/// As JSON spells it.
pub(super) fn word(value: impl Serialize) -> Option<String> {
    serde_json::to_value(value).ok()?.as_str().map(str::to_owned)
}
