use serde::Serialize;
use tilescope_ir::flow::Flow;
use tilescope_ir::{Expression, Shaped};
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

fn written(expression: &Expression) -> String {
    expression.constant().map_or_else(|| expression.to_string(), |value| value.to_string())
}

impl TileType {
    pub(super) fn of(tile: &Shaped) -> TileType {
        let layout = tile.layout();
        let shape: Vec<String> = tile.shape.iter().map(written).collect();
        let valid_shape =
            tile.viewed("valid_shape").and_then(Expression::as_items).map(|it| it.iter().map(written).collect());
        TileType {
            valid_shape: valid_shape.filter(|valid| *valid != shape),
            shape,
            data_type: tile.data_type.as_str().into(),
            blayout: layout.map(|it| it.blayout.into()),
            slayout: layout.map(|it| it.slayout.into()),
            fractal: layout.map(|it| it.fractal),
            pad: tile.viewed("pad").and_then(Expression::as_member).filter(|&pad| pad != "null").map(Into::into),
        }
    }
}

impl OpenBuild {
    /// Carries and the results of loops too, which have no annotation.
    pub fn tiles(&self, document: Document) -> Vec<NamedTile> {
        let (program, mut tiles) = (self.program(document).unwrap_or_default(), Vec::new());
        for function in &program.functions {
            let flow = Flow::of(function);
            tiles.extend(flow.values.iter().map(|value| {
                NamedTile {
                    name: value.name.into(),
                    first_line: function.lines.first,
                    last_line: function.lines.last,
                    space: value.tile.space,
                    memref: value
                        .tile
                        .memref
                        .as_ref()
                        .map(|it| format!("{} bytes at {} of {}", it.size, written(&it.offset), it.base)),
                    tile: TileType::of(value.tile),
                }
            }));
        }
        tiles
    }
}
