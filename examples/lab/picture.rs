//! Drawing what has been played.

use std::collections::HashMap;

use bevy::prelude::*;
use bevy::sprite::Anchor;
use bevy::text::TextBounds;
use bevy_ecs_tilemap::prelude::*;
use bevy_tilenav::grid::Pos;
use bevy_tilenav::prelude::*;
use bevy_tilenav::search::Step;

use super::Side;
use super::scenery::View;
use super::state::Lab;

const VISITED: Color = Color::srgb(0.62, 0.8, 1.0);
const FRONTIER: Color = Color::srgb(1.0, 0.82, 0.3);
const FILLED: Color = Color::srgb(0.5, 0.52, 0.6);
const ROUTE: Color = Color::srgb(0.9, 0.2, 0.25);
const KEY: Color = Color::srgb(0.0, 0.6, 0.3);
const INK: Color = Color::srgb(0.1, 0.12, 0.2);

pub fn plugin(app: &mut App) {
    app.add_systems(Startup, setup)
        .add_systems(Update, (draw, place_captions).after(NavSystems::Sync));
}

#[derive(Component)]
struct Caption(usize);

fn setup(mut config: ResMut<GizmoConfigStore>, mut view: ResMut<View>, mut commands: Commands) {
    config.config_mut::<DefaultGizmoConfigGroup>().0.line.width = 4.0;
    view.headroom = 56.0;
    for side in 0..2 {
        let layout = (TextLayout::justify(Justify::Center), Anchor::BOTTOM_CENTER);
        commands.spawn((Caption(side), Text2d::default(), layout));
    }
}

/// A caption stands on its maze, and keeps its size on the screen at any zoom.
fn place_captions(
    captions: Query<(&Caption, &mut Transform, &mut TextFont, &mut TextBounds)>,
    maps: Query<(
        Entity,
        &Side,
        &TilemapSize,
        &TilemapTileSize,
        &GlobalTransform,
    )>,
    camera: Single<&GlobalTransform, With<Camera>>,
    pathfinder: Pathfinder,
) {
    let pixel = camera.scale().x;
    for (caption, mut transform, mut font, mut bounds) in captions {
        if let Some((map, _, size, tile, middle)) = maps.iter().find(|it| it.1.0 == caption.0)
            && let Some(top) = pathfinder.position_of(map, TilePos::new(0, size.y - 1))
        {
            transform.translation = vec3(middle.translation().x, top.y + 0.7 * tile.y, 1.0);
            transform.scale = vec3(pixel, pixel, 1.0);
            font.set_if_neq(TextFont::from_font_size(
                (20.0 / pixel).round().clamp(12.0, 18.0),
            ));
            bounds.width = Some(560.0 / pixel);
        }
    }
}

/// What a run of steps adds up to.
#[derive(Default)]
struct Picture {
    tints: HashMap<Pos, Color>,
    /// By passage, lesser tile first.
    marks: HashMap<[Pos; 2], u8>,
    walker: Option<Pos>,
    turns: Option<i64>,
    visited: usize,
    moves: usize,
}

impl Picture {
    fn of(steps: &[Step], carving: bool) -> Self {
        let mut picture = Self::default();
        for &step in steps {
            let mut tint = |pos, colour| _ = picture.tints.insert(pos, colour);
            match step {
                Step::Visited(pos) if carving => picture.walker = Some(pos),
                Step::Visited(pos) => {
                    tint(pos, VISITED);
                    picture.visited += 1;
                }
                Step::Frontier(pos) => tint(pos, FRONTIER),
                Step::Filled(pos) => tint(pos, FILLED),
                Step::Depth(pos, depth) => {
                    tint(pos, Color::hsl(depth as f32 * 7.0 % 360.0, 0.9, 0.75))
                }
                Step::Carved { from, to } => {
                    tint(from, Color::WHITE);
                    tint(to, Color::WHITE);
                    picture.walker = Some(to);
                }
                Step::Moved(pos) => {
                    (picture.walker, picture.moves) = (Some(pos), picture.moves + 1)
                }
                Step::Marked { from, to, marks } => {
                    picture.marks.insert([from.min(to), from.max(to)], marks);
                }
                Step::Turns(turns) => picture.turns = Some(turns),
                _ => {}
            }
        }
        // A flood visits tiles only by giving them a depth.
        if picture.visited == 0 && !carving {
            picture.visited = picture.tints.len();
        }
        picture
    }
}

fn draw(
    lab: Res<Lab>,
    maps: Query<(Entity, &Side, &MazeTilemap, &TileStorage)>,
    mut colours: Query<&mut TileColor>,
    mut captions: Query<(&Caption, &mut Text2d)>,
    pathfinder: Pathfinder,
    mut gizmos: Gizmos,
) {
    for (map, &Side(side), maze, storage) in &maps {
        let playback = lab.playback(side);
        let picture = Picture::of(playback.played(), lab.is_carving());
        let untouched = if lab.is_carving() {
            FILLED
        } else {
            Color::WHITE
        };
        for pos in maze.maze().grid.positions() {
            if let Some(Ok(mut colour)) = storage
                .get(&maze.tile(pos))
                .map(|tile| colours.get_mut(tile))
            {
                colour.0 = picture.tints.get(&pos).copied().unwrap_or(untouched);
            }
        }

        let at = |pos: Pos| {
            pathfinder
                .position_of(map, maze.tile(pos))
                .unwrap_or_default()
        };
        for (&[a, b], &marks) in &picture.marks {
            let (middle, along) = (at(a).midpoint(at(b)), (at(b) - at(a)).normalize_or_zero());
            for mark in 0..marks {
                let centre = middle + along * (f32::from(2 * mark + 1) - f32::from(marks)) * 4.0;
                let colour = if marks == 1 {
                    ROUTE
                } else {
                    INK.with_alpha(0.6)
                };
                gizmos.line_2d(
                    centre - along.perp() * 6.0,
                    centre + along.perp() * 6.0,
                    colour,
                );
            }
        }
        if lab.show_key && !lab.is_carving() {
            gizmos.linestrip_2d(lab.key.iter().map(|&pos| at(pos) + 4.0), KEY);
        }
        if let Some(solution) = playback.solution() {
            gizmos.linestrip_2d(solution.path.iter().copied().map(at), ROUTE);
        }
        let letters = lab.maze.start.iter().map(|pos| (pos, "S"));
        for (&pos, letter) in letters.chain(lab.maze.goals.iter().map(|pos| (pos, "G"))) {
            gizmos.text_2d(at(pos), letter, 15.0, Vec2::ZERO, INK);
        }
        if let Some(pos) = picture.walker {
            for radius in [2.0, 5.0, 8.0] {
                gizmos.circle_2d(at(pos), radius, ROUTE);
            }
        }
        for (_, mut text) in captions.iter_mut().filter(|caption| caption.0.0 == side) {
            text.0 = caption(&lab, side, &picture);
        }
    }
}

fn caption(lab: &Lab, side: usize, picture: &Picture) -> String {
    if lab.is_carving() {
        return format!("{}\ncarving", lab.choices.generator().name());
    }
    let mut facts = vec![format!("visited {}", picture.visited)];
    facts.extend((picture.moves > 0).then(|| format!("walked {}", picture.moves)));
    facts.extend(picture.turns.map(|turns| format!("counter {turns}")));
    if let Some(solution) = lab.playback(side).solution() {
        facts[0] = format!("visited {}", solution.visited);
        match solution.path.len().checked_sub(1) {
            Some(steps) => facts.push(format!("route {steps}")),
            // A flood has no goal. It ends when it has reached all that it can.
            None if solution.solved() => {
                let deepest = solution.depths.last().map_or(0, |it| it.1);
                facts.push(format!("flooded to depth {deepest}"));
            }
            None => facts.push("gave up".to_owned()),
        }
    }
    format!("{}\n{}", lab.solver(side), facts.join(", "))
}
