//! A tile's type, as the map and the viewer show it.

use serde::Serialize;
use tilescope_ir::flow::{Definition, Flow};
use tilescope_ir::print::expression_text;
use tilescope_ir::{Expr, Function, MemRef, Pad};
use tilescope_model::{Document, Space};
use ts_rs::TS;

use crate::passes::OpenBuild;

/// A tile's type, with the layout that a dump leaves implicit.
#[derive(Clone, Debug, Serialize, TS)]
pub struct TileType {
    pub shape: Vec<String>,
    pub valid_shape: Option<Vec<String>>,
    pub data_type: String,
    pub blayout: Option<String>,
    pub slayout: Option<String>,
    pub fractal: Option<u64>,
    pub pad: Option<String>,
}

#[derive(Clone, Debug, Serialize, TS)]
pub struct NamedTile {
    pub name: String,
    /// Of its function.
    pub first_line: u32,
    pub last_line: u32,
    pub space: Option<Space>,
    /// Its base, offset and size.
    pub memref: Option<String>,
    #[serde(flatten)]
    pub tile: TileType,
}

fn written(function: &Function, expression: &Expr) -> String {
    match expression.known() {
        Some(value) => value.to_string(),
        None if *expression == Expr::Unknown => "?".into(),
        None => expression_text(function, expression),
    }
}

impl TileType {
    pub(super) fn of(flow: &Flow, definition: &Definition) -> TileType {
        let tile = definition.ty;
        let texts = |extents: &[Expr]| Vec::from_iter(extents.iter().map(|extent| written(flow.function, extent)));
        // A type holds only constants, and the instruction knows the variables.
        let stated = flow.steps[definition.step].instruction.and_then(|instruction| instruction.valid_limit.clone());
        let shape = texts(&tile.shape());
        let valid_shape = texts(&stated.unwrap_or_else(|| tile.valid_shape()));
        let layout = tile.full_tile_layout();
        TileType {
            valid_shape: (valid_shape != shape).then_some(valid_shape),
            shape,
            data_type: tile.data_type.as_str().into(),
            blayout: layout.map(|(blayout, _, _)| blayout.into()),
            slayout: layout.map(|(_, slayout, _)| slayout.into()),
            fractal: layout.map(|(_, _, fractal)| fractal),
            pad: Pad::NAMES.iter().find(|(_, pad)| Some(*pad) == tile.pad).map(|(name, _)| (*name).into()),
        }
    }
}

impl OpenBuild {
    /// Carries and the results of loops too, which have no annotation.
    pub fn tiles(&self, document: Document) -> Vec<NamedTile> {
        let mut tiles = Vec::new();
        for function in &self.lowered(document).functions {
            let flow = Flow::of(function);
            let describe = |memref: &MemRef| {
                format!("{} bytes at {} of {}", memref.size, written(function, &memref.offset), memref.base)
            };
            for tile in flow.tiles.iter().filter(|tile| !tile.name.is_empty()) {
                tiles.push(NamedTile {
                    name: tile.name.into(),
                    first_line: function.span.lines.first,
                    last_line: function.span.lines.last,
                    space: tile.ty.space,
                    memref: tile.ty.memref.as_deref().map(describe),
                    tile: TileType::of(&flow, &Definition { ty: tile.ty, ..flow.definitions[tile.definition] }),
                });
            }
        }
        tiles
    }
}
