//! Tile text: one character for each tile.

use super::{Draft, FormatError, lines};
use crate::grid::{Layout, Pos, TileCost};
use crate::maze::Maze;

pub(super) fn read(text: &str, layout: Layout) -> Result<Maze, FormatError> {
    let mut draft = Draft::default();
    for line in lines(text) {
        let y = draft.add_characters(line, "one of # . 1-9 S G", |tile| match tile {
            '#' => Some(TileCost::BLOCKED),
            '.' | 'S' | 'G' => Some(TileCost::ONE),
            _ => TileCost::new(tile.to_digit(10)? as f32).ok(),
        })?;
        for (x, character) in (0..).zip(line.text.chars()) {
            draft.mark(line, character, Pos::new(x, y))?;
        }
    }
    draft.finish(layout)
}

/// The character for a cost in tile text, which has one for blocked tiles and for 1 to 9.
pub fn tile_character(cost: TileCost) -> Option<char> {
    match cost.get() {
        None => Some('#'),
        Some(1.0) => Some('.'),
        Some(cost) => char::from_digit(cost as u32, 10).filter(|_| cost.fract() == 0.0),
    }
}
