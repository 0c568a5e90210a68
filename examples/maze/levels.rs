//! The maps to choose from.

use bevy_tilenav::format::read_map;
use bevy_tilenav::grid::Layout;
use bevy_tilenav::prelude::*;

pub struct Level {
    pub name: String,
    pub maze: MazeTilemap,
}

pub fn built_in() -> Result<Vec<Level>, String> {
    let corridors = include_str!("../../assets/maps/corridors.maze");
    let odd_hive = include_str!("../../assets/maps/hive-odd-r.txt");
    let even_hive = include_str!("../../assets/maps/hive-even-r.txt");
    let valley = include_str!("../../assets/maps/valley.txt");
    Ok(vec![
        level("square maze", corridors, Some(Layout::SQUARE4))?,
        level("hex maze, odd rows", odd_hive, Some(Layout::OddR))?,
        level("hex maze, even rows", even_hive, Some(Layout::EvenR))?,
        level("terrain, 8 ways", valley, Some(Layout::SQUARE8))?,
        level("terrain, flat hexes", valley, Some(Layout::OddQ))?,
        turned(level("terrain, isometric", valley, Some(Layout::SQUARE4))?),
    ])
}

/// The file in its own layout, and then in each other one that it can take.
pub fn from_file(path: &str) -> Result<Vec<Level>, String> {
    let text = std::fs::read_to_string(path).map_err(|error| format!("{path}: {error}"))?;
    let own = level(path, &text, None)?.maze.maze().grid.layout();
    let mut layouts = Layout::NAMED;
    layouts.sort_by_key(|&(_, layout)| layout != own);
    let levels = layouts.map(|(name, layout)| level(name, &text, Some(layout)));
    Ok(levels.into_iter().flatten().collect())
}

fn level(name: &str, text: &str, layout: Option<Layout>) -> Result<Level, String> {
    let maze = read_map(text, layout).map_err(|error| format!("{name}: {error}"))?;
    Ok(Level {
        name: name.to_owned(),
        maze: MazeTilemap::new(maze),
    })
}

fn turned(level: Level) -> Level {
    Level {
        maze: level.maze.turned(),
        ..level
    }
}
