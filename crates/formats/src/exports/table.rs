//! Rows as CSV and Parquet take them.

use std::borrow::Cow;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ColumnType {
    Text,
    Integer,
    Number,
    Boolean,
}

pub type Column = (&'static str, ColumnType);
pub type Row<'a> = Vec<Cell<'a>>;

#[derive(Clone, Debug, PartialEq)]
pub enum Cell<'a> {
    Null,
    Text(Cow<'a, str>),
    Integer(i64),
    Number(f64),
    Boolean(bool),
}

macro_rules! cells {
    ($($type:ty => |$value:ident| $cell:expr;)*) => {
        $(impl<'a> From<$type> for Cell<'a> {
            fn from($value: $type) -> Cell<'a> {
                $cell
            }
        })*
    };
}

cells! {
    &'a str => |text| Cell::Text(text.into());
    String => |text| Cell::Text(text.into());
    i64 => |number| Cell::Integer(number);
    u32 => |number| Cell::Integer(number.into());
    usize => |number| i64::try_from(number).map_or(Cell::Null, Cell::Integer);
    u64 => |number| i64::try_from(number).map_or(Cell::Null, Cell::Integer);
    f64 => |number| Cell::Number(number);
    bool => |truth| Cell::Boolean(truth);
}

impl<'a, T: Into<Cell<'a>>> From<Option<T>> for Cell<'a> {
    fn from(value: Option<T>) -> Cell<'a> {
        value.map_or(Cell::Null, Into::into)
    }
}
