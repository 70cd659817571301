//! The options of `export`.

use clap::builder::{PossibleValuesParser, TypedValueParser};
use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum};
use tilescope_export::TableName;

use tilescope_analysis::graph::EdgeMode;
use tilescope_workspace::values::size;

use super::Input;

#[derive(Debug, Args)]
pub struct ExportOptions {
    #[command(flatten)]
    pub input: Input,
    /// The file to write; for Parquet, the folder
    #[arg(long, short, value_name = "FILE")]
    pub out: PathBuf,
    /// [default: by the file's ending]
    #[arg(long)]
    pub format: Option<Format>,
    /// Only this run, or those below it. For perfetto, dot and csv
    #[arg(long, value_name = "NAME")]
    pub run: Option<String>,
    /// Only this build. For tltrace and csv
    #[arg(long, value_name = "NAME")]
    pub build: Option<String>,
    /// Only this table. For csv and parquet; any other table comes from its own command, with --csv
    #[arg(long, value_parser = table_names())]
    pub table: Option<TableName>,
    /// Which edges to draw. For dot [default: full]
    #[arg(long, value_name = "MODE")]
    pub edges: Option<EdgeMode>,
    /// Put in the script's arguments and output, tracebacks, environment variables, whole paths, and user and host names
    #[arg(long)]
    pub include_private: bool,
    /// Leave source files out
    #[arg(long, help_heading = "HTML")]
    pub no_source: bool,
    /// The view to open on: the window's address, or what follows its #
    #[arg(long, help_heading = "HTML", value_name = "ADDRESS")]
    pub link: Option<String>,
    /// Leave out the least important answers to stay below this size [default: 25M]
    #[arg(long, help_heading = "HTML", value_name = "SIZE", value_parser = page_size)]
    pub max_size: Option<u64>,
    /// Put this before each run's name, to keep several jobs in one tree
    #[arg(long, help_heading = "Parquet", value_name = "NAME")]
    pub label: Option<String>,
    /// The rank of what states none, such as a Chrome trace
    #[arg(long, help_heading = "Parquet", value_name = "N")]
    pub rank: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Format {
    /// The window, as one file that needs nothing else (.html)
    Html,
    /// The timelines, with flows (.json)
    Perfetto,
    /// A task graph (.dot, .gv)
    Dot,
    /// One table (.csv)
    Csv,
    /// All tables, by run and rank (.parquet)
    Parquet,
    /// A build, as the TileLang DevKit's record (.tltrace.json)
    Tltrace,
}

fn table_names() -> impl TypedValueParser<Value = TableName> {
    let named = |name: String| TableName::ALL.into_iter().find(|table| table.as_str() == name).ok_or("no such table");
    PossibleValuesParser::new(TableName::ALL.map(TableName::as_str)).try_map(named)
}

/// The views themselves take a third of the least.
fn page_size(text: &str) -> Result<u64, String> {
    Some(size(text)?).filter(|&bytes| bytes >= 1 << 20).ok_or_else(|| "a page needs at least 1M".into())
}

impl Format {
    pub fn of(path: &Path) -> Option<Format> {
        let name = path.file_name()?.to_string_lossy().to_lowercase();
        Some(match name.rsplit_once('.')?.1 {
            "json" if name.ends_with(".tltrace.json") => Format::Tltrace,
            "json" => Format::Perfetto,
            "html" | "htm" => Format::Html,
            "dot" | "gv" => Format::Dot,
            "csv" => Format::Csv,
            "parquet" => Format::Parquet,
            _ => return None,
        })
    }
}

impl ExportOptions {
    /// An option that was given, and that this format would pass over in silence.
    pub fn misplaced(&self, format: Format) -> Option<&'static str> {
        use Format::{Csv, Dot, Html, Parquet, Perfetto, Tltrace};
        let options: [(_, _, &[Format]); 10] = [
            ("--run", self.run.is_some(), &[Perfetto, Dot, Csv]),
            ("--build", self.build.is_some(), &[Tltrace, Csv]),
            ("--table", self.table.is_some(), &[Csv, Parquet]),
            ("--edges", self.edges.is_some(), &[Dot]),
            ("--include-private", self.include_private, &[Html, Perfetto, Csv, Parquet, Tltrace]),
            ("--no-source", self.no_source, &[Html]),
            ("--link", self.link.is_some(), &[Html]),
            ("--max-size", self.max_size.is_some(), &[Html]),
            ("--label", self.label.is_some(), &[Parquet]),
            ("--rank", self.rank.is_some(), &[Parquet]),
        ];
        options.into_iter().find(|(_, is_given, formats)| *is_given && !formats.contains(&format)).map(|it| it.0)
    }
}
