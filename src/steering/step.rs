//! One step of one mover. It reads the stage and writes only to the mover, so any thread can take it.

use glam::Vec2;
use rustc_hash::FxHashSet;

use super::arrival::Gatherings;
use super::avoidance::{Avoider, ESCAPE_SPEED};
use super::escape::way_out;
use super::mover::{Mover, Stop};
use super::neighbours::{Neighbour, Neighbourhood};
use super::orca::RANGE;
use super::presence::{IDLE, Presence, THROWN};
use super::walls::REACH;
use crate::grid::{Grid, Node, Wrap, cost_to_f64};
use crate::world::{Id, Map};

/// In seconds: how long a mover keeps to one lead.
const LEAD_LIFE: f32 = 0.3;

/// A mover looks at no more than this many neighbours, however many are piled on one spot.
const MAX_NEIGHBOURS: usize = 96;

/// A mover's surroundings are prefetched this many movers in advance.
const PREFETCH_AHEAD: usize = 2;

/// In steps a second: a mover with no lead that is slower than this stands still.
const STILL: f32 = 0.02;

/// In steps a second: a mover that stands still, and is pushed to go this fast, is wedged.
const WEDGED: f32 = 0.3;

/// In steps: what it costs a mover that has been built over to leave through a tile of an older building.
const OLDER_BUILDING: u32 = 100;

/// All that a step may read.
pub(super) struct Stage<'a> {
    pub map: &'a Map,
    pub grids: &'a [&'a Grid],
    /// Every disc, as it was after the last step.
    pub discs: &'a Neighbourhood,
    pub gatherings: &'a Gatherings,
    /// The tiles, by profile, that have just been blocked.
    pub built: &'a FxHashSet<(usize, Node)>,
    /// The length of the frame, the number of its steps, and which of those this is.
    pub frame: f32,
    pub steps: u32,
    pub nth: u32,
}

/// How a mover has changed in a frame.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Shown {
    pub name: Id,
    /// `None` if the game moves it.
    pub point: Option<Vec2>,
    pub velocity: Vec2,
    /// False if it is only being nudged, which does not turn it round.
    pub is_turning: bool,
    pub distance_left: f32,
}

/// The scratch memory of one task, and the results for its movers. Movers are identified by their keys.
#[derive(Debug, Default)]
#[repr(align(128))]
pub(super) struct Batch {
    avoider: Avoider,
    /// The discs that may have to make way in the next step.
    pub disturbed: Vec<u32>,
    pub due: Vec<u32>,
    pub shown: Vec<Shown>,
    pub top_speed: f32,
    /// Whether any mover is on a blocked tile.
    pub has_buried: bool,
}

impl Batch {
    /// Advances some movers by one step, and writes their presences. `first` is the key of the first mover.
    pub fn run(
        &mut self,
        stage: &Stage,
        first: u32,
        movers: &mut [Option<Mover>],
        presences: &mut [Presence],
    ) {
        let mut neighbours = Vec::new();
        (self.top_speed, self.has_buried) = (0.0, false);
        for (nth, key) in (0..movers.len()).zip(first..) {
            prefetch(stage, &movers[nth..], &presences[nth..]);
            let Some(mover) = &mut movers[nth] else {
                continue;
            };
            // A mover that the game moves gets one velocity for the whole frame.
            let steps = if mover.disc.is_driven { stage.steps } else { 1 };
            let seconds = stage.frame / steps as f32;
            if stage.nth < steps
                && self.step(stage, mover, &presences[nth], seconds, &mut neighbours)
            {
                presences[nth] = mover.presence(key);
            }
            self.top_speed = self.top_speed.max(mover.disc.speed);
            if stage.nth + 1 == stage.steps {
                self.report(key, mover);
            }
        }
    }

    /// Ends a mover's frame.
    #[inline]
    pub fn report(&mut self, key: u32, mover: &mut Mover) {
        mover.impulse.is_written = false;
        if std::mem::take(&mut mover.is_due) {
            self.due.push(key);
        }
        if std::mem::take(&mut mover.has_changed) {
            let least = 0.25 * mover.disc.speed.min(1.0);
            self.shown.push(Shown {
                name: mover.name,
                point: mover.disc.is_driven.then_some(mover.point),
                velocity: mover.velocity,
                is_turning: mover.velocity.length_squared() > least * least,
                distance_left: mover.distance_left(),
            });
        }
    }

    /// Returns false if the mover was asleep for this step.
    #[inline]
    fn step<'a>(
        &mut self,
        stage: &Stage<'a>,
        mover: &mut Mover,
        own: &Presence,
        seconds: f32,
        neighbours: &mut Vec<Neighbour<'a>>,
    ) -> bool {
        let grid = stage.grids[mover.footing.profile];
        let has_new_walls = locate(mover, grid);
        let (was_still, before) = (mover.is_still(), mover.velocity);
        let is_awake = std::mem::take(&mut mover.is_awake) || has_new_walls;
        let Some(node) = mover.footing.node else {
            mover.halt();
            return true;
        };
        if was_still && !is_awake {
            self.has_buried |= mover.footing.is_buried;
            return false;
        }
        let range = if mover.time_lookout(own.key, seconds) {
            RANGE
        } else {
            REACH
        };
        find_neighbours(stage.discs, own, range, neighbours);
        let rank = mover.rank_after(own.key, seconds);
        let is_blocked = !grid.cell(node).is_open();
        mover.footing.is_anchored = is_blocked && stage.map.obstacle(mover.name).is_some();
        let is_buried = is_blocked && !mover.footing.is_anchored;
        mover.is_due |= std::mem::replace(&mut mover.footing.is_buried, is_buried) != is_buried;
        if mover.disc.speed == 0.0 && !mover.disc.is_driven {
            // The game moves this mover, and those moves determine its velocity.
            mover.velocity *= f32::from(std::mem::take(&mut mover.is_put));
        } else if mover.footing.is_anchored {
            mover.halt();
        } else if is_blocked {
            self.has_buried = true;
            leave_wall(stage, mover, node, seconds);
        } else {
            let speed = mover.disc.speed / cost_to_f64(grid.pace(node).units()) as f32;
            let speed = speed.min(REACH / seconds);
            (self.avoider).steer(mover, (own, neighbours), rank, (speed, seconds));
        }
        if !mover.is_bound() && mover.velocity.length_squared() < STILL * STILL {
            mover.velocity = Vec2::ZERO;
            // A mover that is wedged must pass a push on, although it cannot move yet.
            if mover.rank >= IDLE || mover.intent.length_squared() < WEDGED * WEDGED {
                mover.intent = Vec2::ZERO;
                mover.rank = IDLE;
            }
        }
        if mover.disc.is_driven {
            advance(mover, grid, mover.velocity * seconds);
        }
        mover.has_changed |= before != Vec2::ZERO || mover.velocity != Vec2::ZERO;
        mover.time_homing(seconds);
        mover.look_ahead(own, neighbours);
        // A door may have opened, or the mover has been pushed off its place.
        mover.is_due |=
            own.is_resting && own.may_hold() && (has_new_walls || was_still != mover.is_still());
        mover.is_due |= mover.lead.is_some_and(|lead| {
            let is_reached = lead.point.distance_squared(mover.point) < 0.2;
            mover.effort.led_for > LEAD_LIFE
                || (is_reached && (lead.beyond > 0.0 || !matches!(lead.stop, Stop::At(_))))
        });
        self.disturb(mover, was_still, neighbours);
        stage.gatherings.settle(mover, own, neighbours, seconds);
        true
    }

    /// Lists the discs that a mover may be about to touch. A disc that is heading somewhere is awake already.
    #[inline]
    fn disturb(&mut self, mover: &Mover, was_still: bool, neighbours: &[Neighbour]) {
        for it in neighbours.iter().take_while(|it| it.gap < REACH) {
            let is_parting = it.gap < -0.1 * it.presence.radius && mover.velocity != Vec2::ZERO;
            if it.presence.heading == Vec2::ZERO && (!was_still || is_parting) {
                self.disturbed.push(it.presence.key);
            }
        }
    }
}

/// Asks for the memory that the steps after this one read. Each stage needs what the one before has fetched.
#[inline]
fn prefetch(stage: &Stage, movers: &[Option<Mover>], presences: &[Presence]) {
    if let Some(Some(mover)) = movers.get(2 * PREFETCH_AHEAD) {
        stage.discs.prefetch_buckets(mover.point);
        if let Some(node) = mover.footing.node {
            stage.grids[mover.footing.profile].prefetch(node);
        }
    }
    if let Some(presence) = presences.get(PREFETCH_AHEAD) {
        stage.discs.prefetch_items(presence.point);
    }
}

/// Finds the tile under a mover and the walls around that tile. Returns whether either may have changed.
#[inline]
fn locate(mover: &mut Mover, grid: &Grid) -> bool {
    let footing = &mut mover.footing;
    let node = if mover.point.distance_squared(footing.centre) < 0.25 {
        footing.node
    } else {
        grid.shape().node_under(mover.point)
    };
    mover.is_due |= node != footing.node && mover.lead.is_some();
    footing.node = node;
    let Some(node) = node.filter(|&node| !footing.walls.is_current(grid, node)) else {
        return false;
    };
    footing.centre = grid.shape().centre(node);
    footing.walls.gather(grid, node, mover.disc.radius);
    true
}

/// Moves a mover, over an edge that wraps if need be.
#[inline]
fn advance(mover: &mut Mover, grid: &Grid, by: Vec2) {
    mover.point += by;
    let (shape, layout) = (grid.shape(), grid.layout());
    if grid.wrap() != Wrap::None && shape.node_under(mover.point).is_none() {
        let beyond = layout.tile_under(mover.point, shape.origin());
        if let Some(tile) = shape.shift(beyond, glam::IVec2::ZERO) {
            let jump = shape.centre_of(tile) - shape.centre_of(beyond);
            // Rounding could leave it just off the far edge.
            mover.point = (mover.point + jump).lerp(shape.centre_of(tile), 0.01);
            mover.lead.iter_mut().for_each(|lead| lead.point += jump);
        }
    }
}

/// Heads out through whatever has just been built, and never through a wall that stood before. Only a mover
/// that has been put inside such a wall may cross it.
#[cold]
fn leave_wall(stage: &Stage, mover: &mut Mover, node: Node, seconds: f32) {
    let profile = mover.footing.profile;
    let toll = |node| match () {
        () if stage.built.contains(&(profile, node)) => Some(0),
        () if stage.map.is_under_obstacle(profile, node) => Some(OLDER_BUILDING),
        () => None,
    };
    let in_wall = toll(node).is_none().then_some(OLDER_BUILDING);
    let out = way_out(stage.grids[profile], (node, mover.point), |it| {
        toll(it).or(in_wall)
    });
    let by = out.map_or(Vec2::ZERO, |it| it - mover.point);
    mover.velocity = (by / seconds).clamp_length_max(ESCAPE_SPEED);
    mover.intent = mover.velocity;
    mover.rank = THROWN;
    mover.impulse.blow = Vec2::ZERO;
    mover.impulse.is_escaping = true;
}

/// Lists the discs within `range` of a mover's rim, nearest first.
#[inline]
fn find_neighbours<'a>(
    discs: &'a Neighbourhood,
    own: &Presence,
    range: f32,
    found: &mut Vec<Neighbour<'a>>,
) {
    found.clear();
    discs.all_near(own.point, own.radius + range, |presence| {
        let (offset, radii) = (presence.point - own.point, own.radius + presence.radius);
        if presence.key != own.key
            && offset.length_squared() < (radii + range) * (radii + range)
            && presence.layers.meet(own.layers)
        {
            let distance = offset.length();
            let normal = if distance > 1e-4 {
                offset / distance
            } else {
                parting(own.key, presence.key)
            };
            found.push(Neighbour {
                presence,
                normal,
                gap: distance - radii,
            });
        }
        found.len() < MAX_NEIGHBOURS
    });
    found.sort_unstable_by(|a, b| a.gap.total_cmp(&b.gap));
}

/// The direction in which disc `own` assumes `other` to lie when both are on the same spot. `other` gets the opposite
/// direction.
fn parting(own: u32, other: u32) -> Vec2 {
    let hash =
        (own.min(other).wrapping_mul(0x9e37_79b9) ^ own.max(other)).wrapping_mul(0x85eb_ca6b);
    let [x, y] = [hash >> 24, (hash >> 16) & 0xff].map(|byte| byte as f32 - 127.5);
    Vec2::new(x, y).normalize() * if own < other { 1.0 } else { -1.0 }
}
