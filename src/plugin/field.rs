//! Flow fields that any number of agents share.

use bevy::ecs::entity::MapEntities;
use bevy::prelude::*;

use super::navigation::{Navigation, entity_of, id_of};
use super::spawn_order::SpawnOrder;
use super::{Destination, NavProfile};
use crate::planner::{FieldSpec, User};
use crate::world::ProfileId;

/// A flow field: the exact cost from every tile of a map to a destination. Put it on any entity, and send agents along it with
/// [`Destination::field`] or away with [`Destination::flee`]. The field also covers linked maps, so agents can follow it over
/// stairs.
///
/// The field is built and repaired within the frame budget, nearest tiles first. An agent waits while its tile is not up to
/// date. If all the field's agents flee or have a limit, the field covers only the area that they need. Add a [`NavProfile`] to
/// the same entity to build the field for that profile.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_tilenav::prelude::*;
/// # fn example(mut commands: Commands, map: Entity, creep: Entity) {
/// let to_base = commands.spawn(NavField::new(map, Destination::tile(9, 4))).id();
/// commands.entity(creep).insert(Destination::field(to_base));
/// # }
/// ```
#[derive(Component, Clone, Debug, PartialEq, Reflect)]
#[reflect(Component)]
#[type_path = "bevy_tilenav"]
#[require(SpawnOrder)]
#[doc(alias("flow_field", "flowfield", "dijkstra_map", "distance_field"))]
pub struct NavField {
    #[entities]
    map: Entity,
    #[entities]
    to: Destination,
    /// If this is not empty, these goals replace `to`.
    #[entities]
    #[reflect(default)]
    goals: Vec<ValuedGoal>,
}

#[derive(Clone, Debug, PartialEq, Reflect, MapEntities)]
struct ValuedGoal {
    #[entities]
    to: Destination,
    value: f32,
}

impl NavField {
    /// A field that leads to tiles, a point or an entity. It can also end beside them, within reach or in sight of them. Tiles
    /// and points are on `map`, unless the destination is [`on`](Destination::on) a linked map. A [`limit`](Destination::limit)
    /// applies to every agent on the field, and the field is then built only that far. The destination's other options are
    /// ignored, and log a warning.
    ///
    /// If a target entity moves, agents follow the old field until the new field is complete.
    pub fn new(map: Entity, to: impl Into<Destination>) -> Self {
        Self {
            map,
            to: to.into(),
            goals: Vec::new(),
        }
    }

    /// A field with several goals, each with its own starting value from -1,000,000 to 1,000,000. The field leads to the goal
    /// with the lowest sum of value and travel cost. Goals that no longer exist are skipped.
    ///
    /// ```
    /// # use bevy::prelude::*;
    /// # use bevy_tilenav::prelude::*;
    /// # let [map, gold, bread] = [Entity::PLACEHOLDER; 3];
    /// // Gold is worth a walk of 10 tiles more.
    /// NavField::with_values(map, [(Destination::entity(gold), -10.0), (Destination::entity(bread), 0.0)]);
    /// ```
    #[doc(alias = "desire_map")]
    pub fn with_values(
        map: Entity,
        goals: impl IntoIterator<Item = (impl Into<Destination>, f32)>,
    ) -> Self {
        let goals = goals.into_iter().map(|(to, value)| ValuedGoal {
            to: to.into(),
            value,
        });
        Self {
            goals: goals.collect(),
            ..Self::new(map, Destination::nearest([]))
        }
    }

    pub(super) fn destinations_mut(&mut self) -> impl Iterator<Item = &mut Destination> {
        (self.goals.iter_mut().map(|goal| &mut goal.to)).chain([&mut self.to])
    }

    /// The map that the field was made for.
    pub fn map(&self) -> Entity {
        self.map
    }
}

/// Tells the core which fields there are.
pub(super) fn copy_fields(
    fields: Query<(Entity, Ref<NavField>, Option<&NavProfile>, &SpawnOrder)>,
    mut navigation: ResMut<Navigation>,
) {
    navigation
        .runtime
        .fields
        .retain(|field| fields.contains(entity_of(field)));
    let known = &navigation.runtime.fields;
    let changed = fields.iter().filter(|(entity, field, profile, _)| {
        let name = profile.map_or("", NavProfile::name);
        field.is_changed()
            || known
                .spec(id_of(*entity))
                .is_none_or(|it| it.profile.name != name)
    });
    let mut changed = Vec::from_iter(changed);
    changed.sort_unstable_by_key(|&(.., order)| order);
    for (entity, field, profile, _) in changed {
        let goals = field
            .goals
            .iter()
            .map(|goal| (goal.to.to_order(), goal.value));
        let only = field.goals.is_empty().then(|| (field.to.to_order(), 0.0));
        let orders = Vec::from_iter(goals.chain(only));
        let warnings = orders
            .iter()
            .flat_map(|(order, _)| User::NavField.warnings(order.given));
        warnings.for_each(|it| navigation.warn(it));
        let profile = ProfileId {
            name: profile.map(NavProfile::to_name).unwrap_or_default(),
            disc: None,
        };
        navigation.runtime.fields.set(
            id_of(entity),
            FieldSpec {
                map: id_of(field.map),
                profile,
                orders,
            },
        );
    }
}
