//! One operation: the interpreter as that sees it.

use std::rc::Rc;

use tilescope_ir::data::{Array, Content, Dense, Elements, Fill, Storage, UNDEFINED, numbers, shape};
use tilescope_ir::ops::{CoreKind, CoreQuery, Evaluation, EventReceivers, Machine, Op, Party, Ring, Value};
use tilescope_ir::{ArrayType, Cause, DataType, Diagnostic, Expr, Fault, FunctionKind, Instruction, ValueId};
use tilescope_model::wording::sentence;
use tilescope_model::{Code, Platform, Space};
use tilescope_syntax::names::in_source;

use super::queues::{Part, Route};
use super::scheduling::{CoreGroup, Share};
use super::state::{Frame, Interpreter, Mode, WindowBuffer};
use crate::Result;

struct Step<'s, 'p, 'w> {
    interpreter: &'s Interpreter<'p, 'w>,
    frame: &'s mut Frame<'p>,
    instruction: &'p Instruction,
}

/// For a watcher that wants no values.
fn unseen(array: &Array) -> Dense {
    Dense::new(array.data_type, &[], Elements::Unknown)
}

fn waits(message: &str) -> Fault {
    Fault::new(Cause::Deadlock, format!("deadlock: {message}"))
}

impl<'p> Interpreter<'p, '_> {
    /// Runs it once. It faults with `Cause::Deadlock` if it must wait.
    pub(super) fn operate(&self, frame: &mut Frame<'p>, instruction: &'p Instruction, op: &'p Op) -> Result<Value> {
        let function = frame.function;
        match op {
            Op::Opaque(opaque) => return Err(opaque.fault()),
            Op::Query(query) if query.what == CoreQuery::WorldSize && self.mode != Mode::DryRun => {
                let message = "it asks how many chips there are; give that as in --constant world_size=2";
                return Err(Fault::new(Cause::Unknown, message));
            }
            Op::Alias(alias) if frame.values[alias.input.index()].as_array().is_none() => {
                return frame.hand_on(&alias.input.into());
            }
            Op::Store(store) if is_cube_work_again(frame, store.source) => return frame.evaluate(&store.target.into()),
            _ => {}
        }
        for operand in op.definition().arrays(function) {
            match frame.require_set(operand)? {
                Value::Array(array) => self.watcher.borrow_mut().operand(function.name_of(operand), array),
                Value::Unknown if function.array(operand).is_some() || !matches!(op, Op::Let(_) | Op::ListSet(_)) => {
                    return Err(Fault::unknown());
                }
                _ => {}
            }
        }

        let limit =
            instruction.valid_limit.iter().flatten().map(|extent| Some(frame.integer(extent).ok()?.max(0) as usize));
        let valid_limit = limit.collect::<Option<Vec<usize>>>().filter(|_| instruction.valid_limit.is_some());
        let stated =
            |result: &ValueId| function.array(*result).filter(|_| function.values[result.index()].is_annotated);
        let stated = instruction.results.iter().map(stated).collect();
        let mut step = Step { interpreter: self, frame, instruction };
        let definition = op.definition();
        let run = Evaluation::new(&mut step, function, stated, valid_limit, |typing| definition.infer(typing));
        let outcome = run.and_then(|mut run| definition.evaluate(&mut run));
        self.watcher.borrow_mut().end_operation();
        outcome
    }
}

/// Until a function is cut in two, both of its lanes do the cube's work, and one store of it is enough.
fn is_cube_work_again(frame: &Frame, source: ValueId) -> bool {
    let is_on_cube = frame.function.tile(source).is_some_and(|tile| tile.space == Some(Space::Acc));
    frame.context.lane == 1 && frame.function.kind == FunctionKind::InCore && is_on_cube
}

impl<'p> Step<'_, 'p, '_> {
    fn name(&self) -> &'p str {
        in_source(self.frame.site().target().unwrap_or_default())
    }

    fn group(&self) -> Result<Rc<CoreGroup>> {
        self.frame
            .context
            .group
            .clone()
            .ok_or_else(|| Fault::invalid("a queue is used outside a cube or vector function"))
    }

    fn own_part(&self, is_cube: bool) -> Part {
        (!is_cube).then_some(self.frame.context.lane)
    }

    fn routes_out(&self, group: &CoreGroup, is_to_cube: bool, pipe: i64) -> Vec<Route> {
        let sender = self.own_part(!is_to_cube);
        group.others(!is_to_cube).into_iter().map(|receiver| Route { sender, receiver, pipe }).collect()
    }

    fn routes_in(&self, group: &CoreGroup, is_to_cube: bool, pipe: i64) -> Vec<Route> {
        let receiver = self.own_part(is_to_cube);
        group.others(is_to_cube).into_iter().map(|sender| Route { sender, receiver, pipe }).collect()
    }

    /// A core loads a tensor's slice where it takes it, so a later write to the tensor does not change the slice:
    ///
    /// ```text
    /// old = y[0:8, :]
    /// y[:] = pl.neg(x)
    /// z[0:8, :] = old     # what `y` held before
    /// ```
    ///
    /// Here a slice stays a view, which can be written through, until such a write comes. It is copied then.
    fn copy_slices_of(&mut self, written: &Array) -> Result<()> {
        let storage = &written.storage;
        if storage.is_old_slice.get() {
            // The write would go to the copy, and never reach the tensor.
            let what = "a write through a slice whose elements were written by another name since it was taken";
            return Err(Fault::unsupported(what));
        }
        let is_of_tile = matches!(self.instruction.op(), Some(Op::Store(_)));
        if is_of_tile || !storage.is_sliced.get() || storage.is_unknown() {
            return Ok(());
        }
        let region = written.region();
        let mut holders = Vec::from_iter(self.frame.slice_holders.iter().copied());
        holders.sort_unstable();
        for holder in holders {
            let Some(slice) = self.frame.values[holder.index()].as_array().cloned() else { continue };
            let is_written_through = slice.slices.last().is_none_or(|number| written.slices.contains(number));
            if slice.storage.id != storage.id || is_written_through || !slice.region().overlaps(&region) {
                continue;
            }
            let content = self.read(&Array { overrun: None, ..(*slice).clone() })?;
            let copy = self.own_bytes(slice.data_type, &slice.shape, false).with_valid(&slice.valid);
            self.write(&copy, content, false)?;
            copy.storage.is_old_slice.set(true);
            self.frame.values[holder.index()] = copy.into();
            self.frame.slice_holders.remove(&holder);
        }
        Ok(())
    }

    fn start_reading(&mut self, array: &Array) -> Result<()> {
        array.require_whole_bytes()?;
        self.spend(0, if array.storage.is_unknown() { 0 } else { shape::count(&array.shape) })?;
        if let Some(overrun) = &array.overrun {
            let hazard =
                Diagnostic::new(Code::IndexPastEnd, format!("{} What it reads there is undefined.", sentence(overrun)));
            self.warn(hazard.remedy("Shorten the loop, or give the last window a `valid_shape`."));
        }
        Ok(())
    }

    fn own_bytes(&self, data_type: DataType, shape: &[usize], is_tile: bool) -> Array {
        let content = if self.skips(data_type) { Content::Unknown } else { Content::Bytes(Vec::new()) };
        Array::new(Storage::new(&self.interpreter.heap, self.name(), false, content), data_type, shape, is_tile)
    }

    /// Room to work in is overwritten, which matters only where it shares its bytes.
    fn spoil_scratch(&mut self) -> Result<()> {
        let Some(effects) = self.frame.function.effects(self.instruction) else { return Ok(()) };
        for scratch in effects.scratch().filter_map(|scratch| self.frame.values[scratch.index()].as_array()) {
            if scratch.is_tile {
                self.interpreter.spend(0, shape::count(&scratch.backed))?;
                let junk = vec![UNDEFINED; numbers::byte_count(shape::count(&scratch.backed), scratch.data_type)];
                self.interpreter.watcher.borrow_mut().spoil(self.frame.site(), scratch);
                scratch.write(&Elements::decode(&junk, scratch.data_type));
            }
        }
        Ok(())
    }

    /// Comes to the meeting of a party. `None` if this code has no part in it.
    fn arrive(&mut self, party: Party, own: Vec<Dense>) -> Result<Option<Rc<super::scheduling::Meeting>>> {
        let context = &self.frame.context;
        Ok(match party {
            Party::Lanes => context
                .group
                .as_ref()
                .map(|group| group.lanes_meet.arrive(context.lane as i64, 1, group.lanes as u64, own)),
            Party::Cores(kind) => {
                let weight = |share: Share| match kind {
                    CoreKind::Cube => share.cube,
                    CoreKind::Vector => share.vector,
                    CoreKind::Both => share.cube + share.vector,
                };
                let needed = weight(context.block_share).saturating_mul(context.blocks.max(1) as u64);
                let barriers = context.barriers.as_ref().filter(|_| weight(context.share) > 0);
                barriers.map(|barriers| barriers[kind as usize].arrive(0, weight(context.share), needed, own))
            }
            Party::Ranks(window) => {
                let (windows, (rank, count)) =
                    (self.interpreter.windows.borrow(), self.rank(window).ok_or_else(Fault::unknown)?);
                window.storage.window.get().map(|buffer| windows[buffer].ranks_meet.arrive(rank, 1, count as u64, own))
            }
        })
    }
}

impl Machine for Step<'_, '_, '_> {
    fn value(&self, value: ValueId) -> &Value {
        &self.frame.values[value.index()]
    }

    fn evaluate(&self, operand: &Expr) -> Result<Value> {
        self.frame.evaluate(operand)
    }

    fn platform(&self) -> Platform {
        self.interpreter.settings.platform
    }

    fn is_on_core(&self) -> bool {
        self.frame.context.is_on_core
    }

    fn skips(&self, data_type: DataType) -> bool {
        self.interpreter.skips(data_type)
    }

    fn query(&self, what: CoreQuery) -> Value {
        let context = &self.frame.context;
        match what {
            CoreQuery::BlockIndex => context.block.into(),
            CoreQuery::BlockCount => context.blocks.max(1).into(),
            CoreQuery::Lane => (context.lane as i64).into(),
            CoreQuery::LaneCount => context.group.as_ref().map_or(1, |group| group.lanes as i64).into(),
            CoreQuery::ClusterCount | CoreQuery::VectorCoreCount | CoreQuery::WorldSize => Value::Unknown,
        }
    }

    fn spend(&mut self, steps: u64, elements: usize) -> Result<()> {
        self.interpreter.spend(steps, elements)
    }

    fn warn(&mut self, hazard: Diagnostic) {
        self.interpreter.watcher.borrow_mut().warn(self.frame.site(), hazard);
    }

    fn read(&mut self, array: &Array) -> Result<Dense> {
        self.start_reading(array)?;
        let values = array.read();
        self.interpreter.watcher.borrow_mut().read(self.frame.site(), array, &values);
        Ok(values)
    }

    fn carries_bytes(&self, array: &Array) -> bool {
        // What is undefined has all bits set, which is no NaN in HF8.
        let is_plain = array.data_type.bits() >= 8 && array.data_type != DataType::Hf8;
        let is_known = !array.storage.is_unknown() && self.interpreter.mode != Mode::DryRun;
        is_plain && is_known && !self.interpreter.watcher.borrow().wants_values()
    }

    fn read_bytes(&mut self, array: &Array) -> Result<Vec<u8>> {
        self.start_reading(array)?;
        self.interpreter.watcher.borrow_mut().read(self.frame.site(), array, &unseen(array));
        Ok(array.read_bytes())
    }

    fn write_bytes(&mut self, array: &Array, bytes: Vec<u8>) -> Result<()> {
        self.copy_slices_of(array)?;
        self.spend(0, shape::count(&array.backed))?;
        self.interpreter.watcher.borrow_mut().write(self.frame.site(), array, &unseen(array), false);
        array.write_bytes(bytes);
        Ok(())
    }

    fn write(&mut self, array: &Array, values: Dense, is_atomic: bool) -> Result<()> {
        array.require_whole_bytes()?;
        if values.is_unknown() && self.interpreter.mode != Mode::DryRun {
            return Err(Fault::unknown());
        }
        self.copy_slices_of(array)?;
        self.spend(0, values.elements.len())?;
        let values = values.resized(&array.backed);
        self.interpreter.watcher.borrow_mut().write(self.frame.site(), array, &values, is_atomic);
        array.write(&values.elements);
        Ok(())
    }

    fn allocate(&mut self, result: Option<usize>, of: &ArrayType, shape: &[usize]) -> Result<Array> {
        if !self.skips(of.data_type) {
            self.interpreter.heap.require_room(shape::count(shape).saturating_mul(of.data_type.bytes()))?;
        }
        let function = self.frame.function;
        let planned = result.and_then(|position| function.tile(self.instruction.results[position]));
        let planned = planned.and_then(|tile| tile.memref.as_deref().zip(tile.space));
        let Some((memref, space)) = planned.filter(|_| self.interpreter.mode.uses_plan(self.frame.function)) else {
            return Ok(self.own_bytes(of.data_type, shape, of.is_tile()));
        };
        if result == Some(0) {
            self.spoil_scratch()?;
        }
        let has_addresses = self.interpreter.mode == Mode::Addresses || function.attributes.has_buffer_ir;
        let key = if has_addresses { space.as_str() } else { &memref.base };
        let Ok(offset) = usize::try_from(self.frame.integer(&memref.offset)?) else {
            return Err(Fault::invalid("its address is negative"));
        };
        self.interpreter.heap.require_room(offset)?;
        let fresh = || Storage::new(&self.interpreter.heap, key, false, Content::Bytes(Vec::new()));
        let storage = self.frame.memories.entry(key).or_insert_with(fresh).clone();
        Ok(Array { offset, ..Array::new(storage, of.data_type, shape, true) })
    }

    fn create_tensor(&mut self, data_type: DataType, shape: &[usize], fill: Fill) -> Result<Array> {
        if matches!(fill, Fill::Unknown) && self.interpreter.mode != Mode::DryRun {
            return Err(Fault::unknown());
        }
        // The tasks that would have written it do not run.
        let fill = if self.interpreter.is_skimming { Fill::Unknown } else { fill };
        self.interpreter.tensor(self.name(), data_type, shape, fill)
    }

    fn take_slice(&mut self, mut slice: Array) -> Array {
        if self.is_on_core() && slice.storage.is_global {
            let count = &self.interpreter.slices;
            slice.slices.push(count.replace(count.get() + 1));
            slice.storage.is_sliced.set(true);
        }
        slice
    }

    fn set_up_pipe(&mut self, pipe: i64, ring: Ring) {
        self.frame.context.group.iter().for_each(|group| group.queues.borrow_mut().set_up(pipe, ring));
    }

    fn require_slot(&self, is_to_cube: bool, pipe: i64, tile: &Array) -> Result<()> {
        let group = self.group()?;
        let queues = group.queues.borrow();
        self.routes_out(&group, is_to_cube, pipe).into_iter().try_for_each(|route| queues.require_slot(route, tile))
    }

    fn push(&mut self, is_to_cube: bool, pipe: i64, tile: Array) -> Result<()> {
        let group = self.group()?;
        for route in self.routes_out(&group, is_to_cube, pipe) {
            group.queues.borrow_mut().push(route, tile.clone());
        }
        Ok(())
    }

    fn pop(&mut self, is_to_cube: bool, pipe: i64) -> Result<Vec<Array>> {
        let group = self.group()?;
        let routes = self.routes_in(&group, is_to_cube, pipe);
        let mut queues = group.queues.borrow_mut();
        if !routes.iter().all(|route| queues.has_tile(*route)) {
            let name = if is_to_cube { "tpop_from_aiv" } else { "tpop_from_aic" };
            return Err(waits(&format!("`pl.tile.{name}` waits for a tile that nothing will push")));
        }
        let tiles = routes.iter().filter_map(|route| queues.pop(*route)).collect();
        // On a2a3 the ring is in global memory, and a pop copies the tile out of it.
        if self.platform() == Platform::A2a3 {
            routes.into_iter().for_each(|route| queues.free(route));
        } else {
            queues.held.entry(self.own_part(is_to_cube)).or_default().push(pipe);
        }
        Ok(tiles)
    }

    fn free_slot(&mut self, is_to_cube: bool, pipe: Option<i64>) {
        let Some(group) = &self.frame.context.group else { return };
        let mut queues = group.queues.borrow_mut();
        let held = queues.held.entry(self.own_part(is_to_cube)).or_default();
        if let Some(position) = held.iter().position(|own| pipe.is_none_or(|pipe| pipe == *own)) {
            let pipe = held.remove(position);
            self.routes_in(group, is_to_cube, pipe).into_iter().for_each(|route| queues.free(route));
        }
    }

    fn exchange(&mut self, party: Party, own: Vec<Dense>) -> Result<Vec<Vec<Dense>>> {
        let meeting = match self.frame.meeting.take() {
            Some(meeting) => meeting,
            None => {
                self.interpreter.scheduler.note_progress();
                let Some(meeting) = self.arrive(party, own.clone())? else { return Ok(vec![own]) };
                if matches!(party, Party::Cores(_)) && meeting.outcome().is_some() {
                    self.interpreter.watcher.borrow_mut().barrier(self.frame.site());
                }
                meeting
            }
        };
        meeting.outcome().ok_or_else(|| {
            self.frame.meeting = Some(meeting);
            waits(match party {
                Party::Lanes => "this waits for the other vector lane, which never comes here",
                Party::Cores(_) => "this waits for all the task's cores, and some never come here",
                Party::Ranks(_) => "this waits for all the ranks, and some never come here",
            })
        })
    }

    fn set_event(&mut self, event: i64, receivers: EventReceivers) -> Result<()> {
        let share = self.frame.context.share;
        let is_cube = share.vector == 0;
        // The sender waits for its own kind at once, which orders at least as much, and then owes itself the event.
        match receivers {
            // Two lanes that also stand for the cube must both have come here before either goes on as the cube.
            EventReceivers::OtherHalf if share.cube == 1 => _ = self.exchange(Party::Lanes, Vec::new())?,
            EventReceivers::OtherHalf => {}
            EventReceivers::Lanes => _ = self.exchange(Party::Lanes, Vec::new())?,
            EventReceivers::SameKind => {
                self.exchange(Party::Cores(if is_cube { CoreKind::Cube } else { CoreKind::Vector }), Vec::new())?;
            }
        }
        // Code that stands for both halves runs in the order of its text.
        let Some(group) = self.frame.context.group.clone().filter(|_| share.cube == 0 || share.vector == 0) else {
            return Ok(());
        };
        let own = self.own_part(is_cube);
        for other in group.others(is_cube) {
            let route = if receivers == EventReceivers::OtherHalf { (own, other, event) } else { (other, own, event) };
            *group.events.borrow_mut().entry(route).or_default() += 1;
        }
        Ok(())
    }

    fn wait_event(&mut self, event: i64) -> Result<()> {
        let share = self.frame.context.share;
        let Some(group) = self.frame.context.group.clone().filter(|_| share.cube == 0 || share.vector == 0) else {
            return Ok(());
        };
        let is_cube = share.vector == 0;
        let routes =
            Vec::from_iter(group.others(is_cube).into_iter().map(|sender| (sender, self.own_part(is_cube), event)));
        let mut events = group.events.borrow_mut();
        if routes.iter().any(|route| events.get(route).is_none_or(|count| *count == 0)) {
            return Err(waits(&format!("this waits for event {event}, which nothing will set")));
        }
        routes.into_iter().for_each(|route| *events.entry(route).or_insert(1) -= 1);
        Ok(())
    }

    fn create_window(&mut self, bytes: usize) -> Result<Array> {
        let buffer = self.interpreter.tensor(self.name(), DataType::Uint8, &[bytes], Fill::zeros())?;
        let mut windows = self.interpreter.windows.borrow_mut();
        buffer.storage.window.set(Some(windows.len()));
        windows.push(WindowBuffer::default());
        Ok(buffer)
    }

    fn rank(&self, window: &Array) -> Option<(i64, i64)> {
        let Some(buffer) = window.storage.window.get() else {
            return (self.interpreter.mode != Mode::DryRun).then_some((0, 1));
        };
        let copies = &self.interpreter.windows.borrow()[buffer].copies;
        let rank = copies.values().position(|copy| copy.id == window.storage.id)?;
        Some((rank as i64, copies.len() as i64))
    }

    fn peer(&mut self, window: &Array, rank: i64) -> Result<Array> {
        let storage = match window.storage.window.get() {
            Some(buffer) => {
                let copies = &self.interpreter.windows.borrow()[buffer].copies;
                usize::try_from(rank).ok().and_then(|rank| copies.values().nth(rank)).cloned()
            }
            // One rank alone does not know what the others' copies hold.
            None if self.interpreter.mode == Mode::DryRun => {
                Some(Storage::new(&self.interpreter.heap, &window.storage.name, true, Content::Unknown))
            }
            None => (rank == 0).then(|| window.storage.clone()),
        };
        let count = self.rank(window).map_or(1, |(_, count)| count);
        let missing = || {
            Fault::new(
                Cause::OutOfBounds,
                format!("it reaches rank {rank}, and `{}` is shared by {count}", window.storage.name),
            )
        };
        Ok(Array { storage: storage.ok_or_else(missing)?, slices: Vec::new(), ..window.clone() })
    }

    fn defer(&mut self) -> bool {
        if !self.frame.is_ending {
            self.frame.deferred.push((self.instruction, self.frame.values.clone()));
        }
        !self.frame.is_ending
    }
}
