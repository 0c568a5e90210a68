//! Maps that lie one above another, and which of them an entity is on.

use bevy::ecs::entity::EntityHashSet;
use bevy::prelude::*;

use crate::plugin::bevy_version::{OnInsert, OnRemove};
use crate::plugin::navigation::{Navigation, id_of};
use crate::plugin::spawn_order::SpawnOrder;

/// Stacks maps one above another, so that their [`stairs`](crate::NavMap::stairs), [`ramps`](crate::NavMap::ramp) and
/// [`air`](crate::NavMap::air) join them with no [`NavLink`](crate::NavLink). Put it on any entity.
///
/// A tile lies directly above the tile with the same coordinates on the floor below. Changing floors costs the same as a step
/// onto the arrival tile. The agent sends [`LinkEntered`](crate::LinkEntered) with this entity as the link, and keeps the same
/// height above the new floor as it had above the old floor.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_tilenav::prelude::*;
/// # fn example(mut commands: Commands, [cellar, hall, attic]: [Entity; 3]) {
/// commands.spawn(NavFloors::new([cellar, hall, attic]));
/// # }
/// ```
#[derive(Component, Clone, Debug, Default, PartialEq, Reflect)]
#[reflect(Component, Default)]
#[type_path = "bevy_tilenav"]
#[require(SpawnOrder)]
#[must_use]
#[doc(alias("z_levels", "storeys", "3d"))]
pub struct NavFloors {
    /// The maps, from the bottom up. Edit the list to add or remove a floor.
    #[entities]
    pub maps: Vec<Entity>,
    is_smooth: bool,
}

impl NavFloors {
    /// Stacks these maps, from the bottom up.
    pub fn new(maps: impl IntoIterator<Item = Entity>) -> Self {
        Self {
            maps: maps.into_iter().collect(),
            is_smooth: false,
        }
    }

    /// Makes agents glide to the next floor while they cross. By default an agent waits on the tile that it leaves, and then
    /// appears on the arrival tile.
    pub fn smooth(mut self) -> Self {
        self.is_smooth = true;
        self
    }

    pub(in crate::plugin) fn is_smooth(&self) -> bool {
        self.is_smooth
    }
}

/// Says which map an entity is on, for the agents and fields that have the entity as their target.
///
/// Agents, obstacles and tiles do not need this component, and a descendant of an agent is on that agent's map. Any other
/// entity is on the map that its `OnFloor` names. Without an `OnFloor`, it takes its map from the nearest ancestor that is a
/// map or has an `OnFloor`.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_tilenav::prelude::*;
/// # fn example(mut commands: Commands, cellar: Entity, place: Transform) {
/// commands.spawn((place, NavTag::new("ale"), OnFloor(cellar)));
/// # }
/// ```
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq, Reflect)]
#[component(immutable)]
#[reflect(Component)]
#[type_path = "bevy_tilenav"]
pub struct OnFloor(#[entities] pub Entity);

pub(super) fn register(app: &mut App) {
    fn note_move(entity: Entity, mut navigation: ResMut<Navigation>) {
        navigation.runtime.shared.targets.note_moved(id_of(entity));
    }
    app.register_type::<NavFloors>()
        .register_type::<OnFloor>()
        .add_observer(|on: OnInsert<OnFloor>, navigation: ResMut<Navigation>| {
            note_move(on.entity, navigation)
        })
        .add_observer(|on: OnRemove<OnFloor>, navigation: ResMut<Navigation>| {
            note_move(on.entity, navigation)
        });
}

/// Tells the core which maps are stacked, if that has changed.
pub(super) fn copy_floors(
    stacks: Query<(Entity, Ref<NavFloors>, &SpawnOrder)>,
    mut navigation: ResMut<Navigation>,
    mut known: Local<(Vec<Entity>, u64)>,
) {
    let stacks = Vec::from_iter(stacks.iter().sort::<&SpawnOrder>());
    let now = (
        Vec::from_iter(stacks.iter().map(|it| it.0)),
        navigation.runtime.world.placements(),
    );
    if std::mem::replace(&mut *known, now) == *known && !stacks.iter().any(|it| it.1.is_changed()) {
        return;
    }
    let (mut seen, mut lists) = (EntityHashSet::default(), Vec::new());
    for (stack, floors, _) in stacks {
        let maps = Vec::from_iter(
            floors
                .maps
                .iter()
                .copied()
                .filter(|&it| seen.insert(it))
                .map(id_of),
        );
        if maps.len() < floors.maps.len() {
            navigation
                .warn("a map is listed twice among the NavFloors, and counts only the first time");
        }
        let map = |id| navigation.runtime.world.map(id).ok();
        if maps.array_windows().any(|&[a, b]| {
            map(a)
                .zip(map(b))
                .is_some_and(|(a, b)| !a.is_aligned_with(b))
        }) {
            navigation.warn("two floors of a NavFloors have different tilemap types, so only a NavLink can join them");
        }
        lists.push((id_of(stack), maps));
    }
    navigation
        .runtime
        .world
        .set_stacks(lists.iter().map(|(stack, maps)| (*stack, maps.as_slice())));
}
