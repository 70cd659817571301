//! An operation, a call, a branch, a loop or a scope.

use super::{Block, Span};
use crate::ops::Op;
use crate::scalar::{Expr, ValueId};
use crate::types::Axis;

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
        std::iter::once(self).chain(self.blocks().iter().flat_map(Block::walk))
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
