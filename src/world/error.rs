//! Why a question about a map has no answer.

use super::graph::MAX_SIZE;
use crate::grid::{CostError, GridError, MAX_SIDE};
use crate::search::{NoPath, Unsettled};

/// Why there is no path.
///
/// If the map itself has a problem, [`NavGraph::problems`](crate::NavGraph::problems) and the log give more detail.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[cfg_attr(feature = "plugin", derive(bevy::reflect::Reflect))]
#[non_exhaustive]
pub enum NavError {
    /// The map is valid, but the search found no path on it.
    #[error(transparent)]
    NoPath(#[from] NoPath),
    /// The map has no [`NavMap`](crate::NavMap), no tilemap or no tiles, or the plugin has not run since they were added, or the
    /// agent stands on a chunk that is not loaded. Agents wait for the map instead of failing.
    #[error("the map is not ready yet, or this part of it is not loaded")]
    MapNotReady,
    /// The map's entity does not exist.
    #[error("the map has been despawned")]
    MapGone,
    /// The tilemap's width or height is zero.
    #[error("the map is empty")]
    EmptyMap,
    /// A side of the tilemap is longer than [`MAX_SIDE`].
    #[error("the map is past the limit of {MAX_SIDE}x{MAX_SIDE} tiles")]
    MapTooLarge,
    /// The layers differ in size, type or grid size.
    #[error("the map's layers do not line up")]
    LayersDiffer,
    /// A rule names a layer, or an editor's class or property, that the map does not have.
    #[error("a rule names a layer that the map does not have")]
    NoSuchLayer,
    /// A rule has a cost that is out of range.
    #[error(transparent)]
    BadCost(#[from] CostError),
    /// The map's grid size or scale is zero or not finite, so no position is on any tile.
    #[error("the map's grid size or transform leaves its tiles no area")]
    FlatMap,
    /// A Tiled property `cost` or `walkable` has the wrong type, or is out of range.
    #[error("a property in the map has the wrong type or value")]
    BadProperty,
    /// The map cannot wrap: a side that wraps is shorter than 3 tiles, or crosses an odd number of shifted hex rows or columns.
    #[error("the map's edges do not fit together, so it cannot wrap")]
    CannotWrap,
    /// The map's [`NavMap`](crate::NavMap) has no profile of the name given.
    #[error("the map has no profile of that name")]
    NoSuchProfile,
    /// The entity to chase no longer exists or has no `Transform`, or the entity whose field the agent should follow has no
    /// [`NavField`](crate::NavField).
    #[error("the target is gone")]
    TargetGone,
    /// The field is for another profile, or for a map that is not linked to this map. You also get this error if you give a
    /// field, `seals`, `spread` or `march` a destination that is itself a field or a path.
    #[error("the field is for another map or profile")]
    WrongField,
    /// The field has not yet been built or repaired as far as this tile. Agents wait for the field instead of failing.
    #[error("the field is not up to date yet")]
    FieldNotReady,
    /// Other agents have claimed all the remaining entities. The agent tries again when a claim is released.
    #[error("every target has been claimed")]
    AllClaimed,
    /// No unexplored tile can be reached. The agent resumes exploring if a way to an unexplored tile opens.
    #[error("there is nothing left to explore")]
    AllExplored,
    /// The minimum distance of [`in_sight`](crate::Destination::in_sight) is greater than its maximum, the maximum is greater
    /// than 128, or a [`reach`](crate::Destination::reach) is too long.
    #[error("the distances to keep are not in order, or are over 128 steps")]
    BadRange,
    /// The LDtk loader has rejected the project, or cannot load one of the project's levels or images.
    #[error(
        "the LDtk project did not load (the loader needs all its files, saved by LDtk 1.5 or later)"
    )]
    LoadFailed,
    /// The agent is not on the path that it was sent [`along`](crate::Destination::along).
    #[error("the agent is not on the path that it was given")]
    OffPath,
    /// A [`Profile`](crate::Profile) is over 64 tiles across.
    #[error("a profile's size is past the limit of {MAX_SIZE} tiles")]
    ProfileTooLarge,
    /// A value in a [`SideView`](crate::SideView) is out of range. The log says which value.
    #[error("a side view's size, speed, gravity, jump or fall is out of range")]
    BadSideView,
    /// A hex or isometric map has a [`SideView`](crate::SideView).
    #[error("a side view needs a square map")]
    NotSquare,
    /// The agent has [`Steering`](crate::Steering), and its profile is a [`SideView`](crate::SideView).
    #[error("an agent with Steering cannot use a side view: give it FollowPath")]
    CannotSteer,
}

impl From<GridError> for NavError {
    fn from(error: GridError) -> Self {
        match error {
            GridError::Empty => Self::EmptyMap,
            GridError::TooLarge { .. } => Self::MapTooLarge,
            GridError::CannotWrap => Self::CannotWrap,
            _ => NoPath::GoalOffMap.into(),
        }
    }
}

impl From<Unsettled> for NavError {
    fn from(_: Unsettled) -> Self {
        Self::FieldNotReady
    }
}
