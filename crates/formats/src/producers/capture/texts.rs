//! A file's texts. Each distinct line is spelt out once, and numbered in order.

use rustc_hash::FxHashMap;
use tilescope_model::{Document, Language, LineId, Texts};

use super::events::Part;

#[derive(Default)]
pub(super) struct TextTable {
    /// Stretches of lines by the number of their first. A damaged event leaves a gap.
    lines: std::collections::BTreeMap<usize, Vec<LineId>>,
    documents: FxHashMap<u64, Document>,
}

impl TextTable {
    /// Returns its number of lines. Fails if it has one that was lost, or more than `most`.
    pub fn add(&mut self, id: u64, first: usize, parts: &[Part], most: usize, texts: &mut Texts) -> Option<usize> {
        let last = self.lines.last_key_value().filter(|(start, lines)| start.checked_add(lines.len()) == Some(first));
        let (start, mut pieces) = (last.map_or(first, |it| *it.0), Some(Vec::new()));
        for part in parts {
            let own = match *part {
                Part::New(ref line) => {
                    let lines = self.lines.entry(start).or_default();
                    lines.push(texts.add_line(line.trim_end_matches('\r')));
                    lines.last_chunk::<1>().map(|it| &it[..])
                }
                Part::Known(from, count) => self
                    .lines
                    .range(..=from)
                    .next_back()
                    .and_then(|(start, lines)| lines.get(from - start..)?.get(..count)),
            };
            pieces = pieces.zip(own).filter(|it| it.0.len() < most).map(|(mut pieces, own)| {
                pieces.extend_from_slice(own);
                pieces
            });
        }
        let count = pieces.as_ref()?.len();
        self.documents.insert(id, Document { text: texts.add_pieces(pieces?), language: Language::Text });
        Some(count)
    }

    pub fn get(&self, id: Option<u64>, language: Language) -> Option<Document> {
        Some(Document { language, ..*self.documents.get(&id?)? })
    }
}
