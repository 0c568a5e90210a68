//! Tile text: one character for each tile.

use super::{FormatError, MapBuilder, lines};
use crate::grid::{Grid, Layout, Pos, TileCost};
use crate::maze::Maze;

pub(super) fn read(text: &str, layout: Layout) -> Result<Maze, FormatError> {
    let mut builder = MapBuilder::default();
    for line in lines(text) {
        let y = builder.add_characters(line, "one of # . 1-9 S G", |tile| match tile {
            '#' => Some(TileCost::BLOCKED),
            '.' | 'S' | 'G' => Some(TileCost::ONE),
            _ => TileCost::new(tile.to_digit(10)? as f32).ok(),
        })?;
        for (x, character) in (0..).zip(line.text.chars()) {
            builder.mark(line, character, Pos::new(x, y))?;
        }
    }
    builder.finish(layout)
}

/// The character for a cost in tile text. Tile text has characters only for blocked tiles and for the costs 1 to 9.
fn tile_character(cost: TileCost) -> Option<char> {
    match cost.get() {
        None => Some('#'),
        Some(1.0) => Some('.'),
        Some(cost) => char::from_digit(cost as u32, 10).filter(|_| cost.fract() == 0.0),
    }
}

/// Draws a grid as tile text. If `mark` returns a character for a tile, it is drawn instead of the tile. Thin walls are left
/// out, and a cost that has no character in tile text is drawn as `?`.
pub fn draw_tiles(grid: &Grid, mark: impl Fn(Pos) -> Option<char>) -> String {
    let mut text = String::new();
    for pos in grid.positions() {
        text.push(mark(pos).or(tile_character(grid.cost(pos))).unwrap_or('?'));
        if pos.x + 1 == grid.width() {
            text.push('\n');
        }
    }
    text
}
