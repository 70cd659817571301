//! PyPTO as text. It is parsed and never run, and nothing here does I/O.
//!
//! What the parser does not understand stays in the tree as text, and is listed in [`Program::problems`]. So any
//! snapshot can be shown and compared. `tilescope-ir` gives the tree its meaning.

mod edit;
mod expression;
pub mod literals;
pub mod names;
mod parse;
mod print;
mod program;
pub mod script;
mod types;
mod upgrade;

pub use expression::{
    BinaryOperator, Call, Callee, Clause, Comprehension, Expression, Keyword, UnaryOperator, keyword,
};
pub use parse::{dotted, is_identifier, parse, parse_imported, parse_script, too_deep};
pub use program::{
    Block, Carry, Direction, Function, FunctionKind, Lines, Loop, Parameter, Problem, Program, Statement,
    StatementKind, Target, statements_in,
};
pub use types::{DataType, MemRef, Shaped, Type, respelt};

/// Parses a snapshot of any generation of PyPTO, and gives it in today's spelling.
pub fn read_snapshot(text: &str) -> Program {
    let mut program = parse(text);
    upgrade::upgrade(&mut program);
    program
}
