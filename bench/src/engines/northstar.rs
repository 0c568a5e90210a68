//! bevy_northstar, on one thread, with no cut corners.

use std::hint::black_box;

use bevy::math::UVec3;
use bevy_northstar::prelude::{self as peer, Nav, Neighborhood, PathfindArgs, filter};
use bevy_tilenav::grid::{Grid, Layout, Pos, TileCost};

use super::{Engine, is_plain_square};

const CHUNK: u32 = 16;

pub trait Editable: Engine {
    /// Changes one tile, and rebuilds what that takes.
    fn edit(&mut self, pos: Pos, cost: TileCost);
}

struct Northstar<N: Neighborhood> {
    grid: peer::Grid<N>,
    coarse: bool,
}

pub fn build(grid: &Grid, coarse: bool) -> Option<Box<dyn Editable>> {
    match grid.layout() {
        _ if !is_plain_square(grid) => None,
        Layout::SQUARE4 => Some(Box::new(Northstar::<peer::CardinalNeighborhood>::new(
            grid, coarse,
        ))),
        _ => Some(Box::new(Northstar::<peer::OrdinalNeighborhood>::new(
            grid, coarse,
        ))),
    }
}

fn place(pos: Pos) -> UVec3 {
    UVec3::new(pos.x, pos.y, 0)
}

fn nav(cost: TileCost) -> Nav {
    cost.get()
        .map_or(Nav::Impassable, |cost| Nav::Passable(cost as u32))
}

impl<N: Neighborhood + Default> Northstar<N> {
    fn new(source: &Grid, coarse: bool) -> Self {
        let [width, height] =
            [source.width(), source.height()].map(|side| side.next_multiple_of(CHUNK));
        let mut settings = peer::GridSettingsBuilder::new_2d(width, height)
            .chunk_size(CHUNK)
            .default_impassable();
        if source.layout() != Layout::SQUARE4 {
            settings = settings.add_neighbor_filter(filter::NoCornerCuttingFlat);
        }
        let mut grid = peer::Grid::new(&settings.build());
        for pos in source.positions() {
            grid.set_nav(place(pos), nav(source.cost(pos)));
        }
        grid.build();
        Self { grid, coarse }
    }

    fn find(&self, start: Pos, goal: Pos) -> Option<peer::Path> {
        let args = PathfindArgs::new(place(start), place(goal));
        self.grid.pathfind(&mut if self.coarse {
            args.coarse()
        } else {
            args.refined()
        })
    }
}

impl<N: Neighborhood + Default> Engine for Northstar<N> {
    fn solve(&mut self, start: Pos, goal: Pos) {
        black_box(self.find(start, goal));
    }

    fn path(&mut self, start: Pos, goal: Pos) -> Option<Vec<Pos>> {
        let path = self.find(start, goal)?;
        let mut tiles = vec![start];
        tiles.extend(path.path().iter().map(|at| Pos::new(at.x, at.y)));
        tiles.dedup();
        Some(tiles)
    }
}

impl<N: Neighborhood + Default> Editable for Northstar<N> {
    fn edit(&mut self, pos: Pos, cost: TileCost) {
        self.grid.set_nav(place(pos), nav(cost));
        self.grid.build();
    }
}

/// Floors in one 3D grid, with a layer of rock between each two and a portal for each flight of stairs.
pub struct Stacked(peer::Grid<peer::OrdinalNeighborhood>);

impl Stacked {
    /// Each of the `stairs` is the lower end of a flight, with its floor as z.
    pub fn new(floors: &[Grid], stairs: &[UVec3]) -> Self {
        let settings = peer::GridSettingsBuilder::new_3d(
            floors[0].width(),
            floors[0].height(),
            2 * floors.len() as u32,
        )
        .chunk_size(CHUNK)
        .chunk_depth(1)
        .default_impassable()
        .add_neighbor_filter(filter::NoCornerCuttingFlat);
        let mut grid = peer::Grid::new(&settings.build());
        for (z, floor) in (0..).zip(floors) {
            for pos in floor.positions() {
                grid.set_nav(Self::cell(place(pos).with_z(z)), nav(floor.cost(pos)));
            }
        }
        for &foot in stairs {
            grid.set_nav(
                Self::cell(foot),
                Nav::Portal(peer::Portal::to(Self::cell(foot + UVec3::Z), 1, false)),
            );
        }
        grid.build();
        Self(grid)
    }

    fn cell(tile: UVec3) -> UVec3 {
        tile.with_z(2 * tile.z)
    }

    pub fn finds(&self, start: UVec3, goal: UVec3) -> bool {
        black_box(
            self.0
                .pathfind(&mut PathfindArgs::new(Self::cell(start), Self::cell(goal)).refined()),
        )
        .is_some()
    }
}
