//! The PyPTO language. Text is parsed and never run; nothing here does I/O.
//!
//! A name may be bound again, as it is before `ConvertToSSA`. What the parser does not understand stays in the tree as
//! text, and is listed in [`Program::problems`].

mod distance;
mod edit;
mod expression;
pub mod flow;
pub mod names;
pub mod operations;
mod parse;
mod print;
mod program;
mod types;

pub use distance::constant_distance;
pub use edit::for_each_statement;
pub use expression::{BinaryOperator, Call, Callee, Expression, Keyword, UnaryOperator, keyword};
pub use parse::{Binding, Kernel, Module, ModulePath, is_identifier, parse, parse_module, too_deep};
pub use program::{
    Block, Carry, Direction, Function, FunctionKind, Lines, Loop, Parameter, Problem, Program, Statement,
    StatementKind, Target, statements_in,
};
pub use types::{DataType, Layout, MemRef, Shaped, Type};
