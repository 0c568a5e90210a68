//! The signed coordinates of a chunked world.

use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;

use crate::grid::Pos;

/// Tiles of a chunked world have signed coordinates, which a `TilePos` holds as two's complement.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_ecs_tilemap::prelude::*;
/// # use bevy_tilenav::prelude::*;
/// let tile = TilePos::from_signed(ivec2(-40, 7));
/// assert_eq!(tile.signed(), ivec2(-40, 7));
/// assert_eq!(Destination::from(tile), Destination::from(ivec2(-40, 7)));
/// ```
pub trait SignedTile {
    /// The tile in this column and row.
    fn from_signed(coordinates: IVec2) -> Self;
    /// Its column and row.
    fn signed(self) -> IVec2;
}

impl SignedTile for TilePos {
    fn from_signed(coordinates: IVec2) -> Self {
        Pos::from(coordinates).into()
    }

    fn signed(self) -> IVec2 {
        Pos::from(self).into()
    }
}
