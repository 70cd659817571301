//! Writers of the formats that leave tilescope: an exported page's answers, Chrome traces, DOT, CSV, Parquet and
//! reproducers.

mod chrome;
mod csv;
mod dot;
mod parquet;
mod recording;
mod reproducer;
mod table;
mod tokens;

pub use self::csv::write_csv;
pub use self::parquet::{partition_value, write_parquet};
pub use chrome::{ChromeWriter, Thread};
pub use dot::{DotEdge, DotNode, write_dot};
pub use recording::Recording;
pub use reproducer::{ReproducerOptions, write_reproducer};
pub use table::{Cell, Column, ColumnType, Row};
pub use tokens::Tokens;
