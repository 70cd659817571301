//! Loops over elements, each as a function of its own.
//!
//! A C compiler's time grows faster than a function's length, and most loops come many times. So a kernel is a list of
//! calls that needs little optimising, and each distinct loop is vectorised once for the whole program.

use std::hash::{DefaultHasher, Hash, Hasher};

use tilescope_ir::Expr;

use super::emitter::Emitter;
use super::scalars::Variables;
use super::text::listed;
use crate::refusal::Result;

/// A statement with one of these stays where it is.
const LOCAL_WORDS: [&str; 3] = ["HERE", "core", "arguments"];

fn is_in_word(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || letter == '_'
}

impl Emitter<'_> {
    /// Gives an index, and the heading of a loop for each axis. An axis of one gets no loop.
    pub fn loops(&mut self, extents: &[Expr]) -> (Vec<Expr>, String) {
        let (mut index, mut heading) = (Vec::new(), String::new());
        for (extent, counter) in extents.iter().zip('i'..='z') {
            if extent.is(1) {
                index.push(Expr::ZERO);
            } else {
                heading += &format!("EACH({counter}, {}) ", self.code(extent));
                index.push(self.variables.add(counter, false));
            }
        }
        (index, heading)
    }

    /// Writes one statement for each index within the extents.
    pub fn each(
        &mut self,
        extents: &[Expr],
        statement: impl FnOnce(&Variables, &[Expr]) -> Result<String>,
    ) -> Result<()> {
        let (index, heading) = self.loops(extents);
        let statement = statement(&self.variables, &index)?;
        self.outline(heading + &statement);
        Ok(())
    }

    /// For a statement that sets one element from those at its index. It is then vectorised even if it works in place.
    pub fn each_apart(
        &mut self,
        extents: &[Expr],
        statement: impl FnOnce(&Variables, &[Expr]) -> Result<String>,
    ) -> Result<()> {
        let (index, mut heading) = self.loops(extents);
        let statement = statement(&self.variables, &index)?;
        // Two 4-bit elements share a byte.
        if let Some(innermost) = heading.rfind("EACH(").filter(|_| !statement.contains("nibble")) {
            heading.insert_str(innermost + "EACH".len(), "_APART");
        }
        self.outline(heading + &statement);
        Ok(())
    }

    /// The variables that the statement names become the function's parameters.
    fn outline(&mut self, statement: String) {
        let mut words = statement.split(|letter| !is_in_word(letter));
        if !statement.contains("EACH") || words.any(|word| LOCAL_WORDS.contains(&word)) {
            return self.text.work(statement);
        }
        let (mut arguments, mut parameters, mut body) = (Vec::new(), Vec::new(), String::new());
        for piece in statement.split_inclusive(|letter| !is_in_word(letter)) {
            let word = piece.trim_end_matches(|letter| !is_in_word(letter));
            let Some(c_type) = self.text.type_of(word) else {
                body += piece;
                continue;
            };
            let position = arguments.iter().position(|known| *known == word).unwrap_or(arguments.len());
            if position == arguments.len() {
                arguments.push(word);
                parameters.push(format!("{c_type}p{position}"));
            }
            body += &format!("p{position}{}", &piece[word.len()..]);
        }
        let mut hasher = DefaultHasher::new();
        (&parameters, &body).hash(&mut hasher);
        let name = format!("loop_{:016x}", hasher.finish());
        self.text.work(format!("{name}({});", listed(arguments)));
        self.outlined.insert(format!("void {name}({})", listed(parameters)), body);
    }
}
