//! The saved form of a maze. It has types of its own, so that no change to the crate's types can
//! change it.

use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::Maze;
use crate::grid::{
    Diagonals, Dir, Dirs, Edit, Grid, GridError, Layout, Pos, Shape, TileCost, Toll, Wrap,
};

const VERSION: u32 = 1;

/// The format version. Any other version is refused as soon as it is read, before the fields after
/// it can be misread.
#[derive(Serialize, Deserialize)]
#[serde(try_from = "u32")]
struct Version(u32);

impl TryFrom<u32> for Version {
    type Error = String;

    fn try_from(version: u32) -> Result<Self, String> {
        (version == VERSION)
            .then_some(Self(version))
            .ok_or_else(|| {
                format!(
                    "the maze is in format version {version}, but this build reads only {VERSION}"
                )
            })
    }
}

const LAYOUTS: [(&str, Layout); 13] = [
    ("square4", Layout::Square(Diagonals::Never)),
    ("square8", Layout::Square(Diagonals::AvoidCorners)),
    ("square8-cut", Layout::Square(Diagonals::CutOneCorner)),
    ("square8-always", Layout::Square(Diagonals::Always)),
    ("staggered4", Layout::Staggered(Diagonals::Never)),
    ("staggered8", Layout::Staggered(Diagonals::AvoidCorners)),
    ("staggered8-cut", Layout::Staggered(Diagonals::CutOneCorner)),
    ("staggered8-always", Layout::Staggered(Diagonals::Always)),
    ("axial", Layout::Axial),
    ("odd-r", Layout::OddR),
    ("even-r", Layout::EvenR),
    ("odd-q", Layout::OddQ),
    ("even-q", Layout::EvenQ),
];

#[derive(Serialize, Deserialize)]
#[serde(rename = "Maze")]
struct Saved {
    version: Version,
    layout: String,
    width: u32,
    height: u32,
    y_up: bool,
    start: Option<[u32; 2]>,
    goals: Vec<[u32; 2]>,
    /// Row by row. 0 is a blocked tile.
    costs: Vec<f32>,
    /// Row by row. Bit n is a wall in direction n.
    walls: Vec<u8>,
    /// Along x and along y.
    wraps: [bool; 2],
    /// A tile, a direction and the extra cost. 0 bars the step.
    tolls: Vec<([u32; 2], u8, f32)>,
    links: Vec<([u32; 2], [u32; 2], f32)>,
}

impl Serialize for Maze {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let grid = &self.grid;
        let layout = LAYOUTS.iter().find(|&&(_, layout)| layout == grid.layout());
        let tiles = || grid.positions();
        let saved = Saved {
            version: Version(VERSION),
            layout: layout.map_or("", |&(name, _)| name).to_owned(),
            width: grid.width(),
            height: grid.height(),
            y_up: grid.y_up(),
            start: self.start.map(|pos| [pos.x, pos.y]),
            goals: self.goals.iter().map(|pos| [pos.x, pos.y]).collect(),
            costs: tiles()
                .map(|pos| grid.cost(pos).get().unwrap_or(0.0))
                .collect(),
            walls: tiles().map(|pos| grid.walls(pos).bits()).collect(),
            wraps: grid.wrap().axes(),
            tolls: (grid.tolls())
                .map(|(pos, side, toll)| {
                    let extra = if let Toll::Extra(extra) = toll {
                        extra.get()
                    } else {
                        None
                    };
                    ([pos.x, pos.y], side.index() as u8, extra.unwrap_or(0.0))
                })
                .collect(),
            links: (grid.links())
                .map(|(from, to, cost)| ([from.x, from.y], [to.x, to.y], cost.get().unwrap_or(0.0)))
                .collect(),
        };
        saved.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Maze {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Saved::deserialize(deserializer)?
            .load()
            .map_err(D::Error::custom)
    }
}

impl Saved {
    fn load(self) -> Result<Maze, Box<dyn std::error::Error>> {
        let found = LAYOUTS.iter().find(|&&(name, _)| name == self.layout);
        let &(_, layout) = found.ok_or_else(|| format!("unknown layout {:?}", self.layout))?;
        let wrap = [Wrap::X, Wrap::Y, Wrap::Both]
            .into_iter()
            .find(|wrap| wrap.axes() == self.wraps);
        let shape =
            Shape::new(layout, self.width, self.height)?.wrapped(wrap.unwrap_or_default())?;
        let (tiles, costs, walls) = (self.width * self.height, self.costs.len(), self.walls.len());
        if [costs, walls] != [tiles as usize; 2] {
            return Err(format!("{tiles} tiles, but {costs} costs and {walls} walls").into());
        }
        let mut cells = Vec::with_capacity(costs);
        for (pos, (&cost, &walls)) in shape.positions().zip(self.costs.iter().zip(&self.walls)) {
            let walls = Dirs::from_bits(walls);
            if !(walls - layout.sides()).is_empty() {
                return Err(GridError::NoSuchSide(pos).into());
            }
            let cost = (cost != 0.0).then(|| TileCost::new(cost)).transpose();
            let cost = cost.map_err(|error| format!("tile {pos}: {error}"))?;
            cells.push((cost.unwrap_or(TileCost::BLOCKED), walls));
        }
        let on_map = |[x, y]: [u32; 2]| {
            let pos = Pos::new(x, y);
            shape.node(pos).map(|_| pos).ok_or(GridError::OffMap(pos))
        };
        let mut grid = Grid::with_shape(shape.clone(), |pos| {
            cells[(pos.y * self.width + pos.x) as usize].into()
        });
        for (tile, side, extra) in self.tolls {
            let extra = (extra != 0.0).then(|| TileCost::new(extra)).transpose()?;
            if side >= 8 {
                return Err(GridError::NoSuchSide(on_map(tile)?).into());
            }
            grid.apply(Edit::Toll(
                on_map(tile)?,
                Dir::new(side),
                extra.map_or(Toll::Barred, Toll::Extra),
            ))?;
        }
        for (from, to, cost) in self.links {
            grid.apply(Edit::Link(on_map(from)?, on_map(to)?, TileCost::new(cost)?))?;
        }
        Ok(Maze {
            grid: if self.y_up { grid.with_y_up() } else { grid },
            start: self.start.map(on_map).transpose()?,
            goals: self
                .goals
                .into_iter()
                .map(on_map)
                .collect::<Result<_, _>>()?,
        })
    }
}
