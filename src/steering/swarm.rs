//! All the round agents of one map, and the steps by which they move.

use glam::Vec2;
use prefetch_index::prefetch_index;
use slab::Slab;

use super::arrival::Gatherings;
use super::avoidance::{Avoider, ESCAPE_SPEED};
use super::mover::{IDLE, Mover, Stop};
use super::neighbours::{Neighbour, Presence, SpatialHash};
use super::orca::RANGE;
use super::walls::{REACH, way_out};
use crate::grid::{Grid, Wrap, cost_to_f64};
use crate::search::Navigator;

/// A frame is cut into steps that come at least this often in a second, and into this many at most.
const LEAST_RATE: f32 = 50.0;
const MAX_STEPS: f32 = 16.0;

/// In seconds: how long a mover keeps to one lead.
const LEAD_LIFE: f32 = 0.3;

/// No more than this many others are looked at, however many are heaped on one spot.
const MAX_NEIGHBOURS: usize = 96;

/// How many movers ahead their surroundings are fetched into the cache.
const PREFETCH_AHEAD: usize = 2;

/// In steps a second: a mover with no lead that is slower than this stands still.
const STILL: f32 = 0.02;

/// In steps a second: a mover that stands still, and is pushed to go this fast, is wedged.
const WEDGED: f32 = 0.3;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct MoverId(usize);

impl MoverId {
    pub fn index(self) -> usize {
        self.0
    }
}

#[derive(Debug, Default)]
pub(crate) struct Swarm {
    movers: Slab<Mover>,
    /// What others see of each mover by its key, and after those of each obstacle. It is kept apart
    /// since it is what every look at a neighbour reads.
    presences: Vec<Presence>,
    obstacles: Vec<Presence>,
    hash: SpatialHash,
    /// Those whom the hash has given for the mover that is stepping.
    near: Vec<u32>,
    avoider: Avoider,
    gatherings: Gatherings,
    /// The largest radius in the hash, and the discs that are too large for it.
    hashed_radius: f32,
    giants: Vec<u32>,
    /// Whether a mover has left since the last frame, and so made room for others.
    has_lost_one: bool,
}

impl std::ops::Index<MoverId> for Swarm {
    type Output = Mover;
    #[inline]
    fn index(&self, id: MoverId) -> &Mover {
        &self.movers[id.0]
    }
}

impl std::ops::IndexMut<MoverId> for Swarm {
    #[inline]
    fn index_mut(&mut self, id: MoverId) -> &mut Mover {
        &mut self.movers[id.0]
    }
}

impl Mover {
    #[inline]
    fn presence(&self) -> Presence {
        let is_fixed = self.disc.speed == 0.0;
        Presence {
            point: self.point,
            velocity: self.velocity,
            intent: if is_fixed { self.velocity } else { self.intent },
            radius: self.disc.radius,
            rank: self.rank,
            queue_rank: self.queue_rank,
            heading: self
                .lead
                .map_or(Vec2::ZERO, |it| (it.point - self.point).normalize_or_zero()),
            is_chasing: self.quarry().is_some(),
            is_fixed,
        }
    }

    /// Finds the tile under it and the walls round that. Returns whether either may be new.
    #[inline]
    fn locate(&mut self, grid: &Grid) -> bool {
        let is_on_tile = self.point.distance_squared(self.footing.centre) < 0.25;
        let node = if is_on_tile {
            self.footing.node
        } else {
            grid.shape().node_under(self.point)
        };
        self.is_due |= node != self.footing.node && self.lead.is_some();
        self.footing.node = node;
        let Some(node) = node.filter(|&node| !self.footing.walls.is_current(grid, node)) else {
            return false;
        };
        self.footing.centre = grid.shape().centre(node);
        self.footing.walls.gather(grid, node, self.disc.radius);
        true
    }

    /// Has it find its tile and its walls again, since its map or its size is another.
    pub fn forget_tile(&mut self) {
        self.footing.centre = Vec2::NAN;
        self.footing.walls.forget();
        self.is_awake = true;
    }

    /// Moves it, over an edge that wraps if need be.
    #[inline]
    fn advance(&mut self, grid: &Grid, by: Vec2) {
        self.point += by;
        let (shape, layout) = (grid.shape(), grid.layout());
        if grid.wrap() != Wrap::None && shape.node_under(self.point).is_none() {
            let beyond = layout.tile_under(self.point, shape.origin());
            if let Some(tile) = shape.shift(beyond, glam::IVec2::ZERO) {
                let jump = shape.centre_of(tile) - shape.centre_of(beyond);
                // Rounding could leave it just off the far edge.
                self.point = (self.point + jump).lerp(shape.centre_of(tile), 0.01);
                self.lead.iter_mut().for_each(|lead| lead.point += jump);
            }
        }
    }
}

impl Swarm {
    pub fn join(&mut self, mover: Mover) -> MoverId {
        MoverId(self.movers.insert(mover))
    }

    pub fn leave(&mut self, id: MoverId) -> Mover {
        self.has_lost_one = true;
        self.movers.remove(id.0)
    }

    pub fn len(&self) -> usize {
        self.movers.len()
    }

    pub fn is_empty(&self) -> bool {
        self.movers.is_empty()
    }

    pub fn movers(&self) -> impl Iterator<Item = &Mover> {
        self.movers.iter().map(|(_, mover)| mover)
    }

    pub fn movers_mut(&mut self) -> impl Iterator<Item = (MoverId, &mut Mover)> {
        (self.movers.iter_mut()).map(|(key, mover)| (MoverId(key), mover))
    }

    /// Moves everything along with the whole plane, and has all find their tiles again.
    pub fn reshape(&mut self, by: Vec2) {
        for (_, mover) in &mut self.movers {
            mover.point += by;
            mover.rest.rests_at.iter_mut().for_each(|goal| *goal += by);
            mover
                .rest
                .vigil
                .iter_mut()
                .for_each(|vigil| vigil.point += by);
            if let Some(lead) = &mut mover.lead {
                lead.point += by;
                if let Stop::At(goal) = &mut lead.stop {
                    *goal += by;
                }
            }
            mover.forget_tile();
        }
    }

    /// Sets the discs that others move, each with its point, its velocity and its radius.
    pub fn set_obstacles(&mut self, obstacles: impl Iterator<Item = (Vec2, Vec2, f32)>) {
        self.obstacles.clear();
        self.obstacles
            .extend(obstacles.map(|(point, velocity, radius)| Presence {
                point,
                velocity,
                intent: velocity,
                radius,
                rank: IDLE,
                queue_rank: IDLE,
                heading: Vec2::ZERO,
                is_chasing: false,
                is_fixed: true,
            }));
    }

    /// Moves on by a frame of this length. `maps` has the graph of each profile.
    pub fn run(&mut self, maps: &[&Navigator], seconds: f32) {
        let mut fastest = 0.0_f32;
        let movers = self.movers.iter().map(|(_, mover)| mover);
        (self.gatherings).count(movers.inspect(|it| fastest = fastest.max(it.disc.speed)));
        let steps = (seconds * LEAST_RATE.max(fastest / REACH))
            .ceil()
            .min(MAX_STEPS);
        for nth in 0..steps as u32 {
            self.file_presences();
            self.wake_the_disturbed();
            for key in 0..self.presences.len() - self.obstacles.len() {
                self.prefetch(maps, key);
                match self.movers.get(key).map(|mover| mover.disc.is_driven) {
                    Some(true) => self.step(maps, key, seconds / steps),
                    Some(false) if nth == 0 => self.step(maps, key, seconds),
                    _ => {}
                }
            }
        }
    }

    /// Asks for the memory that the steps after this one read. Each stage needs what the one before has fetched.
    #[inline]
    fn prefetch(&self, maps: &[&Navigator], key: usize) {
        if let Some(mover) = self.movers.get(key + 2 * PREFETCH_AHEAD) {
            prefetch_index(std::slice::from_ref(&mover.is_awake), 0);
            self.hash.prefetch_buckets(mover.point);
            if let Some(node) = mover.footing.node {
                maps[mover.footing.profile].grid().prefetch(node);
            }
        }
        if let Some(presence) = self.presences.get(key + PREFETCH_AHEAD) {
            self.hash.prefetch_items(presence.point);
        }
    }

    /// Stops all where they are.
    pub fn halt(&mut self) {
        for (_, mover) in &mut self.movers {
            mover.has_changed |= std::mem::take(&mut mover.velocity) != Vec2::ZERO;
        }
    }

    fn file_presences(&mut self) {
        let movers = &self.movers;
        let slots = self.movers.iter().next_back().map_or(0, |it| it.0 + 1);
        let nowhere = Presence {
            point: Vec2::NAN,
            velocity: Vec2::ZERO,
            intent: Vec2::ZERO,
            radius: 0.0,
            rank: IDLE,
            queue_rank: IDLE,
            heading: Vec2::ZERO,
            is_chasing: false,
            is_fixed: true,
        };
        self.presences.clear();
        (self.presences)
            .extend((0..slots).map(|key| movers.get(key).map_or(nowhere, Mover::presence)));
        self.presences.extend(&self.obstacles);
        let presences = (0..)
            .zip(&self.presences)
            .filter(|(_, presence)| presence.point.is_finite());
        // A few large ones would widen everybody's search.
        let is_giant = |presence: &Presence| presence.radius > 1.0;
        self.giants.clear();
        (self.giants).extend(
            presences
                .clone()
                .filter(|it| is_giant(it.1))
                .map(|(index, _)| index),
        );
        if self.giants.len() > MAX_NEIGHBOURS / 4 {
            self.giants.clear();
        }
        let has_giants = !self.giants.is_empty();
        let hashed = presences.filter(move |it| !(has_giants && is_giant(it.1)));
        self.hashed_radius = hashed.clone().map(|it| it.1.radius).fold(0.0, f32::max);
        let points = hashed.map(|(index, presence)| (index, presence.point));
        self.hash.rebuild(2.0 * self.hashed_radius + RANGE, points);
    }

    /// Wakes the movers that an obstacle is about to touch, and the movers that wait for the room that one has left.
    fn wake_the_disturbed(&mut self) {
        if std::mem::take(&mut self.has_lost_one) {
            (self.movers.iter_mut()).for_each(|(_, it)| it.is_awake |= it.keeps_vigil());
        }
        for obstacle in self.obstacles.iter().filter(|it| it.velocity != Vec2::ZERO) {
            let mut wake = |index: u32| {
                self.movers
                    .get_mut(index as usize)
                    .into_iter()
                    .for_each(|it| it.is_awake = true);
                true
            };
            self.giants.iter().for_each(|&index| _ = wake(index));
            (self.hash).for_each_near(
                obstacle.point,
                obstacle.radius + self.hashed_radius + REACH,
                wake,
            );
        }
    }

    /// Lists those within `range` of a mover's rim, nearest first.
    #[inline]
    fn find_neighbours(&mut self, key: usize, range: f32) {
        let (own, found) = (self.presences[key], &mut self.avoider.neighbours);
        found.clear();
        // They are all listed before any is read, so that their cache misses overlap.
        let near = &mut self.near;
        near.clone_from(&self.giants);
        let reach = own.radius + self.hashed_radius + range;
        self.hash.for_each_near(own.point, reach, |index| {
            prefetch_index(&self.presences, index as usize);
            near.push(index);
            near.len() < 2 * MAX_NEIGHBOURS
        });
        for &index in &self.near {
            let presence = &self.presences[index as usize];
            let (offset, radii) = (presence.point - own.point, own.radius + presence.radius);
            if offset.length_squared() < (radii + range) * (radii + range) && index as usize != key
            {
                let distance = offset.length();
                let normal = if distance > 1e-4 {
                    offset / distance
                } else {
                    parting(key as u32, index)
                };
                let gap = distance - radii;
                found.push(Neighbour {
                    index,
                    presence: *presence,
                    normal,
                    gap,
                });
                if found.len() == MAX_NEIGHBOURS {
                    break;
                }
            }
        }
        found.sort_unstable_by(|a, b| a.gap.total_cmp(&b.gap));
    }

    #[inline]
    fn step(&mut self, maps: &[&Navigator], key: usize, seconds: f32) {
        let mover = &mut self.movers[key];
        let grid = maps[mover.footing.profile].grid();
        let has_new_walls = mover.locate(grid);
        let is_still = mover.is_still();
        let is_awake = std::mem::take(&mut mover.is_awake) || has_new_walls;
        let Some(node) = mover.footing.node.filter(|_| is_awake || !is_still) else {
            mover.has_changed |= mover.footing.node.is_none() && mover.velocity != Vec2::ZERO;
            mover.velocity *= f32::from(mover.footing.node.is_some());
            return;
        };
        let range = if mover.lead.is_some() { RANGE } else { REACH };
        self.find_neighbours(key, range);

        let (mover, cell) = (&mut self.movers[key], grid.cell(node));
        let (before, rank) = (mover.velocity, mover.rank_after(key, seconds));
        if mover.disc.speed == 0.0 && !mover.disc.is_driven {
            // The game moves it, which says how fast it is.
            mover.velocity *= f32::from(std::mem::take(&mut mover.is_placed));
        } else if cell.is_open() {
            let speed = mover.disc.speed / cost_to_f64(grid.pace(node).units()) as f32;
            if mover.disc.speed == 0.0 {
                self.avoider.neighbours.retain(|_| before != Vec2::ZERO);
            }
            self.avoider
                .steer(mover, rank, speed.min(REACH / seconds), seconds);
        } else {
            let out = way_out(grid, node, mover.point).map_or(Vec2::ZERO, |it| it - mover.point);
            mover.velocity = (out / seconds).clamp_length_max(ESCAPE_SPEED);
            mover.intent = mover.velocity;
            mover.rank = -IDLE;
            mover.is_escaping = true;
        }
        if mover.lead.is_none() && mover.velocity.length_squared() < STILL * STILL {
            mover.velocity = Vec2::ZERO;
            // A mover that is wedged must pass a push on, although it cannot move yet.
            if mover.rank >= IDLE || mover.intent.length_squared() < WEDGED * WEDGED {
                mover.intent = Vec2::ZERO;
                mover.rank = IDLE;
            }
        }
        if mover.disc.is_driven {
            mover.advance(grid, mover.velocity * seconds);
        }
        mover.has_changed |= before != Vec2::ZERO || mover.velocity != Vec2::ZERO;
        mover.is_due |= mover.lead.is_some_and(|lead| {
            let is_reached = lead.point.distance_squared(mover.point) < 0.2;
            mover.effort.led_for > LEAD_LIFE
                || (is_reached && (lead.beyond > 0.0 || !matches!(lead.stop, Stop::At(_))))
        });
        mover.time_homing(seconds);
        mover.look_ahead(&self.avoider.neighbours);
        self.presences[key] = mover.presence();
        self.disturb_and_settle(key, is_still, seconds);
    }

    /// Wakes those that a mover may be about to touch, and brings it to rest if it has arrived.
    #[inline]
    fn disturb_and_settle(&mut self, key: usize, was_still: bool, seconds: f32) {
        let mut touched = smallvec::SmallVec::<[Vec2; 8]>::new();
        for it in self
            .avoider
            .neighbours
            .iter()
            .take_while(|it| it.gap < REACH)
            // A mover that is heading somewhere is awake, and not at rest.
            .filter(|it| it.presence.heading == Vec2::ZERO)
        {
            if let Some(other) = self.movers.get_mut(it.index as usize) {
                other.is_awake |= !was_still
                    || it.gap < -0.1 * it.presence.radius
                        && self.presences[key].velocity != Vec2::ZERO;
                touched.extend(other.rest.rests_at.filter(|_| it.gap < 0.2));
            }
        }
        self.gatherings
            .settle(&mut self.movers[key], seconds, touched.into_iter());
    }
}

/// The way in which one of two discs on one spot takes the other to lie. It is opposite for the other.
fn parting(own: u32, other: u32) -> Vec2 {
    let hash =
        (own.min(other).wrapping_mul(0x9e37_79b9) ^ own.max(other)).wrapping_mul(0x85eb_ca6b);
    let [x, y] = [hash >> 24, (hash >> 16) & 0xff].map(|byte| byte as f32 - 127.5);
    Vec2::new(x, y).normalize() * if own < other { 1.0 } else { -1.0 }
}
