//! A function, with its parameters and the types of its values.

use rustc_hash::FxHashMap;
use tilescope_syntax::{Direction, FunctionKind, Lines};

use super::{Block, Exit, Instruction, Span};
use crate::ops::{Aliasing, Effects, Op, TypeTable};
use crate::scalar::{Affine, Expr, ValueId};
use crate::types::{ArrayType, Axis, Type};

/// Where code runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Placement {
    /// The host's entry, which gives work to chips.
    Host,
    /// Where tasks are submitted.
    Control,
    Core,
    /// Nothing says, as for a helper that nothing calls.
    Unknown,
}

#[derive(Clone, Debug)]
pub struct Function {
    pub name: String,
    pub kind: FunctionKind,
    /// An inline function has that of its caller.
    pub placement: Placement,
    pub parameters: Vec<Parameter>,
    pub attributes: Attributes,
    pub body: Block,
    /// By [`ValueId`]. It may still hold values that a pass has removed.
    pub values: Vec<ValueInfo>,
    pub span: Span,
    /// Those of its decorator and its signature.
    pub heading: Lines,
}

#[derive(Clone, Debug, Default)]
pub struct Attributes {
    /// The axis along which two vector lanes share the work.
    pub split: Option<Axis>,
    /// Whether both vector lanes run it, though it is not split.
    pub is_dual: bool,
    /// The parameters for which a caller may give the same bytes.
    pub overlapping: Vec<ValueId>,
    /// Whether its tiles share data through their addresses, so that it has no meaning by value.
    pub has_buffer_ir: bool,
    /// The word with which its source orders tasks by hand. The IR has no dependencies, so only this shows that.
    pub ordered_by_hand: Option<&'static str>,
    /// The scopes of the device's runtime that its text opens. They change no value, so its body does not show them.
    pub runtime_scopes: Vec<RuntimeScope>,
    /// Whether it has no others. If not, PyPTO adds one for the body, for each trip and for each branch.
    pub has_only_stated_scopes: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct RuntimeScope {
    pub lines: Lines,
    pub is_manual: bool,
}

impl Attributes {
    /// The words with which a program makes a task wait for another.
    pub(crate) const ADDS_ORDER: [&str; 2] = ["deps", "manual_dep_edges"];
    /// The words with which it tells the runtime not to order tasks.
    pub const DROPS_ORDER: [&str; 4] = ["manual_scope", "manual_dep", "no_dep", "no_dep_args"];
}

#[derive(Clone, Debug)]
pub struct Parameter {
    pub value: ValueId,
    pub direction: Direction,
    /// For each axis, the `pl.dynamic` that names its extent.
    pub symbols: Vec<Option<String>>,
}

#[derive(Clone, Debug)]
pub struct ValueInfo {
    /// It is empty for the value of a nested expression. Several values may have one name.
    pub name: String,
    pub ty: Type,
    /// Whether the text states the type. An operation's result then takes that shape and element type.
    pub is_annotated: bool,
    /// Whether PyPTO's front end may give its elements another type than the device computes in.
    pub is_loosely_typed: bool,
}

impl TypeTable for Function {
    fn type_of(&self, value: ValueId) -> &Type {
        &self.values[value.index()].ty
    }
}

impl Function {
    pub fn new(name: &str, kind: FunctionKind, placement: Placement, span: Span) -> Function {
        Function {
            name: name.into(),
            kind,
            placement,
            parameters: Vec::new(),
            attributes: Attributes::default(),
            body: Block { exit: Exit::Return, exit_span: span.clone(), ..Block::default() },
            values: Vec::new(),
            heading: span.lines,
            span,
        }
    }

    pub fn add_value(&mut self, name: impl Into<String>, ty: Type) -> ValueId {
        self.values.push(ValueInfo { name: name.into(), ty, is_annotated: false, is_loosely_typed: false });
        ValueId(self.values.len() as u32 - 1)
    }

    pub fn name_of(&self, value: ValueId) -> &str {
        &self.values[value.index()].name
    }

    pub fn ty(&self, value: ValueId) -> &Type {
        &self.values[value.index()].ty
    }

    /// An integer as a sum of terms. `sums` has the values that are such sums themselves.
    pub fn sum_of(&self, scalar: &Expr, sums: &FxHashMap<ValueId, Affine>) -> Option<Affine> {
        let is_integer = matches!(self.expr_type(scalar), Type::Scalar(of) if !of.is_float());
        is_integer.then(|| Affine::of(scalar, &|value| sums.get(&value))).flatten()
    }

    pub fn expr_type(&self, expression: &Expr) -> Type {
        expression.ty(&|value| self.ty(value))
    }

    pub fn array(&self, value: ValueId) -> Option<&ArrayType> {
        self.ty(value).as_array()
    }

    pub fn tile(&self, value: ValueId) -> Option<&ArrayType> {
        self.ty(value).as_tile()
    }

    pub fn parameter_position(&self, value: ValueId) -> Option<usize> {
        self.parameters.iter().position(|parameter| parameter.value == value)
    }

    /// The effects of an operation as it stands here. With no result to take the change, it changes its operand.
    pub fn effects(&self, instruction: &Instruction) -> Option<Effects> {
        let mut effects = instruction.op()?.effects(self);
        if let (Aliasing::Tied(operand), []) = (effects.result, &instruction.results[..]) {
            effects.change_in_place(operand);
        }
        Some(effects)
    }

    /// The functions that it calls or submits.
    pub fn callees(&self) -> impl Iterator<Item = &str> {
        self.body.walk().filter_map(Instruction::call).map(|call| call.callee.as_str())
    }

    /// Whether it runs together with the other half of a mixed kernel.
    pub fn has_partner(&self) -> bool {
        let is_half = matches!(self.kind, FunctionKind::Aic | FunctionKind::Aiv);
        self.body.ops().any(|op| match op {
            Op::Push(_) | Op::Pop(_) => true,
            Op::SetEvent(_) | Op::WaitEvent(_) | Op::Barrier(_) => is_half,
            _ => false,
        })
    }

    /// How many vector lanes each run it. Until the compiler has divided the work, one does all of it.
    pub fn lanes(&self) -> usize {
        if !matches!(self.kind, FunctionKind::Aiv | FunctionKind::InCore) || self.body.has_lane_region() {
            return 1;
        }
        let asks_lane = self.body.ops().any(Op::is_lane_query);
        let is_divided = self.body.has_shards() || asks_lane && (self.attributes.split.is_some() || self.has_partner());
        if self.attributes.is_dual || is_divided { 2 } else { 1 }
    }
}
