//! The texts of a compilation. Passes change few lines, so each distinct line and each distinct text is held once.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use schemars::JsonSchema;
use serde::Serialize;
use ts_rs::TS;

use crate::{NameId, Names};

pub type LineId = NameId;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct TextId(u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, JsonSchema, TS)]
#[serde(rename_all = "lowercase")]
pub enum Language {
    /// PyPTO's printed IR.
    Pypto,
    /// Scripts, and TileLang's printed IR.
    Python,
    Cpp,
    Llvm,
    Mlir,
    Ptx,
    Amdgcn,
    Sass,
    Text,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Document {
    pub text: TextId,
    pub language: Language,
}

#[derive(Debug, Default)]
pub struct Texts {
    lines: Names,
    /// What lies between line breaks, so the last piece of a text that ends in one is empty.
    pieces: Vec<Arc<[LineId]>>,
    ids: FxHashMap<Arc<[LineId]>, TextId>,
}

impl Texts {
    pub fn add(&mut self, text: &str, language: Language) -> Document {
        // `str::split` searches without SIMD, and all of a dump passes through here.
        let mut pieces = Vec::new();
        let mut start = 0;
        for end in memchr::memchr_iter(b'\n', text.as_bytes()).chain([text.len()]) {
            pieces.push(self.add_line(text[start..end].trim_end_matches('\r')));
            start = end + 1;
        }
        Document { text: self.add_pieces(pieces), language }
    }

    pub fn add_line(&mut self, line: &str) -> LineId {
        self.lines.intern(line)
    }

    /// Adds the text in which each of these lines is followed by a line break.
    pub fn add_lines(&mut self, mut lines: Vec<LineId>, language: Language) -> Document {
        lines.push(self.add_line(""));
        Document { text: self.add_pieces(lines), language }
    }

    /// Adds the text that has a line break between each two of these.
    pub fn add_pieces(&mut self, pieces: Vec<LineId>) -> TextId {
        if let Some(&id) = self.ids.get(&pieces[..]) {
            return id;
        }
        let (id, pieces) = (TextId(self.pieces.len() as u32), Arc::<[LineId]>::from(pieces));
        self.pieces.push(pieces.clone());
        self.ids.insert(pieces, id);
        id
    }

    pub fn line(&self, id: LineId) -> &str {
        &self.lines[id]
    }

    /// In the order of their ids.
    pub fn distinct_lines(&self) -> impl ExactSizeIterator<Item = &str> {
        self.lines.iter()
    }

    pub fn line_ids(&self, document: Document) -> &[LineId] {
        match &self.pieces[document.text.0 as usize][..] {
            [lines @ .., last] if self.line(*last).is_empty() => lines,
            lines => lines,
        }
    }

    pub fn lines(&self, document: Document) -> Vec<&str> {
        self.line_ids(document).iter().map(|&id| self.line(id)).collect()
    }

    pub fn string(&self, document: Document) -> String {
        self.pieces[document.text.0 as usize].iter().map(|&id| self.line(id)).collect::<Vec<_>>().join("\n")
    }
}
