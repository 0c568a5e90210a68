//! The `.map` files of the Moving AI benchmarks.

use super::{FormatError, Line, MapBuilder, lines};
use crate::grid::{Edit, Grid, GridError, Layout, MAX_SIDE, Pos, TileCost, Toll};
use crate::maze::Maze;

pub(super) fn read(text: &str, layout: Layout) -> Result<Maze, FormatError> {
    let mut lines = lines(text);
    let (width, height, mut last) = read_header(&mut lines)?;
    let mut builder = MapBuilder {
        width,
        ..MapBuilder::default()
    };
    let mut is_water = Vec::new();
    for line in lines {
        if builder.height == height {
            return Err(line.error(format!("more rows than the header's height of {height}")));
        }
        builder.add_characters(line, "one of . G S @ O T W", |tile| match tile {
            '.' | 'G' | 'S' | 'W' => Some(TileCost::ONE),
            '@' | 'O' | 'T' => Some(TileCost::BLOCKED),
            _ => None,
        })?;
        is_water.extend(line.text.chars().map(|tile| tile == 'W'));
        last = line;
    }
    if builder.height < height {
        let rows = builder.height;
        return Err(last.error(format!(
            "the file ends after {rows} rows, but the header's height is {height}"
        )));
    }
    let mut maze = builder.finish(layout)?;
    let is_water = |pos: Pos| is_water[pos.y as usize * width + pos.x as usize];
    let shores = shores(&maze.grid, is_water);
    (maze.grid.apply_all(&shores)).map_err(|error| last.error(error))?;
    Ok(maze)
}

/// The edits that bar every step from land into water.
fn shores(grid: &Grid, is_water: impl Fn(Pos) -> bool) -> Vec<Edit> {
    let land = (grid.positions()).filter(|&pos| grid.is_open(pos) && !is_water(pos));
    let sides = |pos| (grid.layout().sides().into_iter()).map(move |side| (pos, side));
    land.flat_map(sides)
        .filter(|&(pos, side)| grid.beside(pos, side).is_some_and(&is_water))
        .map(|(pos, side)| Edit::Toll(pos, side, Toll::Barred))
        .collect()
}

/// Returns the width, the height and the header's last line.
fn read_header<'a>(
    lines: &mut impl Iterator<Item = Line<'a>>,
) -> Result<(usize, usize, Line<'a>), FormatError> {
    let (mut width, mut height, mut last) = (None, None, Line::FIRST);
    for line in lines {
        let side = |text: &str| match text.parse::<u64>() {
            Ok(0) => Err(line.error(GridError::Empty)),
            Ok(side) if side > u64::from(MAX_SIDE) => Err(line.too_large()),
            Ok(side) => Ok(Some(side as usize)),
            Err(why) => Err(line.error(format!("`{text}` is not a size: {why}"))),
        };
        match line.text.split_whitespace().collect::<Vec<_>>()[..] {
            ["type", "octile" | "octile-corner"] => {}
            ["width", text] => width = side(text)?,
            ["height", text] => height = side(text)?,
            ["map"] => {
                let missing = || line.error("the header needs both `width` and `height`");
                let (width, height) = width.zip(height).ok_or_else(missing)?;
                return Ok((width, height, line));
            }
            _ => return Err(line.error("expected `type octile`, `height H`, `width W` or `map`")),
        }
        last = line;
    }
    Err(last.error("the file ends before the line `map`"))
}
