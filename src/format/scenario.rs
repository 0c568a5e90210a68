//! Scenario files: queries about one map, with their answers.

use super::{FormatError, Line, lines};
use crate::grid::{Grid, GridError, Pos};

/// One row of a scenario file.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Scenario {
    /// Where the path starts.
    pub start: Pos,
    /// Where the path ends.
    pub goal: Pos,
    /// The cheapest cost, as the file states it.
    pub cost: f64,
}

impl Scenario {
    /// Whether `cost` matches the cost in the file, allowing for files that round to two decimals.
    pub fn agrees_with(&self, cost: f64) -> bool {
        (cost - self.cost).abs() <= 0.0051 + 1e-5 * self.cost
    }
}

/// Reads a `.scen` file that belongs to `grid`.
///
/// # Errors
/// If a row is malformed, is for a map of another size, or names a tile off the map.
pub fn read_scenarios(text: &str, grid: &Grid) -> Result<Vec<Scenario>, FormatError> {
    let mut lines = lines(text);
    let header = lines.next().unwrap_or(Line::FIRST);
    let words: Vec<&str> = header.text.split_whitespace().collect();
    if !matches!(words[..], ["version", "1" | "1.0"]) {
        return Err(header.error("a scenario file starts with `version 1`"));
    }
    lines.map(|line| read_row(line, grid)).collect()
}

fn read_row(line: Line, grid: &Grid) -> Result<Scenario, FormatError> {
    let fields: Vec<&str> = line.text.split_whitespace().collect();
    // The map's name is often stale, and may hold spaces.
    let [_, _, .., width, height, x, y, goal_x, goal_y, cost] = fields[..] else {
        return Err(line.error(format!(
            "{} fields, but a row has 9: bucket, map, width, height, start x, start y, \
             goal x, goal y, cost",
            fields.len()
        )));
    };
    let whole = |text: &str| {
        let not_whole = |_| line.error(format!("`{text}` is not a size or a coordinate"));
        text.parse::<u32>().map_err(not_whole)
    };
    if (whole(width)?, whole(height)?) != (grid.width(), grid.height()) {
        return Err(line.error(format!(
            "the row is for a {width}x{height} map, but this one is {}x{}",
            grid.width(),
            grid.height()
        )));
    }
    let tile = |x, y| match Pos::new(whole(x)?, whole(y)?) {
        pos if grid.contains(pos) => Ok(pos),
        pos => Err(line.error(GridError::OffMap(pos))),
    };
    let stated = cost.parse().ok();
    Ok(Scenario {
        start: tile(x, y)?,
        goal: tile(goal_x, goal_y)?,
        cost: stated
            .filter(|cost| (0.0..f64::INFINITY).contains(cost))
            .ok_or_else(|| line.error(format!("`{cost}` is not a cost")))?,
    })
}
