//! Links between any two tiles.

use std::collections::BTreeMap;
use std::sync::Arc;

use bevy::ecs::entity::EntityHashMap;
use bevy::ecs::entity_disabling::Disabled;
use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;

use super::profile::warn_of_unknown;
use super::{NavGraph, TileCaches};
use crate::grid::{Pos, Shape, TileCost};
use crate::plugin::bevy_version::{OnAdd, OnRemove};
use crate::plugin::changed::{Watched, scan};
use crate::plugin::navigation::{Navigation, id_of, pos_of};
use crate::plugin::spawn_order::SpawnOrder;
use crate::world::{Link, Place, World};

/// Joins two tiles, as a portal or a ladder does. The link exists as long as an entity has this component.
///
/// An agent sends [`LinkEntered`](crate::LinkEntered), waits for the time that the link's cost takes at its speed, and appears
/// at the far end. Walls do not block a link, but the far tile must be open.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_ecs_tilemap::prelude::*;
/// # use bevy_tilenav::prelude::*;
/// # fn example(mut commands: Commands, map: Entity) {
/// commands.spawn(NavLink::new(map, TilePos::new(0, 0), TilePos::new(9, 4)).cost(3.0).one_way());
/// # }
/// ```
#[derive(Component, Clone, Debug, PartialEq, Reflect)]
#[reflect(Component)]
#[type_path = "bevy_tilenav"]
#[must_use]
#[require(SpawnOrder)]
#[doc(alias("portal", "teleport", "off_mesh_link", "stairs", "ladder"))]
pub struct NavLink {
    #[entities]
    map: Entity,
    from: Pos,
    #[entities]
    far_map: Entity,
    to: Pos,
    cost: f32,
    one_way: bool,
    only_for: Vec<String>,
}

impl NavLink {
    /// Joins two tiles of a map both ways, at a cost of 1.
    pub fn new(map: Entity, from: TilePos, to: TilePos) -> Self {
        Self::between((map, from), (map, to))
    }

    /// Joins tiles of two maps both ways, at a cost of 1, as stairs do. An agent that crosses is
    /// moved, and its [`NavAgent`](crate::NavAgent) is changed.
    ///
    /// Routes, ranges, fields and choices among entities then cover both maps. For floors that lie one above another,
    /// [`NavFloors`](crate::NavFloors) needs no link for each staircase.
    pub fn between((map, from): (Entity, TilePos), (far_map, to): (Entity, TilePos)) -> Self {
        Self {
            map,
            far_map,
            from: pos_of(from),
            to: pos_of(to),
            cost: 1.0,
            one_way: false,
            only_for: Vec::new(),
        }
    }

    /// Sets the whole cost of a crossing, from 0.05 to 1000. The far tile adds nothing.
    pub fn cost(self, cost: f32) -> Self {
        Self { cost, ..self }
    }

    /// Makes the link usable only from its first tile to its second.
    pub fn one_way(self) -> Self {
        Self {
            one_way: true,
            ..self
        }
    }

    /// Restricts the link to this profile. Call it again to allow more profiles.
    pub fn only_for(mut self, profile: impl Into<String>) -> Self {
        self.only_for.push(profile.into());
        self
    }

    /// Its ends that are on a map.
    pub(crate) fn ends_on(&mut self, map: Entity) -> impl Iterator<Item = &mut Pos> {
        let ends = [(self.map, &mut self.from), (self.far_map, &mut self.to)].into_iter();
        ends.filter_map(move |(on, end)| (on == map).then_some(end))
    }

    /// The link in each direction that it allows. Empty if its cost is out of range.
    fn ways(&self, entity: Entity, serial: u64) -> impl Iterator<Item = Link> {
        let [near, far] =
            [(self.map, self.from), (self.far_map, self.to)].map(|(map, tile)| Place {
                map: id_of(map),
                tile,
            });
        let cost = TileCost::new(self.cost).ok();
        let only_for = Arc::<[String]>::from(self.only_for.as_slice());
        let ways = [(near, far), (far, near)]
            .into_iter()
            .take(if self.one_way { 1 } else { 2 });
        ways.filter_map(move |(from, to)| {
            Some(Link {
                from,
                to,
                cost: cost?,
                pace: cost?,
                id: id_of(entity),
                serial,
                only_for: only_for.clone(),
                trajectory: None,
            })
        })
    }

    /// What is wrong with its cost, or with its ends that are on `map`.
    fn problem(&self, map: Entity, shape: &Shape) -> Option<String> {
        let mut ends = [(self.map, self.from), (self.far_map, self.to)].into_iter();
        match ends.find(|&(on, end)| on == map && !shape.is_in_bounds(end)) {
            Some((_, end)) => Some(format!("tile {end} is off the map")),
            None => TileCost::new(self.cost)
                .err()
                .map(|error| error.to_string()),
        }
    }
}

pub(super) fn register(app: &mut App) {
    app.init_resource::<KnownLinks>()
        .add_observer(note_removal)
        .add_observer(note_disabling);
}

/// The links as the core has them.
#[derive(Resource, Default)]
pub(super) struct KnownLinks {
    links: EntityHashMap<(NavLink, u64)>,
    /// The links to check again. Observers record removals here, because `RemovedComponents` would forget them between the runs
    /// of a fixed schedule.
    changed: Vec<Entity>,
    /// By link and map: why the link is ignored.
    problems: BTreeMap<Entity, BTreeMap<Entity, String>>,
}

impl KnownLinks {
    /// Takes note of what has become of some links, and tells the core.
    fn copy(
        &mut self,
        changed: &[Entity],
        links: &Query<(&NavLink, &SpawnOrder)>,
        world: &mut World,
    ) {
        let (mut old, mut new) = (Vec::new(), Vec::new());
        for &entity in changed {
            let now = links
                .get(entity)
                .ok()
                .map(|(link, order)| (link.clone(), order.0));
            let before = match &now {
                Some(link) => self.links.insert(entity, link.clone()),
                None => self.links.remove(&entity),
            };
            old.extend(
                before
                    .iter()
                    .flat_map(|(link, serial)| link.ways(entity, *serial)),
            );
            new.extend(
                now.iter()
                    .flat_map(|(link, serial)| link.ways(entity, *serial)),
            );
        }
        world.update_links(old, new);
    }

    /// Works out anew what is wrong with some links.
    fn check(&mut self, changed: &[Entity], navigation: &Navigation) {
        for &entity in changed {
            self.problems.remove(&entity);
            let Some((link, _)) = self.links.get(&entity) else {
                continue;
            };
            for on in [link.map, link.far_map] {
                let Ok(map) = navigation.runtime.world.map(id_of(on)) else {
                    continue;
                };
                warn_of_unknown(navigation, map, &link.only_for);
                if let Some(cause) = link.problem(on, &map.spec.shape) {
                    let problem = format!("link {entity} is ignored: {cause}");
                    self.problems.entry(entity).or_default().insert(on, problem);
                }
            }
        }
    }
}

/// Also for a link that is enabled again, since it may have been written to meanwhile.
fn note_removal(
    removed: OnRemove<(NavLink, Disabled)>,
    links: Query<(), (With<NavLink>, Allow<Disabled>)>,
    mut known: ResMut<KnownLinks>,
) {
    if links.contains(removed.entity) {
        known.changed.push(removed.entity);
    }
}

fn note_disabling(added: OnAdd<Disabled>, mut known: ResMut<KnownLinks>) {
    if known.links.contains_key(&added.entity) {
        known.changed.push(added.entity);
    }
}

/// Gives the core the links that have changed, and notes what is wrong with them.
pub(super) fn copy_links(
    (watched, links): (Watched<NavLink, NavLink>, Query<(&NavLink, &SpawnOrder)>),
    mut known: ResMut<KnownLinks>,
    mut graphs: Query<(Entity, &mut NavGraph)>,
    caches: Res<TileCaches>,
    mut navigation: ResMut<Navigation>,
) {
    let mut changed = std::mem::take(&mut known.changed);
    scan(&watched, None, &mut changed);
    changed.sort();
    changed.dedup();
    known.copy(&changed, &links, &mut navigation.runtime.world);
    if known.links.len() != links.count() {
        // The game has a disabling component of its own, which no observer hears of.
        let all = watched.iter().map(|(entity, _)| entity);
        changed.extend(all.chain(known.links.keys().copied()));
        changed.sort();
        changed.dedup();
        known.copy(&changed, &links, &mut navigation.runtime.world);
    }

    let is_new = |map| caches.0.get(&map).is_some_and(|cache| cache.is_new());
    if caches.0.values().any(|cache| cache.is_new()) {
        let links = known.links.iter();
        let on_new_maps = links.filter(|(_, (link, _))| is_new(link.map) || is_new(link.far_map));
        changed.extend(on_new_maps.map(|(&entity, _)| entity));
    }
    if changed.is_empty() {
        return;
    }
    known.check(&changed, &navigation);
    let mut problems = BTreeMap::<Entity, Vec<String>>::new();
    for (&map, problem) in known.problems.values().flatten() {
        if navigation.runtime.world.map(id_of(map)).is_ok() {
            problems.entry(map).or_default().push(problem.clone());
        }
    }
    for (map, mut graph) in &mut graphs {
        let shown = &mut graph.bypass_change_detection().link_problems;
        let now = problems.remove(&map).unwrap_or_default();
        if let (true, Some(problem)) = (shown.is_empty(), now.first()) {
            warn!("{problem} (NavGraph::problems lists any others)");
        }
        *shown = now;
    }
}
