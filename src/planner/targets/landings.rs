//! Predicts where the entities that are chased on side-view maps will land.
//!
//! The engine gives only positions, so each entity's velocity is measured here. The entity is then taken to be thrown at that
//! velocity, under its chaser's gravity.

use std::collections::VecDeque;

use glam::{IVec2, Vec2};
use rustc_hash::FxHashMap;

use crate::grid::Pos;
use crate::planner::Host;
use crate::side::Matter;
use crate::world::{GraphView, Id, SideGraph, World};

/// A velocity is measured over this many seconds at least, since a fixed time step moves an entity unevenly from frame to frame.
const MEASURED_OVER: f64 = 0.045;
/// In tiles: an entity whose height has varied by less than this during the measurement is on the ground. At the top of a jump
/// the height varies by twice as much.
const LEVEL: f32 = 0.005;
/// In tiles a second. Anything faster has been teleported.
const MAX_SPEED: f32 = 200.0;

#[derive(Debug, Default)]
struct Track {
    /// Times, and positions in the world.
    samples: VecDeque<(f64, Vec2)>,
    /// The last tile that the entity stood on or was expected to land on.
    last: Option<Pos>,
    /// The tile that chasers should aim for. `None` if that is the tile that the entity is on.
    landing: Option<Pos>,
    is_watched: bool,
}

/// Keyed by entity, and by the map and the profile of its chasers.
#[derive(Debug, Default)]
pub(crate) struct Landings(FxHashMap<(Id, Id, usize), Track>);

impl Landings {
    /// Forgets the entities that nobody has watched since the last call.
    pub fn begin_plan(&mut self) {
        self.0.retain(|_, it| std::mem::take(&mut it.is_watched));
    }

    /// Samples an entity's position at the time `now`, unless that has already been done in this plan.
    pub fn watch(
        &mut self,
        target: Id,
        graph: GraphView,
        (world, host): (&World, &dyn Host),
        now: f64,
    ) {
        let Some(side) = graph.side() else { return };
        let track = self
            .0
            .entry((target, graph.map, graph.profile))
            .or_default();
        if std::mem::replace(&mut track.is_watched, true) {
            return;
        }
        match host.locate(target, world) {
            Some(it)
                if it.map.is_none_or(|it| it == graph.map)
                    && it.flight(world).is_none()
                    && world.obstacle(target).is_none() =>
            {
                track.follow(
                    side,
                    graph.geometry.projection.flatten(it.position).truncate(),
                    now,
                );
            }
            _ => *track = Track::default(),
        }
    }

    #[inline]
    pub fn get(&self, target: Id, graph: GraphView) -> Option<Pos> {
        self.0.get(&(target, graph.map, graph.profile))?.landing
    }
}

impl Track {
    fn follow(&mut self, side: SideGraph, position: Vec2, now: f64) {
        self.samples.pop_back_if(|it| it.0 >= now);
        self.samples.push_back((now, position));
        while self
            .samples
            .get(1)
            .is_some_and(|it| now - it.0 >= MEASURED_OVER)
        {
            self.samples.pop_front();
        }
        let geometry = &side.graph.owner.geometry;
        let to_plane = |it: Vec2| geometry.to_plane.transform_point2(it);
        let (point, seconds) = (to_plane(position), (now - self.samples[0].0) as f32);
        let velocity = (point - to_plane(self.samples[0].1)) / seconds;
        let is_level = self
            .samples
            .iter()
            .all(|it| (to_plane(it.1).y - point.y).abs() < LEVEL);
        if is_level || !(..MAX_SPEED).contains(&velocity.length()) {
            self.landing = ledge_under(side, point);
            self.last = self.landing.or(geometry.tile_at(position));
            return;
        }
        // An average velocity lags behind by half of the time over which it is measured.
        let velocity = velocity - Vec2::Y * side.view.gravity * seconds / 2.0;
        let landing = side.surroundings().landing_of_throw(point, velocity);
        // Over a pit with no floor, the entity is expected to save itself.
        self.last = landing
            .map(|it| geometry.layout.tile_under(it.as_vec2(), geometry.origin))
            .or(self.last);
        self.landing = self.last;
    }
}

/// The tile on top of the ledge that holds an entity up, if the entity's middle hangs over the drop beside the ledge.
fn ledge_under(side: SideGraph, point: Vec2) -> Option<Pos> {
    let (shape, geometry) = (side.graph.shape(), &side.graph.owner.geometry);
    let own = point
        .is_finite()
        .then(|| geometry.layout.tile_under(point, geometry.origin))?;
    let aside = point.x - geometry.centre(own).x;
    // The middle of a tall entity lies in the row above its feet.
    let floor_under = |tile: Pos| {
        let mut rows = (0..3).map_while(|down| shape.shift(tile, IVec2::NEG_Y * down));
        rows.find(|&it| side.matter(it) != Matter::Open(None))
    };
    let beside = shape.shift(own, IVec2::X * aside.signum() as i32)?;
    if aside.abs() < LEVEL || floor_under(own).is_some() {
        return None;
    }
    shape.shift(floor_under(beside).filter(|&it| it != beside)?, IVec2::Y)
}
