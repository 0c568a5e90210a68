//! The maps and the questions to time.

use std::collections::BTreeSet;
use std::error::Error;
use std::fs;
use std::path::Path;

use bevy_tilenav::format::{read_map, read_scenarios};
use bevy_tilenav::grid::{Dirs, Edit, Grid, Layout, Pos, TileCost};
use bevy_tilenav::search::Navigator;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;

const QUERIES: usize = 150;

/// A map file, its layout and its scenario file, within the folder of maps.
const FILES: [(&str, &str, &str); 13] = [
    ("movingai/brc202d.map", "square8", "map.scen"),
    ("movingai/den520d.map", "square8", "map.scen"),
    ("movingai/Aftershock.map", "square8", "map.scen"),
    ("movingai/Berlin_0_512.map", "square8", "map.scen"),
    ("movingai/16room_000.map", "square8", "map.scen"),
    ("movingai/maze512-8-0.map", "square8", "map.scen"),
    ("movingai/maze512-1-0.map", "square8", "map.scen"),
    ("movingai/random512-20-0.map", "square8", "map.scen"),
    ("generated/terrain-512.txt", "square4", "square4.scen"),
    ("generated/terrain-512.txt", "square8", "square8.scen"),
    ("generated/terrain-512.txt", "odd-r", "odd-r.scen"),
    ("generated/perfect-256.maze", "square4", "square4.scen"),
    ("generated/loops-256.maze", "square4", "square4.scen"),
];

pub struct Case {
    pub name: String,
    pub grid: Grid,
    pub queries: Vec<(Pos, Pos)>,
}

/// The listed maps that `folder` holds, with queries spread evenly through their scenario files.
pub fn from_folder(folder: &Path) -> Result<Vec<Case>, Box<dyn Error>> {
    let mut cases = Vec::new();
    for (file, layout, scenarios) in FILES {
        let path = folder.join(file);
        if !path.exists() {
            eprintln!("not found, left out: {}", path.display());
            continue;
        }
        let grid = read_map(&fs::read_to_string(&path)?, Layout::from_name(layout))?.grid;
        let rows = read_scenarios(&fs::read_to_string(path.with_extension(scenarios))?, &grid)?;
        let count = QUERIES.min(rows.len());
        let rows = (0..count).map(|n| rows[n * rows.len() / count]);
        let name = path.file_stem().unwrap_or_default().display();
        cases.push(Case {
            name: format!("{name}, {layout}"),
            grid,
            queries: rows.map(|row| (row.start, row.goal)).collect(),
        });
    }
    Ok(cases)
}

/// Seeded 512x512 maps, for when no folder is given.
pub fn generated() -> Result<Vec<Case>, Box<dyn Error>> {
    let mut cases = Vec::new();
    for (name, layout) in &Layout::NAMED[..3] {
        let grid = hills(*layout, 512)?;
        cases.push(Case {
            name: format!("hills-512, {name}"),
            queries: random_queries(&grid),
            grid,
        });
    }
    Ok(cases)
}

/// Smooth noise cut into bands of cost, with the highest band blocked.
fn hills(layout: Layout, side: u32) -> Result<Grid, Box<dyn Error>> {
    const SPACING: u32 = 16;
    let mut rng = Pcg64::seed_from_u64(1);
    let posts = side / SPACING + 2;
    let heights: Vec<f32> = (0..posts * posts).map(|_| rng.random()).collect();
    let [one, two, four, seven] = [1.0, 2.0, 4.0, 7.0].map(TileCost::new);
    let bands = [one?, two?, two?, four?, seven?, TileCost::BLOCKED];
    Ok(Grid::from_fn(layout, side, side, |Pos { x, y }| {
        let post = |dx, dy| heights[((y / SPACING + dy) * posts + x / SPACING + dx) as usize];
        let mix = |a: f32, b: f32, at: u32| a + (b - a) * (at % SPACING) as f32 / SPACING as f32;
        let row = |dy| mix(post(0, dy), post(1, dy), x);
        let band = (mix(row(0), row(1), y) * 7.0) as usize;
        (bands[band.min(bands.len() - 1)], Dirs::NONE)
    })?)
}

/// Seeded pairs of connected tiles.
fn random_queries(grid: &Grid) -> Vec<(Pos, Pos)> {
    let map = Navigator::new(grid.clone());
    let mut rng = Pcg64::seed_from_u64(2);
    let (width, height) = (grid.width(), grid.height());
    let mut tile = || Pos::new(rng.random_range(0..width), rng.random_range(0..height));
    std::iter::repeat_with(|| (tile(), tile()))
        .filter(|&(a, b)| grid.is_open(a) && map.region(a) == map.region(b))
        .take(QUERIES)
        .collect()
}

/// Seeded edits, each of which gives one random tile another of the map's costs, or blocks it.
pub struct Editor {
    rng: Pcg64,
    costs: Vec<TileCost>,
}

impl Editor {
    pub fn new(grid: &Grid) -> Self {
        let costs = grid.positions().map(|pos| grid.cost(pos));
        let costs: BTreeSet<TileCost> = costs.chain([TileCost::BLOCKED]).collect();
        Self {
            rng: Pcg64::seed_from_u64(3),
            costs: costs.into_iter().collect(),
        }
    }

    pub fn next(&mut self, grid: &Grid) -> Edit {
        let pos = Pos::new(
            self.rng.random_range(0..grid.width()),
            self.rng.random_range(0..grid.height()),
        );
        let now = self.costs.partition_point(|&cost| cost < grid.cost(pos));
        let other = now + self.rng.random_range(1..self.costs.len());
        Edit::Cost(pos, self.costs[other % self.costs.len()])
    }
}
