//! The spots at a target on which a round agent may stand.

use glam::Vec2;

use crate::grid::Layout;

/// In steps: the penalty for a spot that is not on a ring's even spacing. Without it, agents from different sides would leave
/// gaps that no agent fits into.
const UNEVEN: f32 = 1.0;

/// In steps: the penalty for a tile that is not the end of the agent's route.
const OTHER_TILE: f32 = 1.5;

/// In steps: a point this near to a tile's centre is on the tile, on any layout.
const ON_TILE: f32 = 0.45;

/// A site has this many rings at most, and a ring about this many evenly spaced spots.
const MAX_RINGS: usize = 8;
const MAX_ON_RING: f32 = 96.0;

/// In radii: the distance between two rings.
const RING_GAP: f32 = 2.1;

/// How many rings beyond reach have spots, and how many extra steps an agent will walk to be one ring closer.
const SPARE_RINGS: u8 = 3;
const SPARE_RING: f32 = 40.0;

/// A point to stand on, and its cost in addition to the cost of getting there.
pub(crate) type Spot = (Vec2, f32);

#[derive(Clone, Debug)]
pub(crate) struct Site {
    /// The same for all agents that are after one target.
    pub key: u32,
    pub shape: Shape,
}

/// Distances are in steps, from the agent's centre.
#[derive(Clone, Debug)]
pub(crate) enum Shape {
    /// Round a point. The agent stops at `best`, can come as near as `least`, and is in reach up to `most`.
    Rings {
        centre: Vec2,
        least: f32,
        best: f32,
        most: f32,
    },
    /// On the tiles of some points. The first point is the end of the agent's route. With an `outline`, the agent must also be
    /// within reach of the outline.
    Points {
        points: Vec<Vec2>,
        outline: Option<Outline>,
    },
}

/// A building, and how far from it an agent's centre may be.
#[derive(Clone, Debug)]
pub(crate) struct Outline {
    pub layout: Layout,
    pub tiles: Vec<Vec2>,
    pub most: f32,
}

impl Outline {
    /// The point of the outline that is nearest to `point`.
    pub fn nearest(&self, point: Vec2) -> Vec2 {
        let points = self
            .tiles
            .iter()
            .map(|&it| self.layout.clamp_to_tile(it, point));
        (points.min_by_key(|it| it.distance_squared(point).to_bits())).unwrap_or(point)
    }
}

impl Site {
    /// Whether an agent on a point is in reach.
    pub fn holds(&self, point: Vec2) -> bool {
        match &self.shape {
            Shape::Rings { centre, most, .. } => centre.distance(point) <= *most,
            Shape::Points {
                points,
                outline: None,
            } => points.iter().any(|it| it.distance(point) <= ON_TILE),
            Shape::Points {
                points,
                outline: Some(outline),
            } => {
                points.iter().any(|it| it.distance(point) <= 2.0 * ON_TILE)
                    && outline.nearest(point).distance(point) <= outline.most
            }
        }
    }

    /// A key that is equal for agents that can use the same spots.
    pub fn kind(&self, radius: f32) -> u64 {
        let reach = match &self.shape {
            Shape::Rings { best, .. } => best.to_bits(),
            Shape::Points { points, outline } => {
                outline.as_ref().map_or(0, |it| it.most.to_bits()) ^ points.len() as u32
            }
        };
        u64::from(reach) << 32 | u64::from(radius.to_bits())
    }

    /// Its centre, or its best point.
    pub fn middle(&self) -> Option<Vec2> {
        match &self.shape {
            Shape::Rings { centre, .. } => Some(*centre),
            Shape::Points { points, .. } => points.first().copied(),
        }
    }

    /// A unit vector from its middle towards a point.
    pub fn bearing(&self, point: Vec2) -> Vec2 {
        match self.shape {
            Shape::Rings { centre, .. } => (point - centre).normalize_or(Vec2::X),
            Shape::Points { .. } => Vec2::X,
        }
    }

    /// The spots for an agent of this radius. Each ring starts at the bearing `phase`.
    pub fn spots(&self, radius: f32, phase: Vec2) -> Vec<Spot> {
        let (centre, least, best) = match &self.shape {
            Shape::Rings {
                centre,
                least,
                best,
                ..
            } => (*centre, *least, *best),
            Shape::Points { points, .. } => {
                let prices = std::iter::once(0.0).chain(std::iter::repeat(OTHER_TILE));
                return points.iter().copied().zip(prices).collect();
            }
        };
        let distances = (0..MAX_RINGS).map(|nth| best - RING_GAP * radius * nth as f32);
        let distances = distances.take_while(|&it| it >= least.max(radius));
        let mut spots = Vec::from_iter(distances.flat_map(|it| ring((centre, it), radius, phase)));
        if spots.is_empty() {
            spots.push((centre + phase * best, 0.0));
        }
        spots
    }

    /// The spots just out of reach, on which agents wait. Each ring further out costs much more, so agents fill the far side of
    /// a ring before they queue on their own side.
    pub fn spare_spots(&self, radius: f32, phase: Vec2) -> Vec<Spot> {
        let Shape::Rings { centre, best, .. } = self.shape else {
            return Vec::new();
        };
        let spots_of = |nth: u8| {
            let spots = ring(
                (centre, best + RING_GAP * radius * f32::from(nth)),
                radius,
                phase,
            );
            spots.map(move |(spot, price)| (spot, price + SPARE_RING * f32::from(nth - 1)))
        };
        (1..=SPARE_RINGS).flat_map(spots_of).collect()
    }
}

/// The spots for an agent of this radius at one distance from a centre.
fn ring((centre, distance): (Vec2, f32), radius: f32, phase: Vec2) -> impl Iterator<Item = Spot> {
    // A small ring needs all its room. On a large one, a gap lets an agent in between two others.
    let gap = if distance < 3.0 * radius { 2.0 } else { 2.2 };
    let chord = (gap * radius / distance).max(std::f32::consts::TAU / MAX_ON_RING);
    let parts = if chord > 0.4 { 4 } else { 1 };
    let bearings = round_circle(phase, chord, parts).enumerate();
    bearings.map(move |(nth, bearing)| {
        (
            centre + bearing * distance,
            if nth % parts == 0 { 0.0 } else { UNEVEN },
        )
    })
}

/// Unit vectors around a full circle from `start`, with `parts` steps for each `chord`. `parts` is a power of two. Avoids
/// trigonometric functions, because their results differ between machines.
fn round_circle(start: Vec2, chord: f32, parts: usize) -> impl Iterator<Item = Vec2> {
    let sine = (chord / 2.0).min(0.99);
    let half = Vec2::new((1.0 - sine * sine).sqrt(), sine);
    let mut turn = half.rotate(half);
    for _ in 0..parts.ilog2() {
        turn = (turn + Vec2::X).normalize();
    }
    let next = move |at: &Vec2| {
        let next = at.rotate(turn).normalize();
        (at.y >= 0.0 || next.y < -1e-3).then_some(next)
    };
    std::iter::successors(Some(Vec2::X), next).map(move |it| start.rotate(it))
}
