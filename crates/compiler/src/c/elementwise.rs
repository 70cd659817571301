//! The operations that give each element from the elements at the same place. They compute padding too, so that their
//! loops have constant bounds.

use tilescope_ir::operations::{Each, Family, Meaning};
use tilescope_ir::{Call, DataType, Expression, Target};
use tilescope_semantics::{Rounding, bounds};

use super::Emitter;
use super::numbers::Number;
use super::results::stated;
use super::term::{Term, listed, product};
use super::values::View;
use crate::refusal::{Refusal, Result, refuse};
use crate::types::{is_on_tiles, is_set, named_type};

const COMPARISONS: [&str; 6] = ["==", "!=", "<", "<=", ">", ">="];

/// The shape that they are broadcast to, and the part of it that all have bytes for.
pub(super) fn common_extents(views: &[&View]) -> Result<(Vec<Term>, Vec<Term>)> {
    let rank = views.iter().map(|it| it.rank()).max().unwrap_or(0);
    let views = Vec::from_iter(views.iter().map(|it| it.with_rank(rank)));
    let axis = |axis: usize| {
        let extent = views.iter().map(|it| &it.shape[axis]).find(|it| !it.is(1)).unwrap_or(&views[0].shape[axis]);
        let reach = |all: Term, it: &View| match &it.shape[axis] {
            own if own == extent => Ok(all.least(&it.reach()[axis])),
            own if own.is(1) => Ok(all.times(&it.reach()[axis])),
            _ => refuse(format!(
                "the shapes {} do not match",
                listed(views.iter().map(|it| format!("[{}]", listed(&it.shape))))
            )),
        };
        Ok((extent.clone(), views.iter().try_fold(extent.clone(), reach)?))
    };
    (0..rank).map(axis).collect()
}

/// Whether an index lies in the valid part, as C.
fn is_valid(view: &View, at: &[Term]) -> String {
    let short = at.iter().zip(&view.valid).map(|(index, valid)| format!("{index} < {}", valid.operand()));
    Vec::from_iter(short.chain(at.is_empty().then(|| "1".into()))).join(" && ")
}

enum Operand {
    Scalar(Number),
    Whole(View),
    /// Each row is a block of 32 bytes, which is repeated.
    Repeated(View, i64),
}

impl Operand {
    fn read(&self, at: &[Term]) -> Number {
        match self {
            Operand::Scalar(number) => number.clone(),
            Operand::Whole(view) => view.read(at),
            Operand::Repeated(view, block) => view.read(&[at[0].clone(), Term(format!("{} % {block}", at[1]))]),
        }
    }
}

impl Emitter<'_> {
    fn operand(&mut self, call: &Call, parameter: &str, first: &View) -> Result<Operand> {
        let Ok(view) = self.view(call, parameter) else {
            return self.number(call.operand(parameter), first.data_type).map(Operand::Scalar);
        };
        let Some(Meaning::Expand(each, _)) = call.meaning() else { return Ok(Operand::Whole(view)) };
        let block = 32 / view.data_type.bytes() as i64;
        Ok(match (each, &first.shape[..], &view.shape[..]) {
            (Each::Row, [rows, _], [own, width]) if own == rows && width.is(block) && view.reach() == view.shape => {
                Operand::Repeated(view, block)
            }
            (Each::Row, [rows, _], [one, own]) if one.is(1) && own == rows => Operand::Whole(view.swapped([0, 1])),
            (Each::Column, [_, columns], [_, own]) if own == columns => Operand::Whole(View {
                shape: vec![1.into(), own.clone()],
                valid: vec![view.valid[0].least(&1.into()), view.valid[1].clone()],
                ..view
            }),
            _ => Operand::Whole(view),
        })
    }

    pub(super) fn elementwise(&mut self, target: &Target, call: &Call) -> Result<View> {
        let first = self.view(call, "input").or_else(|_| self.view(call, "lhs"))?;
        let others = ["rhs", "rhs2"].into_iter().filter(|it| call.operand(it).is_some());
        let others: Vec<_> = others.map(|it| self.operand(call, it, &first)).collect::<Result<_>>()?;
        let views = Vec::from_iter(
            [&first]
                .into_iter()
                .chain(others.iter().filter_map(|it| if let Operand::Whole(view) = it { Some(view) } else { None })),
        );
        let (shape, reach) = common_extents(&views)?;
        // Each axis is as valid as that of the first operand which has all of it.
        let aligned = Vec::from_iter(views.iter().map(|it| it.with_rank(shape.len())));
        let valid = |axis: usize| {
            aligned.iter().find(|it| it.shape[axis] == shape[axis]).unwrap_or(&aligned[0]).valid[axis].clone()
        };
        let mut valid = Vec::from_iter((0..shape.len()).map(valid));
        let other = |at: &[Term], position: usize| {
            others.get(position).map(|it| it.read(at)).ok_or_else(|| Refusal::new("an operand is missing"))
        };
        let meaning = call.meaning().unwrap_or(Meaning::Same);
        let test = |at: &[Term]| {
            let kind =
                call.operand("cmp_type").map_or(Some(0), Expression::count).and_then(|it| COMPARISONS.get(it as usize));
            let ([a, b], sign) = (
                first.read(at).aligned(other(at, 0)?),
                kind.ok_or_else(|| Refusal::new("`cmp_type` is a constant from 0 to 5"))?,
            );
            Ok(Number::new(format!("{} {sign} {}", a.code.operand(), b.code.operand()), DataType::Int64))
        };
        if meaning == Meaning::Compare && is_on_tiles(call) {
            return self.mask(target, &shape, &reach, valid, test);
        }
        let mask = (meaning == Meaning::Select).then(|| self.mask_for(call, &shape)).transpose()?;
        let room = self.room(target, &shape)?;
        self.each(&reach, |at| {
            let own = first.read(at);
            let value = match (meaning, &mask, &aligned[..]) {
                (Meaning::Map(function), ..) => own.map(function)?,
                (Meaning::Zip(function) | Meaning::Expand(_, function), ..) => own.zip(function, other(at, 0)?)?,
                (Meaning::Chain(function), ..) => own.zip(function, other(at, 0)?)?.zip(function, other(at, 1)?)?,
                (Meaning::Compare, ..) => test(at)?,
                (Meaning::Cast, ..) => {
                    let rounding = call.operand("mode").map_or(Some(Rounding::Away), Rounding::of);
                    let (to, rounding) = (
                        named_type(call.operand("target_type"))?,
                        rounding.ok_or_else(|| Refusal::new("the cast has an unknown mode"))?,
                    );
                    if to == room.data_type {
                        return Ok(format!("{} = {};", room.at(at), own.encoded(to, rounding)));
                    }
                    own.cast(to, rounding)
                }
                (Meaning::Partial(function), _, [a, b]) => {
                    let ([x, y], both) = (own.clone().aligned(b.read(at)), own.zip(function, b.read(at))?);
                    Number::new(
                        format!(
                            "!({}) ? {} : !({}) ? {} : {}",
                            is_valid(b, at),
                            x.code,
                            is_valid(a, at),
                            y.code,
                            both.code
                        ),
                        both.data_type,
                    )
                }
                (_, Some(mask), _) => {
                    let ([a, b], (column, row)) = (
                        own.aligned(other(at, 0)?),
                        at.split_last().ok_or_else(|| Refusal::new("a selection needs an axis"))?,
                    );
                    let bit = format!("ts_bit(&{}, {column})", mask.at(&[row, &[0.into()]].concat()));
                    Number::new(format!("{bit} ? {} : {}", a.code.operand(), b.code.operand()), a.data_type)
                }
                _ => return refuse(format!("`{}` needs two tiles", call.callee)),
            };
            Ok(room.write(at, &value))
        })?;
        if let (Meaning::Partial(_), [_, second]) = (meaning, &aligned[..]) {
            valid.iter_mut().zip(&second.valid).for_each(|(own, other)| *own = own.greatest(other));
        }
        self.settled(target, room, valid)
    }

    /// A bit for each element, in rows of whole bytes.
    fn mask(
        &mut self,
        target: &Target,
        shape: &[Term],
        reach: &[Term],
        mut valid: Vec<Term>,
        test: impl Fn(&[Term]) -> Result<Number>,
    ) -> Result<View> {
        let (Some((Some(columns), rows)), DataType::Uint8) =
            (shape.split_last().map(|it| (it.0.known(), it.1)), stated(target)?.data_type)
        else {
            return refuse("tiles are compared into a mask of UINT8");
        };
        let (last, room) = (rows.len(), self.room(target, &[rows, &[((columns + 7) / 8).into()]].concat())?);
        self.each(&room.shape, |at| Ok(format!("{} = 0;", room.at(at))))?;
        let byte = |at: &[Term]| room.at(&[&at[..last], &[Term(format!("{} / 8", at[last]))]].concat());
        self.each(reach, |at| Ok(format!("{} |= {} << {} % 8;", byte(at), test(at)?.code.operand(), at[last])))?;
        valid[last] = valid[last]
            .known()
            .map_or(Term(format!("({} + 7) / 8", valid[last].operand())), |it| ((it + 7) / 8).into());
        self.settled(target, room, valid)
    }

    fn mask_for(&mut self, call: &Call, shape: &[Term]) -> Result<View> {
        let mask = self.view(call, "mask")?.with_rank(shape.len());
        let bits = mask.shape.last().and_then(Term::known).map(|it| it * mask.data_type.bits() as i64);
        let is_enough = |axis: usize| match axis + 1 == shape.len() {
            true => bits >= shape[axis].known() && mask.strides[axis].is(1),
            false => mask.shape[axis].known() >= shape[axis].known(),
        };
        match mask.rank() == shape.len() && mask.reach() == mask.shape && (0..shape.len()).all(is_enough) {
            true => Ok(mask),
            false => refuse(format!("a mask of [{}] is too small for [{}]", listed(&mask.shape), listed(shape))),
        }
    }

    pub(super) fn fill(&mut self, target: &Target, call: &Call) -> Result<View> {
        let shape = self.extents(call, "shape")?;
        let room = self.room(target, &shape)?;
        let (meaning, packed) = (call.meaning(), View::packed("", room.data_type, 0.into(), shape.clone()));
        let given = match meaning {
            Some(Meaning::Full) => self.number(call.operand("value"), room.data_type)?,
            _ => self.number(call.operand("start").or(call.operand("diagonal")), DataType::Int64)?,
        };
        self.each(&shape, |at| {
            let code = match (meaning, at.split_last()) {
                (Some(Meaning::Sequence), _) if is_set(call, "descending") => given.code.minus(&packed.offset(at)).0,
                (Some(Meaning::Sequence), _) => given.code.plus(&packed.offset(at)).0,
                (Some(Meaning::Triangle), Some((column, row))) => {
                    let row = View::packed("", room.data_type, 0.into(), shape[..row.len()].into()).offset(row);
                    format!(
                        "{} {} {}",
                        column.minus(&row),
                        if is_set(call, "upper") { ">=" } else { "<=" },
                        given.code.operand()
                    )
                }
                _ => given.code.0.clone(),
            };
            Ok(room.write(at, &Number::new(code, given.data_type)))
        })?;
        let (mut valid, narrower) =
            (shape, call.operand("valid_shape").map_or(Ok(Vec::new()), |_| self.extents(call, "valid_shape"))?);
        valid.iter_mut().rev().zip(narrower.iter().rev()).for_each(|(valid, it)| *valid = valid.least(it));
        self.settled(target, room, valid)
    }

    pub(super) fn fill_padding(&mut self, target: Option<&Target>, call: &Call) -> Result<View> {
        let input = self.view(call, "input")?;
        let shape = call.operand("shape").map_or(Ok(input.shape.clone()), |_| self.extents(call, "shape"))?;
        let stated = target.and_then(|it| stated(it).ok()?.viewed("pad")).filter(|it| it.as_member() != Some("null"));
        let sign = match stated
            .or(call.operand("pad_value"))
            .map(|it| (it.as_member(), tilescope_semantics::literal_of(it)))
        {
            Some((Some("min"), _)) => -1.0,
            Some((Some("max"), _)) => 1.0,
            Some((None, Some(Expression::Float(value)))) => value,
            Some((None, Some(Expression::Integer(value)))) => value as f64,
            _ => 0.0,
        };
        let filling = match (sign == 0.0, input.data_type.is_float(), bounds(input.data_type)) {
            (true, ..) => "0".into(),
            (_, true, _) => super::numbers::real(f64::INFINITY.copysign(sign)),
            (.., (least, greatest)) => Term::from(if sign < 0.0 { least } else { greatest }).0,
        };
        let target = target.filter(|_| call.family() != Some(Family::Update));
        let room = target.map_or(Ok(input.clone()), |it| self.room(it, &shape))?;
        if shape.len() != input.rank() || product(&shape).known().is_none() {
            return refuse(format!("[{}] cannot be padded to [{}]", listed(&input.shape), listed(&shape)));
        }
        let (reach, padded) = (room.reach().to_vec(), |at: &[Term]| {
            format!("{} ? {} : {filling}", is_valid(&input, at), input.read(at).code)
        });
        self.each(&reach, |at| Ok(room.write(at, &Number::new(padded(at), input.data_type))))?;
        match target {
            Some(target) => self.settled(target, room, shape),
            None => Ok(View { valid: reach, ..room }),
        }
    }
}
