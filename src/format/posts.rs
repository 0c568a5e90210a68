//! Post notation: cells with thin walls between them, drawn with posts, dashes and bars.

use super::{FormatError, Line, MapBuilder, lines};
use crate::grid::{Dir, Dirs, Grid, Layout, MAX_SIDE, Pos, TileCost};
use crate::maze::Maze;

pub(super) const POSTS: [char; 2] = ['+', 'o'];

const RIGHT: Dir = Dir::new(0);
const BELOW: Dir = Dir::new(2);
const LEFT: Dir = Dir::new(4);
const ABOVE: Dir = Dir::new(6);

pub(super) fn read(text: &str, layout: Layout) -> Result<Maze, FormatError> {
    if !matches!(layout, Layout::Square(_)) {
        return Err(Line::FIRST.error("post notation draws square cells: use square4 or square8"));
    }
    let mut builder = MapBuilder::default();
    let mut lines = lines(text).peekable();
    let mut posts = lines.next().unwrap_or(Line::FIRST);
    let mut above = read_posts(posts, None)?;
    while let Some(&next) = lines.peek() {
        let cells = lines.next_if(|line| !line.text.starts_with(POSTS));
        // A row with no walls and no marks is all spaces, and so was passed over as blank.
        if cells.is_none() && next.number == posts.number + 1 {
            return Err(next.error("expected a row of cells between two rows of posts"));
        }
        let ended = || next.error("the file ends without its last row of posts");
        let cells = cells.unwrap_or(Line { text: "", ..next });
        read_cells(&mut builder, cells, &above)?;
        posts = lines.next().ok_or_else(ended)?;
        above = read_posts(posts, Some(above.len()))?;
    }
    for ((_, walls), &wall) in builder.tiles.iter_mut().rev().zip(above.iter().rev()) {
        walls.set(BELOW, wall);
    }
    builder.finish(layout)
}

/// Reads a row of posts, and returns whether each gap has a wall.
fn read_posts(line: Line, width: Option<usize>) -> Result<Vec<bool>, FormatError> {
    if line.text.len() > 4 * MAX_SIDE as usize + 1 {
        return Err(line.too_large());
    }
    let mut walls = Vec::new();
    for (column, character) in line.text.chars().enumerate() {
        match (column % 4, character) {
            (0, post) if POSTS.contains(&post) => {}
            (0, _) => return Err(line.unknown(character, column, "a post, + or o")),
            (1, '-' | ' ') => walls.push(character == '-'),
            (_, '-' | ' ') if walls.last() == Some(&(character == '-')) => {}
            _ => return Err(line.unknown(character, column, "--- or three spaces")),
        }
    }
    let expected = 4 * width.unwrap_or(walls.len()) + 1;
    if line.text.len() != expected {
        return Err(ragged(line, expected));
    }
    Ok(walls)
}

/// Reads a row of cells, given the walls above it. The row may stop short, since where the outer
/// wall is open the rest is trailing spaces.
fn read_cells(builder: &mut MapBuilder, line: Line, above: &[bool]) -> Result<(), FormatError> {
    let width = above.len();
    let y = builder.add_row(line, width)?;
    let first = builder.tiles.len();
    builder.tiles.extend(above.iter().map(|&wall| {
        let walls: Dirs = wall.then_some(ABOVE).into_iter().collect();
        (TileCost::ONE, walls)
    }));
    let add_wall = |builder: &mut MapBuilder, x: usize, side| {
        let (_, walls) = &mut builder.tiles[first + x];
        walls.set(side, true);
    };
    for (column, character) in line.text.chars().enumerate() {
        let x = column / 4;
        match (column % 4, character) {
            _ if column > 4 * width || width == 0 => return Err(ragged(line, 4 * width + 1)),
            (_, ' ') => {}
            (0, '|') if x == width => add_wall(builder, x - 1, RIGHT),
            (0, '|') => add_wall(builder, x, LEFT),
            (0, _) => return Err(line.unknown(character, column, "| or a space")),
            (2, 'S' | 'G') => builder.mark(line, character, Pos::new(x as u32, y))?,
            _ => return Err(line.unknown(character, column, "a space, or S or G mid-cell")),
        }
    }
    Ok(())
}

fn ragged(line: Line, expected: usize) -> FormatError {
    let length = line.text.chars().count();
    line.error(format!(
        "ragged row: {length} characters, but expected {expected}"
    ))
}

/// Draws the thin walls of a square grid in post notation. If `mark` returns a character for a cell, it is drawn in that cell.
pub fn draw_posts(grid: &Grid, mark: impl Fn(Pos) -> Option<char>) -> String {
    let wall = |x, y, side| grid.walls(Pos::new(x, y)).contains(side);
    let posts = |text: &mut String, y, side| {
        let gaps = (0..grid.width()).map(|x| if wall(x, y, side) { "+---" } else { "+   " });
        text.extend(gaps.chain(["+\n"]));
    };
    let bar = |x, y, side| if wall(x, y, side) { '|' } else { ' ' };
    let mut text = String::new();
    for y in 0..grid.height() {
        posts(&mut text, y, ABOVE);
        for x in 0..grid.width() {
            let mark = mark(Pos::new(x, y)).unwrap_or(' ');
            text.extend([bar(x, y, LEFT), ' ', mark, ' ']);
        }
        text.extend([bar(grid.width() - 1, y, RIGHT), '\n']);
    }
    posts(&mut text, grid.height() - 1, BELOW);
    text
}
