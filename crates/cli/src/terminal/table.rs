//! A table that fits the terminal: it shortens long names, and then drops columns from the right.

use tilescope_model::wording::grouped;
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use super::{decimal, dim, plain};

const GUTTER: &str = "  ";
/// Names are cut to this before any column is dropped.
const SHORTEST_NAME: usize = 32;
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
pub struct Table(Vec<Column>);

impl Table {
    pub fn text<T: AsRef<str>>(&mut self, heading: &str, cells: impl IntoIterator<Item = T>) -> &mut Table {
        let cells = cells.into_iter().map(|cell| plain(cell.as_ref())).collect();
        self.0.push(Column { heading: plain(heading), is_number: false, cells });
        self
    }

    /// A column with no known value is left out.
    pub fn numbers(&mut self, heading: &str, cells: impl IntoIterator<Item = Option<String>>) -> &mut Table {
        let cells: Vec<Option<String>> = cells.into_iter().collect();
        if cells.iter().any(Option::is_some) {
            let cells = cells.into_iter().map(|cell| cell.unwrap_or(UNKNOWN.into())).collect();
            self.0.push(Column { heading: plain(heading), is_number: true, cells });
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
        let widest = |column: &Column| column.cells.iter().chain([&column.heading]).map(|cell| cell.width()).max();
        let natural: Vec<usize> = self.0.iter().filter_map(widest).collect();
        let shortest =
            |(column, &width): (&Column, &usize)| if column.is_number { width } else { width.min(SHORTEST_NAME) };
        let mut widths: Vec<usize> = self.0.iter().zip(&natural).map(shortest).collect();
        let used = |widths: &[usize]| widths.iter().sum::<usize>() + GUTTER.len() * widths.len().saturating_sub(1);
        let room = room.unwrap_or(usize::MAX);
        while used(&widths) > room && widths.len() > 2 {
            widths.pop();
        }
        for at in 0..widths.len() {
            widths[at] = natural[at].min(widths[at].saturating_add(room.saturating_sub(used(&widths))));
        }
        let line = |cell: &dyn Fn(&Column) -> &String| {
            let cells = self.0.iter().zip(&widths).map(|(column, &width)| fit(cell(column), width, column.is_number));
            cells.collect::<Vec<_>>().join(GUTTER)
        };
        let rows = 0..self.0.first().map_or(0, |column| column.cells.len());
        let mut lines = vec![dim(line(&|column| &column.heading).trim_end())];
        lines.extend(rows.map(|row| line(&|column| &column.cells[row])));
        if widths.len() < self.0.len() {
            lines.push(dim(&format!(
                "{} more columns in a wider terminal, or with --json",
                self.0.len() - widths.len()
            )));
        }
        lines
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
