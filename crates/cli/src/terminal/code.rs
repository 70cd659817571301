//! A text, or a unified diff with its changed words marked.

use anstyle::{AnsiColor, Style};
use tilescope_analysis::diff::{Change, Row, TextDiff};
use tilescope_analysis::kernels::short_place;

use super::{GUTTER, Page, bold, dim, plain, styled};

/// Like [`plain`], but a tab is a part of code.
fn plain_code(text: &str) -> String {
    text.split('\t').map(plain).collect::<Vec<_>>().join("\t")
}

fn marked(sign: char, text: &str, marks: &[[u32; 2]], colour: AnsiColor) -> String {
    let units: Vec<u16> = text.encode_utf16().collect();
    let cuts: Vec<usize> =
        [0].into_iter().chain(marks.iter().flatten().map(|&at| at as usize)).chain([units.len()]).collect();
    let style = |at: usize| if at % 2 == 1 { colour.on_default().invert() } else { colour.on_default() };
    let pieces = cuts.windows(2).map(|cut| plain_code(&String::from_utf16_lossy(&units[cut[0]..cut[1]])));
    styled(style(0), sign) + &pieces.enumerate().map(|(at, piece)| styled(style(at), piece)).collect::<String>()
}

impl Page {
    /// `context` is the number of unchanged lines around each change.
    pub fn code(&mut self, diff: &TextDiff, context: usize) {
        let Some(before) = &diff.before else {
            return diff.rows.iter().for_each(|row| self.text.extend([&plain_code(&row.text)[..], "\n"]));
        };
        let changed: Vec<usize> = (0..diff.rows.len()).filter(|&at| diff.rows[at].change != Change::Same).collect();
        if changed.is_empty() {
            return self.line("No difference.");
        }
        self.line(bold(&format!("--- {before}")));
        self.line(bold(&format!("+++ {}", diff.after)));
        for hunk in changed.chunk_by(|a, b| b - a - 1 <= context.saturating_mul(2)) {
            let (start, end) = (
                hunk[0].saturating_sub(context),
                hunk[hunk.len() - 1].saturating_add(context).min(diff.rows.len() - 1),
            );
            let range = |side: fn(&Row) -> Option<u32>| {
                let numbers: Vec<u32> = diff.rows[start..=end].iter().filter_map(side).collect();
                let earlier = || diff.rows[..start].iter().rev().find_map(side);
                format!("{},{}", numbers.first().copied().or_else(earlier).unwrap_or(0), numbers.len())
            };
            let heading = format!("@@ -{} +{} @@", range(|row| row.before), range(|row| row.after));
            self.line(styled(Style::new().fg_color(Some(AnsiColor::Cyan.into())), heading));
            diff.rows[start..=end]
                .chunk_by(|a, b| (a.change == Change::Same) == (b.change == Change::Same))
                .for_each(|it| self.rows(it));
        }
    }

    /// Some lines of one text, each with its number and its source line.
    pub fn numbered_code(&mut self, text: &TextDiff) {
        if text.rows.is_empty() {
            return self.line("No line matches.");
        }
        let place = |row: &Row| row.source.as_ref().map(|source| plain(&short_place(source))).unwrap_or_default();
        let places = Vec::from_iter(text.rows.iter().map(place));
        let place_width = places.iter().map(|place| place.chars().count()).max().unwrap_or(0);
        let number_width = text.rows.iter().filter_map(|row| row.after).max().unwrap_or(0).to_string().len();
        for (row, place) in text.rows.iter().zip(places) {
            let margin = format!("{:>number_width$}{GUTTER}{place:place_width$}", row.after.unwrap_or(0));
            self.line(format!("{}{GUTTER}{}", dim(&margin), plain_code(&row.text)));
        }
    }

    /// Rows that are all unchanged, or all changed.
    fn rows(&mut self, rows: &[Row]) {
        let marks = |row: &Row, side: usize| row.marks.as_ref().map_or(Vec::new(), |marks| marks[side].clone());
        for row in rows.iter().filter(|row| row.change != Change::Same && row.before.is_some()) {
            self.line(marked('-', row.old_text.as_ref().unwrap_or(&row.text), &marks(row, 0), AnsiColor::Red));
        }
        for row in rows.iter().filter(|row| row.after.is_some()) {
            match row.change {
                Change::Same => self.text.extend([" ", &plain_code(&row.text), "\n"]),
                _ => self.line(marked('+', &row.text, &marks(row, 1), AnsiColor::Green)),
            }
        }
    }
}
