//! What the cameras see.

use bevy::ecs::system::SystemParam;
use bevy::prelude::*;

use crate::plugin::navigation::entity_of;
use crate::world::{GraphView, Projection};

/// A camera that looks at the horizon is taken to see this many times its height above the map.
const FURTHEST: f32 = 20.0;

/// In tiles: how far above the ground lines are drawn in 3D, so that it does not hide them.
const CLEARANCE: f32 = 0.04;

#[derive(SystemParam)]
pub(super) struct View<'w, 's> {
    cameras: Query<'w, 's, (&'static Camera, &'static GlobalTransform, Has<Camera3d>)>,
    visibilities: Query<'w, 's, &'static InheritedVisibility>,
}

/// One map as the cameras see it.
#[derive(Clone, Copy)]
pub(super) struct Sight<'a> {
    pub graph: GraphView<'a>,
    /// The part of its flat coordinates that is in view, and the width of a pixel in the closest camera.
    pub seen: Rect,
    pub pixel: f32,
    /// Whether a 3D camera or a turned plane keeps a 2D mesh from showing it.
    pub is_3d: bool,
}

impl Sight<'_> {
    /// The side of a square as large as a tile.
    pub fn tile_size(&self) -> f32 {
        self.graph
            .geometry
            .to_world
            .matrix2
            .determinant()
            .abs()
            .sqrt()
    }

    /// The point just above the ground at a position in flat coordinates.
    pub fn lift(&self, position: Vec2) -> Vec3 {
        let geometry = &self.graph.owner.geometry;
        self.graph.on_ground(position)
            + geometry.projection.normal() * geometry.up * CLEARANCE * self.tile_size()
    }

    /// The placement of a mark that lies on the ground there.
    pub fn mark(&self, position: Vec2) -> Isometry3d {
        Isometry3d::new(
            self.lift(position),
            Quat::from_affine3a(&self.graph.geometry.projection.to_world()),
        )
    }
}

impl View<'_, '_> {
    /// `None` if no camera is active, or if the map is a floor that the game has hidden.
    pub fn of<'a>(&self, graph: GraphView<'a>) -> Option<Sight<'a>> {
        if graph.owner.is_linked()
            && self
                .visibilities
                .get(entity_of(graph.map))
                .is_ok_and(|it| !it.get())
        {
            return None;
        }
        let (seen, pixel, is_3d) = self.bounds(graph.geometry.projection, graph.geometry.top)?;
        Some(Sight {
            graph,
            seen,
            pixel,
            is_3d,
        })
    }

    /// The other fields of a [`Sight`], for a plane at some height.
    pub fn bounds(&self, plane: Projection, height: f32) -> Option<(Rect, f32, bool)> {
        let active = self.cameras.iter().filter(|(camera, ..)| camera.is_active);
        let sights = active.filter_map(|(camera, transform, is_3d)| {
            let viewport = camera.logical_viewport_rect()?;
            let on_map = |point| {
                let ray = camera.viewport_to_world(transform, point).ok()?;
                let [origin, heading] = [ray.origin, *ray.direction].map(|it| plane.flatten(it));
                let (distance, furthest) = (
                    (height - origin.z) / heading.z,
                    FURTHEST * (height - origin.z).abs(),
                );
                Some(
                    origin.xy()
                        + heading.xy()
                            * if distance >= 0.0 {
                                distance.min(furthest)
                            } else {
                                furthest
                            },
                )
            };
            let mut seen = Rect::EMPTY;
            for corner in corners(viewport) {
                seen = seen.union_point(on_map(corner)?);
            }
            let across =
                [viewport.min.x, viewport.max.x].map(|x| on_map(vec2(x, viewport.center().y)));
            Some((
                seen,
                across[0]?.distance(across[1]?) / viewport.width(),
                is_3d || !plane.is_xy(),
            ))
        });
        sights.reduce(|a, b| (a.0.union(b.0), a.1.min(b.1), a.2 || b.2))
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
