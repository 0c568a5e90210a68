//! The maps and the questions to time.

use std::collections::BTreeSet;
use std::error::Error;
use std::fs;
use std::path::{Path, PathBuf};

use bevy_tilenav::format::{read_map, read_scenarios};
use bevy_tilenav::grid::{Dirs, Edit, Grid, Layout, Pos, TileCost};
use bevy_tilenav::maze::MazePlan;
use bevy_tilenav::search::Navigator;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;

const QUERIES: usize = 450;

/// The share of a square maze's walls that is opened to make loops.
const LOOPS: f64 = 0.01;

/// A map file, its layout and its scenario file, within the folder of maps.
const FILES: [(&str, &str, &str); 15] = [
    ("movingai/brc202d.map", "square8", "map.scen"),
    ("movingai/den520d.map", "square8", "map.scen"),
    ("movingai/Aftershock.map", "square8", "map.scen"),
    ("movingai/Berlin_0_512.map", "square8", "map.scen"),
    ("movingai/16room_000.map", "square8", "map.scen"),
    ("movingai/maze512-8-0.map", "square8", "map.scen"),
    ("movingai/maze512-1-0.map", "square8", "map.scen"),
    ("movingai/random512-20-0.map", "square8", "map.scen"),
    ("weighted/divideandconquer.txt", "square8", "square8.scen"),
    ("weighted/plunderisle.txt", "square8", "square8.scen"),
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

/// Which maps to measure.
#[derive(clap::Args)]
pub struct Selection {
    /// A folder of maps laid out as docs/development.md says. Without it, maps are generated.
    maps: Option<PathBuf>,
    /// Only the maps whose names hold one of these texts.
    #[arg(long, default_value = "", value_delimiter = ',')]
    only: Vec<String>,
}

impl Selection {
    pub fn cases(&self) -> Result<Vec<Case>, Box<dyn Error>> {
        let mut cases = match &self.maps {
            Some(folder) => from_folder(folder)?,
            None => generated()?,
        };
        cases.push(hex_maze()?);
        cases.retain(|case| self.only.iter().any(|text| case.name.contains(text)));
        Ok(cases)
    }
}

/// The listed maps that `folder` holds, with queries spread evenly through their scenario files.
fn from_folder(folder: &Path) -> Result<Vec<Case>, Box<dyn Error>> {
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

impl Case {
    fn of(name: String, grid: Grid) -> Self {
        let queries = random_queries(&grid);
        Self {
            name,
            grid,
            queries,
        }
    }
}

/// Seeded maps, for when no folder is given.
fn generated() -> Result<Vec<Case>, Box<dyn Error>> {
    let mut rng = Pcg64::seed_from_u64(4);
    let speck = |_| {
        (
            [TileCost::ONE, TileCost::BLOCKED][usize::from(rng.random_bool(0.2))],
            Dirs::NONE,
        )
    };
    let maze = MazePlan::new(Layout::SQUARE4, 256, 256);
    let mut cases = vec![
        Case::of(
            "lakes-512, square8".into(),
            hills(Layout::SQUARE8, 512, true)?,
        ),
        Case::of(
            "noise-512, square8".into(),
            Grid::from_fn(Layout::SQUARE8, 512, 512, speck)?,
        ),
        Case::of("perfect-256, square4".into(), maze.generate()?.grid),
        Case::of(
            "loops-256, square4".into(),
            maze.loops(LOOPS).generate()?.grid,
        ),
    ];
    for (name, layout) in &Layout::NAMED[..3] {
        cases.push(Case::of(
            format!("hills-512, {name}"),
            hills(*layout, 512, false)?,
        ));
    }
    Ok(cases)
}

fn hex_maze() -> Result<Case, Box<dyn Error>> {
    // Hexes have twice as many walls left to open, so this gives as many loops as on squares.
    let maze = MazePlan::new(Layout::OddR, 256, 256)
        .loops(LOOPS / 2.0)
        .generate()?;
    Ok(Case::of("hex-loops-256, odd-r".into(), maze.grid))
}

/// Smooth noise cut into bands of cost, which are all 1 if `even`. The highest band is blocked.
pub fn hills(layout: Layout, side: u32, even: bool) -> Result<Grid, Box<dyn Error>> {
    const SPACING: u32 = 16;
    let mut rng = Pcg64::seed_from_u64(1);
    let posts = side / SPACING + 2;
    let heights: Vec<f32> = (0..posts * posts).map(|_| rng.random()).collect();
    let [one, two, four, seven] =
        [1.0, 2.0, 4.0, 7.0].map(|cost| TileCost::new(if even { 1.0 } else { cost }));
    let bands = [one?, two?, two?, four?, seven?, TileCost::BLOCKED];
    Ok(Grid::from_fn(layout, side, side, |Pos { x, y }| {
        let post = |dx, dy| heights[((y / SPACING + dy) * posts + x / SPACING + dx) as usize];
        let mix = |a: f32, b: f32, at: u32| a + (b - a) * (at % SPACING) as f32 / SPACING as f32;
        let row = |dy| mix(post(0, dy), post(1, dy), x);
        let band = (mix(row(0), row(1), y) * 7.0) as usize;
        (bands[band.min(bands.len() - 1)], Dirs::NONE)
    })?)
}

pub fn random_queries(grid: &Grid) -> Vec<(Pos, Pos)> {
    random_pairs(grid).take(QUERIES).collect()
}

/// Seeded pairs of connected tiles, without end.
pub fn random_pairs(grid: &Grid) -> impl Iterator<Item = (Pos, Pos)> + use<> {
    let (map, mut rng) = (Navigator::new(grid.clone()), Pcg64::seed_from_u64(2));
    let (width, height) = (grid.width(), grid.height());
    let mut tile = move || Pos::new(rng.random_range(0..width), rng.random_range(0..height));
    std::iter::repeat_with(move || (tile(), tile()))
        .filter(move |&(a, b)| map.region(a).is_some() && map.region(a) == map.region(b))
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
