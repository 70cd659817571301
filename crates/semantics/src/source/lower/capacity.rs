//! Whether an operation's tiles fit the core. Only what must be there at once is counted, so no plan could do better.

use std::collections::BTreeMap;

use tilescope_ir::operations::{Family, Meaning};
use tilescope_model::wording::{grouped, listed};
use tilescope_model::{Code, Space};

use super::Body;
use super::operations::Application;
use crate::source::report::Mistake;
use crate::source::sort::Grid;

const ALIGNMENT: u64 = 32;

impl Body<'_, '_> {
    pub(super) fn check_room(&mut self, application: &Application, result: &Grid) {
        let operation = application.arguments.operation;
        let operands = Vec::from_iter(
            application.arguments.iter().filter_map(|(_, it)| Some((it.expression.as_name(), it.sort.grid()?))),
        );
        match operation.family {
            // On its way to another product, the cube casts a result itself.
            _ if operation.meaning == Meaning::Cast && operands.iter().any(|it| it.1.space == Some(Space::Acc)) => {}
            Family::Elementwise | Family::Broadcast | Family::Reduction => {
                self.require_room(application, Space::Vec, &operands);
                self.require_room(application, Space::Vec, &[(None, result)]);
                // A tensor becomes a tile where it is first used.
                operands
                    .iter()
                    .filter(|it| !it.1.is_tile && !it.1.is_computed)
                    .for_each(|it| self.check_alignment(application, it.1));
            }
            // Both factors are loaded whole, and only then cut to fit.
            Family::Matmul | Family::Accumulate if !application.is_tile => {
                self.require_room(
                    application,
                    Space::Mat,
                    &Vec::from_iter(operands.into_iter().filter(|it| !it.1.is_computed)),
                );
            }
            Family::Load | Family::Move | Family::Create if application.is_tile => {
                result.space.into_iter().for_each(|space| self.require_room(application, space, &[(None, result)]));
                if operation.meaning == Meaning::Load && result.space.is_none_or(|it| it == Space::Vec) {
                    self.check_alignment(application, result);
                }
            }
            _ => {}
        }
    }

    fn require_room(&mut self, application: &Application, space: Space, tiles: &[(Option<&str>, &Grid)]) {
        let by_buffer =
            BTreeMap::from_iter(tiles.iter().filter_map(|(name, it)| Some((it.buffer, (it.bytes()?, *name)))));
        let needed = by_buffer.values().fold(0_u64, |all, it| all.saturating_add(it.0))
            / if self.is_split && space == Space::Vec { 2 } else { 1 };
        let platform = self.all.options.platform;
        let Some(capacity) = platform.capacity(space).filter(|it| needed > *it) else { return };
        // Whatever is computed from a tile that is too large is too large as well.
        if self.all.report.findings.last().is_some_and(|it| it.code == Code::MemoryOverflow)
            && tiles.iter().any(|it| it.1.is_computed)
            && application.arguments.operation.family != Family::Load
        {
            return;
        }
        let part = |(bytes, name): &(u64, Option<&str>)| {
            name.map_or(grouped(*bytes), |name| format!("{} for `{name}`", grouped(*bytes)))
        };
        let parts = if by_buffer.len() > 1 {
            format!(": {}", listed(&Vec::from_iter(by_buffer.values().map(part)), 4))
        } else {
            String::new()
        };
        let message = format!(
            "This needs {} bytes of {} at once{parts}. On {} there are {}.",
            grouped(needed),
            space.as_str(),
            platform.as_str(),
            grouped(capacity)
        );
        let remedy =
            format!("Loop over windows of at most 1/{} of this size.", needed.div_ceil(capacity).next_power_of_two());
        self.report(Mistake::new(Code::MemoryOverflow, message).about(&application.spelling).fix(remedy));
    }

    fn check_alignment(&mut self, application: &Application, grid: &Grid) {
        let (Some(shape), Some(data_type)) = (&grid.shape, grid.data_type) else { return };
        let (what, extent) = match shape[..] {
            [.., Some(rows), Some(1)] if rows > 1 => ("column", rows),
            [.., Some(columns)] => ("row", columns),
            _ => return,
        };
        let bytes = (extent as u64).saturating_mul(data_type.bits()) / 8;
        if !bytes.is_multiple_of(ALIGNMENT) {
            let padded = (bytes / ALIGNMENT + 1).saturating_mul(ALIGNMENT * 8) / data_type.bits();
            let mistake = Mistake::new(
                Code::UnalignedRows,
                format!("This tile's {what} has {bytes} bytes, and the device needs a multiple of {ALIGNMENT}."),
            );
            self.report(
                mistake
                    .about(&application.spelling)
                    .fix(format!("Make it {padded} elements long, with {extent} of them in `valid_shape`.")),
            );
        }
    }
}
