//! Orders for many agents at once.

use bevy::prelude::*;

use super::{FollowPath, NavAgent, NavStatus, Steering};
use crate::grid::Pos;
use crate::places::{Recruit, form_up};
use crate::plugin::destination::Aim;
use crate::plugin::navigation::{Navigation, id_of};
use crate::plugin::placements::Placements;
use crate::plugin::spawn_order::SpawnOrder;
use crate::plugin::{Destination, NavProfile};
use crate::world::{DiscSize, GraphView, ProfileId};

/// A group shares one search if its goal is this many steps beyond the extent of its formation.
const LEAST_SHARED_WAY: f32 = 16.0;

/// A second order within this many steps of the first counts as the same order, since a player cannot click the same pixel
/// twice.
const SAME_POINT: f32 = 0.5;

/// An agent that has arrived within this many steps of its formation is as close as the other agents allow.
const IN_PLACE: f32 = 2.0;

/// Group orders.
pub trait SendGroup {
    /// Sends some agents to a world position, or to any other [`Destination`].
    ///
    /// For a point, a tile or waypoints, each agent gets its own place. The group keeps its arrangement if the agents are close
    /// together and there is room. Otherwise they fill the ground around the point. Repeating the same order moves no agent.
    /// Agents that cannot get there go as close as they can. For any other destination, each agent gets a copy.
    ///
    /// Each agent looks for the position on its own map, unless the destination names a map with [`on`](Destination::on).
    /// Entities that are not agents are skipped.
    ///
    /// ```
    /// # use bevy::prelude::*;
    /// # use bevy_tilenav::prelude::*;
    /// # fn order(mut commands: Commands, selection: Vec<Entity>, click: Vec2) {
    /// commands.send_group(selection, click);
    /// # }
    /// ```
    #[doc(alias = "formation")]
    fn send_group(&mut self, agents: impl IntoIterator<Item = Entity>, to: impl Into<Destination>);

    /// As [`send_group`](Self::send_group), but each agent first carries out the orders that it has.
    /// [`Destination::then`] says when an order ends.
    ///
    /// ```
    /// # use bevy::prelude::*;
    /// # use bevy_tilenav::prelude::*;
    /// # fn shift_click(mut commands: Commands, selection: Vec<Entity>, click: Vec2) {
    /// commands.queue_group(selection, click);
    /// # }
    /// ```
    #[doc(alias("append", "shift_click"))]
    fn queue_group(&mut self, agents: impl IntoIterator<Item = Entity>, to: impl Into<Destination>);
}

impl SendGroup for Commands<'_, '_> {
    fn send_group(&mut self, agents: impl IntoIterator<Item = Entity>, to: impl Into<Destination>) {
        self.run_system_cached_with(send, (Vec::from_iter(agents), to.into(), false));
    }

    fn queue_group(
        &mut self,
        agents: impl IntoIterator<Item = Entity>,
        to: impl Into<Destination>,
    ) {
        self.run_system_cached_with(send, (Vec::from_iter(agents), to.into(), true));
    }
}

/// An agent of a group, while its orders are being worked out.
struct Member<'a> {
    entity: Entity,
    order: u64,
    /// The map that the agent will be on when its orders so far have ended.
    map: Entity,
    profile: ProfileId<'a>,
    speed: f32,
    /// The agent's existing orders, which may be unfinished or finished, and its status.
    old: Option<(&'a Destination, NavStatus)>,
    /// The agent's world position when its orders so far have ended.
    start: Option<Vec2>,
    new: Option<Destination>,
}

impl Member<'_> {
    fn append(&mut self, order: Destination) {
        self.new = Some(match self.new.take() {
            Some(first) => first.then(order),
            None => order,
        });
    }
}

fn send(
    In((mut group, to, is_queued)): In<(Vec<Entity>, Destination, bool)>,
    agents: Query<(
        (&NavAgent, &SpawnOrder, Option<&NavProfile>),
        (Option<&Steering>, Option<&FollowPath>),
        (Option<&Destination>, &NavStatus),
    )>,
    (placements, navigation): (Placements, Res<Navigation>),
    mut commands: Commands,
) {
    group.sort_by_cached_key(|&it| agents.get(it).ok().map(|((_, order, _), ..)| order.0));
    group.dedup();
    let projection_of = |map| navigation.runtime.world.projection(id_of(map));
    let mut members = Vec::from_iter(group.into_iter().filter_map(|entity| {
        let ((agent, order, profile), (steering, follow), (old, &status)) =
            agents.get(entity).ok()?;
        let disc = steering.map(Steering::disc);
        // While observers of an order's end run, the finished order is still on the agent.
        let earlier = old.filter(|_| is_queued).and_then(|it| {
            if status.ends(it) {
                it.rest()
            } else {
                Some(it.clone())
            }
        });
        Some(Member {
            entity,
            order: order.0,
            map: agent.0,
            profile: ProfileId {
                name: profile.map_or("", NavProfile::name).into(),
                disc: disc.map(|it| DiscSize::new(it.radius)),
            },
            speed: disc
                .map(|it| it.speed)
                .or(follow.map(|it| it.speed))
                .unwrap_or(0.0),
            old: old.zip(Some(status)),
            start: earlier
                .as_ref()
                .and_then(|it| it.last_point(projection_of(agent.0)))
                .or_else(|| {
                    Some(
                        projection_of(agent.0)
                            .flatten(placements.locate(entity)?)
                            .truncate(),
                    )
                }),
            new: earlier,
        })
    }));
    let speeds = members.iter().map(|it| it.speed).filter(|&it| it > 0.0);
    let slowest = speeds.fold(f32::MAX, f32::min);
    for mut order in to.into_list() {
        order.pace = order.pace.and(Some(slowest));
        // Agents that are sent to one floor from several floors share the places on that floor.
        members
            .iter_mut()
            .for_each(|it| it.map = order.map.unwrap_or(it.map));
        members.sort_by_key(|it| (it.map, it.order));
        for on_map in members.chunk_by_mut(|a, b| a.map == b.map) {
            give(on_map, &order, &navigation);
        }
    }
    let orders = members
        .into_iter()
        .filter_map(|it| Some((it.entity, it.new?)));
    commands.try_insert_batch(Vec::from_iter(orders));
}

/// Appends an order to each member's orders. All the members are on one map.
fn give(members: &mut [Member], order: &Destination, navigation: &Navigation) {
    let (world, map) = (&navigation.runtime.world, id_of(members[0].map));
    let graph_of = |it: &Member| {
        let plain = || world.placed(map, &it.profile.name.as_ref().into());
        world.placed(map, &it.profile).or_else(|_| plain()).ok()
    };
    let graphs = Vec::from_iter(members.iter().map(graph_of));
    let any = graphs
        .iter()
        .flatten()
        .next()
        .filter(|_| order.ends_on_target());
    let mut order = order.clone();
    if let Some(point) = any.and_then(|it| order.flat_point(it.geometry.projection)) {
        order.aim = Aim::Point(point.into());
    }
    match (order.aim, any, order.goal.targets.as_slice()) {
        (Aim::Point(point), Some(&any), _) => {
            return gather(members, &graphs, any, &order, point.into());
        }
        (Aim::Nearest, Some(&any), &[tile]) => {
            return gather(
                members,
                &graphs,
                any,
                &order,
                any.owner.geometry.world(tile),
            );
        }
        (Aim::Waypoints { .. }, Some(any), waypoints) => {
            let mut orders = vec![order.clone().or_closest(); members.len()];
            for (nth, &tile) in waypoints.iter().enumerate() {
                let places = place(members, &graphs, &order, any.owner.geometry.world(tile));
                for (own, place) in orders.iter_mut().zip(places) {
                    own.goal.targets[nth] = place.unwrap_or(tile);
                }
            }
            return members
                .iter_mut()
                .zip(orders)
                .for_each(|(it, order)| it.append(order));
        }
        (Aim::Point(_) | Aim::Point3(_), None, _) if order.ends_on_target() => {
            order = order.or_closest()
        }
        _ => {}
    }
    members.iter_mut().for_each(|it| it.append(order.clone()));
}

/// Gives each member a place around a world position. The place becomes the member's `start`.
fn place(
    members: &mut [Member],
    graphs: &[Option<GraphView>],
    order: &Destination,
    to: Vec2,
) -> Vec<Option<Pos>> {
    let mut places = vec![None; members.len()];
    let ready = members
        .iter()
        .zip(graphs)
        .enumerate()
        .filter_map(|(nth, (member, graph))| {
            let graph = (*graph)?;
            let recruit = Recruit {
                grid: graph.grid(),
                profile: graph.profile,
                point: graph.geometry.to_plane.transform_point2(member.start?),
            };
            Some(((nth, graph), recruit))
        });
    let (ready, recruits): (Vec<_>, Vec<_>) = ready.unzip();
    let [(_, any), _, ..] = ready[..] else {
        return places;
    };
    let goal = any.owner.geometry.to_plane.transform_point2(to);
    let is_forbidden = |node| !order.goal.terms.allow_stop(|| any.shape().pos(node));
    for ((nth, graph), node) in ready
        .into_iter()
        .zip(form_up(&recruits, goal, is_forbidden))
    {
        places[nth] = node.map(|it| any.shape().pos(it));
        members[nth].start = places[nth].map(|it| graph.geometry.world(it)).or(Some(to));
    }
    places
}

/// Sends members to places round a world position.
fn gather(
    members: &mut [Member],
    graphs: &[Option<GraphView>],
    any: GraphView,
    order: &Destination,
    to: Vec2,
) {
    let steps = |a: Vec2, b: Vec2| any.geometry.to_plane.transform_vector2(a - b).length();
    let size = members.len() as u32;
    let repeated = |member: &Member| {
        let (old, status) = member.old.filter(|_| member.new.is_none())?;
        let (Aim::Point(place), Some(group)) = (old.aim, old.group) else {
            return None;
        };
        let is_same =
            group.1 == size && steps(group.0.into(), to) <= SAME_POINT && old.map == order.map;
        let is_open = old.goal.terms == order.goal.terms && !matches!(status, NavStatus::Failed(_));
        (is_same && is_open).then_some((Vec2::from(place), Vec2::from(group.0)))
    };
    let middle = members.iter().filter_map(|it| it.start).sum::<Vec2>() / size as f32;
    let old_places = members.iter().map(repeated).collect::<Option<Vec<_>>>();
    let is_repeated = old_places.is_some();
    let (places, to) = match old_places {
        Some(old) => (Vec::from_iter(old.iter().map(|it| Some(it.0))), old[0].1),
        None => {
            let tiles = place(members, graphs, order, to);
            let places = tiles
                .iter()
                .zip(&*members)
                .map(|(tile, it)| tile.and(it.start));
            (places.collect(), to)
        }
    };
    let distances = places
        .iter()
        .flatten()
        .map(|&it| (steps(it, to).to_bits(), it));
    let reach = distances
        .clone()
        .map(|it| f32::from_bits(it.0))
        .fold(0.0, f32::max);
    // The point itself may be in a wall.
    let centre = distances.min_by_key(|it| it.0).map(|it| it.1);
    let is_far = steps(middle, to) > 2.0 * reach + LEAST_SHARED_WAY;
    for (member, place) in members.iter_mut().zip(places) {
        let has_arrived = member.old.is_some_and(|it| it.1 == NavStatus::Arrived);
        let is_in_place = member
            .start
            .is_some_and(|at| steps(at, to) < reach + IN_PLACE);
        if is_repeated && has_arrived && is_in_place {
            continue;
        }
        let mut own = order.clone().or_closest();
        own.aim = Aim::Point(place.unwrap_or(to).into());
        own.goal.targets.clear();
        own.group = Some((to.into(), size));
        if is_far && place.is_some() {
            own.rally = centre.map(|it| (it.into(), reach.ceil() as u32 + 2));
        }
        member.start = place.or(Some(to));
        member.append(own);
    }
}
