//! Coloured shapes on a map's tiles, gathered into one mesh.

use std::f32::consts::TAU;

use bevy::asset::RenderAssetUsages;
use bevy::camera::visibility::NoFrustumCulling;
use bevy::ecs::system::SystemParam;
use bevy::math::Affine2;
use bevy::mesh::{Indices, PrimitiveTopology};
use bevy::prelude::*;
use bevy::sprite_render::AlphaMode2d;

use crate::grid::{Dir, Grid, Layout, Pos};
use crate::world::Geometry;

/// Takes shapes in the map's plane.
pub(crate) struct Canvas<'a> {
    geometry: &'a Geometry,
    layout: Layout,
    /// From the plane to the mesh's space.
    to_mesh: Affine2,
    /// A tile's corners about its centre.
    outline: Vec<Vec2>,
    positions: Vec<[f32; 3]>,
    colours: Vec<[f32; 4]>,
    indices: Vec<u32>,
}

impl<'a> Canvas<'a> {
    pub fn new(geometry: &'a Geometry, layout: Layout, to_mesh: Affine2) -> Self {
        let sides = layout.sides().len();
        let half = TAU / sides as f32 / 2.0;
        let corner = |n| Vec2::from_angle((2 * n + 1) as f32 * half) * 0.5 / half.cos();
        Self {
            geometry,
            layout,
            to_mesh,
            outline: (0..sides).map(corner).collect(),
            positions: Vec::new(),
            colours: Vec::new(),
            indices: Vec::new(),
        }
    }

    /// A convex polygon.
    pub fn polygon(&mut self, corners: impl IntoIterator<Item = Vec2>, colour: LinearRgba) {
        let first = self.positions.len() as u32;
        for corner in corners {
            let point = self.to_mesh.transform_point2(corner);
            self.positions.push([point.x, point.y, 0.0]);
            self.colours.push(colour.to_f32_array());
        }
        for last in first + 2..self.positions.len() as u32 {
            self.indices.extend([first, last - 1, last]);
        }
    }

    pub fn tile(&mut self, pos: Pos, colour: LinearRgba) {
        let (centre, outline) = (self.geometry.centre(pos), std::mem::take(&mut self.outline));
        self.polygon(outline.iter().map(|&corner| centre + corner), colour);
        self.outline = outline;
    }

    /// A line with square ends. `width` is in steps.
    pub fn line(&mut self, from: Vec2, to: Vec2, width: f32, colour: LinearRgba) {
        let along = (to - from).normalize_or_zero() * width / 2.0;
        let (from, to, across) = (from - along, to + along, along.perp());
        self.polygon(
            [from - across, to - across, to + across, from + across],
            colour,
        );
    }

    /// A triangle about `centre` that points along `heading`. `size` is in steps.
    pub fn arrowhead(&mut self, centre: Vec2, heading: Vec2, size: f32, colour: LinearRgba) {
        let ahead = heading.normalize_or_zero() * size;
        let (base, across) = (centre - ahead * 0.6, ahead.perp() * 0.6);
        self.polygon([centre + ahead, base + across, base - across], colour);
    }

    /// Draws the thin walls of a tile, except the walls that a later tile will draw.
    pub fn walls(&mut self, grid: &Grid, pos: Pos, width: f32, colour: LinearRgba) {
        for side in grid.walls(pos) {
            if grid.beside(pos, side).is_none_or(|other| other < pos) {
                let middle = self.geometry.centre(pos) + self.step(side) / 2.0;
                let reach = self.step(side).perp() * self.outline[0].y;
                self.line(middle - reach, middle + reach, width, colour);
            }
        }
    }

    /// The corners and the colour of each shape that has been drawn.
    #[cfg(feature = "debug")]
    pub fn polygons(
        &self,
    ) -> impl Iterator<Item = (impl ExactSizeIterator<Item = Vec2> + Clone, LinearRgba)> {
        // The triangles of one polygon all start on its first corner.
        let fans = self
            .indices
            .as_chunks::<3>()
            .0
            .chunk_by(|a, b| a[0] == b[0]);
        fans.map(|fan| {
            let first = fan[0][0] as usize;
            let corners = self.positions[first..first + fan.len() + 2].iter();
            (
                corners.map(|&[x, y, _]| vec2(x, y)),
                LinearRgba::from_f32_array(self.colours[first]),
            )
        })
    }

    /// One step in the plane.
    pub fn step(&self, dir: Dir) -> Vec2 {
        self.layout.embed(self.layout.delta(dir))
    }

    fn into_mesh(self) -> Option<Mesh> {
        (!self.indices.is_empty()).then(|| {
            Mesh::new(
                PrimitiveTopology::TriangleList,
                RenderAssetUsages::default(),
            )
            .with_inserted_attribute(Mesh::ATTRIBUTE_POSITION, self.positions)
            .with_inserted_attribute(Mesh::ATTRIBUTE_COLOR, self.colours)
            .with_inserted_indices(Indices::U32(self.indices))
        })
    }
}

/// Shows canvases.
#[derive(SystemParam)]
pub(crate) struct Easel<'w, 's> {
    meshes: ResMut<'w, Assets<Mesh>>,
    materials: ResMut<'w, Assets<ColorMaterial>>,
    material: Local<'s, Option<Handle<ColorMaterial>>>,
}

impl Easel<'_, '_> {
    /// False in an app that does not render.
    pub fn can_draw(
        meshes: Option<Res<Assets<Mesh>>>,
        materials: Option<Res<Assets<ColorMaterial>>>,
    ) -> bool {
        meshes.is_some() && materials.is_some()
    }

    /// Makes `entity` show the canvas, in place of what it showed.
    pub fn show(&mut self, mut entity: EntityCommands, canvas: Canvas, z: f32) {
        let Some(mesh) = canvas.into_mesh() else {
            entity.try_remove::<Mesh2d>();
            return;
        };
        let material = self.material.get_or_insert_with(|| {
            self.materials.add(ColorMaterial {
                alpha_mode: AlphaMode2d::Blend,
                ..default()
            })
        });
        entity.try_insert((
            Mesh2d(self.meshes.add(mesh)),
            MeshMaterial2d(material.clone()),
            Transform::from_xyz(0.0, 0.0, z),
            NoFrustumCulling,
        ));
    }
}
