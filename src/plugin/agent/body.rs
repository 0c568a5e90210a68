//! Agents that take up their tiles, and their places in each map's crowd.

use bevy::ecs::entity::EntityHashMap;
use bevy::ecs::entity_disabling::Disabled;
use bevy::prelude::*;

use super::footing::start_tile;
use super::state::{Journey, JourneyItem};
use super::{FollowPath, NavAgent, NavStatus};
use crate::crowd::{Build, Crowd, Maps, MemberId};
use crate::grid::{Footprint, Pos};
use crate::plugin::NavProfile;
use crate::plugin::map::{Epoch, Graphs, Live};

/// Makes an agent take up its tile. No two that have one are ever on one tile, swap places or cross.
///
/// They wait, step aside and back out of corridors for each other, and idle ones make way and then
/// go back. One that is spawned or teleported onto a taken tile is put on the nearest free one.
///
/// Without [`FollowPath`] it takes up whichever tile the game moves it to, and the others go round.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq, Reflect)]
#[component(immutable)]
#[reflect(Component, Default)]
#[type_path = "bevy_tilenav"]
#[require(Seat)]
pub enum NavBody {
    /// It makes way when asked, unless it is wide or its speed is zero.
    #[default]
    Yielding,
    /// It moves only for its own destination. The others plan round it.
    Immovable,
}

/// Whether agents with a [`NavBody`] move freely, which is the default, or a step at a time.
#[derive(Resource, Clone, Debug, Default, PartialEq, Eq, Reflect)]
#[reflect(Resource, Default)]
#[type_path = "bevy_tilenav"]
pub struct NavCrowd {
    pub(super) turn_based: bool,
    pub(super) steps_due: u32,
    pub(super) in_motion: bool,
}

impl NavCrowd {
    /// They move only when [`step`](Self::step) is called.
    pub fn turn_based() -> Self {
        Self {
            turn_based: true,
            ..default()
        }
    }

    /// Lets each take one step at its own speed, or wait, once the last step is over.
    pub fn step(&mut self) {
        self.steps_due += u32::from(self.turn_based);
    }

    /// Whether every step that was asked for is over.
    pub fn is_still(&self) -> bool {
        self.steps_due == 0 && !self.in_motion
    }
}

/// An agent's place in a crowd.
#[derive(Component, Debug, Default)]
pub(crate) struct Seat {
    pub(crate) taken: Option<(Entity, MemberId)>,
    /// The tile that it holds, from which its paths start.
    pub(super) tile: Option<Pos>,
    /// The translation last written or accepted. Any other means that the game has moved it.
    pub(super) written: Vec2,
}

#[derive(Debug)]
pub(crate) struct Throng {
    pub crowd: Crowd,
    pub entities: std::collections::BTreeMap<MemberId, Entity>,
    /// Of each profile. A crowd is no good once they, or the map's shape, have changed.
    footprints: Vec<Footprint>,
}

impl Throng {
    pub(super) fn suits(&self, maps: &Maps) -> bool {
        let grids = || maps.iter().map(|navigator| navigator.grid());
        grids()
            .map(|grid| grid.footprint())
            .eq(self.footprints.iter().copied())
            && grids().all(|grid| grid.shape() == self.crowd.shape())
    }
}

/// By map.
#[derive(Resource, Debug, Default)]
pub(crate) struct Crowds(pub EntityHashMap<Throng>);

impl Crowds {
    fn vacate(&mut self, seat: &mut Seat) {
        seat.tile = None;
        if let Some((map, id)) = seat.taken.take()
            && let Some(throng) = self.0.get_mut(&map)
        {
            throng.crowd.leave(id);
            throng.entities.remove(&id);
        }
    }
}

impl JourneyItem<'_, '_> {
    /// Whether the game may be animating a crossing, and so moving the agent freely. That lasts
    /// until it has its speed back or, on the way to another map, until it is there.
    pub fn is_animated(&self, speed: f32) -> bool {
        let is_leaving = || self.state.passage.is_some() && self.path.next().is_none();
        self.state.crossing.is_some() && (speed <= 0.0 || is_leaving())
    }
}

type Seats<'w, 's> = Query<'w, 's, (&'static mut Seat, Option<Journey>), Allow<Disabled>>;

fn unseat(entity: Entity, mut seats: Seats, mut crowds: ResMut<Crowds>) {
    if let Ok((mut seat, journey)) = seats.get_mut(entity) {
        let was_seated = seat.taken.is_some();
        crowds.vacate(&mut seat);
        if let Some(mut journey) = journey.filter(|journey| was_seated && journey.status.has_path())
        {
            journey.replan();
        }
    }
}

pub(super) fn note_removal(
    on: On<Remove, (Seat, NavBody, NavAgent, NavProfile, FollowPath)>,
    seats: Seats,
    crowds: ResMut<Crowds>,
) {
    unseat(on.entity, seats, crowds);
}

pub(super) fn note_insertion(
    on: On<Insert, (NavBody, NavAgent, NavProfile, Disabled)>,
    seats: Seats,
    crowds: ResMut<Crowds>,
) {
    unseat(on.entity, seats, crowds);
}

pub(super) fn note_follower(on: On<Add, FollowPath>, seats: Seats, crowds: ResMut<Crowds>) {
    unseat(on.entity, seats, crowds);
}

/// An agent for which there was no room tries again on one run in this many.
const RETRY_EVERY: u32 = 8;

/// Finds places for agents that are new, or that the game has moved.
pub(super) fn seat_bodies(
    mut bodies: Query<(
        Journey,
        &mut Seat,
        &mut Transform,
        (&NavBody, &NavAgent, Option<&NavProfile>),
        Option<&FollowPath>,
    )>,
    graphs: Graphs,
    mut crowds: ResMut<Crowds>,
    (epoch, mut seen, mut runs): (Res<Epoch>, Local<u64>, Local<u32>),
) {
    let is_calm = std::mem::replace(&mut *seen, epoch.number) == epoch.number;
    *runs = runs.wrapping_add(1);
    if !is_calm {
        crowds
            .0
            .retain(|&map, throng| throng.suits(&graphs.navigators(map)));
        for (_, mut seat, ..) in &mut bodies {
            if seat
                .taken
                .is_some_and(|(map, _)| !crowds.0.contains_key(&map))
            {
                *seat = Seat::default();
            }
        }
    }
    // Those who have been moved leave first, so that two can trade places.
    let mut standing = Vec::new();
    for (journey, mut seat, transform, (_, agent, profile), speed) in &mut bodies {
        let follows = speed.is_some();
        let is_moved = seat.written != transform.translation.xy();
        let is_due = match seat.taken {
            Some(_) => is_moved || (!is_calm && !journey.status.has_path()),
            None => {
                is_moved
                    || !is_calm
                    || !follows
                    || *journey.status != NavStatus::Blocked
                    || runs.is_multiple_of(RETRY_EVERY)
            }
        };
        let is_due = is_due && !speed.is_some_and(|follow| journey.is_animated(follow.speed));
        let Some(Ok(map)) = is_due.then(|| graphs.placed((agent.0, profile))) else {
            continue;
        };
        seat.written = transform.translation.xy();
        let under = map.geometry.tile_under(
            map.geometry
                .to_plane
                .transform_point2(journey.state.world(&transform)),
        );
        let member = seat
            .taken
            .and_then(|(map, id)| Some(crowds.0.get(&map)?.crowd.member(id)));
        let node = under.map(|tile| map.grid().shape().node_inside(tile));
        let is_in_place = member.is_some_and(|member| match member.motion {
            Some(motion) => {
                !is_moved
                    || node == Some(motion.from)
                    || (node == Some(motion.to) && motion.dir.is_some())
            }
            None => node == Some(member.at),
        });
        if !is_in_place {
            crowds.vacate(&mut seat);
            standing.push(journey.entity);
        }
    }
    // Those who will not move choose first.
    standing.sort_by_key(|&entity| {
        bodies
            .get(entity)
            .map(|(.., (body, ..), speed)| speed.is_some() && *body == NavBody::Yielding)
            .ok()
    });
    for entity in standing {
        if let Ok((mut journey, mut seat, mut transform, (body, agent, profile), speed)) =
            bodies.get_mut(entity)
            && let Ok(map) = graphs.placed((agent.0, profile))
        {
            let follows = speed.is_some();
            let build = Build {
                profile: map.profile,
                immovable: !follows || *body == NavBody::Immovable,
            };
            seat.taken = join(
                &mut journey,
                &mut transform,
                (map, agent.0),
                build,
                follows,
                &graphs,
                &mut crowds,
            )
            .map(|id| (agent.0, id));
            seat.tile = seat
                .taken
                .filter(|_| follows)
                .and_then(|(map, id)| Some(crowds.0.get(&map)?.crowd.tile(id)));
            seat.written = transform.translation.xy();
        }
    }
}

fn join(
    journey: &mut JourneyItem,
    transform: &mut Mut<Transform>,
    (map, map_entity): (Live, Entity),
    build: Build,
    follows: bool,
    graphs: &Graphs,
    crowds: &mut Crowds,
) -> Option<MemberId> {
    let (maps, tile) = (
        graphs.navigators(map_entity),
        start_tile(map, journey.point(transform, map.geometry))?,
    );
    let throng = crowds.0.entry(map_entity).or_insert_with(|| Throng {
        crowd: Crowd::new(map.grid()),
        entities: default(),
        footprints: maps
            .iter()
            .map(|navigator| navigator.grid().footprint())
            .collect(),
    });
    if !follows && !throng.crowd.has_room(map.grid(), tile) {
        return None;
    }
    let id = throng.crowd.join(&maps, tile, build)?;
    throng.entities.insert(id, journey.entity);
    if follows {
        let translation = journey
            .state
            .translation(map.geometry.centre(throng.crowd.tile(id)), map.geometry);
        if translation.is_finite() {
            transform.translation = translation.extend(transform.translation.z);
        }
        journey.pace.leg = None;
        if journey.status.has_path() {
            journey.replan();
        }
    }
    Some(id)
}
