//! Keeps everything that depends on the links between maps up to date with the edits.
//!
//! [`settle`] finds the cells on which links end, and logs each change to such a cell again at the link's other end. So a
//! reader of the change log does not need to know about links. The networks then read the log like any other reader.

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::floors::Floor;
use super::link_ends::Storey;
use super::openings::Opening;
use super::{Change, Effect, GraphView, ProfileId, Terrain, World};
use crate::grid::{Footprint, Id, IdMap, Place, Revision, block_corner};
use crate::search::{Landmarks, QUIET_CALLS};

/// The regions take this much work at once after an edit, so that `reaches` is still a look-up in the same frame.
const WORK_AT_ONCE: u64 = 2048;

type IdSet = IndexSet<Id, FxBuildHasher>;

/// What has happened since the links were last settled, and what the game has asked for.
#[derive(Debug, Default)]
pub(super) struct Pending {
    /// The maps that have been built anew, or whose spawned links or neighbouring floors have changed.
    pub maps: IdSet,
    /// The maps whose openings have changed.
    pub openings: IdSet,
    /// Whether a profile has got or lost its graph on some map.
    pub has_other_graphs: bool,
    /// Whether a linked map has loaded or unloaded tiles.
    pub has_streamed: bool,
    pub storeys: IdMap<Storey>,
    /// The profiles that agents have, besides the maps' own.
    pub used: Vec<ProfileId<'static>>,
}

/// Call this after every batch of edits. Until then, no index of the linked maps is used.
pub(super) fn settle(world: &mut World) {
    let is_reshaped =
        !world.pending.maps.is_empty() || std::mem::take(&mut world.pending.has_other_graphs);
    let is_quiet = world.pending.openings.is_empty() && !world.pending.has_streamed;
    if !is_reshaped && is_quiet && world.linkage.read == world.log.head() {
        return;
    }
    let edits = world.log.since(world.linkage.read).len();
    let were_linked = FxHashSet::from_iter(world.linkage.maps.iter().copied());
    for map in std::mem::take(&mut world.pending.maps) {
        find_link_ends(world, map);
    }
    for map in std::mem::take(&mut world.pending.openings) {
        follow_openings(world, map);
    }
    if is_reshaped {
        let linked = world.maps.values().flatten().filter(|it| it.is_linked());
        let linked = Vec::from_iter(linked.map(|it| it.id));
        // An entity that names no map may now be on a different map.
        world.placements += u64::from(linked != world.linkage.maps);
        world.linkage.maps = linked;
    }
    if !(were_linked.is_empty() && world.linkage.maps.is_empty()) {
        echo_changes(world, edits);
        let is_linked =
            |map| were_linked.contains(&map) || world.map(map).is_ok_and(|it| it.is_linked());
        let changes = world.log.since(world.linkage.read).iter();
        let changes = Vec::from_iter(changes.filter(|it| is_linked(it.place.map)).copied());
        tell_networks(world, &changes, is_reshaped);
    }
    world.linkage.read = world.log.head();
    world.pending.has_streamed = false;
    maintain_regions(world, WORK_AT_ONCE);
}

/// Recomputes all the link ends of a map.
fn find_link_ends(world: &mut World, id: Id) {
    let (storey, links) = (
        world.pending.storeys.get(&id).copied().unwrap_or_default(),
        &world.links,
    );
    let Some(Ok(map)) = world.maps.get_mut(&id) else {
        return;
    };
    let layout = map.spec.shape.layout();
    let tiles = links
        .exits(id)
        .iter()
        .map(|it| it.from.tile)
        .chain(links.arrivals(id).iter().map(|it| it.to.tile));
    map.ends.set_spawned(tiles.map(|it| layout.to_lattice(it)));
    let is_restacked = std::mem::replace(&mut map.ends.storey, storey) != storey;
    if is_restacked {
        log_link_ends(world, id, None, Effect::Dearer);
    }
    let Ok(map) = world.map(id) else { return };
    let floor = Floor::new(&world.maps, map);
    let blocks = Vec::from_iter(
        FxHashSet::from_iter(floor.corners())
            .into_iter()
            .map(|it| (it, floor.link_ends(it))),
    );
    if let Some(map) = world.map_mut(id) {
        map.ends.clear_stacked();
        blocks
            .into_iter()
            .for_each(|(corner, cells)| map.ends.set_stacked(corner, cells));
    }
    if is_restacked {
        log_link_ends(world, id, None, Effect::Cheaper);
    }
}

/// Logs a change to every cell of a map on which a link to another map may end. Logs it for all the map's graphs, or for the
/// one graph that `only` names.
pub(super) fn log_link_ends(world: &mut World, id: Id, only: Option<usize>, effect: Effect) {
    let Some(Ok(map)) = world.maps.get(&id) else {
        return;
    };
    for profile in map
        .built_profiles()
        .filter(|&it| only.is_none_or(|only| only == it))
    {
        for at in map.ends.cells(map.spec.profiles[profile].mobility()) {
            map.log_links(
                map.spec.shape.layout().to_offset(at).into(),
                effect,
                [profile],
                &mut world.log,
            );
        }
    }
}

/// Handles the tiles of a map that have become, or are no longer, stairs, ramps or open air.
fn follow_openings(world: &mut World, id: Id) {
    let changes = world
        .map_mut(id)
        .map(|it| std::mem::take(&mut it.ends.openings.changes));
    let mut blocks = IndexSet::<_, FxBuildHasher>::default();
    let Some(Ok(own)) = world.maps.get(&id) else {
        return;
    };
    let floor = Floor::new(&world.maps, own);
    let Storey { below, above, .. } = own.ends.storey;
    let near = [Some(id), below, above]
        .into_iter()
        .filter_map(|it| world.maps.get(&it?)?.as_ref().ok());
    let graphs = Vec::from_iter(near.flat_map(|map| map.built_profiles().map(move |it| (map, it))));
    for (at, kind, is_new) in changes.into_iter().flatten().filter(|_| own.is_linked()) {
        let effect = if is_new {
            Effect::Cheaper
        } else {
            Effect::Dearer
        };
        for &(map, profile) in &graphs {
            let mobility = map.spec.profiles[profile].mobility();
            if mobility.is_flying || kind != Opening::Air {
                for (_, end) in floor
                    .ends_of(at, kind, mobility.footprint)
                    .into_iter()
                    .filter(|it| it.0 == map.id)
                {
                    map.log_links(
                        map.spec.shape.layout().to_offset(end).into(),
                        effect,
                        [profile],
                        &mut world.log,
                    );
                }
            }
        }
        blocks.extend(
            floor
                .ends_of(at, kind, Footprint::ONE)
                .into_iter()
                .map(|(map, end)| (map, block_corner(end))),
        );
    }
    for (map, corner) in blocks {
        let cells = world
            .map(map)
            .map(|it| Floor::new(&world.maps, it).link_ends(corner));
        if let (Ok(cells), Some(map)) = (cells, world.map_mut(map)) {
            map.ends.set_stacked(corner, cells);
        }
    }
}

/// Logs each of the first `count` unread changes again, at the far ends of its tile's links.
fn echo_changes(world: &mut World, count: usize) {
    let mut echoes = IndexSet::<_, FxBuildHasher>::default();
    for change in &world.log.since(world.linkage.read)[..count] {
        let Some(map) = world
            .map(change.place.map)
            .ok()
            .filter(|it| it.is_linked() && change.effect != Effect::Rebuilt)
        else {
            continue;
        };
        let Some(spec) = map.spec.profiles.get(change.profile) else {
            continue;
        };
        let (layout, place) = (map.spec.shape.layout(), change.place);
        let at = layout.to_lattice(place.tile);
        let mut echo = |far: Place| {
            _ = echoes.insert((far, change.effect == Effect::Cheaper, spec.name.clone()))
        };
        if map.ends.has_spawned(at) {
            world
                .links
                .exits_at(place)
                .iter()
                .for_each(|it| echo(it.to));
            world
                .links
                .arrivals_at(place)
                .iter()
                .for_each(|it| echo(it.from));
        }
        if map.ends.may_have_stacked(at, spec.mobility()) {
            let partners = Floor::new(&world.maps, map)
                .partners(at, spec.mobility())
                .into_iter();
            partners.for_each(|(map, at)| {
                echo(Place {
                    map,
                    tile: layout.to_offset(at).into(),
                })
            });
        }
    }
    for (far, is_cheaper, profile) in echoes {
        if let Some(Ok(map)) = world.maps.get(&far.map) {
            let effect = if is_cheaper {
                Effect::Cheaper
            } else {
                Effect::Dearer
            };
            let named = map
                .built_profiles()
                .filter(|&it| map.spec.profiles[it].name == profile);
            map.log_links(far.tile, effect, named, &mut world.log);
        }
    }
}

/// The graphs of a profile on the linked maps.
fn graphs<'a>(
    world: &'a World,
    profile: &'a ProfileId,
) -> impl Iterator<Item = GraphView<'a>> + Clone {
    world
        .linkage
        .maps
        .iter()
        .filter_map(move |&map| world.graph(map, profile).ok())
}

fn terrain<'a>(world: &'a World, profile: &'a ProfileId<'a>) -> Option<Terrain<'a>> {
    Some(Terrain {
        world,
        graph: graphs(world, profile).next()?,
        profile,
    })
}

fn tell_networks(world: &mut World, changes: &[Change], is_reshaped: bool) {
    let mut networks = std::mem::take(&mut world.linkage.networks);
    let is_rebuilt = changes.iter().any(|it| it.effect == Effect::Rebuilt);
    let has_streamed = world.pending.has_streamed;
    if is_reshaped || is_rebuilt {
        let maps = world
            .linkage
            .maps
            .iter()
            .filter_map(|&it| world.map(it).ok());
        let names = maps.flat_map(|it| &it.spec.profiles).map(|it| ProfileId {
            name: it.name.clone().into(),
            disc: None,
        });
        let wanted =
            std::collections::BTreeSet::from_iter(names.chain(world.pending.used.iter().cloned()));
        networks.retain(|profile, _| wanted.contains(profile));
        wanted
            .into_iter()
            .for_each(|profile| _ = networks.entry(profile).or_default());
    }
    for (profile, network) in &mut networks {
        let graphs = graphs(world, profile);
        if is_rebuilt || (is_reshaped && !network.has_members(graphs.clone())) {
            network.reset(graphs.clone());
        }
        let Some(terrain) = terrain(world, profile) else {
            continue;
        };
        // Loading a chunk of solid rock adds cells without logging any change.
        if let (Some(landmarks), true) = (&mut network.landmarks, has_streamed) {
            graphs
                .clone()
                .for_each(|it| landmarks.grow(it.map, it.grid()));
        }
        for change in changes {
            match terrain.graph_of(change.place.map) {
                Ok(graph) if graph.profile == change.profile && !is_rebuilt => {
                    network.absorb(&terrain, graph, change)
                }
                _ => {}
            }
        }
        graphs
            .clone()
            .for_each(|graph| network.follow_regions(graph));
        network.grain = graphs
            .map(|it| it.grid().grain(world.links.cost_bits(it.map)))
            .min()
            .unwrap_or(0);
    }
    world.linkage.networks = networks;
    if !changes.is_empty() || is_reshaped {
        world.linkage.revision = Revision::next();
    }
    if is_rebuilt || has_streamed {
        world.linkage.numbering = Revision::next();
    }
}

/// Takes note of what upkeep has done to the regions of some maps.
pub(super) fn follow_regions(world: &mut World, maps: impl Iterator<Item = Id> + Clone) {
    let mut networks = std::mem::take(&mut world.linkage.networks);
    for (profile, network) in &mut networks {
        maps.clone()
            .filter_map(|it| world.graph(it, profile).ok())
            .for_each(|it| network.follow_regions(it));
    }
    world.linkage.networks = networks;
}

/// Returns the work done.
pub(super) fn maintain_regions(world: &mut World, budget: u64) -> u64 {
    let (mut networks, mut work) = (std::mem::take(&mut world.linkage.networks), 0);
    for (profile, network) in networks.iter_mut().filter(|it| !it.1.regions.is_ready()) {
        if let Some(terrain) = terrain(world, profile) {
            let navigator = |map| Some(terrain.graph_of(map).ok()?.navigator);
            work += network
                .regions
                .maintain(&terrain, navigator, budget.saturating_sub(work));
        }
    }
    world.linkage.networks = networks;
    work
}

/// Maintains the landmarks of the profiles that agents use. With `is_for_questions`, maintains instead the landmarks of the
/// profiles that only the game's questions use. Returns the work done.
pub(super) fn maintain_landmarks(world: &mut World, is_for_questions: bool, budget: u64) -> u64 {
    let mut work = 0;
    for profile in Vec::from_iter(world.linkage.networks.keys().cloned()) {
        let is_routed = profile == ProfileId::default() || world.pending.used.contains(&profile);
        let is_asked = !is_routed && graphs(world, &profile).any(|it| it.is_asked());
        let Some(network) = world.linkage.networks.get_mut(&profile) else {
            continue;
        };
        // Questions differ between the peers of a networked game, so agents must not use landmarks that were built for
        // questions.
        if std::mem::replace(&mut network.is_routed, is_routed) != is_routed
            && (is_routed || !is_asked)
        {
            network.landmarks = None;
        }
        if is_routed == is_for_questions || !(is_routed || is_asked) || !network.regions.is_ready()
        {
            continue;
        }
        network.calls_since_edit = network.calls_since_edit.saturating_add(1);
        let (is_quiet, mut landmarks) = (
            network.calls_since_edit > QUIET_CALLS,
            network.landmarks.take(),
        );
        if landmarks.is_none() {
            landmarks = Landmarks::linked(
                graphs(world, &profile).map(|it| (it.map, it.grid(), it.navigator.spare_memory())),
            );
        }
        if let Some((landmarks, terrain)) = landmarks.as_mut().zip(terrain(world, &profile)) {
            work += landmarks.maintain(&terrain, budget.saturating_sub(work), is_quiet);
        }
        world
            .linkage
            .networks
            .entry(profile)
            .and_modify(|it| it.landmarks = landmarks);
    }
    work
}
