//! Moving maps and crowds turn by turn.

use bevy::prelude::*;

use crate::agent::{TurnRule, TurnScope};
use crate::plugin::navigation::{Navigation, entity_of, id_of};
use crate::plugin::spawn_order::SpawnOrder;

/// Makes a map turn-based. Put it on the entity with the [`NavMap`](crate::NavMap). The plugin then moves the agents on that
/// map only when you call [`step`](Self::step).
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_tilenav::prelude::*;
/// fn pass(mut turns: Single<&mut NavTurns>, keys: Res<ButtonInput<KeyCode>>) {
///     if turns.is_still() && keys.pressed(KeyCode::Space) {
///         turns.step();
///     }
/// }
/// ```
///
/// A turn begins once the paths and fields that the agents need are ready. It lasts until no agent can move any further, so a
/// chaser reacts to its target's move in the same turn. The plugin then sends [`TurnEnded`].
#[derive(Component, Clone, Debug, PartialEq, Reflect)]
#[reflect(Component)]
#[type_path = "bevy_tilenav"]
#[doc(alias("turn_based", "energy"))]
pub struct NavTurns {
    speed: f32,
    due: u32,
}

impl NavTurns {
    /// In each turn, an agent with this speed takes one step that costs 1. An agent that is twice as fast takes two steps. An
    /// agent may begin a step as long as it has any time left in the turn. The rest of the step's cost is taken from its next
    /// turns.
    pub fn at_speed(tiles_per_second: f32) -> Self {
        Self {
            speed: tiles_per_second,
            due: 0,
        }
    }

    /// Asks for one more turn.
    pub fn step(&mut self) {
        self.due = self.due.saturating_add(1);
    }

    /// Whether every turn that was asked for is over.
    pub fn is_still(&self) -> bool {
        self.due == 0
    }
}

/// A turn of a map with [`NavTurns`] is over, and its agents stand on their tiles.
#[derive(EntityEvent, Clone, Copy, Debug)]
#[non_exhaustive]
pub struct TurnEnded {
    /// The map.
    pub entity: Entity,
}

pub(super) fn copy_turns(
    maps: Query<(Entity, &NavTurns, &SpawnOrder)>,
    crowd: Res<NavCrowd>,
    mut navigation: ResMut<Navigation>,
) {
    // `max` also turns NaN into a number.
    let rule = |turns: &NavTurns| TurnRule::Seconds(1.0 / turns.speed.max(0.01));
    let maps = maps.iter().sort::<&SpawnOrder>();
    let maps = maps.map(|(map, it, _)| (TurnScope::Map(id_of(map)), rule(it), it.due > 0));
    let bodies = (TurnScope::Bodies, TurnRule::OneStep, crowd.steps_due > 0);
    navigation
        .runtime
        .set_turns(maps.chain(crowd.turn_based.then_some(bodies)));
}

pub(super) fn end_turns(
    (mut maps, mut crowd): (Query<&mut NavTurns>, ResMut<NavCrowd>),
    mut navigation: ResMut<Navigation>,
    mut commands: Commands,
) {
    let shared = &mut navigation.runtime.shared;
    for entity in shared.outbox.ended_turns.drain(..).map(entity_of) {
        if let Ok(mut turns) = maps.get_mut(entity) {
            turns.due = turns.due.saturating_sub(1);
            commands.trigger(TurnEnded { entity });
        }
    }
    let turn = shared.turns.get(TurnScope::Bodies);
    let steps_due =
        (crowd.steps_due).saturating_sub(u32::from(turn.is_some_and(|it| it.has_begun)));
    let in_motion = crowd.turn_based && turn.is_some_and(|it| it.is_running);
    crowd.set_if_neq(NavCrowd {
        steps_due,
        in_motion,
        ..*crowd
    });
}

/// Whether agents with a [`NavBody`](crate::NavBody) move freely, which is the default, or one step at a time. On a map with
/// [`NavTurns`], that component applies instead.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_tilenav::prelude::*;
/// # fn example(app: &mut App) {
/// app.insert_resource(NavCrowd::turn_based());
/// # }
/// ```
#[derive(Resource, Clone, Debug, Default, PartialEq, Eq, Reflect)]
#[reflect(Resource, Default)]
#[type_path = "bevy_tilenav"]
pub struct NavCrowd {
    turn_based: bool,
    steps_due: u32,
    in_motion: bool,
}

impl NavCrowd {
    /// Agents with a body move only when you call [`step`](Self::step).
    pub fn turn_based() -> Self {
        Self {
            turn_based: true,
            ..default()
        }
    }

    /// Lets each agent take one step at its own speed, or wait. The step begins once the previous step is over.
    pub fn step(&mut self) {
        self.steps_due += u32::from(self.turn_based);
    }

    /// Whether every step that was asked for is over.
    pub fn is_still(&self) -> bool {
        self.steps_due == 0 && !self.in_motion
    }
}
