//! Which part of each tile a step reads or changes, as the effects of its operation say.

use tilescope_ir::flow::{Flow, Step, TileId};
use tilescope_ir::ops::{AccessMode, Aliasing, Window};

/// A window of `None` stands for all of the tile.
#[derive(Default)]
pub(super) struct Accesses {
    pub reads: Vec<(TileId, Option<Window>)>,
    /// The operand of which it changes only a window.
    pub update: Option<Update>,
}

pub(super) struct Update {
    pub target: TileId,
    pub window: Window,
    /// Whether it replaces the window's bytes without reading them.
    pub overwrites: bool,
}

impl Accesses {
    pub fn of(flow: &Flow, step: &Step) -> Accesses {
        let mut accesses = Accesses::default();
        if let Some(mut effects) = step.instruction.and_then(|instruction| flow.function.effects(instruction)) {
            // A memory plan gives a changed copy the bytes of its operand.
            if let (Aliasing::Tied(operand), Some(_)) = (effects.result, &effects.window) {
                effects.change_in_place(operand);
            }
            for access in effects.accesses {
                let Some(tile) = flow.tile_of(access.value) else { continue };
                if let Some(window) = access.window.clone().filter(|_| access.changes()) {
                    let overwrites = access.mode == AccessMode::Write;
                    accesses.update = Some(Update { target: tile, window, overwrites });
                }
                if matches!(access.mode, AccessMode::Read | AccessMode::Add) {
                    accesses.reads.push((tile, access.window));
                }
            }
        }
        for &tile in &step.reads {
            let is_updated = accesses.update.as_ref().is_some_and(|update| update.target == tile);
            if !is_updated && accesses.reads.iter().all(|(read, _)| *read != tile) {
                accesses.reads.push((tile, None));
            }
        }
        accesses
    }

    pub fn windows(&self) -> impl Iterator<Item = &Window> {
        let read = self.reads.iter().filter_map(|(_, window)| window.as_ref());
        read.chain(self.update.iter().map(|update| &update.window))
    }
}
