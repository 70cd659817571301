//! Between ranks: the host's calls to chips, windows, signals and collectives.

use tilescope_ir::alias::{Aliases, ValueSet};
use tilescope_ir::ops::{
    AllocateWindow, BinaryFunction, Collective, CollectiveKind, Index, Notify, NotifyOp, OpenWindow, RankQuery,
    RemoteCopy, RemoteLoad, RemoteStore, WaitSignal, WaitUntil,
};
use tilescope_ir::{ArrayType, Block, DataType, Direction, Expr, Instruction, Level, ValueId};
use tilescope_probes::c_string;

use super::elements::stored;
use super::emitter::{Argument, Emitter, Role};
use super::results::Outcome;
use super::scalars::less;
use super::tasks::access_name;
use super::text::{Text, listed};
use super::values::{Value, View};
use super::windows::Overrun;
use crate::refusal::{Result, refuse};

impl Emitter<'_> {
    /// Whether no code after the block uses one of its values.
    fn keeps_its_values(&self, body: &Block) -> bool {
        let (inside, in_all) = (body.count_uses(), self.function.body.count_uses());
        body.walk().flat_map(Instruction::definitions).all(|value| inside.get(&value) == in_all.get(&value))
    }

    /// The tensors that the block or its tasks may write.
    fn written_by(&self, body: &Block) -> ValueSet {
        let mut written = Vec::new();
        for instruction in body.walk() {
            if let Some(effects) = self.function.effects(instruction) {
                written.extend(effects.written());
            }
            let Some(call) = instruction.call() else { continue };
            let parameters = self.program.function(&call.callee).into_iter().flat_map(|callee| &callee.parameters);
            for (argument, parameter) in call.arguments.iter().zip(parameters) {
                written.extend(argument.as_value().filter(|_| parameter.direction != Direction::In));
            }
        }
        Aliases::of(self.function).origins(written)
    }

    /// The body becomes a function, so that the runtime can run it beside the other chips' calls.
    pub(super) fn call_chip(&mut self, device: &Expr, body: &Block) -> Result<()> {
        let device = self.code(&self.term(device)?);
        let can_be_passed = |value: &ValueId| !matches!(self.values.get(value), None | Some(Value::List(..)));
        let free = body.free_values();
        if !self.keeps_its_values(body) || !free.iter().all(can_be_passed) {
            self.text.work(format!("ts_choose_rank(HERE, {device});"));
            return self.instructions(body);
        }
        let given = Vec::from_iter(free.iter().map(|value| self.values[value].clone()));

        let mut chip_text = Text::default();
        chip_text.depth = 1;
        let host_text = std::mem::replace(&mut self.text, chip_text);
        let host_values = std::mem::take(&mut self.values);
        for (position, (&value, given)) in free.iter().zip(&given).enumerate() {
            let received = match given {
                Value::Scalar { term, .. } if term.number().is_some() => given.clone(),
                _ => self.received(position, value, Argument::of(given))?,
            };
            self.values.insert(value, received);
        }
        self.instructions(body)?;
        let name = format!("chip{}_call", self.chips.len());
        self.chips.push(format!("static void {name}(const ts_value *arguments) {}", self.written_body()));
        (self.text, self.values) = (host_text, host_values);

        let written = self.written_by(body);
        let accesses = listed(free.iter().map(|value| access_name(written.contains(value))));
        let arguments = self.argument_array(&given);
        let call = format!("{name}, {device}, {arguments}, (ts_access[]){{{accesses}}}, {}", given.len());
        self.text.work(format!("ts_call_chip(HERE, {call});"));
        Ok(())
    }

    pub(super) fn allocate_window(&mut self, allocation: &AllocateWindow) -> Result<Value> {
        if self.role != Role::Entry {
            return refuse("only the host's entry can allocate a window");
        }
        let bits = allocation.dtype.unwrap_or(DataType::Uint8).bits() as i64;
        let count = Expr::product(&self.extents(&allocation.size.0)?);
        let bytes = self.named("bytes", (count * bits).div_ceil(8));
        let buffer = self.declare("ts_buffer *", "buffer", &format!("ts_create_window(HERE, {})", self.code(&bytes)));
        let data = self.declare("uint8_t *", "window", &format!("ts_data({})", self.code(&buffer)));
        let ty = ArrayType::whole(Level::Tensor, DataType::Uint8, [bytes]);
        Ok(Value::View(View { buffer, ..View::packed("window", &ty, data) }))
    }

    pub(super) fn open_window(&mut self, window: &OpenWindow, outcome: &Outcome) -> Result<View> {
        let (bytes, wanted) = (self.view(window.input)?, outcome.array(0)?);
        let needed = (wanted.count() * window.dtype.bits() as i64).div_ceil(8);
        self.require(&less(&(needed - 1), &Expr::product(&bytes.shape)), "this window does not fit its buffer")?;
        let name = outcome.instruction.result().map_or("window", |result| self.function.name_of(result));
        let c_type = format!("{} *", stored(window.dtype));
        let data = self.declare(&c_type, name, &format!("({c_type}){}", self.code(&bytes.data)));
        Ok(View { buffer: bytes.buffer, ..View::packed(name, wanted, data) })
    }

    pub(super) fn rank_query(&mut self, query: &RankQuery) -> Result<Value> {
        let (name, buffer) = (if query.gives_count { "ranks" } else { "rank" }, self.view(query.input)?.buffer);
        let term = self.declare("int64_t ", name, &format!("ts_{name}({})", self.code(&buffer)));
        Ok(self.scalar(term))
    }

    fn on_peer(&mut self, window: ValueId, peer: &Expr) -> Result<View> {
        let (mut view, peer) = (self.view(window)?, self.integer("peer", peer)?);
        let operands = self.variables.listed(&[view.buffer.clone(), view.data.clone(), peer]);
        let code = format!("ts_on_peer(HERE, {}, {operands})", c_string(&view.name));
        view.data = self.declare(&format!("{} *", stored(view.data_type)), &view.name, &code);
        Ok(view)
    }

    /// The code for its address.
    fn signal_in(&mut self, signals: &View, index: &Index) -> Result<String> {
        if signals.data_type != DataType::Int32 {
            return refuse("a signal must be of INT32");
        }
        let (element, is_backed) = self.element_of(signals, index, Overrun::Fails)?;
        self.require(&is_backed, "this signal lies outside the valid part of its window")?;
        Ok(self.code(&element.data))
    }

    pub(super) fn notify(&mut self, notify: &Notify) -> Result<()> {
        let signals = self.on_peer(notify.target, &notify.peer)?;
        let (signal, value) = (self.signal_in(&signals, &notify.offset)?, self.integer("value", &notify.value)?);
        self.text.work(format!(
            "ts_notify({signal}, {}, {});",
            self.code(&value),
            u8::from(notify.op == NotifyOp::Add)
        ));
        Ok(())
    }

    pub(super) fn wait_signal(&mut self, wait: &WaitSignal) -> Result<()> {
        if self.role != Role::Kernel {
            return refuse("this waits for another rank, and stands outside a task");
        }
        let signals = self.view(wait.signal)?;
        let (signal, expected) = (self.signal_in(&signals, &wait.offset)?, self.integer("expected", &wait.expected)?);
        let index = self.integers("index", &wait.offset.0)?;
        let fields = listed([
            c_string(&signals.name),
            signal,
            self.code(&expected),
            u8::from(wait.cmp == WaitUntil::AtLeast).to_string(),
            format!("ts_rank({})", self.code(&signals.buffer)),
            index.len().to_string(),
            format!("{{{}}}", self.variables.listed(&index)),
        ]);
        let name = if wait.is_deferred { "ts_defer_signal" } else { "ts_wait_signal" };
        self.text.work(format!("{name}(core, &(ts_signal){{HERE, {fields}}});"));
        Ok(())
    }

    pub(super) fn remote_load(&mut self, load: &RemoteLoad, outcome: &Outcome) -> Result<View> {
        let (remote, wanted) = (self.on_peer(load.target, &load.peer)?, outcome.array(0)?);
        let offset = self.offset_into(&remote, &load.offset)?;
        let window = self.window(&remote, &offset, (&wanted.shape(), &wanted.valid_shape()), Overrun::Warns)?;
        self.copy(&window, outcome)
    }

    pub(super) fn remote_store(&mut self, store: &RemoteStore) -> Result<()> {
        let remote = self.on_peer(store.target, &store.peer)?;
        self.write_window(&remote, &store.offset, &self.view(store.source)?, store.atomic)
    }

    pub(super) fn remote_copy(&mut self, copy: &RemoteCopy) -> Result<()> {
        let (target, source) = match copy.is_put {
            true => (self.on_peer(copy.dst, &copy.peer)?, self.view(copy.src)?),
            false => (self.view(copy.dst)?, self.on_peer(copy.src, &copy.peer)?),
        };
        let or_origin = |offset: &Option<Vec<Expr>>, of: &View| offset.clone().unwrap_or(vec![Expr::ZERO; of.rank()]);
        let shape = copy.shape.as_ref().map_or(Ok(source.valid.clone()), |shape| self.extents(shape))?;
        let start = self.offset_into(&source, &or_origin(&copy.src_offsets, &source))?;
        let part = self.window(&source, &start, (&shape, &shape), Overrun::Warns)?;
        self.write_window(&target, &or_origin(&copy.dst_offsets, &target), &part, copy.atomic)
    }

    pub(super) fn collective(&mut self, collective: &Collective) -> Result<View> {
        let (target, source) = (self.view(collective.target)?, collective.source.unwrap_or(collective.target));
        let kind = match collective.kind {
            CollectiveKind::Barrier => "TS_BARRIER",
            CollectiveKind::AllReduce => "TS_ALL_REDUCE",
            CollectiveKind::Broadcast => "TS_BROADCAST",
            CollectiveKind::AllGather => "TS_ALL_GATHER",
            CollectiveKind::ReduceScatter => "TS_REDUCE_SCATTER",
            CollectiveKind::AllToAll => "TS_ALL_TO_ALL",
        };
        let reduction = match collective.op.map(|op| op.0) {
            Some(BinaryFunction::Multiply) => "TS_PRODUCT",
            Some(BinaryFunction::Maximum) => "TS_MAXIMUM",
            Some(BinaryFunction::Minimum) => "TS_MINIMUM",
            _ => "TS_SUM",
        };
        let root = self.integer("root", collective.root.as_ref().unwrap_or(&Expr::ZERO))?;
        let mut fields =
            vec![kind.into(), format!("TS_{}", target.data_type.as_str()), reduction.into(), self.code(&root)];
        fields.extend([self.view(source)?.described(&self.variables), target.described(&self.variables)]);
        if let Some((sent, received)) = collective.send_counts.zip(collective.recv_counts) {
            for counts in [self.view(sent)?, self.view(received)?] {
                if counts.data_type != DataType::Int32 {
                    return refuse("the counts of a collective must be of INT32");
                }
                fields.push(counts.described(&self.variables));
            }
        }
        let description = format!("&(ts_collective){{{}}}", listed(fields));
        let call = match self.role {
            Role::Entry => format!("ts_collective_on_host(HERE, {description})"),
            Role::Kernel | Role::Footprint => self.call_on_core("ts_collective_on_core", &description)?,
        };
        self.text.work(call + ";");
        Ok(target)
    }
}
