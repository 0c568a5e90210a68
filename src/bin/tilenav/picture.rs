//! A map as text, with a route on it.

use std::collections::HashMap;
use std::io::{self, Write};

use bevy_tilenav::format::{draw_posts, draw_tiles};
use bevy_tilenav::grid::{Grid, Layout, Pos};
use bevy_tilenav::search::Solution;

pub fn draw(
    out: &mut impl Write,
    grid: &Grid,
    start: Pos,
    goals: &[Pos],
    solution: &Solution,
) -> io::Result<()> {
    let mut marks: HashMap<Pos, char> = HashMap::new();
    let last_digit = |depth: u32| char::from(b'0' + (depth % 10) as u8);
    marks.extend((solution.depths.iter()).map(|&(pos, depth)| (pos, last_digit(depth))));
    marks.extend(solution.walk.iter().map(|&pos| (pos, '~')));
    marks.extend(solution.path.iter().map(|&pos| (pos, '*')));
    marks.extend(goals.iter().map(|&pos| (pos, 'G')));
    marks.insert(start, 'S');
    let mark = |pos| marks.get(&pos).copied();
    if grid.has_walls() {
        return out.write_all(draw_posts(grid, mark).as_bytes());
    }

    // Hexes are spread out, so that each is drawn beside the six that it touches.
    let place = |Pos { x, y }| match grid.layout() {
        Layout::OddR => (2 * x + y % 2, y),
        Layout::EvenR => (2 * x + (y + 1) % 2, y),
        Layout::OddQ => (3 * x, 2 * y + x % 2),
        Layout::EvenQ => (3 * x, 2 * y + (x + 1) % 2),
        _ => (x, y),
    };
    let mut lines: Vec<String> = Vec::new();
    let tiles = draw_tiles(grid, mark).replace('\n', "");
    for (pos, tile) in grid.positions().zip(tiles.chars()) {
        let (column, row) = place(pos);
        lines.resize(lines.len().max(row as usize + 1), String::new());
        let line = &mut lines[row as usize];
        line.extend(std::iter::repeat_n(' ', column as usize - line.len()));
        line.push(tile);
    }
    lines.iter().try_for_each(|line| writeln!(out, "{line}"))
}
