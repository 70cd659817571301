//! Checks the IR itself: that it is in SSA form, and that its types follow from its operations.
//!
//! The compiler runs this after each pass in builds with debug assertions. A failure is a fault of a pass.

use tilescope_model::Platform;

use crate::infer::result_types;
use crate::program::{Block, Exit, Function, Instruction, Kind, Program};
use crate::scalar::{Expr, ValueId};
use crate::types::Type;

/// With no platform, the types are not checked.
pub fn verify(program: &Program, platform: Option<Platform>) -> Result<(), String> {
    for function in &program.functions {
        let count = function.values.len();
        let mut verifier =
            Verifier { program, function, platform, is_defined: vec![false; count], is_visible: vec![false; count] };
        let outcome = function.parameters.iter().try_for_each(|parameter| verifier.define(parameter.value));
        outcome
            .and_then(|()| verifier.block(&function.body, None, None))
            .map_err(|reason| format!("in `{}`, {reason}", function.name))?;
    }
    Ok(())
}

struct Verifier<'p> {
    program: &'p Program,
    function: &'p Function,
    platform: Option<Platform>,
    is_defined: Vec<bool>,
    is_visible: Vec<bool>,
}

/// Whether a value of the one type can stand where the other is expected.
fn agree(a: &Type, b: &Type) -> bool {
    match (a, b) {
        (Type::Array(a), Type::Array(b)) => a.data_type == b.data_type && !a.has_other_shape(b),
        _ => a.join(b).is_some(),
    }
}

impl Verifier<'_> {
    fn name(&self, value: ValueId) -> String {
        format!("`{}` (value {})", self.function.name_of(value), value.0)
    }

    fn define(&mut self, value: ValueId) -> Result<(), String> {
        if std::mem::replace(&mut self.is_defined[value.index()], true) {
            return Err(format!("{} is defined twice", self.name(value)));
        }
        self.is_visible[value.index()] = true;
        Ok(())
    }

    fn require_visible(&self, values: Vec<ValueId>) -> Result<(), String> {
        match values.into_iter().find(|value| !self.is_visible[value.index()]) {
            Some(value) => Err(format!("{} is used where its definition does not reach", self.name(value))),
            None => Ok(()),
        }
    }

    fn require_fit(&self, values: &[Expr], targets: &[ValueId]) -> Result<(), String> {
        if values.len() != targets.len() {
            return Err(format!("{} values are handed on to {}", values.len(), targets.len()));
        }
        for (value, target) in values.iter().zip(targets) {
            let (found, wanted) = (self.function.expr_type(value), self.function.ty(*target));
            if self.platform.is_some() && found.join(wanted).is_none() {
                return Err(format!("{} is {wanted}, and is given {found}", self.name(*target)));
            }
        }
        Ok(())
    }

    /// `results` take what it yields, and `carries` are those of the innermost loop.
    fn block(&mut self, block: &Block, results: Option<&[ValueId]>, carries: Option<&[ValueId]>) -> Result<(), String> {
        block.instructions.iter().try_for_each(|instruction| self.instruction(instruction, carries))?;
        self.require_visible(block.values.iter().flat_map(Expr::values).collect())?;
        match (block.exit, results, carries) {
            (Exit::Return, ..) => Ok(()),
            (Exit::Yield, Some(targets), _) | (Exit::Break | Exit::Continue, _, Some(targets)) => {
                self.require_fit(&block.values, targets)
            }
            (exit, ..) => Err(format!("a block ends with {exit:?}, and nothing takes that")),
        }
    }

    fn hide(&mut self, block: &Block) {
        block.walk().flat_map(Instruction::definitions).for_each(|value| self.is_visible[value.index()] = false);
    }

    fn instruction(&mut self, instruction: &Instruction, carries: Option<&[ValueId]>) -> Result<(), String> {
        let own_of_loop = &instruction.definitions()[instruction.results.len()..];
        own_of_loop.iter().try_for_each(|value| self.define(*value))?;
        self.require_visible(instruction.uses())?;
        match &instruction.kind {
            Kind::Op(op) if let Some(platform) = self.platform => {
                let inferred = result_types(op, self.function, platform)
                    .map_err(|error| format!("`{}`: {}", op.name(), error.clause()))?;
                for (result, inferred) in instruction.results.iter().zip(inferred.results) {
                    let info = &self.function.values[result.index()];
                    if !info.is_annotated && !agree(&info.ty, &inferred) {
                        return Err(format!(
                            "{} is {}, and `{}` gives {inferred}",
                            self.name(*result),
                            info.ty,
                            op.name()
                        ));
                    }
                }
            }
            Kind::Op(_) => {}
            Kind::Call(call) => {
                let callee = self
                    .program
                    .function(&call.callee)
                    .ok_or_else(|| format!("there is no function `{}`", call.callee))?;
                if callee.parameters.len() != call.arguments.len() || call.returned.len() != instruction.results.len() {
                    return Err(format!("a call of `{}` has other arguments or results than that has", call.callee));
                }
            }
            Kind::If(branch) => {
                for arm in &branch.arms {
                    self.block(arm, Some(&instruction.results), carries)?;
                    self.hide(arm);
                }
            }
            Kind::Loop(looped) => {
                self.require_fit(&looped.initial, &looped.carries)?;
                self.require_fit(
                    &Vec::from_iter(looped.carries.iter().map(|carry| Expr::Value(*carry))),
                    &instruction.results,
                )?;
                self.block(&looped.body, Some(&looped.carries), Some(&looped.carries))?;
                self.hide(&looped.body);
                own_of_loop.iter().for_each(|value| self.is_visible[value.index()] = false);
            }
            Kind::Scope(scope) => self.block(&scope.body, Some(&[]), carries)?,
        }
        instruction.results.iter().try_for_each(|result| self.define(*result))
    }
}
