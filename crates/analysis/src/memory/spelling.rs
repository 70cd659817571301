//! The words that a snapshot has for its tiles. The typed IR keeps what they mean, and a map shows what a reader can
//! find in the text.

use rustc_hash::FxHashMap;
use tilescope_syntax::{Expression, Program, Shaped, Type};

#[derive(Default)]
pub(super) struct Spellings<'a> {
    /// By line.
    operations: FxHashMap<u32, &'a str>,
    /// By the line that defines a name, which for a parameter is the last of its function's heading.
    annotations: FxHashMap<(u32, &'a str), &'a Shaped>,
}

fn texts(extents: &[Expression]) -> Vec<String> {
    let text = |extent: &Expression| extent.constant().map_or_else(|| extent.to_string(), |value| value.to_string());
    extents.iter().map(text).collect()
}

impl<'a> Spellings<'a> {
    pub fn of(program: &'a Program) -> Spellings<'a> {
        let mut spellings = Spellings::default();
        for function in &program.functions {
            for parameter in &function.parameters {
                spellings.note(function.heading_lines().last, &parameter.name, &parameter.annotation);
            }
            for statement in function.statements() {
                let line = statement.lines.first;
                spellings.operations.extend(statement.operation_name().map(|name| (line, name)));
                for target in statement.targets() {
                    spellings.note(line, &target.name, &target.annotation);
                }
            }
        }
        spellings
    }

    fn note(&mut self, line: u32, name: &'a str, annotation: &'a Option<Type>) {
        if let Some(shaped) = annotation.as_ref().and_then(Type::as_shaped) {
            self.annotations.insert((line, name), shaped);
        }
    }

    pub fn operation(&self, line: u32) -> Option<&str> {
        self.operations.get(&line).copied()
    }

    /// The shape and the valid shape of the tile that is defined there, if it has an annotation.
    pub fn shapes(&self, line: u32, name: &str) -> Option<[Vec<String>; 2]> {
        let shaped = self.annotations.get(&(line, name))?;
        let valid_shape = shaped.viewed("valid_shape").and_then(Expression::as_items).unwrap_or(&shaped.shape);
        Some([texts(&shaped.shape), texts(valid_shape)])
    }
}
