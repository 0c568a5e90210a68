//! Sending many agents to one place.

use bevy::math::FloatOrd;
use bevy::prelude::*;

use super::{NavAgent, Steering};
use crate::plugin::navigation::{Navigation, id_of};
use crate::plugin::placements::Placements;
use crate::plugin::spawn_order::SpawnOrder;
use crate::plugin::{Destination, NavProfile};
use crate::steering::{Recruit, form_up};
use crate::world::{DiscSize, ProfileId};

/// Group orders.
pub trait SendGroup {
    /// Gives each of some agents a [`Destination`] on a place of its own round a world position.
    ///
    /// They keep their arrangement where there is room for it, closed up if they are far apart. They ask
    /// the same question until they are near, so they can share a search. Those who cannot get there go
    /// as close as they can. Each agent takes the position to be on its own map. Entities that are not agents are passed over.
    ///
    /// ```
    /// # use bevy::prelude::*;
    /// # use bevy_tilenav::prelude::*;
    /// # fn order(mut commands: Commands, selection: Vec<Entity>, click: Vec2) {
    /// commands.send_group(selection, click);
    /// # }
    /// ```
    #[doc(alias = "formation")]
    fn send_group(&mut self, agents: impl IntoIterator<Item = Entity>, to: Vec2);
}

impl SendGroup for Commands<'_, '_> {
    fn send_group(&mut self, agents: impl IntoIterator<Item = Entity>, to: Vec2) {
        self.run_system_cached_with(send, (Vec::from_iter(agents), to));
    }
}

fn send(
    In((mut group, to)): In<(Vec<Entity>, Vec2)>,
    agents: Query<(
        &NavAgent,
        Option<&NavProfile>,
        Option<&Steering>,
        &SpawnOrder,
    )>,
    (placements, navigation): (Placements, Res<Navigation>),
    mut commands: Commands,
) {
    let map_of = |entity: &Entity| agents.get(*entity).ok().map(|(agent, ..)| agent.0);
    group.retain(|entity| map_of(entity).is_some());
    group.sort_by_cached_key(|&it| {
        agents
            .get(it)
            .ok()
            .map(|(agent, .., order)| (agent.0, order.0))
    });
    group.dedup();
    for on_map in group.chunk_by(|a, b| map_of(a) == map_of(b)) {
        let recruit = |&entity: &Entity| {
            let (agent, profile, steering, _) = agents.get(entity).ok()?;
            let (map, world) = (id_of(agent.0), &navigation.runtime.world);
            let plain = ProfileId::from(profile.map_or("", NavProfile::name));
            let disc = steering.map(|it| DiscSize::new(it.disc().radius));
            let graph = world.placed(
                map,
                &ProfileId {
                    disc,
                    ..plain.clone()
                },
            );
            let graph = graph.or_else(|_| world.placed(map, &plain)).ok()?;
            let point =
                (graph.owner.geometry.to_plane).transform_point2(placements.locate(entity)?);
            Some((entity, Recruit { graph, point }))
        };
        let (entities, recruits): (Vec<_>, Vec<_>) = on_map.iter().filter_map(recruit).unzip();
        let (places, reach) = form_up(&recruits, to);
        // The point itself may be in a wall.
        let middle = places
            .iter()
            .flatten()
            .min_by_key(|it| FloatOrd(it.distance(to)));
        let rally = middle.map(|it| it.to_array()).zip(reach);
        let mut places = entities.into_iter().zip(places).peekable();
        for &entity in on_map {
            let place = places
                .next_if(|&(own, _)| own == entity)
                .and_then(|it| it.1);
            let mut destination = Destination::point(place.unwrap_or(to)).or_closest();
            destination.rally = place.and(rally);
            commands.entity(entity).try_insert(destination);
        }
    }
}
