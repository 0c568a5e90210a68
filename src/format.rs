//! Map and scenario files. `docs/files.md` describes the formats.
//!
//! ```
//! use bevy_tilenav::{format::read_map, grid::Pos};
//!
//! let maze = read_map("S#G\n...", None)?;
//! assert_eq!(maze.goals, [Pos::new(2, 0)]);
//! # Ok::<(), bevy_tilenav::format::FormatError>(())
//! ```

mod lines;
mod moving_ai;
mod posts;
mod scenario;
mod tile_text;

pub use posts::draw_posts;
pub use scenario::{Scenario, read_scenarios};
pub use tile_text::draw_tiles;

use crate::grid::{Dirs, Grid, GridError, Layout, MAX_SIDE, Pos, TileCost};
use crate::maze::Maze;
use lines::{Line, lines};

/// What is wrong with a file, and where.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: {cause}")]
pub struct FormatError {
    /// The line, counted from 1.
    pub line: usize,
    /// What is wrong with it.
    pub cause: String,
}

/// Reads a map in tile text, post notation or the Moving AI format. The format is detected from the first line.
///
/// Map files do not state their layout. If `layout` is `None`, a Moving AI map is [`Layout::SQUARE8`] and the other formats are
/// [`Layout::SQUARE4`].
///
/// # Errors
/// If the text is empty, has rows of different lengths or an unknown character, or has a side longer than [`MAX_SIDE`].
pub fn read_map(text: &str, layout: Option<Layout>) -> Result<Maze, FormatError> {
    let Some(first) = lines(text).next() else {
        return Err(Line::FIRST.error(GridError::Empty));
    };
    if first.text.starts_with("type") {
        moving_ai::read(text, layout.unwrap_or(Layout::SQUARE8))
    } else if first.text.starts_with(posts::POSTS) {
        posts::read(text, layout.unwrap_or(Layout::SQUARE4))
    } else {
        tile_text::read(text, layout.unwrap_or(Layout::SQUARE4))
    }
}

/// A map being read, row by row.
#[derive(Default)]
struct MapBuilder {
    width: usize,
    height: usize,
    tiles: Vec<(TileCost, Dirs)>,
    start: Option<Pos>,
    goals: Vec<Pos>,
}

impl MapBuilder {
    /// Starts a row of `width` tiles, and returns its y.
    fn add_row(&mut self, line: Line, width: usize) -> Result<u32, FormatError> {
        if width > MAX_SIDE as usize || self.height >= MAX_SIDE as usize {
            return Err(line.too_large());
        }
        if self.width != 0 && width != self.width {
            let expected = self.width;
            return Err(line.error(format!(
                "ragged row: {width} tiles, but the map is {expected} wide"
            )));
        }
        self.width = width;
        self.height += 1;
        Ok(self.height as u32 - 1)
    }

    /// Adds a row with one character for each tile, and returns its y. `tile` gives the cost of a
    /// character, and `known` lists the valid ones for the error message.
    fn add_characters(
        &mut self,
        line: Line,
        known: &str,
        tile: impl Fn(char) -> Option<TileCost>,
    ) -> Result<u32, FormatError> {
        let before = self.tiles.len();
        for (column, character) in line.text.chars().enumerate().take(MAX_SIDE as usize + 1) {
            let cost = tile(character).ok_or_else(|| line.unknown(character, column, known))?;
            self.tiles.push((cost, Dirs::NONE));
        }
        self.add_row(line, self.tiles.len() - before)
    }

    /// Records `pos` as the start if `character` is `S`, or as a goal if it is `G`.
    fn mark(&mut self, line: Line, character: char, pos: Pos) -> Result<(), FormatError> {
        match (character, self.start) {
            ('S', Some(first)) => {
                return Err(line.error(format!("a second start; the first is at {first}")));
            }
            ('S', None) => self.start = Some(pos),
            ('G', _) => self.goals.push(pos),
            _ => {}
        }
        Ok(())
    }

    fn finish(self, layout: Layout) -> Result<Maze, FormatError> {
        let tile = |pos: Pos| self.tiles[pos.y as usize * self.width + pos.x as usize];
        let grid = Grid::from_fn(layout, self.width as u32, self.height as u32, tile);
        Ok(Maze {
            grid: grid.map_err(|error| Line::FIRST.error(error))?,
            start: self.start,
            goals: self.goals,
        })
    }
}
