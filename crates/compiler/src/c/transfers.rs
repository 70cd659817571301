//! The operations that carry elements elsewhere: copies, stores and queues.

use tilescope_ir::operations::Binary;
use tilescope_ir::{Call, Expression, Target, keyword};
use tilescope_semantics::Rounding;

use super::term::{Term, listed, product};
use super::values::View;
use super::windows::Fit;
use super::{Emitter, Role, is_atomic};
use crate::refusal::{Result, refuse};

impl Emitter<'_> {
    /// Padding is undefined, and all bits set make that show as NaN.
    pub(super) fn copy(&mut self, target: &Target, from: &View) -> Result<View> {
        let room = self.room(target, &from.shape)?;
        let short = Vec::from_iter(
            from.reach()
                .iter()
                .zip(&from.shape)
                .filter(|it| it.0 != it.1)
                .map(|(reach, all)| format!("{} < {all}", reach.operand())),
        );
        if !short.is_empty() && !from.is_tile() {
            self.text.line(format!(
                "if ({}) memset({}, 0xFF, {} * sizeof *{1});",
                short.join(" || "),
                room.data,
                product(&room.shape).operand()
            ));
        }
        self.each(from.reach(), |at| Ok(room.take(at, from, at)))?;
        self.settled(target, room, from.valid.clone())
    }

    /// The result of an operation that changes `old`. It has its own address, which should be that of `old`.
    pub(super) fn taken_over(&mut self, target: Option<&Target>, old: View) -> Result<View> {
        let Some(target) = target else { return Ok(old) };
        let room = self.room(target, &old.shape)?;
        let differs =
            Term(format!("(void *){} != {} ? {} : 0", room.data, old.data, old.reach().first().unwrap_or(&1.into())));
        let extents = [&[differs], old.reach().get(1..).unwrap_or_default()].concat();
        self.each(&extents, |at| Ok(room.take(at, &old, at)))?;
        Ok(View { valid: old.valid, ..room })
    }

    pub(super) fn store(&mut self, target: Option<&Target>, call: &Call) -> Result<View> {
        let (mut source, old) = (self.view(call, "source")?, self.view(call, "target")?);
        if source.buffer == old.buffer && self.role == Role::Entry {
            let copy = self.new_tensor(&source.name, source.data_type, source.valid.clone())?;
            self.each(&source.valid, |at| Ok(copy.take(at, &source, at)))?;
            source = copy;
        }
        let mut whole = self.taken_over(target.filter(|_| old.is_tile()), old)?;
        let stated = call.operand("shape").map(|_| self.extents(call, "shape")).transpose()?;
        if let Some(shape) = stated.filter(|it| it.len() != source.rank() && product(it) == product(&source.shape)) {
            source = self.reshaped(source, shape)?;
        }
        let (source, offset) = (source.with_rank(whole.rank()), self.integers(call, "offset")?);
        let window = self.window(
            &View { valid: whole.reach().into(), ..whole.clone() },
            &offset,
            &source.valid,
            &source.valid,
            Fit::Inside,
        )?;
        if is_atomic(call) {
            self.text.line("ts_begin_atomic();");
            let added =
                |at: &[Term]| window.read(at).zip(Binary::Add, source.read(at).cast(window.data_type, Rounding::Even));
            self.each(&window.valid, |at| Ok(window.write(at, &added(at)?)))?;
            self.text.line("ts_end_atomic();");
        } else {
            self.each(&window.valid, |at| Ok(window.take(at, &source, at)))?;
        }
        if !whole.is_partial && whole.valid != whole.shape {
            let ends = offset
                .iter()
                .zip(&source.valid)
                .zip(&whole.shape)
                .map(|((start, extent), all)| start.greatest(&0.into()).plus(extent).least(all));
            whole.valid = ends.zip(&whole.valid).map(|(end, valid)| self.named("valid", end.greatest(valid))).collect();
        }
        Ok(whole)
    }

    pub(super) fn write_element(&mut self, call: &Call) -> Result<View> {
        let element = self.element(call)?;
        let value = self.number(call.operand("value"), element.data_type)?;
        self.text.work(element.write(&[], &value));
        self.view(call, "input")
    }

    pub(super) fn spread(&mut self, call: &Call) -> Result<View> {
        let (input, target) = (self.view(call, "input")?, self.view(call, "target")?);
        let (shape, reach) = super::elementwise::common_extents(&[&target, &input])?;
        if shape != target.shape {
            return refuse(format!("[{}] cannot be expanded to [{}]", listed(&input.shape), listed(&target.shape)));
        }
        self.each(&reach, |at| Ok(target.take(at, &input, at)))?;
        Ok(target)
    }

    pub(super) fn concatenate(&mut self, target: &Target, call: &Call) -> Result<View> {
        let (first, second) = (self.view(call, "lhs")?, self.view(call, "rhs")?);
        let (Some((width, rows)), Some((more, _))) = (
            first.shape.split_last(),
            second.shape.split_last().filter(|it| first.shape.starts_with(it.1) && first.rank() == second.rank()),
        ) else {
            return refuse(format!("[{}] and [{}] cannot be joined", listed(&first.shape), listed(&second.shape)));
        };
        let room = self.room(target, &[rows, &[width.plus(more)]].concat())?;
        self.each(first.reach(), |at| Ok(room.take(at, &first, at)))?;
        self.each(second.reach(), |at| {
            Ok(room.take(&[&at[..rows.len()], &[width.plus(&at[rows.len()])]].concat(), &second, at))
        })?;
        let (mut valid, both) = (first.valid.clone(), width.plus(&second.valid[rows.len()]));
        valid[rows.len()] = match product(&second.valid) {
            count if count.known().is_some_and(|it| it > 0) => both,
            count => Term(format!("{} > 0 ? {} : {}", count.operand(), both.operand(), valid[rows.len()].operand())),
        };
        self.settled(target, room, valid)
    }

    /// The arguments that both ends of a queue take.
    fn queue(&self, call: &Call) -> Result<String> {
        let number = |name| keyword(&call.keywords, name).and_then(Expression::constant);
        match self.role {
            Role::Kernel => Ok(format!(
                "HERE, core, {}, {}",
                u8::from(matches!(call.operation_name(), Some("tpush_to_aic" | "tpop_from_aiv"))),
                number("id").unwrap_or(0)
            )),
            _ => refuse("a queue is used outside a cube or vector function"),
        }
    }

    pub(super) fn push(&mut self, call: &Call) -> Result<View> {
        let tile = self.view(call, "input")?;
        self.text.work(format!("ts_push({}, &{});", self.queue(call)?, tile.described()));
        Ok(tile)
    }

    pub(super) fn pop(&mut self, target: &Target, call: &Call) -> Result<View> {
        let (space, bytes) = crate::passes::addresses::ring(self.function);
        if super::results::stated(target)?.bytes().is_none_or(|it| it > bytes) {
            return refuse(format!("`{}` does not fit the ring that `reserve_buffer` reserves", target.name));
        }
        let (mut tile, name) = (self.tile_at(target, space, 0)?, self.text.name("popped"));
        let [split, stride] =
            ["split", "lane_stride"].map(|it| call.operand(it).and_then(Expression::count).unwrap_or(0));
        self.text.work(format!(
            "const ts_value {name} = ts_pop({}, {split}, {stride}, &{});",
            self.queue(call)?,
            tile.described()
        ));
        tile.valid = (0..tile.rank()).map(|axis| Term(format!("{name}.valid[{axis}]"))).collect();
        self.adopted(target, tile)
    }
}
