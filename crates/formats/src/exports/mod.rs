//! Writers of the formats that leave tilescope: an exported page's answers, Chrome traces, DOT, CSV and Parquet.

mod chrome;
mod csv;
mod dot;
mod parquet;
mod recording;
mod table;

pub use self::csv::write_csv;
pub use self::parquet::{partition_value, write_parquet};
pub use chrome::{ChromeWriter, Thread};
pub use dot::{DotEdge, DotNode, write_dot};
pub use recording::Recording;
pub use table::{Cell, Column, ColumnType, Row};
