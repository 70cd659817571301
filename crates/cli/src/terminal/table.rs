//! A table that fits the terminal: it shortens long names, and then drops columns from the right.

use tilescope_model::wording::{counted, grouped};
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use super::{decimal, dim, markdown_text, plain};

pub const GUTTER: &str = "  ";
/// Names are cut to this before any column is dropped.
const SHORTEST_NAME: usize = 24;
/// In a pipe nothing is cut. A longer cell pushes the rest of its own row to the right, and no other row.
const MAX_ALIGNED_WIDTH: usize = 100;
const UNKNOWN: &str = "–";

/// The unit of all of a table's times.
#[derive(Clone, Copy)]
pub struct Unit(&'static str, f64);

impl Unit {
    /// Milliseconds, if even the least of the times is that long.
    pub fn fitting(micros: impl IntoIterator<Item = f64>) -> Unit {
        let least = micros.into_iter().reduce(f64::min).unwrap_or(0.0);
        if least >= 1e3 { Unit("ms", 1e3) } else { Unit("µs", 1.0) }
    }
}

struct Column {
    heading: String,
    is_number: bool,
    cells: Vec<String>,
}

#[derive(Default)]
pub struct Table {
    columns: Vec<Column>,
    /// The start of a heading whose column is never dropped.
    pub kept: Option<String>,
}

impl Table {
    pub fn text<T: AsRef<str>>(&mut self, heading: &str, cells: impl IntoIterator<Item = T>) -> &mut Table {
        let cells = cells.into_iter().map(|cell| plain(cell.as_ref())).collect();
        self.columns.push(Column { heading: plain(heading), is_number: false, cells });
        self
    }

    /// A column with no known value is left out.
    pub fn numbers(&mut self, heading: &str, cells: impl IntoIterator<Item = Option<String>>) -> &mut Table {
        let cells: Vec<Option<String>> = cells.into_iter().collect();
        if cells.iter().any(Option::is_some) {
            let cells = cells.into_iter().map(|cell| cell.unwrap_or(UNKNOWN.into())).collect();
            self.columns.push(Column { heading: plain(heading), is_number: true, cells });
        }
        self
    }

    pub fn counts(&mut self, heading: &str, cells: impl IntoIterator<Item = impl Into<Option<usize>>>) -> &mut Table {
        self.numbers(heading, cells.into_iter().map(|count| Some(grouped(count.into()? as u64))))
    }

    pub fn shares(&mut self, heading: &str, cells: impl IntoIterator<Item = impl Into<Option<f64>>>) -> &mut Table {
        self.numbers(heading, cells.into_iter().map(|share| Some(format!("{:.1}%", share.into()? * 100.0))))
    }

    pub fn times(
        &mut self,
        heading: &str,
        unit: Unit,
        cells: impl IntoIterator<Item = impl Into<Option<f64>>>,
    ) -> &mut Table {
        let cells = cells.into_iter().map(|micros| Some(decimal(micros.into()? / unit.1, 2)));
        self.numbers(&format!("{heading} {}", unit.0), cells)
    }

    pub(super) fn lines(&self, room: Option<usize>) -> Vec<String> {
        let has_edge = room.is_some();
        let natural = |column: &Column| {
            let widths = column.cells.iter().chain([&column.heading]).map(|cell| cell.width());
            widths.filter(|&width| has_edge || width <= MAX_ALIGNED_WIDTH).max().unwrap_or(0)
        };
        let shortest =
            |column: &Column| if column.is_number { natural(column) } else { natural(column).min(SHORTEST_NAME) };
        let mut shown: Vec<(&Column, usize)> = self.columns.iter().map(|column| (column, shortest(column))).collect();
        let used = |shown: &[(&Column, usize)]| {
            shown.iter().map(|it| it.1 + GUTTER.len()).sum::<usize>().saturating_sub(GUTTER.len())
        };
        let is_kept =
            |column: &Column| self.kept.as_ref().is_some_and(|kept| column.heading.to_lowercase().starts_with(kept));
        let room = room.unwrap_or(usize::MAX);
        while let Some(last) =
            shown.iter().rposition(|it| !is_kept(it.0)).filter(|&last| last > 1 && used(&shown) > room)
        {
            shown.remove(last);
        }
        for at in 0..shown.len() {
            shown[at].1 = natural(shown[at].0).min(shown[at].1.saturating_add(room.saturating_sub(used(&shown))));
        }
        let line = |cell: &dyn Fn(&Column) -> &String| {
            let cells = shown.iter().map(|&(column, width)| {
                let text = cell(column);
                fit(text, if has_edge { width } else { width.max(text.width()) }, column.is_number)
            });
            cells.collect::<Vec<_>>().join(GUTTER)
        };
        let mut lines = vec![dim(line(&|column| &column.heading).trim_end())];
        lines.extend((0..self.row_count()).map(|row| line(&|column| &column.cells[row])));
        if shown.len() < self.columns.len() {
            lines.push(dim(&format!(
                "{} left out to fit; see --json",
                counted(self.columns.len() - shown.len(), "column")
            )));
        }
        lines
    }

    pub(super) fn markdown_lines(&self) -> Vec<String> {
        let line = |cell: &dyn Fn(&Column) -> String| {
            format!("| {} |", self.columns.iter().map(cell).collect::<Vec<_>>().join(" | "))
        };
        let mut lines =
            vec![line(&|it| markdown_text(&it.heading)), line(&|it| if it.is_number { "--:" } else { "---" }.into())];
        lines.extend((0..self.row_count()).map(|row| line(&|column| markdown_text(&column.cells[row]))));
        lines
    }

    fn row_count(&self) -> usize {
        self.columns.first().map_or(0, |column| column.cells.len())
    }
}

fn fit(text: &str, width: usize, is_number: bool) -> String {
    let mut used = 0;
    let mut fits = |it: &char| {
        used += it.width().unwrap_or(0);
        used < width
    };
    let text = if text.width() > width {
        text.chars().take_while(&mut fits).chain(['…']).collect()
    } else {
        text.to_owned()
    };
    let padding = " ".repeat(width.saturating_sub(text.width()));
    if is_number { padding + &text } else { text + &padding }
}
