//! What the mouse or a finger does on the map.

use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use bevy_tilenav::prelude::*;

use super::Control;

/// In world units: less than any tile, so that a line with both ends off the map cannot cross much of it.
const LONGEST_PIECE: f32 = 16.0;

/// In world units: a line that passes this near a corner is taken to go through it.
const SHORTEST_PIECE: f32 = 0.1;

/// Positions are in the world. Nothing that happens on the panel shows here.
#[derive(Resource, Default)]
pub struct Cursor {
    /// Where the mouse or the finger is, while it is over the map.
    pub position: Option<Vec2>,
    /// Where a click, a tap or a drag has begun in this frame.
    pub click: Option<Vec2>,
    /// The line that the drag has followed since the last frame.
    pub(super) line: Vec<Vec2>,
    pub(super) tool: Option<KeyCode>,
}

impl Cursor {
    /// Whether a click or a drag with this tool is under way.
    pub fn uses(&self, tool: Control) -> bool {
        self.tool == Some(tool.key)
    }

    /// Where a click or a drag has got to, in each frame that it lasts.
    pub fn drag(&self) -> Option<Vec2> {
        self.line.last().copied()
    }

    /// Every tile that the drag has crossed since the last frame. Each shares a side with the one before it, so a
    /// wall that is drawn quickly has no gaps.
    pub fn tiles(&self, pathfinder: &Pathfinder, map: Entity) -> Vec<TilePos> {
        let tile_at = |point| pathfinder.tile_at(map, point);
        let mut tiles = Vec::from_iter(self.line.first().copied().and_then(tile_at));
        for piece in self.line.windows(2) {
            trace(piece[0], piece[1], &tile_at, &mut tiles);
        }
        tiles.dedup();
        tiles
    }
}

/// Tiles are convex, so a line whose ends are on the same tile crosses no other. Any other line is halved.
fn trace(
    from: Vec2,
    to: Vec2,
    tile_at: &impl Fn(Vec2) -> Option<TilePos>,
    tiles: &mut Vec<TilePos>,
) {
    let length = from.distance(to);
    if length < LONGEST_PIECE && tile_at(from) == tile_at(to) {
        return;
    }
    if length > SHORTEST_PIECE {
        trace(from, from.midpoint(to), tile_at, tiles);
        trace(from.midpoint(to), to, tile_at, tiles);
    } else {
        // Go round the corner, and not through it.
        tiles.extend([vec2(to.x, from.y), to].into_iter().filter_map(tile_at));
    }
}
