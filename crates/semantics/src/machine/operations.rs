//! Carries out one operation, by its meaning.

use std::rc::Rc;

use tilescope_ir::operations::{Bound, Family, Meaning, Operation};
use tilescope_ir::{Call, DataType, Expression, Target};

use super::expressions::data_type;
use super::{Array, Frame, Machine, Mode, Value};
use crate::compute::{self, Dense};
use crate::fault::{Cause, Result, invalid, unsupported};
use crate::numbers::{self, Elements, Rounding};
use crate::shape;

const MULTIPLICATIONS_IN_A_STEP: usize = 1024;
const LONGEST_LIST: i64 = 1 << 20;

pub(super) struct Step<'s, 'p, 'w> {
    pub machine: &'s Machine<'p, 'w>,
    pub frame: &'s mut Frame<'p>,
    pub call: &'p Call,
    /// Each is worked out before anything is read, so that a nested operation is over by then.
    pub arguments: Bound<(&'p Expression, Value)>,
    pub target: Option<&'p Target>,
    pub is_tile: bool,
}

impl<'p> Machine<'p, '_> {
    pub(super) fn operate(
        &self,
        frame: &mut Frame<'p>,
        call: &'p Call,
        operation: &'static Operation,
        target: Option<&'p Target>,
    ) -> Result<Value> {
        match operation.meaning {
            Meaning::Nothing => return Ok(Value::NOTHING),
            Meaning::Unsupported => return unsupported(format!("the operation `{}`", call.callee)),
            _ => {}
        }
        let mut positional = Vec::from_iter(call.arguments.iter().zip(self.evaluate_all(frame, &call.arguments)?));
        // The compiler prints this as an operand, in the place where a user would have `a_trans`.
        let is_accumulation = operation.name == "matmul_acc" && positional.len() == 4;
        let condition = positional.pop_if(|_| is_accumulation).map(|it| ("init_cond", it));
        let keywords = call.keywords.iter().filter(|it| it.0 != "attrs");
        let keywords: Vec<_> =
            keywords.map(|(key, it)| Ok((&key[..], (it, self.evaluate(frame, it)?)))).collect::<Result<_>>()?;
        let arguments = operation
            .bind(positional, keywords.into_iter().chain(condition))
            .map_err(|reason| Cause::Unsupported.because(reason))?;
        for (_, (expression, value)) in arguments.iter() {
            if let (Expression::Name(name), Value::Array(array)) = (expression, value) {
                self.watcher.borrow_mut().operand(name, array);
            }
        }
        let is_tile = !call.builtin().is_some_and(|it| it.starts_with("tensor."));
        let mut step = Step { machine: self, frame, call, arguments, target, is_tile };
        match operation.family {
            Family::Scalar => step.scalar(),
            Family::Push | Family::Pop => step.cross().map(Value::from),
            _ if matches!(operation.meaning, Meaning::Shard | Meaning::Join) => step.cross().map(Value::from),
            _ => step.compute().map(Value::from),
        }
    }
}

impl<'p> Step<'_, 'p, '_> {
    pub fn expression(&self, name: &str) -> Option<&'p Expression> {
        self.arguments.get(name).map(|it| it.0).filter(|it| **it != Expression::None)
    }

    pub fn optional(&self, name: &str) -> Option<&Value> {
        self.arguments.get(name).filter(|it| *it.0 != Expression::None).map(|it| &it.1)
    }

    pub fn value(&self, name: &str) -> Result<&Value> {
        self.optional(name).map_or_else(|| invalid(format!("`{}` needs `{name}`", self.call.callee)), Ok)
    }

    pub fn optional_integer(&self, name: &str) -> Result<Option<i64>> {
        self.optional(name).map(Value::integer).transpose()
    }

    pub fn flag(&self, name: &str) -> Result<bool> {
        Ok(self.optional_integer(name)?.is_some_and(|it| it != 0))
    }

    pub fn array(&self, name: &str) -> Result<Rc<Array>> {
        self.value(name)?.array()
    }

    pub fn integers(&self, name: &str) -> Result<Vec<i64>> {
        match self.value(name)? {
            Value::Integer(only) => Ok(vec![*only]),
            other => other.list()?.iter().map(Value::integer).collect(),
        }
    }

    /// What is negative counts as nothing.
    pub fn extents(&self, name: &str) -> Result<Vec<usize>> {
        Ok(self.integers(name)?.into_iter().map(|it| it.max(0) as usize).collect())
    }

    /// An empty list stands for all of `shape` too.
    pub fn valid_or(&self, shape: &[usize]) -> Result<Vec<usize>> {
        let stated = self.optional("valid_shape").map(|_| self.extents("valid_shape")).transpose()?;
        Ok(stated.filter(|it| !it.is_empty()).unwrap_or_else(|| shape.into()))
    }

    pub fn read(&self, name: &str) -> Result<Dense> {
        self.machine.read(self.frame.site, &*self.array(name)?)
    }

    /// A scalar takes the type of the operand beside it.
    fn operand(&self, name: &str, beside: &Dense) -> Result<Dense> {
        let dense = if let Value::Array(_) = self.value(name)? {
            self.read(name)?
        } else {
            self.value(name)?.dense(beside.data_type)?
        };
        let is_absent = dense.is_absent() || beside.is_absent();
        if dense.shape != beside.shape {
            self.machine.afford(&shape::broadcast(&dense.shape, &beside.shape).unwrap_or_default(), is_absent)?;
        }
        Ok(if is_absent { dense.holding(Elements::Absent) } else { dense })
    }

    fn pair(&self) -> Result<(Dense, Dense)> {
        let first = self.read("lhs")?;
        self.operand("rhs", &first).map(|second| (first, second))
    }

    fn scalar(&mut self) -> Result<Value> {
        let seat = &self.frame.seat;
        let item = |items: &[Value]| match self.value("index")?.integer()? {
            at if (0..items.len() as i64).contains(&at) => Ok(at as usize),
            at => Err(Cause::OutOfBounds.because(format!("it reaches index {at} of an array of {}", items.len()))),
        };
        Ok(match self.arguments.operation.meaning {
            Meaning::BlockIndex => Value::Integer(seat.block),
            Meaning::BlockCount => Value::Integer(seat.blocks.max(1)),
            Meaning::Lane => Value::Integer(seat.lane as i64),
            Meaning::Extent => {
                let input = self.array("input")?;
                Value::Integer(input.shape[input.axis(self.value("axis")?.integer()?)?] as i64)
            }
            Meaning::NewList => Value::List(
                vec![Value::NOTHING; self.value("extent")?.integer()?.clamp(0, LONGEST_LIST) as usize].into(),
            ),
            Meaning::ListItem => {
                let items = self.value("array")?.list()?;
                items[item(&items)?].clone()
            }
            Meaning::ListUpdate => {
                let mut items = self.value("array")?.list()?.to_vec();
                let at = item(&items)?;
                items[at] = self.value("value")?.clone();
                Value::List(items.into())
            }
            _ => {
                let element = self.machine.read(self.frame.site, &self.element()?)?;
                self.machine.watcher.borrow_mut().forget_reads();
                Value::first_of(&element.elements)
            }
        })
    }

    fn compute(&mut self) -> Result<Array> {
        let dense = match self.arguments.operation.meaning {
            Meaning::Map(function) => compute::map(function, self.read("input")?)?,
            Meaning::Zip(function) => self.pair().and_then(|(a, b)| compute::zip(function, a, b))?,
            Meaning::Chain(function) => {
                let first = self.pair().and_then(|(a, b)| compute::zip(function, a, b))?;
                let third = self.operand("rhs2", &first)?;
                compute::zip(function, first, third)?
            }
            Meaning::Partial(function) => self.pair().and_then(|(a, b)| compute::partial(function, a, b))?,
            Meaning::Expand(each, function) => self.pair().and_then(|(a, b)| compute::expand(each, function, a, b))?,
            Meaning::Fold(each, function) => {
                compute::fold(each, function, self.read("input")?, self.optional("tmp").is_some())?
            }
            Meaning::Locate(each, function) => compute::locate(each, function, self.read("input")?)?,
            Meaning::Compare => self.pair().and_then(|(a, b)| {
                compute::compare(self.optional_integer("cmp_type")?.unwrap_or(0), a, b, self.is_tile)
            })?,
            Meaning::Select => self.pair().and_then(|(a, b)| compute::select(self.read("mask")?, a, b))?,
            Meaning::Cast => {
                let Some(rounding) = self.expression("mode").map_or(Some(Rounding::Away), Rounding::of) else {
                    return invalid("the cast has an unknown mode");
                };
                self.read("input")?.cast(data_type(self.expression("target_type"))?, rounding)
            }
            Meaning::Concat => {
                let (first, second) = (self.read("lhs")?, self.read("rhs")?);
                let axis = first.shape.len().saturating_sub(1);
                first.joined(second, axis)?
            }
            Meaning::Spread => {
                let (input, target) = (self.read("input")?, self.array("target")?);
                if shape::broadcast(&input.shape, &target.shape).as_ref() != Some(&target.shape) {
                    return invalid(format!("{:?} cannot be expanded to {:?}", input.shape, target.shape));
                }
                self.machine.afford(&target.shape, input.is_absent())?;
                self.before_write(&target)?;
                return self.write(&target, input.broadcast_to(&target.shape), false).map(|()| (*target).clone());
            }
            Meaning::Product => return self.product(),
            Meaning::FillPad => return self.fill_padding(),
            Meaning::Full | Meaning::Sequence | Meaning::Triangle => self.constant()?,
            _ => return self.move_data(),
        };
        self.spoil_scratch()?;
        self.produce(dense)
    }

    fn constant(&self) -> Result<Dense> {
        let (shape, meaning) = (self.extents("shape")?, self.arguments.operation.meaning);
        let data_type = self.expression("dtype").map_or(Ok(DataType::Int32), |it| data_type(Some(it)))?;
        let is_absent = self.machine.mode == Mode::Rehearsal && data_type.is_float();
        self.machine.afford(&shape, is_absent)?;
        let (count, width) = (shape::count(&shape) as i64, shape.last().map_or(1, |it| *it.max(&1)) as i64);
        let elements = match meaning {
            _ if is_absent => Elements::Absent,
            Meaning::Full => return Ok(self.value("value")?.dense(data_type)?.broadcast_to(&shape)),
            Meaning::Sequence => {
                let (start, step) = (self.value("start")?.integer()?, if self.flag("descending")? { -1 } else { 1 });
                Elements::Integers((0..count).map(|at| start.wrapping_add(at * step)).collect())
            }
            _ => {
                let (diagonal, sign) = (self.value("diagonal")?.integer()?, if self.flag("upper")? { -1 } else { 1 });
                Elements::Integers(
                    (0..count)
                        .map(|at| ((at % width - at / width).saturating_sub(diagonal).signum() * sign <= 0).into())
                        .collect(),
                )
            }
        };
        let valid = shape::lesser(&shape::with_rank(&self.valid_or(&shape)?, shape.len()), &shape);
        Ok(Dense { valid, ..Dense::new(data_type, &shape, elements.cast(data_type, Rounding::Even)) })
    }

    fn fill_padding(&mut self) -> Result<Array> {
        let input = self.read("input")?;
        let shape = self.optional("shape").map_or(Ok(input.shape.clone()), |_| self.extents("shape"))?;
        if shape.len() != input.shape.len() {
            return invalid(format!("{:?} cannot be padded to {shape:?}", input.shape));
        }
        self.machine.afford(&shape, input.is_absent())?;
        // Code is generated from the result's type, where that says.
        let stated =
            self.stated().and_then(|it| it.viewed("pad")).filter(|it| it.as_member().is_some_and(|it| it != "null"));
        let sign = match stated.or(self.expression("pad_value")).and_then(Expression::as_member) {
            Some("zero") => 0.0,
            Some("min") => -1.0,
            Some("max") => 1.0,
            _ => self.optional("pad_value").map_or(Ok(0.0), Value::number)?,
        };
        let (least, greatest) = numbers::bounds(input.data_type);
        let filling = match (sign == 0.0, input.data_type.is_float()) {
            (true, _) => Value::Integer(0),
            (_, true) => Value::Float(f64::INFINITY.copysign(sign)),
            (_, false) => Value::Integer(if sign < 0.0 { least } else { greatest }),
        };
        let filling = filling.dense(input.data_type)?;
        let padded = input.padded(&shape, &filling);
        if self.arguments.operation.family != Family::Update {
            return self.produce(padded);
        }
        let whole = (*self.array("input")?).clone().with_valid(&shape);
        self.write(&whole, padded, false).map(|()| whole)
    }

    fn product(&mut self) -> Result<Array> {
        let operand = |name, flag| match self.flag(flag)? {
            true => self.machine.read(self.frame.site, &self.array(name)?.transposed(-2, -1)?),
            false => self.read(name),
        };
        let (a, b) = (operand("lhs", "a_trans")?, operand("rhs", "b_trans")?);

        let added = ["bias", "acc"].into_iter().find(|it| self.optional(it).is_some());
        let start = if self.flag("init_cond")? { None } else { added.map(|it| self.read(it)).transpose()? };
        let (columns, is_absent) = (b.shape.last().copied().unwrap_or(1), a.is_absent() || b.is_absent());
        self.machine.afford(
            &[&a.shape[..a.shape.len().saturating_sub(1)], &b.shape[..b.shape.len().saturating_sub(2)], &[columns]]
                .concat(),
            is_absent,
        )?;
        self.machine.spend((a.elements.len().saturating_mul(columns) / MULTIPLICATIONS_IN_A_STEP) as u64)?;
        let own = a.data_type.promoted(b.data_type);
        let mut result = compute::product(a, b, start)?;
        let Ok(accumulator) = self.array("acc") else {
            result.data_type = match self.expression("out_dtype") {
                None if self.is_tile || !own.is_float() => result.data_type,
                stated => stated.map_or(Ok(own), |it| data_type(Some(it)))?,
            };
            return self.produce(result);
        };
        result.data_type = accumulator.data_type;
        let rank = shape::with_rank(&result.shape, accumulator.shape.len());
        let result = if rank.len() == accumulator.shape.len() {
            result.reshaped(&rank).resized(&accumulator.shape)
        } else {
            return self.produce(result);
        };
        // It adds in place, which shows if nothing takes its result or if it is part of a larger tile.
        if self.is_bare() || accumulator.is_window && self.is_tile {
            return self.write(&accumulator, result, false).map(|()| (*accumulator).clone());
        }
        self.produce(result)
    }

    pub fn is_bare(&self) -> bool {
        self.frame
            .site
            .statement
            .is_some_and(|it| it.targets().is_empty() && it.call().is_some_and(|it| std::ptr::eq(it, self.call)))
    }
}
