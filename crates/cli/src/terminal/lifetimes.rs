//! When each buffer lives, as a bar of characters.

use tilescope_analysis::memory::Buffer;

/// The width of a lifetime's bar.
const CELLS: u32 = 32;

pub fn lifetime_bars(tiles: &[Buffer]) -> impl Iterator<Item = String> {
    let first = tiles.iter().map(|it| it.first_line).min().unwrap_or(0);
    let span = tiles.iter().map(|it| it.last_line).max().unwrap_or(0) - first + 1;
    let bar = move |tile: &Buffer| {
        let cell = |line: u32| u64::from(line - first) * u64::from(CELLS.min(span)) / u64::from(span);
        let lit = cell(tile.first_line)..=cell(tile.last_line);
        (0..CELLS.min(span).into()).map(|at| if lit.contains(&at) { '█' } else { '·' }).collect::<String>()
    };
    tiles.iter().map(bar)
}
