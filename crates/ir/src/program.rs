//! Programs, functions, blocks and instructions.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use tilescope_model::SourcePlace;
use tilescope_syntax::{Direction, FunctionKind, Lines};

use crate::ops::{Aliasing, Effects, Op, TypeTable};
use crate::scalar::{Affine, Expr, ValueId};
use crate::types::{ArrayType, Axis, Type};

#[derive(Clone, Debug, Default)]
pub struct Program {
    pub name: String,
    /// Each comes after those that it calls.
    pub functions: Vec<Function>,
}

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
    pub const ADDS_ORDER: [&str; 2] = ["deps", "manual_dep_edges"];
    /// The words with which it tells the runtime not to order tasks.
    pub const DROPS_ORDER: [&str; 5] = ["manual_scope", "MANUAL", "manual_dep", "no_dep", "no_dep_args"];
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

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Span {
    /// In the text that it was parsed from, with its blocks.
    pub lines: Lines,
    /// The user's file. A snapshot does not say.
    pub file: Option<Arc<str>>,
}

impl Span {
    pub fn source(&self) -> Option<SourcePlace> {
        Some(SourcePlace { file: self.file.clone()?, line: self.lines.first })
    }
}

#[derive(Clone, Debug, Default)]
pub struct Block {
    pub instructions: Vec<Instruction>,
    pub exit: Exit,
    /// What the exit hands on.
    pub values: Vec<Expr>,
    pub exit_span: Span,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Exit {
    /// Gives a branch its results, or a loop's carries their next values.
    #[default]
    Yield,
    /// Gives the carries of the innermost loop their next values, and ends the trip.
    Continue,
    /// Gives the innermost loop its results.
    Break,
    Return,
}

#[derive(Clone, Debug)]
pub struct Instruction {
    pub kind: Kind,
    pub results: Vec<ValueId>,
    /// The valid shape that an annotation states for the first result. It may be smaller than the operation gives.
    pub valid_limit: Option<Vec<Expr>>,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum Kind {
    Op(Op),
    Call(Call),
    If(If),
    Loop(Loop),
    Scope(Scope),
}

#[derive(Clone, Debug, Default)]
pub struct Call {
    pub callee: String,
    pub arguments: Vec<Expr>,
    /// For each result, the position of the argument that it is.
    pub returned: Vec<Option<usize>>,
    /// How many cores run it side by side.
    pub blocks: Option<Expr>,
    /// It runs only if this holds.
    pub predicate: Option<Expr>,
    /// The chip that a host's entry gives it to.
    pub device: Option<Expr>,
}

#[derive(Clone, Debug)]
pub struct If {
    pub condition: Expr,
    pub arms: [Block; 2],
}

/// Its results are its carries after the last trip.
#[derive(Clone, Debug)]
pub struct Loop {
    pub kind: LoopKind,
    pub carries: Vec<ValueId>,
    pub initial: Vec<Expr>,
    pub body: Block,
}

#[derive(Clone, Debug)]
pub enum LoopKind {
    Counted(Range),
    /// The condition is tested before each trip, and may name the carries.
    While(Expr),
}

#[derive(Clone, Debug)]
pub struct Range {
    pub counter: ValueId,
    pub start: Expr,
    pub stop: Expr,
    pub step: Expr,
    /// The `pl.range`, `pl.parallel`, `pl.unroll` or `pl.pipeline` that it is written with. All count alike.
    pub style: RangeStyle,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RangeStyle {
    Sequential,
    Parallel,
    Unroll,
    Pipeline,
}

impl RangeStyle {
    pub const NAMES: [(&str, RangeStyle); 4] = [
        ("range", RangeStyle::Sequential),
        ("parallel", RangeStyle::Parallel),
        ("unroll", RangeStyle::Unroll),
        ("pipeline", RangeStyle::Pipeline),
    ];
}

impl Range {
    /// `None` if the step is 0.
    pub fn count_trips(start: i64, stop: i64, step: i64) -> Option<u64> {
        let step = i128::from(step);
        let span = (i128::from(stop) - i128::from(start)) * step.signum();
        u64::try_from((span.max(0) + step.abs() - 1).checked_div(step.abs())?).ok()
    }

    /// How often the body runs, if that is a constant.
    pub fn trips(&self) -> Option<u64> {
        Range::count_trips(self.start.known()?, self.stop.known()?, self.step.known()?)
    }
}

/// What its body defines can be used after it, and its body has no exit of its own.
#[derive(Clone, Debug)]
pub struct Scope {
    pub kind: ScopeKind,
    pub body: Block,
}

#[derive(Clone, Debug)]
pub enum ScopeKind {
    /// Its body is one task on the cores.
    Task(Task),
    /// Each task that its body starts runs on so many cores, if the predicate holds.
    Launch { blocks: Expr, predicate: Option<Expr> },
    /// Each of the two vector lanes runs its body: a `pl.split_aiv`.
    Lanes(Option<Axis>),
    /// Its tasks are those of this chip.
    Rank(Expr),
}

#[derive(Clone, Debug, Default)]
pub struct Task {
    pub name_hint: String,
    pub blocks: Option<Expr>,
    pub predicate: Option<Expr>,
    pub split: Option<Axis>,
}

impl Block {
    pub fn new(instructions: Vec<Instruction>, exit: Exit, values: Vec<Expr>, exit_span: Span) -> Block {
        Block { instructions, exit, values, exit_span }
    }

    /// Every instruction in it, however deep, in the order of the text.
    pub fn walk(&self) -> impl Iterator<Item = &Instruction> {
        walk(&self.instructions)
    }

    /// Calls `change` on every instruction in it, each before those inside it.
    pub fn walk_mut(&mut self, change: &mut impl FnMut(&mut Instruction)) {
        for instruction in &mut self.instructions {
            change(instruction);
            instruction.blocks_mut().iter_mut().for_each(|block| block.walk_mut(change));
        }
    }

    /// It, and every block in it.
    pub fn all_blocks(&self) -> impl Iterator<Item = &Block> {
        std::iter::once(self).chain(self.walk().flat_map(Instruction::blocks))
    }

    pub fn count_uses(&self) -> FxHashMap<ValueId, usize> {
        let mut uses = FxHashMap::default();
        self.for_each_use(&mut |value| *uses.entry(value).or_default() += 1);
        uses
    }

    /// The values of the `return` that has the most.
    pub fn longest_return(&self) -> &[Expr] {
        let returns = self.all_blocks().filter(|block| block.exit == Exit::Return);
        returns.map(|block| &block.values[..]).max_by_key(|values| values.len()).unwrap_or_default()
    }

    /// Whether it has a `pl.split_aiv`.
    pub fn has_lane_region(&self) -> bool {
        self.walk().any(|instruction| matches!(instruction.kind, Kind::Scope(Scope { kind: ScopeKind::Lanes(_), .. })))
    }

    /// Whether it says itself which half of a tile each lane takes.
    pub fn has_shards(&self) -> bool {
        self.ops().any(|op| matches!(op, Op::Shard(_) | Op::JoinShards(_)))
    }

    pub fn ops(&self) -> impl Iterator<Item = &Op> {
        self.walk().filter_map(Instruction::op)
    }

    /// Every use of a value in it, however deep.
    pub fn for_each_use(&self, visit: &mut dyn FnMut(ValueId)) {
        self.walk().for_each(|instruction| instruction.for_each_use(visit));
        for block in self.all_blocks() {
            block.values.iter().for_each(|value| value.for_each_value(visit));
        }
    }

    /// Replaces uses, however deep.
    pub fn substitute(&mut self, replacement: &dyn Fn(ValueId) -> Option<Expr>) {
        for instruction in &mut self.instructions {
            instruction.substitute(replacement);
            instruction.blocks_mut().iter_mut().for_each(|block| block.substitute(replacement));
        }
        self.values.iter_mut().for_each(|value| *value = value.substituted(replacement));
    }

    /// The blocks that end a trip of the loop whose body this is, or that leave that loop.
    pub fn loop_exits(&self) -> Vec<&Block> {
        let mut exits = Vec::from_iter((self.exit != Exit::Return).then_some(self));
        let mut waiting = Vec::from_iter(&self.instructions);
        while let Some(instruction) = waiting.pop() {
            if matches!(instruction.kind, Kind::Loop(_)) {
                continue;
            }
            for block in instruction.blocks() {
                exits.extend(matches!(block.exit, Exit::Break | Exit::Continue).then_some(block));
                waiting.extend(&block.instructions);
            }
        }
        exits
    }

    /// Calls `change` on each of its [`Block::loop_exits`].
    pub fn for_each_loop_exit(&mut self, change: &mut impl FnMut(&mut Block)) {
        fn within(block: &mut Block, change: &mut impl FnMut(&mut Block)) {
            for instruction in block.instructions.iter_mut().filter(|own| !matches!(own.kind, Kind::Loop(_))) {
                for inner in instruction.blocks_mut() {
                    within(inner, change);
                    if matches!(inner.exit, Exit::Break | Exit::Continue) {
                        change(inner);
                    }
                }
            }
        }
        within(self, change);
        if self.exit != Exit::Return {
            change(self);
        }
    }
}

fn walk(instructions: &[Instruction]) -> impl Iterator<Item = &Instruction> {
    let mut waiting: Vec<&Instruction> = instructions.iter().rev().collect();
    std::iter::from_fn(move || {
        let next = waiting.pop()?;
        waiting.extend(next.blocks().iter().flat_map(|block| &block.instructions).rev());
        Some(next)
    })
}

/// The scalar operands of anything but an operation. `$kind` is a shared or a mutable reference, and so are they.
macro_rules! operands {
    ($kind:expr) => {
        match $kind {
            Kind::Op(_) | Kind::Scope(Scope { kind: ScopeKind::Lanes(_), .. }) => Vec::new(),
            Kind::Call(Call { arguments, blocks, predicate, device, .. }) => {
                arguments.into_iter().chain(blocks).chain(predicate).chain(device).collect()
            }
            Kind::If(If { condition, .. }) | Kind::Scope(Scope { kind: ScopeKind::Rank(condition), .. }) => {
                vec![condition]
            }
            Kind::Loop(Loop { kind: LoopKind::Counted(Range { start, stop, step, .. }), initial, .. }) => {
                [start, stop, step].into_iter().chain(initial).collect()
            }
            Kind::Loop(Loop { kind: LoopKind::While(condition), initial, .. }) => {
                [condition].into_iter().chain(initial).collect()
            }
            Kind::Scope(Scope { kind: ScopeKind::Task(Task { blocks, predicate, .. }), .. }) => {
                blocks.into_iter().chain(predicate).collect()
            }
            Kind::Scope(Scope { kind: ScopeKind::Launch { blocks, predicate }, .. }) => {
                [blocks].into_iter().chain(predicate).collect()
            }
        }
    };
}

impl Instruction {
    pub fn new(kind: Kind, results: Vec<ValueId>, span: Span) -> Instruction {
        Instruction { kind, results, valid_limit: None, span }
    }

    pub fn op(&self) -> Option<&Op> {
        if let Kind::Op(op) = &self.kind { Some(op) } else { None }
    }

    pub fn call(&self) -> Option<&Call> {
        if let Kind::Call(call) = &self.kind { Some(call) } else { None }
    }

    pub fn result(&self) -> Option<ValueId> {
        self.results.first().copied()
    }

    pub fn blocks(&self) -> &[Block] {
        match &self.kind {
            Kind::Op(_) | Kind::Call(_) => &[],
            Kind::If(branch) => &branch.arms,
            Kind::Loop(Loop { body, .. }) | Kind::Scope(Scope { body, .. }) => std::slice::from_ref(body),
        }
    }

    pub fn blocks_mut(&mut self) -> &mut [Block] {
        match &mut self.kind {
            Kind::Op(_) | Kind::Call(_) => &mut [],
            Kind::If(branch) => &mut branch.arms,
            Kind::Loop(Loop { body, .. }) | Kind::Scope(Scope { body, .. }) => std::slice::from_mut(body),
        }
    }

    /// It, and every instruction in it.
    pub fn walk(&self) -> impl Iterator<Item = &Instruction> {
        walk(std::slice::from_ref(self))
    }

    /// Its results, and a loop's counter and carries.
    pub fn definitions(&self) -> Vec<ValueId> {
        let mut definitions = self.results.clone();
        if let Kind::Loop(looped) = &self.kind {
            definitions.extend(&looped.carries);
            if let LoopKind::Counted(range) = &looped.kind {
                definitions.push(range.counter);
            }
        }
        definitions
    }

    pub fn definitions_mut(&mut self) -> Vec<&mut ValueId> {
        let mut definitions = Vec::from_iter(&mut self.results);
        if let Kind::Loop(looped) = &mut self.kind {
            definitions.extend(&mut looped.carries);
            if let LoopKind::Counted(range) = &mut looped.kind {
                definitions.push(&mut range.counter);
            }
        }
        definitions
    }

    /// Its own uses, without those of its blocks.
    pub fn for_each_use(&self, visit: &mut dyn FnMut(ValueId)) {
        if let Kind::Op(op) = &self.kind {
            op.for_each_value(visit);
        }
        let operands: Vec<&Expr> = operands!(&self.kind);
        operands.into_iter().chain(self.valid_limit.iter().flatten()).for_each(|operand| operand.for_each_value(visit));
    }

    pub fn uses(&self) -> Vec<ValueId> {
        let mut uses = Vec::new();
        self.for_each_use(&mut |value| uses.push(value));
        uses
    }

    /// Replaces its own uses, without those of its blocks.
    pub fn substitute(&mut self, replacement: &dyn Fn(ValueId) -> Option<Expr>) {
        self.rewrite_operands(&mut |operand| *operand = operand.substituted(replacement));
    }

    /// Calls `change` on each of its own operands. A tensor or a tile must stay a value.
    pub fn rewrite_operands(&mut self, change: &mut dyn FnMut(&mut Expr)) {
        if let Kind::Op(op) = &mut self.kind {
            op.rewrite_operands(change);
        }
        let operands: Vec<&mut Expr> = operands!(&mut self.kind);
        operands.into_iter().chain(self.valid_limit.iter_mut().flatten()).for_each(change);
    }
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

impl Program {
    pub fn function(&self, name: &str) -> Option<&Function> {
        self.functions.iter().find(|function| function.name == name)
    }

    /// Drops each function that the named one does not call, however indirectly.
    pub fn keep_reached_from(&mut self, name: &str) {
        let reached = self.function(name).map_or(Vec::new(), |function| self.with_callees(function));
        let reached = Vec::from_iter(reached.into_iter().map(|function| function.name.clone()));
        self.functions.retain(|function| reached.contains(&function.name));
    }

    /// A function, and all that it calls, however indirectly.
    pub fn with_callees<'p>(&'p self, function: &'p Function) -> Vec<&'p Function> {
        let mut reached = vec![function];
        let mut next = 0;
        while let Some(caller) = reached.get(next) {
            for callee in caller.callees().filter_map(|name| self.function(name)) {
                if !reached.iter().any(|known| known.name == callee.name) {
                    reached.push(callee);
                }
            }
            next += 1;
        }
        reached
    }
}
