//! Simplifies and types one operation.

use tilescope_ir::infer::result_types;
use tilescope_ir::ops::{Aliasing, Op};
use tilescope_ir::{ArrayType, DataType, Expr, Instruction, Kind, Type, ValueId};
use tilescope_syntax::names::in_source;

use super::simplifier::Simplifier;
use crate::refusal::{NOT_KNOWN, Result, refuse};

impl Simplifier<'_, '_> {
    /// The scalar that it gives, if no instruction is needed for that.
    fn folded(&self, op: &Op) -> Option<Expr> {
        match op {
            Op::Let(named) if named.value.number().is_some() || named.value.as_value().is_some() => {
                Some(named.value.clone())
            }
            Op::Dim(dim) => {
                let input = self.builder.function.array(dim.input)?;
                let dimension = &input.dimensions[dim.position(input.rank())?];
                (if dim.valid { dimension.valid() } else { &dimension.extent }).known().map(Expr::Integer)
            }
            Op::Query(query) => Some(Expr::Integer(query.constant(self.builder.platform)?).cast(DataType::Int32)),
            // The runtime here orders tasks by the bytes that they touch, and the plan is made anew.
            Op::Hint(hint) => Some(Expr::Integer(hint.value()).cast(hint.result())),
            Op::Allocate(_) | Op::ReserveBuffer(_) | Op::SetUpPipe(_) | Op::FreeSlot(_) => Some(Expr::ZERO),
            _ => None,
        }
    }

    /// An annotation may pad or flatten a new value, and give it another type of element. It may only flatten a view.
    fn as_annotated(&self, result: ValueId, inferred: &ArrayType, is_view: bool) -> Option<ArrayType> {
        let info = self.original.values.get(result.index()).filter(|info| info.is_annotated)?;
        let stated = info.ty.as_array()?;
        let conformed = inferred.conformed_to(stated);
        if is_view {
            return (conformed.rank() != inferred.rank()).then(|| inferred.viewed_as(conformed.dimensions));
        }
        let conformed = ArrayType {
            space: inferred.space,
            ..inferred.with_data_type(conformed.data_type).with_dimensions(conformed.dimensions)
        };
        (conformed.data_type != inferred.data_type || conformed.shape() != inferred.shape()).then_some(conformed)
    }

    /// The operand that the result is in every way.
    fn same_operand(&self, op: &Op, result: ValueId) -> Option<ValueId> {
        let function = &*self.builder.function;
        let operand = match (op, op.effects(function).result) {
            (Op::Alias(_) | Op::SetValidShape(_), Aliasing::View(operand)) | (_, Aliasing::InPlace(operand)) => operand,
            _ => return None,
        };
        let Some((old, new)) = function.array(operand).zip(function.array(result)) else { return Some(operand) };
        let may_change_valid =
            matches!(op, Op::SetValidShape(_) | Op::Assemble(_)) && old.valid_shape().contains(&Expr::Unknown);
        (old.dimensions == new.dimensions && !may_change_valid).then_some(operand)
    }

    pub(super) fn operation(&mut self, mut instruction: Instruction) -> Result<()> {
        let result = instruction.result();
        let Kind::Op(op) = &mut instruction.kind else { return Ok(()) };
        if let Op::Opaque(opaque) = op {
            return refuse(opaque.reason.as_deref().unwrap_or(NOT_KNOWN));
        }
        let function = &*self.builder.function;
        if let Some(unset) =
            op.definition().arrays(function).into_iter().find(|operand| self.builder.replacements.contains_key(operand))
        {
            return refuse(format!("`{}` has no value here", in_source(function.name_of(unset))));
        }
        // Folding may have changed the type of the arithmetic.
        if let (Op::Let(named), Some(stated @ Type::Scalar(to))) = (&mut *op, result.map(|result| function.ty(result)))
            && function.expr_type(&named.value) != *stated
        {
            named.value = named.value.clone().cast(*to);
        }
        if let Some(scalar) = self.folded(op) {
            self.builder.replace(&instruction.results, [scalar]);
            return Ok(());
        }
        if let Some(result) = result {
            self.sums.remove(&result);
            if let Op::Let(named) = op
                && let Some(sum) = self.sum_of(&named.value)
            {
                self.sums.insert(result, sum);
            }
        }

        let aliasing = op.effects(self.builder.function).result;
        let types = result_types(op, self.builder.function, self.builder.platform)?.results;
        for (position, (value, mut ty)) in instruction.results.iter().zip(types).enumerate() {
            let annotated =
                ty.as_array().and_then(|inferred| self.as_annotated(*value, inferred, aliasing.shared().is_some()));
            let is_annotated = annotated.is_some();
            ty = annotated.map_or(ty, Type::Array);
            if let (Type::Array(array), Some(limits), 0) = (&mut ty, &instruction.valid_limit, position)
                && limits.len() == array.rank()
            {
                for (dimension, limit) in array.dimensions.iter_mut().zip(limits) {
                    *dimension = dimension.limited(limit.clone());
                }
            }
            self.set_type(*value, ty.erased());
            self.builder.function.values[value.index()].is_annotated = is_annotated;
        }

        let same =
            result.filter(|_| instruction.valid_limit.is_none()).and_then(|result| self.same_operand(op, result));
        if let Some(operand) = same {
            self.builder.replace(&std::mem::take(&mut instruction.results), [operand.into()]);
        }
        if same.is_none() || aliasing.viewed().is_none() {
            self.builder.push(instruction);
        }
        Ok(())
    }
}
