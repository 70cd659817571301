//! A digest of all that decides what a task's code does. Names, lines and unused declarations are left out, so it
//! stays the same through a pass that only changes those.
//!
//! It is taken from the debug text of a cleaned copy. So a new field of the IR counts until it is cleared here.

use std::cell::RefCell;
use std::fmt::Write;
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};
use tilescope_ir::ops::Op;
use tilescope_ir::{
    Block, Exit, Expr, Function, FunctionKind, Instruction, Kind, LoopKind, RangeStyle, Span, Type, ValueId,
};
use tilescope_simd::digest;

use super::records::{ScopeCode, Uses};
use super::state::Interpreter;

fn works_with_ranks(op: &Op) -> bool {
    matches!(
        op,
        Op::AllocateWindow(_)
            | Op::OpenWindow(_)
            | Op::RankQuery(_)
            | Op::Notify(_)
            | Op::WaitSignal(_)
            | Op::RemoteLoad(_)
            | Op::RemoteStore(_)
            | Op::RemoteCopy(_)
            | Op::Collective(_)
    )
}

/// Which core a kernel is on matters only if it has to do with other cores, and so does what submits a scope.
fn kind_that_counts(function: &Function, body: &Block) -> (Option<FunctionKind>, bool) {
    let is_alone = |instruction: &Instruction| match &instruction.kind {
        Kind::Op(op) => !matches!(
            op,
            Op::Push(_)
                | Op::Pop(_)
                | Op::Shard(_)
                | Op::JoinShards(_)
                | Op::Barrier(_)
                | Op::SetEvent(_)
                | Op::WaitEvent(_)
        ),
        Kind::Call(_) | Kind::Scope(_) => false,
        Kind::If(_) | Kind::Loop(_) => true,
    };
    let counts = !body.walk().all(is_alone) || function.lanes() > 1;
    (counts.then_some(function.kind), function.kind.is_on_core())
}

/// Numbers values in the order in which they are met.
#[derive(Default)]
struct Numbering {
    numbers: RefCell<FxHashMap<ValueId, ValueId>>,
    order: RefCell<Vec<ValueId>>,
}

impl Numbering {
    fn number(&self, value: ValueId) -> ValueId {
        *self.numbers.borrow_mut().entry(value).or_insert_with(|| {
            let mut order = self.order.borrow_mut();
            order.push(value);
            ValueId(order.len() as u32 - 1)
        })
    }

    fn renumbered(&self, operand: &Expr) -> Expr {
        operand.substituted(&|value| Some(Expr::Value(self.number(value))))
    }

    fn at(&self, number: usize) -> Option<ValueId> {
        self.order.borrow().get(number).copied()
    }
}

impl<'p> Interpreter<'p, '_> {
    fn uses_of(&self, function: &Function) -> Rc<Uses> {
        self.fingerprints.borrow_mut().uses.entry(function).or_insert_with(|| function.body.count_uses().into()).clone()
    }

    /// `None` if it works with other ranks, or calls what is not there.
    fn clean(&self, block: &mut Block, uses: &Uses, numbering: &Numbering) -> Option<()> {
        let is_idle = |instruction: &Instruction| {
            matches!(instruction.op(), Some(Op::Allocate(_) | Op::Hint(_)))
                && instruction.results.iter().all(|result| !uses.contains_key(result))
        };
        block.instructions.retain(|instruction| !is_idle(instruction));
        for instruction in &mut block.instructions {
            match &mut instruction.kind {
                Kind::Op(op) if works_with_ranks(op) => return None,
                Kind::Call(call) => call.callee = self.fingerprint(self.callee(call).ok()?)?.to_string(),
                Kind::Loop(looped) => {
                    if let LoopKind::Counted(range) = &mut looped.kind {
                        range.style = RangeStyle::Sequential;
                    }
                }
                _ => {}
            }
            instruction.span = Span::default();
            instruction.rewrite_operands(&mut |operand| *operand = numbering.renumbered(operand));
            instruction.definitions_mut().into_iter().for_each(|value| *value = numbering.number(*value));
            for inner in instruction.blocks_mut() {
                self.clean(inner, uses, numbering)?;
            }
        }
        block.exit_span = Span::default();
        block.values.iter_mut().for_each(|value| *value = numbering.renumbered(value));
        Some(())
    }

    /// A body of the function, and the types of all the values in `numbering`, which it adds its own to.
    fn describe(&self, function: &Function, body: &Block, numbering: &Numbering) -> Option<String> {
        // An annotation counts only for an operation's result.
        let operations = body.walk().filter(|instruction| instruction.op().is_some());
        let results = FxHashSet::from_iter(operations.flat_map(|instruction| &instruction.results));
        let mut cleaned = body.clone();
        self.clean(&mut cleaned, &self.uses_of(function), numbering)?;
        let mut attributes = function.attributes.clone();
        attributes.overlapping.clear();
        attributes.runtime_scopes.clear();
        let mut text = format!("{:?} {:?} {attributes:?} {cleaned:?}", self.mode, kind_that_counts(function, body));

        let is_planned = self.mode.uses_plan(function);
        let mut number = 0;
        while let Some(value) = numbering.at(number) {
            let mut ty = function.ty(value).clone();
            if let Type::Array(array) = &mut ty {
                array.memref = array.memref.take().filter(|_| is_planned && array.is_tile());
                array.memref.iter_mut().for_each(|memref| memref.offset = numbering.renumbered(&memref.offset));
            }
            write!(text, " {ty:?} {}", function.values[value.index()].is_annotated && results.contains(&value)).ok()?;
            number += 1;
        }
        Some(text)
    }

    /// With all that it calls.
    pub(super) fn fingerprint(&self, function: &'p Function) -> Option<u128> {
        if let Some(known) = self.fingerprints.borrow().functions.get(&(function as *const _)) {
            return *known;
        }
        // One that calls itself has none.
        self.fingerprints.borrow_mut().functions.insert(function, None);
        let numbering = Numbering::default();
        let parameters = Vec::from_iter(function.parameters.iter().map(|parameter| numbering.number(parameter.value)));
        let text = self.describe(function, &function.body, &numbering)?;
        let found = Some(digest(format!("function {parameters:?} {text}").as_bytes(), 0));
        self.fingerprints.borrow_mut().functions.insert(function, found);
        found
    }

    fn describe_scope(&self, function: &Function, body: &Block) -> Option<ScopeCode> {
        // In planned memory, the scopes of one function share its buffers.
        if self.mode.uses_plan(function) {
            return None;
        }
        // Only its values are kept, and not that it ends the function or a trip of a loop around it.
        let ends_trip = body.loop_exits().iter().any(|block| block.exit != Exit::Yield);
        if ends_trip || !body.values.is_empty() || body.all_blocks().any(|block| block.exit == Exit::Return) {
            return None;
        }
        let numbering = Numbering::default();
        let text = self.describe(function, body, &numbering)?;
        let defined = FxHashSet::from_iter(body.walk().flat_map(Instruction::definitions));
        let (everywhere, inside) = (self.uses_of(function), body.count_uses());
        let (mut outputs, inputs): (Vec<_>, _) =
            numbering.order.borrow().iter().partition(|value| defined.contains(value));
        outputs.retain(|value| everywhere.get(value) != inside.get(value));
        let numbers = Vec::from_iter(outputs.iter().map(|value| numbering.number(*value)));
        Some(ScopeCode { digest: digest(format!("scope {numbers:?} {text}").as_bytes(), 0), inputs, outputs })
    }

    pub(super) fn scope_code(&self, function: &'p Function, body: &'p Block) -> Option<Rc<ScopeCode>> {
        if let Some(known) = self.fingerprints.borrow().scopes.get(&(body as *const _)) {
            return known.clone();
        }
        let found = self.describe_scope(function, body).map(Rc::new);
        self.fingerprints.borrow_mut().scopes.insert(body, found.clone());
        found
    }
}
