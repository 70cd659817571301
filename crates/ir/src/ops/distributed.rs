//! Between ranks: `pld`. A window is a tensor of which each rank has a copy, and each can reach the others'.

use super::typing::wrong_type;
use tilescope_syntax::DataType;

use super::definition::{Fields, Operation};
use super::effects::{AccessMode, Aliasing, Effects};
use super::elementwise::BinaryFunction;
use super::evaluation::{Evaluated, Evaluation, Party, Value};
use super::fields::{Atomic, enumeration};
use super::signature::*;
use super::transfer::{Index, read_part, write_mode, write_window};
use super::typing::*;
use super::views::window_dimensions;
use crate::data::numbers::byte_count;
use crate::data::{Array, Dense, Elements, shape};
use crate::diagnostic::{Cause, Fault};
use crate::scalar::{Expr, Number, ValueId};
use crate::types::{ArrayType, Level, Type};

const SYSTEM: Namespaces = &["pld.system"];
const TENSOR: Namespaces = &["pld.tensor"];
const TILE: Namespaces = &["pld.tile"];

fn peer_copy(run: &mut Evaluation, window: ValueId, peer: &Expr) -> Result<Array, Fault> {
    let (window, rank) = (run.array(window)?, run.integer(peer)?);
    run.machine.peer(&window, rank)
}

operation! {
    pub struct AllocateWindow {
        /// A number of bytes, or with `dtype` a shape.
        size: Index,
        dtype: Option<DataType>,
    }
    signatures [
        signature(
            &["pld", "pld.tensor"],
            "alloc_window_buffer(size, dtype=, name=)",
            "Bytes for each rank, which start as zeros",
        ),
    ]
}

impl Operation for AllocateWindow {
    fn infer(&self, _: &Typing) -> Inferred {
        one(Type::Handle)
    }

    fn evaluate(&self, run: &mut Evaluation) -> Evaluated {
        let count = shape::count(&run.extents(&self.size.0)?);
        run.machine.create_window(byte_count(count, self.dtype.unwrap_or(DataType::Uint8))).map(Value::from)
    }
}

operation! {
    pub struct OpenWindow { input: ValueId, shape: Vec<Expr>, dtype: DataType }
    signatures [signature(&["pld", "pld.tensor"], "window(input, shape, dtype)", "Those bytes as a tensor")]
}

impl Operation for OpenWindow {
    fn infer(&self, typing: &Typing) -> Inferred {
        one(ArrayType {
            is_distributed: true,
            ..ArrayType::whole(Level::Tensor, self.dtype, typing.extents(&self.shape))
        })
    }

    fn effects(&self, _: &dyn TypeTable) -> Effects {
        Effects::default().giving(Aliasing::View(self.input))
    }

    fn evaluate(&self, run: &mut Evaluation) -> Evaluated {
        let (buffer, shape) = (run.array(self.input)?, run.result_shapes()?.0);
        let (needed, held) = (byte_count(shape::count(&shape), self.dtype), shape::count(&buffer.shape));
        if needed > held {
            let message =
                format!("a window of {needed} bytes does not fit `{}`, which has {held}", buffer.storage.name);
            return Err(Fault::new(Cause::OutOfBounds, message));
        }
        Ok(Array::new(buffer.storage.clone(), self.dtype, &shape, false).into())
    }
}

operation! {
    pub struct RankQuery(gives_count: bool) { input: ValueId }
    signatures [
        variant(&["pld", "pld.system"], "rank(input)", false, "This rank, among those that share the window"),
        variant(&["pld", "pld.system"], "nranks(input)", true, "How many share it"),
    ]
}

impl Operation for RankQuery {
    fn infer(&self, _: &Typing) -> Inferred {
        one(Type::Scalar(DataType::Int32))
    }

    fn effects(&self, _: &dyn TypeTable) -> Effects {
        Effects::default()
    }

    fn evaluate(&self, run: &mut Evaluation) -> Evaluated {
        let answer =
            run.machine.rank(&*run.array(self.input)?).map(|(rank, count)| if self.gives_count { count } else { rank });
        Ok(answer.map_or(Value::Unknown, Value::from))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NotifyOp {
    Add,
    Set,
}

enumeration!(
    NotifyOp, prefix "pld.NotifyOp.", first 0, absent None,
    [("AtomicAdd", NotifyOp::Add), ("Set", NotifyOp::Set)]
);

operation! {
    pub struct Notify { target: ValueId, peer: Expr, offset: Index, value: Expr, op: NotifyOp }
    signatures [
        signature(SYSTEM, "notify(target, peer, offset, value, op)", "Adds to or sets one element of a peer's copy"),
    ]
}

impl Operation for Notify {
    fn infer(&self, typing: &Typing) -> Inferred {
        require_rank("index", &self.offset.0, &typing.array(self.target)?)?;
        one(Type::Handle)
    }

    fn effects(&self, _: &dyn TypeTable) -> Effects {
        let mode = write_mode(Atomic(self.op == NotifyOp::Add));
        Effects::default().and_global(mode, self.target, self.offset.window()).observable()
    }

    fn evaluate(&self, run: &mut Evaluation) -> Evaluated {
        let signal = peer_copy(run, self.target, &self.peer)?;
        let value = run.read_operand(&self.value, signal.data_type)?.reshaped(&vec![1; signal.shape.len()]);
        write_window(run, &signal, &self.offset.0, value, Atomic(self.op == NotifyOp::Add))?;
        Ok(Value::NOTHING)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WaitUntil {
    Equal,
    AtLeast,
}

enumeration!(
    WaitUntil, prefix "pld.WaitCmp.", first 0, absent None,
    [("Eq", WaitUntil::Equal), ("Ge", WaitUntil::AtLeast)]
);

operation! {
    pub struct WaitSignal(is_deferred: bool) { signal: ValueId, offset: Index, expected: Expr, cmp: WaitUntil }
    signatures [
        variant(
            SYSTEM,
            "wait(signal, offset, expected, cmp)",
            false,
            "Waits until an element of this rank's copy has that value",
        ),
        variant(
            SYSTEM,
            "defer_wait(signal, offset, expected, cmp)",
            true,
            "Goes on, but the task does not end before that",
        ),
    ]
}

impl Operation for WaitSignal {
    fn infer(&self, typing: &Typing) -> Inferred {
        require_rank("index", &self.offset.0, &typing.array(self.signal)?)?;
        one(Type::Handle)
    }

    fn effects(&self, _: &dyn TypeTable) -> Effects {
        Effects::default().and_global(AccessMode::Read, self.signal, self.offset.window()).observable()
    }

    fn evaluate(&self, run: &mut Evaluation) -> Evaluated {
        if self.is_deferred && run.machine.defer() {
            return Ok(Value::NOTHING);
        }
        let signal = run.array(self.signal)?;
        let (element, expected) = (self.offset.element(run, &signal)?, run.integer(&self.expected)?);
        element.require_inside()?;
        let Value::Number(Number::Integer(found)) = Value::first_of(&element.read().elements) else {
            return Err(Fault::unknown());
        };
        if found == expected || (found > expected && self.cmp == WaitUntil::AtLeast) {
            return Ok(Value::NOTHING);
        }
        let index = run.integers(&self.offset.0)?;
        let rank = run.machine.rank(&signal).map_or(0, |(rank, _)| rank);
        let wanted = if self.cmp == WaitUntil::AtLeast { format!("at least {expected}") } else { expected.to_string() };
        let name = &signal.storage.name;
        Err(Fault::new(
            Cause::Deadlock,
            format!("deadlock: rank {rank} waits for `{name}`{index:?} to be {wanted}, and it stays {found}"),
        ))
    }
}

operation! {
    pub struct RemoteLoad {
        target: ValueId,
        peer: Expr,
        offset: Vec<Expr>,
        shape: Vec<Expr>,
        valid_shape: Option<Vec<Expr>>,
    }
    signatures [
        signature(
            &["pld", "pld.tile"],
            "remote_load(target, peer, offset, shape, valid_shape=, allow_physical_tail_padding=)",
            "load from a peer's copy",
        ),
    ]
}

impl Operation for RemoteLoad {
    fn infer(&self, typing: &Typing) -> Inferred {
        let window = typing.array(self.target)?;
        let dimensions =
            window_dimensions(typing, &window, (&self.offset, &self.shape), self.valid_shape.as_ref(), false)?;
        one(ArrayType::new(Level::Tile, window.data_type, dimensions))
    }

    fn effects(&self, _: &dyn TypeTable) -> Effects {
        Effects::default().and_global(AccessMode::Read, self.target, None)
    }

    fn evaluate(&self, run: &mut Evaluation) -> Evaluated {
        let remote = peer_copy(run, self.target, &self.peer)?;
        let (shape, valid) = run.result_shapes()?;
        let window = remote.window(&run.offset_into(&remote, &self.offset)?, &shape, &valid)?;
        let values = run.read_array(&window)?;
        run.produce(|_| Ok(values.elements))
    }
}

operation! {
    pub struct RemoteStore { source: ValueId, target: ValueId, peer: Expr, offset: Vec<Expr>, atomic: Atomic }
    signatures [
        signature(
            &["pld", "pld.tensor", "pld.tile"],
            "remote_store(source, target, peer, offset, atomic=)",
            "store to a peer's copy",
        ),
    ]
}

impl Operation for RemoteStore {
    fn infer(&self, typing: &Typing) -> Inferred {
        require_rank("offset", &self.offset, &typing.array(self.target)?)?;
        one(Type::Handle)
    }

    fn effects(&self, _: &dyn TypeTable) -> Effects {
        Effects::reading([self.source]).and_global(write_mode(self.atomic), self.target, None).observable()
    }

    fn evaluate(&self, run: &mut Evaluation) -> Evaluated {
        let remote = peer_copy(run, self.target, &self.peer)?;
        let part = read_part(run, self.source, remote.shape.len())?;
        write_window(run, &remote, &self.offset, part, self.atomic).map(|()| Value::NOTHING)
    }
}

operation! {
    pub struct RemoteCopy(is_put: bool) {
        dst: ValueId,
        peer: Expr,
        src: ValueId,
        stage: Option<ValueId>,
        stage2: Option<ValueId>,
        dst_offsets: Option<Vec<Expr>>,
        src_offsets: Option<Vec<Expr>>,
        shape: Option<Vec<Expr>>,
        atomic: Atomic,
    }
    signatures [
        variant(
            TENSOR,
            "put(dst, peer, src, dst_offsets=, src_offsets=, shape=, atomic=, ...)",
            true,
            "Copies a part of src to a peer's dst",
        ),
        variant(
            TENSOR,
            "get(dst, peer, src, dst_offsets=, src_offsets=, shape=, ...)",
            false,
            "Copies a part of a peer's src to dst",
        ),
        variant(
            TILE,
            "put(dst, peer, src, stage, stage2=, dst_offsets=, src_offsets=, shape=, atomic=)",
            true,
            "put, through one or two tiles",
        ),
        variant(TILE, "put(dst, peer, src, stage, dst_offsets, src_offsets, shape, atomic=)", true, "The same"),
        variant(
            TILE,
            "get(dst, peer, src, stage, stage2=, dst_offsets=, src_offsets=, shape=)",
            false,
            "get, through one or two tiles",
        ),
        variant(TILE, "get(dst, peer, src, stage, dst_offsets, src_offsets, shape)", false, "The same"),
    ]
}

impl Operation for RemoteCopy {
    fn infer(&self, typing: &Typing) -> Inferred {
        let (target, source) = (typing.array(self.dst)?, typing.array(self.src)?);
        for (part, of) in [(&self.dst_offsets, &target), (&self.src_offsets, &source), (&self.shape, &source)] {
            part.as_ref().map_or(Ok(()), |part| require_rank("window", part, of))?;
        }
        one(Type::Handle)
    }

    fn effects(&self, _: &dyn TypeTable) -> Effects {
        let effects = Effects::default().and_global(AccessMode::Read, self.src, None);
        effects
            .and_global(write_mode(self.atomic), self.dst, None)
            .and_scratch(self.stage)
            .and_scratch(self.stage2)
            .observable()
    }

    fn evaluate(&self, run: &mut Evaluation) -> Evaluated {
        let (target, source) = match self.is_put {
            true => (peer_copy(run, self.dst, &self.peer)?, (*run.array(self.src)?).clone()),
            false => ((*run.array(self.dst)?).clone(), peer_copy(run, self.src, &self.peer)?),
        };
        let origin = |of: &Array| vec![Expr::ZERO; of.shape.len()];
        let shape = self.shape.as_ref().map_or(Ok(source.valid.clone()), |shape| run.extents(shape))?;
        let start = run.offset_into(&source, self.src_offsets.as_ref().unwrap_or(&origin(&source)))?;
        let part = run.read_array(&source.window(&start, &shape, &shape)?)?;
        let part = part.reshaped(&shape::with_rank(&shape, target.shape.len()));
        write_window(run, &target, self.dst_offsets.as_ref().unwrap_or(&origin(&target)), part, self.atomic)?;
        Ok(Value::NOTHING)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CollectiveKind {
    Barrier,
    AllReduce,
    Broadcast,
    AllGather,
    ReduceScatter,
    AllToAll,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ReduceOp(pub BinaryFunction);

const REDUCE_OPS: [(&str, ReduceOp); 4] = [
    ("Sum", ReduceOp(BinaryFunction::Add)),
    ("Max", ReduceOp(BinaryFunction::Maximum)),
    ("Min", ReduceOp(BinaryFunction::Minimum)),
    ("Prod", ReduceOp(BinaryFunction::Multiply)),
];

enumeration!(ReduceOp, prefix "pld.ReduceOp.", first 0, absent None, REDUCE_OPS);

operation! {
    /// It waits until every rank has come, and changes `target` in place.
    pub struct Collective(kind: CollectiveKind) {
        source: Option<ValueId>,
        target: ValueId,
        signal: Option<ValueId>,
        send_counts: Option<ValueId>,
        recv_counts: Option<ValueId>,
        op: Option<ReduceOp>,
        root: Option<Expr>,
    }
    signatures {
        use CollectiveKind::*;
        [
            variant(TENSOR, "barrier(target, ...)", Barrier, "Waits for all the ranks"),
            variant(
                TENSOR,
                "allreduce(target, signal=, op=, ...)",
                AllReduce,
                "The reduction of all the ranks' copies",
            ),
            variant(TENSOR, "broadcast(target, signal, root, ...)", Broadcast, "The root's copy"),
            variant(TENSOR, "allgather(source, target, signal, ...)", AllGather, "Each rank's source, in its row"),
            variant(
                TENSOR,
                "reduce_scatter(target, signal, op=, ...)",
                ReduceScatter,
                "In this rank's row, the sum of that row of all",
            ),
            variant(
                TENSOR,
                "all_to_all(source, target, signal, ...)",
                AllToAll,
                "In each rank's row, that rank's row for this one",
            ),
            variant(
                TENSOR,
                "all_to_all_v(source, target, signal, send_counts, recv_counts, ...)",
                AllToAll,
                "all_to_all of blocks of rows, with their counts",
            ),
        ]
    }
}

/// The share of one rank among `count`, row by row.
fn share(values: &Dense, rank: usize, count: usize) -> Elements {
    let length = shape::count(&values.shape) / count;
    values.elements.picked((rank * length..(rank + 1) * length).map(Some))
}

fn one_after_another(parts: impl Iterator<Item = Elements>) -> Elements {
    parts.reduce(|all, next| all.followed_by(&next)).unwrap_or(Elements::Unknown)
}

impl Collective {
    fn reduce(&self, all: &[Vec<Dense>]) -> Result<Dense, Fault> {
        let function = self.op.map_or(BinaryFunction::Add, |op| op.0);
        all[1..].iter().try_fold(all[0][0].clone(), |sum, next| {
            let shape = sum.shape.clone();
            function.apply(sum, next[0].clone(), &shape)
        })
    }

    /// What `target` holds on this rank, from each rank's values.
    fn result(&self, run: &Evaluation, all: &[Vec<Dense>], rank: usize) -> Result<Elements, Fault> {
        let count = all.len();
        Ok(match self.kind {
            CollectiveKind::Barrier => Elements::Unknown,
            CollectiveKind::AllReduce => self.reduce(all)?.elements,
            CollectiveKind::Broadcast => {
                let root = self.root.as_ref().map_or(Ok(0), |root| run.integer(root))?;
                let values = usize::try_from(root).ok().and_then(|root| all.get(root));
                values.ok_or_else(|| Fault::invalid(format!("there is no rank {root} among {count}")))?[0]
                    .elements
                    .clone()
            }
            CollectiveKind::AllGather => one_after_another(all.iter().map(|sent| sent[0].elements.clone())),
            CollectiveKind::AllToAll => one_after_another(all.iter().map(|sent| share(&sent[0], rank, count))),
            CollectiveKind::ReduceScatter => {
                let sum = self.reduce(all)?;
                one_after_another(
                    (0..count).map(|row| share(if row == rank { &sum } else { &all[rank][0] }, row, count)),
                )
            }
        })
    }
}

impl Operation for Collective {
    fn infer(&self, typing: &Typing) -> Inferred {
        if self.recv_counts.is_some() && self.send_counts.is_none() {
            return Err(wrong_type("`recv_counts` needs `send_counts`, which must be a tensor."));
        }
        let target = typing.array(self.target)?;
        one(target.view())
    }

    fn effects(&self, types: &dyn TypeTable) -> Effects {
        let mut effects = Effects::default().giving(Aliasing::InPlace(self.target)).observable();
        for operand in self.arrays(types) {
            effects = effects.and_global(AccessMode::Read, operand, None);
        }
        for operand in [Some(self.target), self.signal, self.recv_counts].into_iter().flatten() {
            effects = effects.and_global(AccessMode::Write, operand, None);
        }
        effects
    }

    fn evaluate(&self, run: &mut Evaluation) -> Evaluated {
        let target = run.array(self.target)?;
        let rank = run.machine.rank(&target).ok_or_else(Fault::unknown)?.0 as usize;
        let mut sent = Vec::new();
        if self.kind != CollectiveKind::Barrier {
            for operand in [Some(self.source.unwrap_or(self.target)), self.send_counts].into_iter().flatten() {
                sent.push(run.read(operand)?);
            }
        }
        let all = run.machine.exchange(Party::Ranks(&target), sent)?;
        if self.kind == CollectiveKind::Barrier {
            return Ok(Value::Array(target));
        }
        if all.iter().any(|sent| sent.iter().map(|values| &values.shape).ne(all[0].iter().map(|values| &values.shape)))
        {
            return Err(Fault::invalid("the ranks come to this with different shapes, or to different collectives"));
        }

        let received = self.result(run, &all, rank)?;
        if !matches!(received, Elements::Unknown) && received.len() != shape::count(&target.shape) {
            return Err(Fault::invalid(format!("what {} ranks send does not fill {:?}", all.len(), target.shape)));
        }
        run.machine.write(&target, Dense::new(target.data_type, &target.shape, received), false)?;
        if let Some(counts) = self.recv_counts {
            let (counts, most) = (run.array(counts)?, (target.shape[0] / all.len()) as i64);
            let count_from = |sent: &Vec<Dense>| match &sent[1].elements {
                Elements::Integers(counts) => counts.get(rank).map(|count| most.min(*count)),
                _ => None,
            };
            let received: Option<Vec<i64>> = all.iter().map(count_from).collect();
            let received = received.filter(|received| received.len() == shape::count(&counts.shape));
            run.machine.write(
                &counts,
                Dense::new(counts.data_type, &counts.shape, received.map_or(Elements::Unknown, Elements::Integers)),
                false,
            )?;
        }
        Ok(Value::Array(target))
    }
}
