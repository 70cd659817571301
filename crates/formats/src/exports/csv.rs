//! RFC 4180 CSV, in which no text is a spreadsheet's formula or a terminal's command.

use std::io::{self, Write};

use super::{Cell, Row};

/// Returns the number of rows.
pub fn write_csv<'a>(
    headings: impl IntoIterator<Item = impl AsRef<str>>,
    rows: impl Iterator<Item = Row<'a>>,
    out: impl Write,
) -> io::Result<usize> {
    let mut writer = csv::Writer::from_writer(out);
    writer.write_record(headings.into_iter().map(|heading| inert(heading.as_ref())))?;
    let mut count = 0;
    for row in rows {
        writer.write_record(row.iter().map(|cell| match cell {
            Cell::Text(text) => inert(text),
            Cell::Integer(number) => number.to_string(),
            Cell::Number(number) if number.is_finite() => number.to_string(),
            Cell::Boolean(truth) => truth.to_string(),
            Cell::Null | Cell::Number(_) => String::new(),
        }))?;
        count += 1;
    }
    writer.flush().map(|()| count)
}

/// Where the comma is a decimal mark, a spreadsheet splits at `;`, so what follows one is guarded as a cell is.
fn inert(text: &str) -> String {
    let (mut field, mut starts_cell) = (String::with_capacity(text.len()), true);
    for letter in text.chars() {
        if starts_cell && "=+-@＝＋－＠".contains(letter) {
            field.push('\'');
        }
        starts_cell = letter == ';' || (starts_cell && (letter.is_whitespace() || letter == '"'));
        if letter.is_control() { field.extend(letter.escape_debug()) } else { field.push(letter) }
    }
    field
}
