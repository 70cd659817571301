//! The operations that give each element from the elements at the same place. They compute padding too, so that their
//! loops have constant bounds.

use tilescope_ir::ops::{
    Binary, BinaryFunction, Cast, Compare, Comparison, Expansion, Partial, Select, Ternary, Unary,
};
use tilescope_ir::{DataType, Expr, Level};

use super::elements::Element;
use super::emitter::Emitter;
use super::results::Outcome;
use super::scalars::{Variables, is_within};
use super::values::{Value, View};
use crate::refusal::{Result, refuse};

/// The part of `shape` that all the views have bytes for, once they are broadcast to it.
pub(super) fn common_reach(shape: &[Expr], views: &[&View]) -> Vec<Expr> {
    let mut reach = shape.to_vec();
    for view in views {
        for ((reach, extent), backed) in
            reach.iter_mut().rev().zip(view.shape.iter().rev()).zip(view.backed.iter().rev())
        {
            *reach = if extent.is(1) { reach.clone() * backed.clone() } else { reach.clone().min(backed.clone()) };
        }
    }
    reach
}

pub(super) fn sign_of(comparison: Comparison) -> &'static str {
    match comparison {
        Comparison::Equal => "==",
        Comparison::NotEqual => "!=",
        Comparison::Less => "<",
        Comparison::LessOrEqual => "<=",
        Comparison::Greater => ">",
        Comparison::GreaterOrEqual => ">=",
    }
}

enum Operand {
    Scalar(Element),
    Whole(View),
    /// Each row is a block of so many elements, which is repeated.
    Repeated(View, i64),
}

impl Operand {
    fn read(&self, variables: &Variables, index: &[Expr]) -> Element {
        match self {
            Operand::Scalar(element) => element.clone(),
            Operand::Whole(view) => view.read(variables, index),
            Operand::Repeated(view, block) => {
                view.read(variables, &[index[0].clone(), index[1].clone().remainder(*block)])
            }
        }
    }

    fn reach(operands: &[&Operand], shape: &[Expr]) -> Vec<Expr> {
        let mut reach = shape.to_vec();
        for operand in operands {
            match operand {
                Operand::Scalar(_) => {}
                Operand::Whole(view) => reach = common_reach(&reach, &[view]),
                Operand::Repeated(view, block) => {
                    reach[0] = reach[0].clone().min(view.backed[0].clone()) * view.backed[1].clone().quotient(*block);
                }
            }
        }
        reach
    }
}

impl Emitter<'_> {
    /// A scalar takes the type of the elements beside it.
    fn second_operand(&mut self, operand: &Expr, beside: DataType) -> Result<Operand> {
        match self.operand(operand)? {
            Value::View(view) => Ok(Operand::Whole(view)),
            _ => self.element(operand, beside).map(Operand::Scalar),
        }
    }

    /// `combine` gets the operands' elements at one index.
    fn map_elements<const COUNT: usize>(
        &mut self,
        operands: [&Operand; COUNT],
        outcome: &Outcome,
        combine: impl FnOnce(&Variables, &[Expr], [Element; COUNT]) -> Result<Element>,
    ) -> Result<View> {
        let room = self.room(outcome, 0)?;
        self.each_apart(&Operand::reach(&operands, &room.view.shape), |variables, index| {
            let elements = operands.map(|operand| operand.read(variables, index));
            Ok(room.view.write(variables, index, &combine(variables, index, elements)?))
        })?;
        Ok(room.result)
    }

    pub(super) fn unary(&mut self, unary: &Unary, outcome: &Outcome) -> Result<View> {
        let input = Operand::Whole(self.view(unary.input)?);
        self.map_elements([&input], outcome, |_, _, [element]| element.map(unary.function))
    }

    pub(super) fn binary(&mut self, binary: &Binary, outcome: &Outcome) -> Result<View> {
        let left = self.view(binary.lhs)?;
        let right = match self.second_operand(&binary.rhs, left.data_type)? {
            Operand::Whole(right) => match binary.expansion(&left.ty(), &right.ty()) {
                Expansion::Broadcast => Operand::Whole(right),
                Expansion::RepeatedBlock(block) => Operand::Repeated(right, block),
                Expansion::RowAsColumn => Operand::Whole(right.transposed_if(true)),
                Expansion::FirstRow => Operand::Whole(right.with_axes(&[1])),
            },
            scalar => scalar,
        };
        if binary.kind.function == BinaryFunction::Second {
            return self.map_elements([&right], outcome, |_, _, [element]| Ok(element));
        }
        self.map_elements([&Operand::Whole(left), &right], outcome, |_, _, [left, right]| {
            left.zip(binary.kind.function, right)
        })
    }

    pub(super) fn ternary(&mut self, ternary: &Ternary, outcome: &Outcome) -> Result<View> {
        let first = self.view(ternary.lhs)?;
        let (second, third) =
            (self.second_operand(&ternary.rhs, first.data_type)?, Operand::Whole(self.view(ternary.rhs2)?));
        self.map_elements([&Operand::Whole(first), &second, &third], outcome, |_, _, [first, second, third]| {
            first.zip(ternary.function, second)?.zip(BinaryFunction::Add, third)
        })
    }

    pub(super) fn partial(&mut self, partial: &Partial, outcome: &Outcome) -> Result<View> {
        let (left, right) = (self.view(partial.lhs)?, self.view(partial.rhs)?);
        let filled = right.filled();
        self.map_elements([&Operand::Whole(left)], outcome, |variables, index, [left]| {
            let [left, other] = left.aligned(right.read(variables, index));
            let both = left.clone().zip(partial.function, other)?;
            let code =
                format!("{} ? {} : {}", variables.operand(&is_within(index, &filled)), both.operand(), left.operand());
            Ok(Element::new(code, both.data_type))
        })
    }

    pub(super) fn cast(&mut self, cast: &Cast, outcome: &Outcome) -> Result<View> {
        let (input, room) = (self.view(cast.input)?, self.room(outcome, 0)?);
        let mut steps = cast.steps(input.data_type, self.platform);
        let last = steps.pop_if(|(to, _)| *to == room.view.data_type);
        self.each_apart(&input.backed, |variables, index| {
            let element = steps
                .into_iter()
                .fold(input.read(variables, index), |element, (to, rounding)| element.cast(to, rounding));
            Ok(match last {
                Some((to, rounding)) => room.view.set_bits(variables, index, &element.encoded(to, rounding)),
                None => room.view.write(variables, index, &element),
            })
        })?;
        Ok(room.result)
    }

    pub(super) fn compare(&mut self, compare: &Compare, outcome: &Outcome) -> Result<View> {
        let first = self.view(compare.lhs)?;
        let right = self.second_operand(&compare.rhs, first.data_type)?;
        let platform = self.platform;
        let test = |left: Element, right: Element| {
            let [left, right] = left.aligned(right);
            let sign = sign_of(compare.cmp_type.on_device(left.data_type, platform));
            Element::new(format!("{} {sign} {}", left.operand(), right.operand()), DataType::Int64)
        };
        let (is_mask, mut shape) = (first.level == Level::Tile, outcome.array(0)?.shape());
        let columns = first.shape.last().cloned();
        let left = Operand::Whole(first);
        let (true, Some(columns), Some(last)) = (is_mask, columns, shape.len().checked_sub(1)) else {
            return self.map_elements([&left, &right], outcome, |_, _, [left, right]| Ok(test(left, right)));
        };

        // A mask has a bit for each element, in rows of whole bytes.
        let room = self.room(outcome, 0)?;
        if room.view.data_type != DataType::Uint8 {
            return refuse("tiles are compared into a mask of UINT8");
        }
        self.each(&shape, |variables, index| Ok(room.view.set_bits(variables, index, "0")))?;
        shape[last] = columns;
        self.each(&Operand::reach(&[&left, &right], &shape), |variables, index| {
            let byte = room.view.at(variables, &[&index[..last], &[index[last].clone().quotient(8)]].concat());
            let truth = test(left.read(variables, index), right.read(variables, index));
            Ok(format!("{byte} |= {} << {};", truth.operand(), variables.operand(&index[last].clone().remainder(8))))
        })?;
        Ok(room.result)
    }

    pub(super) fn select(&mut self, select: &Select, outcome: &Outcome) -> Result<View> {
        let (data_type, shape) = (outcome.array(0)?.data_type, outcome.array(0)?.shape());
        let (left, right) =
            (self.second_operand(&select.lhs, data_type)?, self.second_operand(&select.rhs, data_type)?);
        let mask = self.view(select.mask)?.with_rank(shape.len());
        let last = shape.len().saturating_sub(1);
        let has_rows =
            mask.rank() == shape.len() && (0..last).all(|axis| mask.shape[axis].known() >= shape[axis].known());
        if !(has_rows && mask.backed == mask.shape && mask.strides.last().is_some_and(|stride| stride.is(1))) {
            return refuse("a mask needs a whole, unbroken row for each row that it selects in");
        }
        self.map_elements([&left, &right], outcome, |variables, index, [left, right]| {
            let row = mask.at(variables, &[&index[..last], &[Expr::ZERO]].concat());
            let [left, right] = left.aligned(right);
            let code =
                format!("ts_bit(&{row}, {}) ? {} : {}", variables.code(&index[last]), left.operand(), right.operand());
            Ok(Element::new(code, left.data_type))
        })
    }
}
