//! The resource that holds the core, and the conversions between Bevy's types and the core's.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, PoisonError};

use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;

use crate::agent::Runtime;
use crate::grid::Pos;
use crate::reading::LayerId;
use crate::world::{Id, Place};

#[derive(Resource, Debug, Default)]
pub(super) struct Navigation {
    pub runtime: Runtime,
    pub warnings: Warnings,
}

impl Navigation {
    /// Logs a warning, unless this app has logged it already.
    pub fn warn(&self, message: impl ToString) {
        self.warnings.warn(message);
    }
}

/// The warnings that this app has logged. This is also a separate resource, for code that must warn while the core is borrowed.
#[derive(Resource, Clone, Debug, Default)]
pub(super) struct Warnings(Arc<Mutex<BTreeSet<String>>>);

impl Warnings {
    pub fn warn(&self, message: impl ToString) {
        let message = message.to_string();
        let mut warned = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if !warned.contains(&message) {
            warn!("{message}");
            warned.insert(message);
        }
    }
}

#[inline]
pub(super) fn id_of(entity: Entity) -> Id {
    Id(entity.to_bits())
}

#[inline]
pub(super) fn entity_of(id: Id) -> Entity {
    Entity::from_bits(id.0)
}

impl From<Entity> for LayerId {
    #[inline]
    fn from(entity: Entity) -> Self {
        Self(entity.to_bits())
    }
}

impl From<LayerId> for Entity {
    #[inline]
    fn from(layer: LayerId) -> Self {
        Self::from_bits(layer.0)
    }
}

pub(super) fn pos_of(tile: TilePos) -> Pos {
    Pos::new(tile.x, tile.y)
}

pub(super) fn place_of(map: Entity, tile: TilePos) -> Place {
    Place {
        map: id_of(map),
        tile: pos_of(tile),
    }
}

pub(super) fn tile_of(pos: Pos) -> TilePos {
    TilePos::new(pos.x, pos.y)
}

impl From<TilePos> for Pos {
    fn from(tile: TilePos) -> Self {
        pos_of(tile)
    }
}

impl From<Pos> for TilePos {
    fn from(pos: Pos) -> Self {
        tile_of(pos)
    }
}
