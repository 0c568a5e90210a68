//! Fields of view, against bracket-pathfinding's on squares and hexx's on hexes.

use bevy_tilenav::grid::{Dirs, Grid, Layout, Pos, Sight, TileCost};
use bracket_pathfinding::prelude::{Algorithm2D, BaseMap, FieldOfViewAlg, Point};
use hexx::Hex;
use hexx::algorithms::range_fov;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;

use crate::Outcome;
use crate::measure::{heading, micros};

const RADIUS: u32 = 20;
const EYES: usize = 2000;

/// The map as a game would give it to a peer: a flag for each tile.
struct Flags {
    side: i32,
    opaque: Vec<bool>,
}

impl BaseMap for Flags {
    fn is_opaque(&self, index: usize) -> bool {
        self.opaque[index]
    }
}

impl Algorithm2D for Flags {
    fn dimensions(&self) -> Point {
        Point::new(self.side, self.side)
    }
}

pub fn run() -> Outcome {
    heading(&[
        "A view of radius 20",
        "128x128",
        "4096x4096",
        "Peer, 128x128",
        "Tiles seen, ours and theirs",
    ]);
    for (name, layout) in [("Squares", Layout::SQUARE8), ("Hexes", Layout::Axial)] {
        for percent in [0, 3, 20] {
            let [small, large] = [
                compare(layout, 128, percent)?,
                compare(layout, 4096, percent)?,
            ];
            let [(ours, seen), (theirs, their_seen)] = small;
            println!(
                "| {name}, {percent}% pillars | {ours:.1} µs | {:.1} µs | {theirs:.1} µs, {:.1}× | {seen}, {their_seen} |",
                large[0].0,
                theirs / ours,
            );
        }
    }
    Ok(())
}

/// The mean time and the mean number of tiles: ours, and then those of the peer's fastest method.
fn compare(layout: Layout, side: u32, percent: u32) -> Outcome<[(f64, usize); 2]> {
    let rng = &mut Pcg64::seed_from_u64(1);
    let opaque = Vec::from_iter((0..side * side).map(|_| rng.random_ratio(percent, 100)));
    let is_opaque = |x: u32, y: u32| opaque[(y * side + x) as usize];
    let cost = |Pos { x, y }| [TileCost::ONE, TileCost::BLOCKED][usize::from(is_opaque(x, y))];
    let sight = Sight::new(&Grid::from_fn(layout, side, side, |pos| {
        (cost(pos), Dirs::NONE)
    })?);
    let anywhere = || [(); 2].map(|()| rng.random_range(RADIUS + 1..side - RADIUS - 1));
    let eyes = std::iter::repeat_with(anywhere).filter(|&[x, y]| !is_opaque(x, y));
    let eyes = Vec::from_iter(eyes.take(EYES));
    let mean = |view: &dyn Fn(u32, u32) -> usize| {
        let (time, tiles) = micros(|| eyes.iter().map(|&[x, y]| view(x, y)).sum::<usize>());
        (time / EYES as f64, tiles / EYES)
    };
    let ours = mean(&|x, y| sight.field_of_view(Pos::new(x, y), RADIUS).len());
    if layout.is_hex() {
        let blocks = |hex: Hex| is_opaque(hex.x as u32, hex.y as u32);
        return Ok([
            ours,
            mean(&|x, y| range_fov(Hex::new(x as i32, y as i32), RADIUS, blocks).len()),
        ]);
    }
    let flags = Flags {
        side: side as i32,
        opaque: opaque.clone(),
    };
    let methods = [
        FieldOfViewAlg::RecursiveShadowcasting,
        FieldOfViewAlg::SymmetricShadowcasting,
    ];
    let [one, other] = methods.map(|it| {
        mean(&|x, y| {
            it.field_of_view_set(Point::new(x, y), RADIUS as i32, &flags)
                .len()
        })
    });
    Ok([ours, if one.0 < other.0 { one } else { other }])
}
