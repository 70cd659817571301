//! `pmu.csv`: hardware counters for each slice. The counters vary with the event group, so columns go by the header.

use std::collections::BTreeMap;
use std::path::Path;

use csv::{ByteRecord, ReaderBuilder, Trim};
use tilescope_model::device::PmuTotals;
use tilescope_model::{Code, Finding, FunctionId, TaskId};

use crate::json::{self, MAX_PREAMBLE};
use crate::{Error, Result, Source};

/// Columns that say which slice a row is about.
const IDENTIFYING: [&str; 7] = ["thread_id", "core_id", "task_id", "func_id", "core_type", "event_type", "run_epoch"];

#[derive(Debug)]
pub struct PmuRow {
    pub core: u16,
    pub task: TaskId,
    pub function: Option<FunctionId>,
    pub epoch: Option<u64>,
    pub values: Box<[u64]>,
}

#[derive(Debug, Default)]
pub struct PmuTable {
    pub counters: Vec<String>,
    pub rows: Vec<PmuRow>,
}

impl PmuTable {
    pub fn totals(&self, file: &Path) -> PmuTotals {
        let mut by_function = BTreeMap::new();
        for row in &self.rows {
            let (count, sums) = by_function.entry(row.function).or_insert((0, vec![0_u64; self.counters.len()]));
            *count += 1;
            for (sum, value) in sums.iter_mut().zip(&row.values) {
                *sum = sum.saturating_add(*value);
            }
        }
        let functions = by_function.into_iter().map(|(function, (count, sums))| (function, count, sums)).collect();
        PmuTotals { file: file.into(), counters: self.counters.clone(), functions }
    }
}

/// The header line's offset and its delimiter. A spreadsheet may have changed the delimiter and put a title above.
pub(crate) fn find_header(head: &[u8]) -> Option<(usize, u8)> {
    let mut offset = 0;
    head.split_inclusive(|&byte| byte == b'\n' || byte == b'\r').take(20).find_map(|line| {
        offset += line.len();
        let names =
            |delimiter: u8, wanted: &str| line.split(|&byte| byte == delimiter).any(|it| column_name(it) == wanted);
        let delimiter = b",;\t|".iter().find(|&&it| names(it, "pmu_total_cycles") && names(it, "task_id"))?;
        Some((offset - line.len(), *delimiter))
    })
}

fn column_name(cell: &[u8]) -> String {
    String::from_utf8_lossy(cell).trim().trim_matches('"').trim().to_lowercase().replace(' ', "_")
}

pub fn read_pmu(source: &Source, findings: &mut Vec<Finding>) -> Result<PmuTable> {
    let no_header = || source.error("it has no header with `task_id` and `pmu_total_cycles`");
    let (start, delimiter) = find_header(&source.head(MAX_PREAMBLE)?).ok_or_else(no_header)?;
    let text = source.open_at(start as u64)?;
    let mut reader = ReaderBuilder::new().delimiter(delimiter).flexible(true).trim(Trim::All).from_reader(text);
    let header: Vec<String> = reader.byte_headers().map_err(|it| source.error(it))?.iter().map(column_name).collect();
    let columns = Columns::new(header).ok_or_else(|| source.error("its header has no `core_id`"))?;
    let mut rows = Vec::new();
    let mut others = vec![OtherCells::default(); columns.counters.len()];
    let mut record = ByteRecord::new();
    // A bad row is an error unless it proves to be the last, and short.
    let mut short_row: Option<Error> = None;
    while reader.read_byte_record(&mut record).map_err(|error| source.error(error))? {
        if record.iter().all(<[u8]>::is_empty) {
            continue;
        }
        short_row.map_or(Ok(()), Err)?;
        let offset = start as u64 + record.position().map_or(0, csv::Position::byte);
        short_row = None;
        if record.len() < columns.needed {
            let cause = format!("the row has {} cells, but the header {}", record.len(), columns.needed);
            short_row = Some(error_in_row(source, offset, cause));
        } else {
            let note_other = |counter: usize, cause: String| {
                others[counter].count += 1;
                others[counter].first.get_or_insert((offset, cause));
            };
            rows.push(columns.row(&record, note_other).map_err(|cause| error_in_row(source, offset, cause))?);
        }
    }
    if short_row.is_some() || reader.get_ref().was_cut_off() {
        findings.push(json::cut_off(source));
    }
    without_added_columns(source, &columns, rows, others, findings)
}

fn error_in_row(source: &Source, offset: u64, cause: String) -> Error {
    // With CRLF a record's position is that of the line feed before it.
    Error { place: source.locate(offset + 1).map(|(line, _)| (line, 1)), ..source.error(cause) }
}

/// The cells of one column that are not whole numbers.
#[derive(Clone, Default)]
struct OtherCells {
    count: usize,
    /// The offset of the first one's row, and what is wrong with it.
    first: Option<(u64, String)>,
}

/// Leaves out the columns that someone added, such as remarks or ratios. A counter with a damaged cell is an error.
fn without_added_columns(
    source: &Source,
    columns: &Columns,
    mut rows: Vec<PmuRow>,
    others: Vec<OtherCells>,
    findings: &mut Vec<Finding>,
) -> Result<PmuTable> {
    let mut kept = Vec::new();
    for (counter, OtherCells { count, first }) in others.into_iter().enumerate() {
        let Some((offset, cause)) = first else {
            kept.push(counter);
            continue;
        };
        let column = columns.counters[counter];
        let name = &columns.header[column];
        let error = error_in_row(source, offset, cause);
        let is_mostly_numbers = 2 * count < rows.len();
        if name.ends_with("_cycles") || (is_mostly_numbers && column < columns.needed) {
            return Err(error);
        }
        let message = format!("A column was left out, as it holds no counter: {}.", error.cause);
        findings.push(Finding::new(Code::UnknownRecords, message).at(source.path(), error.place.map(|(line, _)| line)));
    }
    if kept.len() < columns.counters.len() {
        for row in &mut rows {
            row.values = kept.iter().map(|&counter| row.values[counter]).collect();
        }
    }
    let counters = kept.iter().map(|&counter| columns.header[columns.counters[counter]].clone()).collect();
    Ok(PmuTable { counters, rows })
}

struct Columns {
    header: Vec<String>,
    /// How many cells a whole row has at least.
    needed: usize,
    core: usize,
    task: usize,
    function: Option<usize>,
    epoch: Option<usize>,
    counters: Vec<usize>,
}

impl Columns {
    fn new(header: Vec<String>) -> Option<Columns> {
        let find = |name: &str| header.iter().position(|column| column == name);
        let is_counter = |&at: &usize| !header[at].is_empty() && !IDENTIFYING.contains(&header[at].as_str());
        // The runtime writes `event_type` after its counters, so a row may lack only what was added after that.
        let is_ours = |name: &String| IDENTIFYING.contains(&name.as_str()) || name.ends_with("_cycles");
        let last_needed = match find("event_type") {
            Some(_) => header.iter().rposition(is_ours)?,
            None => header.iter().rposition(|name| !name.is_empty())?,
        };
        Some(Columns {
            needed: last_needed + 1,
            core: find("core_id")?,
            task: find("task_id")?,
            function: find("func_id"),
            epoch: find("run_epoch"),
            counters: (0..header.len()).filter(is_counter).collect(),
            header,
        })
    }

    /// Calls `note_other` with each counter whose cell is not a whole number, and a message that says so.
    fn row(&self, record: &ByteRecord, mut note_other: impl FnMut(usize, String)) -> Result<PmuRow, String> {
        let cell = |at: usize| String::from_utf8_lossy(record.get(at).unwrap_or_default());
        let wrong = |at: usize| format!("`{:.40}` is not a whole number, in column `{}`", cell(at), self.header[at]);
        let number = |at: usize| cell(at).trim_end_matches(".0").parse::<u64>().map_err(|_| wrong(at));
        let mut values = Vec::with_capacity(self.counters.len());
        for (counter, &at) in self.counters.iter().enumerate() {
            values.push(number(at).unwrap_or_else(|cause| {
                note_other(counter, cause);
                0
            }));
        }
        Ok(PmuRow {
            core: number(self.core)?.try_into().map_err(|_| wrong(self.core))?,
            task: TaskId::parse(&cell(self.task)).ok_or_else(|| wrong(self.task))?,
            // An unknown function is -1, which the runtime prints as unsigned.
            function: self.function.and_then(|at| cell(at).parse::<i32>().ok()?.try_into().ok()).map(FunctionId),
            epoch: self.epoch.map(number).transpose()?,
            values: values.into(),
        })
    }
}
