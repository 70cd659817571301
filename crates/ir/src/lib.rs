//! PyPTO's typed IR. Nothing here does I/O.
//!
//! A [`Function`] is in SSA form: each value has an id, a type and one definition. Loops, branches and scopes hold
//! blocks of [`Instruction`]s, and each instruction knows its place in the text.
//!
//! - [`ops`] defines each operation once: its signature, its types, its effects and its meaning.
//! - [`lower`] makes the IR from a syntax tree, and [`print`] makes a syntax tree from the IR.
//! - [`alias`] and [`flow`] say which values share bytes, and when each is live. [`verify`] checks the IR itself.

pub mod addresses;
pub mod alias;
pub mod data;
mod diagnostic;
pub mod flow;
pub mod infer;
pub mod lower;
pub mod ops;
pub mod print;
mod program;
mod scalar;
mod types;
pub mod verify;

pub use diagnostic::{Cause, Diagnostic, Fault, Place};
pub use program::{
    Attributes, Block, Call, Exit, Function, If, Instruction, Kind, Loop, LoopKind, Parameter, Placement, Program,
    Range, RangeStyle, RuntimeScope, Scope, ScopeKind, Span, Task, ValueInfo,
};
pub use scalar::{Affine, Expr, Number, ScalarOp, ScalarUnary, ValueId};
pub use tilescope_syntax::{DataType, Direction, FunctionKind, Lines};
pub use types::{ArrayType, Axis, Dimension, Level, MemRef, Pad, TensorLayout, TileLayout, Type, format_shape};
