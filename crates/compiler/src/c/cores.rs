//! Between the cores of a chip: queues, barriers and events.

use tilescope_ir::ops::{Barrier, CoreKind, EventReceivers, JoinShards, Pop, Push, SetEvent, WaitEvent};

use super::emitter::{Emitter, Role};
use super::results::Outcome;
use super::values::View;
use crate::passes::ring_of;
use crate::refusal::{Result, refuse};

impl Emitter<'_> {
    pub(super) fn call_on_core(&self, name: &str, arguments: &str) -> Result<String> {
        if self.role != Role::Kernel {
            return refuse("this waits for another core, and stands outside a cube or vector function");
        }
        Ok(format!("{name}(HERE, core, {arguments})"))
    }

    pub(super) fn push(&mut self, push: &Push) -> Result<()> {
        let tile = self.view(push.input)?.described(&self.variables);
        let call =
            self.call_on_core("ts_push", &format!("{}, {}, &{tile}", u8::from(push.is_to_cube), push.id.unwrap_or(0)))?;
        self.text.work(call + ";");
        Ok(())
    }

    pub(super) fn pop(&mut self, pop: &Pop, outcome: &Outcome) -> Result<View> {
        let (of, (space, ring)) = (outcome.array(0)?, ring_of(self.function));
        let name = outcome.instruction.result().map_or("popped", |result| self.function.name_of(result));
        if of.bytes().is_none_or(|bytes| bytes > ring.end - ring.start) {
            return refuse(format!("`{name}` does not fit the ring that `reserve_buffer` reserves"));
        }
        let tile = self.tile_at(name, of, space, ring.start)?;
        let (pipe, split, stride) = (pop.id.unwrap_or(0), pop.split.number(), pop.lane_stride.unwrap_or(0));
        self.receive("ts_pop", &format!("{}, {pipe}, {split}, {stride}", u8::from(pop.is_to_cube)), tile)
    }

    pub(super) fn join_shards(&mut self, join: &JoinShards, outcome: &Outcome) -> Result<View> {
        let own = self.view(join.input)?.described(&self.variables);
        let whole = self.room(outcome, 0)?.view;
        self.receive("ts_join_lanes", &format!("{}, &{own}", join.split.number()), whole)
    }

    /// Calls a function of the runtime that fills `tile`, and that says how much of it is valid.
    fn receive(&mut self, function: &str, arguments: &str, mut tile: View) -> Result<View> {
        let arguments = format!("{arguments}, &{}", tile.described(&self.variables));
        let popped = self.declare("ts_value ", "popped", &self.call_on_core(function, &arguments)?);
        let popped = self.code(&popped);
        tile.valid = (0..tile.rank())
            .map(|axis| self.declare("int64_t ", "valid", &format!("{popped}.valid[{axis}]")))
            .collect();
        if let Some(columns) = tile.valid.last_mut().filter(|_| tile.data_type.bits() < 8) {
            *columns = columns.clone() * 2;
        }
        Ok(tile)
    }

    pub(super) fn barrier(&mut self, barrier: &Barrier) -> Result<()> {
        let party = match barrier.core_type {
            CoreKind::Cube => "TS_CUBES",
            CoreKind::Vector => "TS_VECTORS",
            CoreKind::Both => "TS_CORES",
        };
        self.text.work(self.call_on_core("ts_barrier", party)? + ";");
        Ok(())
    }

    pub(super) fn set_event(&mut self, event: &SetEvent) -> Result<()> {
        let receivers = match event.ffts_mode {
            EventReceivers::SameKind => "TS_SAME_KIND",
            EventReceivers::Lanes => "TS_BOTH_LANES",
            EventReceivers::OtherHalf => "TS_OTHER_HALF",
        };
        let number = self.integer("event", &event.event_id)?;
        self.text.work(self.call_on_core("ts_set_event", &format!("{}, {receivers}", self.code(&number)))? + ";");
        Ok(())
    }

    pub(super) fn wait_event(&mut self, event: &WaitEvent) -> Result<()> {
        let number = self.integer("event", &event.event_id)?;
        self.text.work(self.call_on_core("ts_wait_event", &self.code(&number))? + ";");
        Ok(())
    }
}
