//! A tile's type, as the map and the viewer show it.

use serde::Serialize;
use tilescope_ir::flow::Flow;
use tilescope_ir::print::expression_text;
use tilescope_ir::{ArrayType, Expr, MemRef, Pad};
use tilescope_model::{Document, Space};
use ts_rs::TS;

use super::spelling::Spellings;
use crate::passes::OpenBuild;
use crate::space_map::TileType;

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

/// An extent that is not a constant is a question mark, until [`TileType::respell`] has the text's word for it.
fn texts(extents: &[Expr]) -> Vec<String> {
    extents.iter().map(|extent| extent.known().map_or("?".into(), |value| value.to_string())).collect()
}

impl TileType {
    pub(super) fn of(tile: &ArrayType) -> TileType {
        let layout = tile.full_tile_layout();
        TileType {
            shape: texts(&tile.shape()),
            valid_shape: tile.has_partial_valid_shape().then(|| texts(&tile.valid_shape())),
            data_type: tile.data_type.as_str().into(),
            blayout: layout.map(|(blayout, _, _)| blayout.into()),
            slayout: layout.map(|(_, slayout, _)| slayout.into()),
            fractal: layout.map(|(_, _, fractal)| fractal),
            pad: Pad::NAMES.iter().find(|(_, pad)| Some(*pad) == tile.pad).map(|(name, _)| (*name).into()),
        }
    }

    /// Takes the extents from the annotation of the name that is defined on this line.
    pub(super) fn respell(&mut self, spellings: &Spellings, line: u32, name: &str) {
        if let Some([shape, valid_shape]) = spellings.shapes(line, name) {
            self.valid_shape = (valid_shape != shape).then_some(valid_shape);
            self.shape = shape;
        }
    }
}

impl OpenBuild {
    /// Carries and the results of loops too, which have no annotation.
    pub fn tiles(&self, document: Document) -> Vec<NamedTile> {
        let mut tiles = Vec::new();
        let syntax = self.program(document).unwrap_or_default();
        let spellings = Spellings::of(&syntax);
        for function in &self.lower(document, &syntax).functions {
            let flow = Flow::of(function);
            let describe = |memref: &MemRef| {
                let offset = memref.offset.known().map_or(memref.offset.clone(), Expr::Integer);
                format!("{} bytes at {} of {}", memref.size, expression_text(function, &offset), memref.base)
            };
            for tile in flow.tiles.iter().filter(|tile| !tile.name.is_empty()) {
                let definition = &flow.definitions[tile.definition];
                let mut tile_type = TileType::of(tile.ty);
                tile_type.respell(
                    &spellings,
                    flow.steps[definition.step].lines.first,
                    flow.tiles[definition.tile].name,
                );
                tiles.push(NamedTile {
                    name: tile.name.into(),
                    first_line: function.span.lines.first,
                    last_line: function.span.lines.last,
                    space: tile.ty.space,
                    memref: tile.ty.memref.as_deref().map(describe),
                    tile: tile_type,
                });
            }
        }
        tiles
    }
}
