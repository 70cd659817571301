//! Between the cores of a chip: the queues between a cube and its two vector lanes, barriers and events.

use tilescope_syntax::DataType;

use super::bookkeeping::SET_UP;
use super::definition::Operation;
use super::effects::{Aliasing, Effects};
use super::evaluation::{CoreKind, CoreQuery, Evaluated, Evaluation, EventReceivers, Party, Ring, Value};
use super::fields::{CallSite, Split, enumeration};
use super::signature::*;
use super::typing::*;
use crate::data::{Array, Dense, shape};
use crate::diagnostic::{Diagnostic, Fault};
use crate::scalar::{Expr, Number, ValueId};
use crate::types::{ArrayType, Dimension, Level, Type};

const QUEUES: Namespaces = &["", "tile", "system"];

fn ask(run: &Evaluation, what: CoreQuery) -> i64 {
    if let Value::Number(Number::Integer(answer)) = run.machine.query(what) { answer } else { 0 }
}

/// This lane's half. With a `stride`, the second half starts there.
fn half(run: &Evaluation, whole: &Array, split: Split, stride: Option<i64>) -> Result<Array, Fault> {
    let Some(axis) = split.0.and_then(|axis| axis.position(whole.shape.len())) else { return Ok(whole.clone()) };
    let (mut shape, mut valid, mut offset) = (whole.shape.clone(), whole.valid.clone(), vec![0; whole.shape.len()]);
    shape[axis] = shape[axis].div_ceil(2);
    offset[axis] = ask(run, CoreQuery::Lane) * stride.unwrap_or(shape[axis] as i64).max(0);
    valid[axis] = whole.valid[axis].saturating_sub(offset[axis] as usize).min(shape[axis]);
    whole.window(&offset, &shape, &valid)
}

fn joined(first: Dense, second: Dense, split: Split) -> Result<Dense, Fault> {
    let Some(axis) = split.0.and_then(|axis| axis.position(first.shape.len())) else { return Ok(first) };
    if first.shape != second.shape {
        return Err(Fault::invalid(format!("halves of {:?} and {:?} cannot be joined", first.shape, second.shape)));
    }
    let (mut shape, mut valid) = (first.shape.clone(), first.valid.clone());
    shape[axis] *= 2;
    if !second.valid.contains(&0) {
        valid[axis] = first.shape[axis] + second.valid[axis];
    }
    let (part, start) = (shape::count(&first.shape[axis..]), first.elements.len());
    let outer = 0..shape::count(&shape[..axis]);
    let positions = outer.flat_map(|at| (at * part..(at + 1) * part).chain(start + at * part..start + (at + 1) * part));
    let elements = first.elements.followed_by(&second.elements).picked(positions.map(Some));
    Ok(Dense { data_type: first.data_type, shape, valid, elements })
}

operation! {
    pub struct SetUpPipe(is_on_cube: bool) {
        /// 1 is towards the lanes, 2 towards the cube, and 3 both.
        dir_mask: Option<i64>,
        slot_size: Option<i64>,
        slot_num: Option<i64>,
        id: Option<i64>,
    }
    signatures [
        variant(
            SET_UP,
            "aic_initialize_pipe(c2v_consumer_buf=, v2c_consumer_buf=, dir_mask=, slot_size=, slot_num=, id=, ...)",
            true,
            "Gives a queue its ring: by default 8 slots, or 4 each way",
        ),
        variant(
            SET_UP,
            "aiv_initialize_pipe(c2v_consumer_buf=, v2c_consumer_buf=, dir_mask=, slot_size=, slot_num=, id=, ...)",
            false,
            "The same",
        ),
    ]
}

impl SetUpPipe {
    const BOTH_WAYS: i64 = 3;

    fn slots(&self) -> i64 {
        self.slot_num.unwrap_or(if self.dir_mask == Some(SetUpPipe::BOTH_WAYS) { 4 } else { 8 })
    }

    /// What its rings take of global memory, for one block.
    pub fn global_bytes(&self) -> u64 {
        let rings = if self.dir_mask == Some(SetUpPipe::BOTH_WAYS) { 2 } else { 1 };
        self.slots().saturating_mul(rings).saturating_mul(self.slot_size.unwrap_or(0)).max(0) as u64
    }
}

impl Operation for SetUpPipe {
    fn infer(&self, _: &Typing) -> Inferred {
        one(Type::Scalar(DataType::Int32))
    }

    fn effects(&self, _: &dyn TypeTable) -> Effects {
        Effects::default().observable()
    }

    fn evaluate(&self, run: &mut Evaluation) -> Evaluated {
        // Old compilers print no sizes, and then the queue has no limit.
        if self.dir_mask.is_some() {
            let slots = self.slots();
            if slots < 1 {
                return Err(Fault::invalid("a ring needs at least one slot"));
            }
            let slot_bytes = self.slot_size.map(|size| size.max(0) as usize);
            run.machine.set_up_pipe(self.id.unwrap_or(0), Ring { slots: slots as usize, slot_bytes });
        }
        Ok(Value::NOTHING)
    }
}

operation! {
    pub struct FreeSlot(is_to_cube: bool) { id: Option<i64> }
    signatures [
        variant(
            SET_UP,
            "tfree_to_aic(input=, split=, id=, ...)",
            false,
            "Releases a popped tile's slot; on a2a3 the pop has done so",
        ),
        variant(SET_UP, "tfree_to_aiv(input=, split=, id=, ...)", true, "The same"),
    ]
}

impl Operation for FreeSlot {
    fn infer(&self, _: &Typing) -> Inferred {
        one(Type::Scalar(DataType::Int32))
    }

    fn effects(&self, _: &dyn TypeTable) -> Effects {
        Effects::default().observable()
    }

    fn evaluate(&self, run: &mut Evaluation) -> Evaluated {
        run.machine.free_slot(self.is_to_cube, self.id);
        Ok(Value::NOTHING)
    }
}

operation! {
    pub struct Push(is_to_cube: bool) { input: ValueId, split: Split, lane_stride: Option<i64>, id: Option<i64> }
    signatures [
        variant(QUEUES, "tpush_to_aiv(input, split=, lane_stride=, id=)", false, "Queues a tile for the vector lanes"),
        variant(QUEUES, "tpush_to_aic(input, split=, id=)", true, "Queues this lane's half for the cube"),
    ]
}

impl Operation for Push {
    fn infer(&self, typing: &Typing) -> Inferred {
        typing.array(self.input)?;
        one(Type::Handle)
    }

    fn effects(&self, _: &dyn TypeTable) -> Effects {
        Effects::reading([self.input]).observable()
    }

    fn evaluate(&self, run: &mut Evaluation) -> Evaluated {
        run.machine.require_slot(self.is_to_cube, self.id.unwrap_or(0), &*run.array(self.input)?)?;
        let values = run.read(self.input)?;
        let tile = run.copy(values, Level::Tile)?;
        run.machine.push(self.is_to_cube, self.id.unwrap_or(0), tile)?;
        Ok(Value::NOTHING)
    }
}

operation! {
    pub struct Pop(is_to_cube: bool) {
        shape: Option<Vec<Expr>>,
        dtype: Option<DataType>,
        split: Split,
        lane_stride: Option<i64>,
        id: Option<i64>,
    }
    signatures [
        variant(
            QUEUES,
            "tpop_from_aic(shape=, dtype=, split=, lane_stride=, id=)",
            false,
            "This lane's half of the cube's next tile, or all of it",
        ),
        variant(QUEUES, "tpop_from_aiv(shape=, dtype=, split=, id=)", true, "The lanes' next halves, joined"),
    ]
}

impl Operation for Pop {
    fn infer(&self, typing: &Typing) -> Inferred {
        let Some((shape, data_type)) = self.shape.as_ref().zip(self.dtype) else {
            return one(Type::Unranked(Level::Tile));
        };
        // The tile that comes says how much of it is valid.
        let dimensions = typing.extents(shape).into_iter().map(|extent| Dimension::new(extent, Expr::Unknown));
        one(ArrayType::new(Level::Tile, data_type, dimensions.collect()))
    }

    fn effects(&self, _: &dyn TypeTable) -> Effects {
        Effects::default().giving(Aliasing::Ring).observable()
    }

    fn evaluate(&self, run: &mut Evaluation) -> Evaluated {
        let mut tiles = run.machine.pop(self.is_to_cube, self.id.unwrap_or(0))?;
        let tile = match &tiles[..] {
            [first, second] => {
                let whole = joined(run.read_array(first)?, run.read_array(second)?, self.split)?;
                run.copy(whole, Level::Tile)?
            }
            [whole] if !self.is_to_cube && ask(run, CoreQuery::LaneCount) > 1 => {
                half(run, whole, self.split, self.lane_stride)?
            }
            _ => tiles.swap_remove(0),
        };
        run.give(tile)
    }

    fn canonicalize(&mut self, site: &CallSite) -> Option<Diagnostic> {
        let stated = site.stated?;
        (self.shape, self.dtype) = (Some(stated.shape()), Some(stated.data_type));
        None
    }
}

/// `input`, with the split axis changed. How much of that is valid depends on the lane.
fn along_split(input: &ArrayType, split: Split, change: impl Fn(Expr) -> Expr) -> ArrayType {
    let mut result = input.with_data_type(input.data_type);
    if let Some(axis) = split.0.and_then(|axis| axis.position(input.rank())) {
        let own = &input.dimensions[axis];
        let is_even = own.extent.clone().remainder(2).is(0);
        let whole = Dimension::whole(change(own.extent.clone()));
        result.dimensions[axis] = if own.is_whole() && is_even { whole } else { whole.limited(Expr::Unknown) };
    }
    result
}

operation! {
    pub struct Shard { input: ValueId, split: Split, lane_stride: Option<i64> }
    signatures [signature(ANYWHERE, "aiv_shard(input, split=, lane_stride=)", "This vector lane's half")]
}

impl Operation for Shard {
    fn infer(&self, typing: &Typing) -> Inferred {
        one(along_split(&typing.array(self.input)?, self.split, |extent| extent.div_ceil(2)))
    }

    fn evaluate(&self, run: &mut Evaluation) -> Evaluated {
        let own = half(run, &*run.array(self.input)?, self.split, self.lane_stride)?;
        run.give(own)
    }
}

operation! {
    pub struct JoinShards { input: ValueId, split: Split }
    signatures [signature(ANYWHERE, "aic_gather(input, split=)", "Both lanes' halves, joined")]
}

impl Operation for JoinShards {
    fn infer(&self, typing: &Typing) -> Inferred {
        one(along_split(&typing.array(self.input)?, self.split, |extent| extent * 2))
    }

    fn effects(&self, _: &dyn TypeTable) -> Effects {
        Effects::reading([self.input]).observable()
    }

    fn evaluate(&self, run: &mut Evaluation) -> Evaluated {
        let level = if run.array(self.input)?.is_tile { Level::Tile } else { Level::Tensor };
        let own = run.read(self.input)?;
        let mut halves = run.machine.exchange(Party::Lanes, vec![own])?.into_iter().flatten();
        let whole = match (halves.next(), halves.next()) {
            (Some(first), Some(second)) => joined(first, second, self.split)?,
            (only, _) => only.ok_or_else(Fault::unknown)?,
        };
        let whole = run.copy(whole, level)?;
        run.give(whole)
    }
}

const CORE_KINDS: [(&str, CoreKind); 8] = [
    ("mix", CoreKind::Both),
    ("aic_only", CoreKind::Cube),
    ("aiv_only", CoreKind::Vector),
    ("aic", CoreKind::Cube),
    ("aiv", CoreKind::Vector),
    ("MIX", CoreKind::Both),
    ("AIC", CoreKind::Cube),
    ("AIV", CoreKind::Vector),
];

enumeration!(CoreKind, prefix "", first 0, absent Some(CoreKind::Both), CORE_KINDS);

operation! {
    pub struct Barrier { core_type: CoreKind }
    signatures [
        signature(
            IN_SYSTEM,
            "syncall(core_type=, mode=, gm_workspace=, used_cores=)",
            "Waits until the cores of this kind in all blocks have come",
        ),
    ]
}

impl Operation for Barrier {
    fn infer(&self, _: &Typing) -> Inferred {
        one(Type::Handle)
    }

    fn effects(&self, _: &dyn TypeTable) -> Effects {
        Effects::default().observable()
    }

    fn evaluate(&self, run: &mut Evaluation) -> Evaluated {
        run.machine.exchange(Party::Cores(self.core_type), Vec::new())?;
        Ok(Value::NOTHING)
    }
}

const RECEIVERS: [(&str, EventReceivers); 3] =
    [("cores", EventReceivers::SameKind), ("lanes", EventReceivers::Lanes), ("group", EventReceivers::OtherHalf)];

enumeration!(EventReceivers, prefix "", first 0, absent Some(EventReceivers::OtherHalf), RECEIVERS);

operation! {
    pub struct SetEvent { event_id: Expr, ffts_mode: EventReceivers, core_type: CoreKind }
    signatures [
        signature(
            IN_SYSTEM,
            "sync_set(event_id, pipe=, ffts_mode=, core_type=)",
            "Signals the other half of the block",
        ),
    ]
}

impl Operation for SetEvent {
    fn infer(&self, _: &Typing) -> Inferred {
        one(Type::Handle)
    }

    fn effects(&self, _: &dyn TypeTable) -> Effects {
        Effects::default().observable()
    }

    fn evaluate(&self, run: &mut Evaluation) -> Evaluated {
        let event = run.integer(&self.event_id)?;
        run.machine.set_event(event, self.ffts_mode).map(|()| Value::NOTHING)
    }
}

operation! {
    pub struct WaitEvent { event_id: Expr, core_type: CoreKind }
    signatures [
        signature(
            IN_SYSTEM,
            "sync_wait(event_id, pipe=, core_type=)",
            "Waits for that signal; the cube waits for both lanes",
        ),
    ]
}

impl Operation for WaitEvent {
    fn infer(&self, _: &Typing) -> Inferred {
        one(Type::Handle)
    }

    fn effects(&self, _: &dyn TypeTable) -> Effects {
        Effects::default().observable()
    }

    fn evaluate(&self, run: &mut Evaluation) -> Evaluated {
        let event = run.integer(&self.event_id)?;
        run.machine.wait_event(event).map(|()| Value::NOTHING)
    }
}
