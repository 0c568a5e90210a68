//! What the cameras see.

use bevy::ecs::system::SystemParam;
use bevy::prelude::*;

use crate::world::GraphView;

#[derive(SystemParam)]
pub(super) struct View<'w, 's> {
    cameras: Query<'w, 's, (&'static Camera, &'static GlobalTransform)>,
}

impl View<'_, '_> {
    /// The part of the world that active cameras see, and the width of a pixel in the closest.
    pub fn bounds(&self) -> Option<(Rect, f32)> {
        let active = self.cameras.iter().filter(|(camera, _)| camera.is_active);
        let seen = active.filter_map(|(camera, transform)| {
            let viewport = camera.logical_viewport_rect()?;
            let world = |point| camera.viewport_to_world_2d(transform, point).ok();
            let mut seen = Rect::EMPTY;
            for corner in corners(viewport) {
                seen = seen.union_point(world(corner)?);
            }
            let diagonal = world(viewport.min)?.distance(world(viewport.max)?);
            Some((seen, diagonal / viewport.size().length()))
        });
        seen.reduce(|a, b| (a.0.union(b.0), a.1.min(b.1)))
    }
}

/// The columns and rows of a map that may lie in `seen`, with `max` left out. They are rounded
/// outwards, so that a camera that pans changes them only now and then.
pub(super) fn tiles_in(seen: Rect, map: GraphView) -> IRect {
    const ROUNDING: i32 = 8;
    let (geometry, mut tiles) = (map.geometry, IRect::EMPTY);
    for corner in corners(seen) {
        let point = geometry.to_plane.transform_point2(corner);
        tiles = tiles.union_point(geometry.layout.tile_under(point, geometry.origin).into());
    }
    let size = UVec2::new(map.grid().width(), map.grid().height()).as_ivec2();
    let round = |tile: IVec2| match tile & !(ROUNDING - 1) {
        tile if size == IVec2::ZERO => tile,
        tile => tile.clamp(IVec2::ZERO, size),
    };
    IRect::from_corners(round(tiles.min - 2), round(tiles.max + 2 + ROUNDING))
}

fn corners(rect: Rect) -> [Vec2; 4] {
    let Rect { min, max } = rect;
    [min, Vec2::new(max.x, min.y), max, Vec2::new(min.x, max.y)]
}
