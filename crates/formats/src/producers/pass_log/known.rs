//! The last text that a log has given of each function. Without `Before` dumps, that is the best guess at a pass's input.

use std::collections::{HashMap, HashSet};

use tilescope_model::{Document, InputBasis, Language, LineId, Texts};

#[derive(Default)]
pub(super) struct Known {
    module: Option<Document>,
    functions: HashMap<String, Vec<LineId>>,
    /// Those that a loop pass may have changed since.
    stale: HashSet<String>,
    /// The last dump, if it was of a loop.
    fragment: Option<Document>,
    last_function: Option<String>,
}

pub(super) fn is_module(document: Document, texts: &Texts) -> bool {
    let starts_module = |line: &str| {
        ["; ModuleID", "source_filename", "module ", "\"builtin.module\""].iter().any(|it| line.starts_with(it))
    };
    texts.line_ids(document).iter().any(|&line| starts_module(texts.line(line)))
}

fn functions(document: Document, texts: &Texts) -> Vec<(String, std::ops::Range<usize>)> {
    document.language.functions(&texts.lines(document)).into_iter().map(|it| (it.name.to_owned(), it.lines)).collect()
}

/// A function's text, whether it was printed alone or within its module.
fn unindented(lines: &[LineId], texts: &mut Texts) -> Vec<LineId> {
    let depth = lines.first().map_or(0, |&first| tilescope_model::outline::indentation(texts.line(first)));
    if depth == 0 {
        return lines.to_vec();
    }
    let shifted: Vec<String> =
        lines.iter().map(|&line| texts.line(line).get(depth..).unwrap_or_default().to_owned()).collect();
    shifted.iter().map(|line| texts.add_line(line)).collect()
}

impl Known {
    pub fn learn(&mut self, document: Document, unit: Option<&str>, texts: &mut Texts) {
        let (spans, lines) = (functions(document, texts), texts.line_ids(document).to_vec());
        let is_module = is_module(document, texts);
        if is_module {
            *self = Known { module: Some(document), last_function: self.last_function.take(), ..Known::default() };
        } else if spans.is_empty() {
            let named = unit.and_then(|unit| unit.rsplit_once(" in function ")).map(|(_, name)| name.to_owned());
            self.stale.extend(named.or(self.last_function.clone()));
        }
        self.fragment = (spans.is_empty() && !is_module).then_some(document);
        for (name, span) in spans {
            self.stale.remove(&name);
            self.last_function = Some(name.clone()).filter(|_| !is_module).or(self.last_function.take());
            self.functions.insert(name, unindented(&lines[span], texts));
        }
    }

    /// Notes a pass that ran on a function and printed nothing.
    pub fn visit(&mut self, unit: &str) {
        if self.functions.contains_key(unit) {
            self.last_function = Some(unit.to_owned());
        }
    }

    /// The text of a unit for which the log says only that nothing changed.
    pub fn text_of(&self, unit: &str, language: Language, texts: &mut Texts) -> Option<Document> {
        if unit == "[module]" {
            return self.updated(self.module?, texts).filter(|it| it.1 != InputBasis::Stale).map(|it| it.0);
        }
        let name = unit.trim_matches(['(', ')']);
        let lines = self.functions.get(name).filter(|_| !self.stale.contains(name))?;
        Some(texts.add_lines(lines.clone(), language))
    }

    /// What a pass that printed `output` was probably given.
    pub fn input_for(&self, output: Document, texts: &mut Texts) -> Option<(Document, InputBasis)> {
        let input = if is_module(output, texts) {
            self.updated(self.module?, texts)?
        } else if functions(output, texts).is_empty() {
            let header = |document| {
                texts.lines(document).into_iter().skip_while(|line| *line != "; Loop:").nth(1)?.split(':').next()
            };
            (self.fragment.filter(|&earlier| header(earlier) == header(output))?, InputBasis::Previous)
        } else {
            self.updated(output, texts)?
        };
        // A function's metadata is numbered in one way alone, and in another within its module.
        let unnumbered = |document| texts.lines(document).into_iter().map(without_metadata_numbers).collect::<Vec<_>>();
        let is_same = input.0 == output
            || (texts.line_ids(input.0).len() == texts.line_ids(output).len()
                && unnumbered(input.0) == unnumbered(output));
        Some(if is_same { (output, InputBasis::Previous) } else { input })
    }

    /// `frame`, with each function as it was last seen.
    fn updated(&self, frame: Document, texts: &mut Texts) -> Option<(Document, InputBasis)> {
        let (old, mut lines, mut done, mut basis) =
            (texts.line_ids(frame).to_vec(), Vec::new(), 0, InputBasis::Previous);
        for (name, span) in functions(frame, texts) {
            let latest = self.functions.get(&name)?;
            lines.extend(&old[done..span.start]);
            let margin = " ".repeat(tilescope_model::outline::indentation(texts.line(old[span.start])));
            for &line in latest {
                let is_unmoved = margin.is_empty() || texts.line(line).is_empty();
                lines.push(if is_unmoved { line } else { texts.add_line(&format!("{margin}{}", texts.line(line))) });
            }
            // The module's tables of attributes and metadata have moved on with such a function.
            let has_moved_on =
                Some(frame) == self.module && frame.language == Language::Llvm && latest[..] != old[span.clone()];
            if self.stale.contains(&name) || has_moved_on {
                basis = InputBasis::Stale;
            }
            done = span.end;
        }
        lines.extend(&old[done..]);
        Some((texts.add_lines(lines, frame.language), basis))
    }
}

fn without_metadata_numbers(line: &str) -> String {
    let mut parts = line.split(" !");
    let first = parts.next().filter(|_| !line.starts_with('!'));
    first.map_or(line.to_owned(), |first| {
        parts.fold(first.to_owned(), |kept, it| kept + " !" + it.trim_start_matches(|it: char| it.is_ascii_digit()))
    })
}
