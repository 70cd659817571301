//! Reports the stale reads that lowering reaches.

use tilescope_model::Code;

use super::context::Body;
use super::stale_reads::Read;
use crate::diagnostic::Diagnostic;
use crate::ops::Argument;
use crate::types::Level;

impl Body<'_, '_> {
    pub(super) fn note_stale_reads(&mut self) {
        for read in self.renaming.stale_reads.iter().filter(|read| read.line == self.heading.first) {
            // A name that has no value here is reported when it is read.
            if let Some(variable) = self.variables.get(read.name).filter(|variable| variable.escaped.is_none()) {
                self.stale_values.push((*read, self.heading, variable.value.clone()));
            }
        }
    }

    /// It waits for the function's end, where it is known which loops only write to their tensors.
    pub(super) fn report_stale_reads(&mut self) {
        for (Read { name, version, set_at, has_escaped, .. }, heading, value) in std::mem::take(&mut self.stale_values)
        {
            let tensor_of = |own: &Argument| {
                let is_tensor = self.type_of(own).level() == Some(Level::Tensor);
                own.to_expr().filter(|_| is_tensor).map(|operand| self.original(&operand))
            };
            let stale_tensor = self.first_values.get(&(name, version)).and_then(tensor_of);
            let diagnostic = if has_escaped {
                let message =
                    format!("`@pl.jit` renames `{name}` in the block of line {set_at}, so it has no value here.");
                Diagnostic::new(Code::EscapedName, message)
            } else if stale_tensor.is_some() && stale_tensor == tensor_of(&value) {
                continue;
            } else {
                let message =
                    format!("`@pl.jit` renames `{name}`, so on the device this misses what line {set_at} sets.");
                Diagnostic::new(Code::StaleName, message)
            };
            self.heading = heading;
            let remedy = "Give each new value a name of its own. Set a name that blocks change once, before them.";
            self.report(diagnostic.about(name).remedy(remedy));
        }
    }
}
