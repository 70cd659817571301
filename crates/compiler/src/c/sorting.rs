//! Sorting, which the runtime does.

use tilescope_ir::ValueId;
use tilescope_ir::ops::{MergeLists, MergeRuns, SORTED_BLOCK, Sort32};

use super::emitter::Emitter;
use super::results::Outcome;
use super::text::listed;
use super::values::View;
use crate::refusal::{Result, refuse};

impl Emitter<'_> {
    /// Calls a function of the runtime with the result, the operands and one more argument.
    fn sort_with(&mut self, name: &str, operands: &[ValueId], last: &str, outcome: &Outcome) -> Result<View> {
        let room = self.room(outcome, 0)?;
        let operands: Vec<View> = operands.iter().map(|operand| self.view(*operand)).collect::<Result<_>>()?;
        let described = listed(operands.iter().map(|operand| operand.described(&self.variables)));
        self.text
            .work(format!("{name}(&{}, (ts_value[]){{{described}}}, {last});", room.view.described(&self.variables)));
        Ok(room.result)
    }

    pub(super) fn sort_blocks(&mut self, sort: &Sort32, outcome: &Outcome) -> Result<View> {
        let index = self.view(sort.index)?;
        if index.data_type.bits() != 32 {
            return refuse("the indices of a sort must have 32 bits");
        }
        self.sort_with("ts_sort32", &[sort.input, sort.index], &SORTED_BLOCK.to_string(), outcome)
    }

    pub(super) fn merge_runs(&mut self, merge: &MergeRuns, outcome: &Outcome) -> Result<View> {
        let length = self.integer("length", &merge.block_len)?;
        self.sort_with("ts_merge_runs", &[merge.input], &self.code(&length), outcome)
    }

    pub(super) fn merge_lists(&mut self, merge: &MergeLists, outcome: &Outcome) -> Result<View> {
        let lists = merge.lists();
        self.sort_with("ts_merge_lists", &lists, &listed([lists.len(), merge.exhausted.into()]), outcome)
    }
}
