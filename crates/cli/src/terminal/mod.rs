//! Text for a terminal. All that comes from a file passes through [`plain`], so that it stays text.

mod code;
mod excerpts;
mod lifetimes;
mod table;

use std::fmt::Display;
use std::io;

use anstyle::{AnsiColor, Style};
use terminal_size::terminal_size_of;
use tilescope_model::wording::{counted, duration, grouped};
use tilescope_model::{Finding, Severity};
use unicode_width::UnicodeWidthStr;

pub use lifetimes::lifetime_bars;
pub use table::{GUTTER, Table, Unit};

pub const HOW_TO_LIST_ALL: &str = "--json lists all.";
/// Prose is hard to read in longer lines, however wide the terminal.
const WIDEST_PROSE: usize = 110;

/// Spells out control characters and those that reorder text, which a terminal would obey.
pub fn plain(text: &str) -> String {
    let is_active = |it: char| it.is_control() || matches!(it, '\u{202A}'..='\u{202E}' | '\u{2066}'..='\u{2069}');
    text.chars().fold(String::new(), |mut plain, it| {
        if is_active(it) {
            plain.extend(it.escape_debug())
        } else {
            plain.push(it)
        }
        plain
    })
}

/// Keeps a name from becoming markup, a mention or a new cell.
fn markdown_text(text: &str) -> String {
    text.chars().fold(String::new(), |mut escaped, it| {
        match it {
            '@' | '#' | '&' | '<' | '>' | '|' => {
                escaped += &format!("&#{};{}", it as u32, if matches!(it, '@' | '#') { "&#8203;" } else { "" })
            }
            '\\' | '`' | '*' | '_' | '[' | ']' | '~' | '$' => escaped.extend(['\\', it]),
            _ => escaped.push(it),
        }
        escaped
    })
}

fn styled(style: Style, text: impl Display) -> String {
    format!("{style}{text}{style:#}")
}

pub fn bold(text: &str) -> String {
    styled(Style::new().bold(), plain(text))
}

pub fn dim(text: &str) -> String {
    styled(Style::new().dimmed(), plain(text))
}

pub fn severity(severity: Severity) -> String {
    let (colour, word) = match severity {
        Severity::Error => (AnsiColor::Red, "error:"),
        Severity::Warning => (AnsiColor::Yellow, "warning:"),
        Severity::Note => (AnsiColor::Cyan, "note:"),
    };
    styled(colour.on_default().bold(), word)
}

/// `1,204.50`.
pub fn decimal(value: f64, decimals: usize) -> String {
    let text = format!("{:.decimals$}", value.abs());
    let (whole, part) = text.split_at(text.find('.').unwrap_or(text.len()));
    let sign = if value < 0.0 && text.contains(|it| matches!(it, '1'..='9')) { "-" } else { "" };
    format!("{sign}{}{part}", whole.parse().map_or_else(|_| whole.to_owned(), grouped))
}

/// `16×64`.
pub fn dimensions(shape: &[usize]) -> String {
    if shape.is_empty() { "scalar".into() } else { Vec::from_iter(shape.iter().map(ToString::to_string)).join("×") }
}

/// A duration to the digits that the clock gives: `956.98 µs`.
pub fn exact(micros: f64) -> String {
    if micros.abs() < 1e5 { format!("{} µs", decimal(micros, 2)) } else { format!("{} ms", decimal(micros / 1e3, 3)) }
}

pub struct Page {
    text: String,
    /// `None` in a pipe or a file, where nothing is cut or wrapped.
    width: Option<usize>,
    is_markdown: bool,
}

impl Page {
    pub fn for_stdout() -> Page {
        Page {
            text: String::new(),
            width: terminal_size_of(io::stdout()).map(|size| size.0.0.into()),
            is_markdown: false,
        }
    }

    pub fn for_stderr() -> Page {
        Page {
            text: String::new(),
            width: terminal_size_of(io::stderr()).map(|size| size.0.0.into()),
            is_markdown: false,
        }
    }

    /// For a reader that is no terminal.
    pub fn unbounded() -> Page {
        Page { text: String::new(), width: None, is_markdown: false }
    }

    pub fn remark(&mut self, text: &str) {
        self.line(format!("{} {}", severity(Severity::Note), plain(text)));
    }

    /// Makes headings, prose and tables come out as Markdown.
    pub fn use_markdown(&mut self) {
        (self.is_markdown, self.width) = (true, None);
    }

    pub fn heading(&mut self, text: &str) {
        self.gap();
        match self.is_markdown {
            true => self.text += &format!("### {}\n\n", markdown_text(&plain(text))),
            false => self.wrap(text, 0, 0).into_iter().for_each(|line| self.line(bold(&line))),
        }
    }

    /// Says how many are left for `--json` to list, if any are.
    pub fn rest(&mut self, count: usize, noun: &str) {
        if count > 0 {
            self.line(dim(&format!("… and {}; {HOW_TO_LIST_ALL}", counted(count, noun))));
        }
    }

    /// Says that `--top` has cut a list, if it has.
    pub fn more(&mut self, total: usize, shown: usize) {
        if total > shown {
            self.prose(&format!("… and {} more; see --top.", grouped((total - shown) as u64)));
        }
    }

    pub fn is_narrow(&self) -> bool {
        self.width.is_some_and(|width| width < 76)
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// Adds a line as it is. Text from a file must have been made [`plain`].
    pub fn line(&mut self, line: impl AsRef<str>) {
        self.text.extend([line.as_ref().trim_end(), "\n"]);
    }

    /// A blank line, unless the page is empty or ends in one.
    pub fn gap(&mut self) {
        if !self.text.is_empty() && !self.text.ends_with("\n\n") {
            self.text.push('\n');
        }
    }

    pub fn prose(&mut self, text: &str) {
        match self.is_markdown {
            true => self.text += &format!("{}\n\n", markdown_text(&plain(text))),
            false => self.wrap(text, 0, 0).into_iter().for_each(|line| self.line(line)),
        }
    }

    pub fn table(&mut self, table: &Table) {
        let lines = if self.is_markdown {
            [table.markdown_lines(), vec![String::new()]].concat()
        } else {
            table.lines(self.width)
        };
        lines.into_iter().for_each(|line| self.line(line));
    }

    pub fn findings(&mut self, findings: &[Finding], most: usize) {
        let has_several_runs =
            findings.iter().filter_map(|it| it.run.as_ref()).collect::<std::collections::BTreeSet<_>>().len() > 1;
        // Many ranks have the same findings, which must not crowd out those of another kind.
        let mut earlier = std::collections::HashMap::new();
        let mut shown: Vec<usize> = (0..findings.len()).collect();
        shown.sort_by_cached_key(|&at| {
            let Finding { code, severity, .. } = findings[at];
            let repeat = *earlier.entry(code).and_modify(|count| *count += 1).or_insert(0);
            (severity != Severity::Error, repeat, severity == Severity::Note)
        });
        shown.truncate(most);
        shown.sort_unstable();
        for finding in shown.into_iter().map(|at| &findings[at]) {
            let run = finding.run.as_ref().filter(|run| has_several_runs && !finding.message.starts_with(*run));
            let message = run.map_or(finding.message.clone(), |run| format!("{run}: {}", finding.message));
            let mut lines = self.wrap(&message, "warning: ".len(), 2).into_iter();
            self.line(format!("{} {}", severity(finding.severity), lines.next().unwrap_or_default()));
            let remedy = finding.remedy.iter().flat_map(|remedy| self.wrap(remedy, 2, 2));
            lines.chain(remedy).collect::<Vec<_>>().into_iter().for_each(|line| self.line(format!("  {line}")));
            let stake = finding.at_stake_us.map(duration).map(|time| {
                if finding.is_lower_bound { format!("lower bound {time}") } else { format!("{time} at stake") }
            });
            let place = finding
                .location
                .as_ref()
                .map(|it| it.line.map_or(it.file.clone(), |line| format!("{}:{line}", it.file)));
            let facts: Vec<String> = [Some(finding.code.as_str().to_owned()), stake, place.or(finding.run.clone())]
                .into_iter()
                .flatten()
                .collect();
            self.line(format!("  {}", dim(&facts.join(" · "))));
        }
        self.rest(findings.len().saturating_sub(most), "more finding");
    }

    /// Breaks text into lines that leave room for what goes before the first, and before the others.
    fn wrap(&self, text: &str, first_indent: usize, indent: usize) -> Vec<String> {
        let width = self.width.map_or(usize::MAX, |width| width.min(WIDEST_PROSE));
        let mut lines: Vec<String> = Vec::new();
        for word in plain(text).split(' ') {
            let before = if lines.len() == 1 { first_indent } else { indent };
            match lines.last_mut() {
                Some(line) if before + line.width() + 1 + word.width() <= width => line.extend([" ", word]),
                _ => lines.push(word.to_owned()),
            }
        }
        lines
    }
}
