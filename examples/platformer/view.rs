//! The sprites, their animations and the panel.

use bevy::prelude::*;
use bevy_tilenav::prelude::*;

use super::level::{GEM, TILE};
use super::scenery::Panel;
use super::{Enemy, Score};

/// In pixels: one frame of `assets/tiles/creatures.png`, which has a row for each creature.
const FRAME: f32 = 3.0 * TILE;

/// The columns of that picture.
#[derive(Clone, Copy)]
enum Pose {
    Stand,
    Stride,
    Climb,
    Rise,
    Fall,
}

#[derive(Component)]
struct Row(u32);

/// A ring of dust where a creature has vanished.
#[derive(Component)]
struct Puff(Timer);

pub fn plugin(app: &mut App) {
    let systems = (animate, draw_puffs, write_panel);
    app.add_systems(Update, systems.after(NavSystems::Follow));
}

pub fn creature(row: u32, assets: &AssetServer) -> impl Bundle {
    (
        Row(row),
        Sprite::from_image(assets.load("tiles/creatures.png")),
    )
}

pub fn gem(assets: &AssetServer) -> Sprite {
    let left = GEM as f32 * TILE;
    Sprite {
        rect: Some(Rect::new(left, 0.0, left + TILE, TILE)),
        ..Sprite::from_image(assets.load("tiles/cliffs.png"))
    }
}

pub fn puff(at: Vec3) -> impl Bundle {
    let timer = Timer::from_seconds(0.4, TimerMode::Once);
    (Puff(timer), Transform::from_translation(at))
}

/// `NavMotion` serves for the player too, although the plugin does not move it.
fn animate(creatures: Query<(&NavMotion, &Row, &mut Sprite)>, time: Res<Time>) {
    let is_off_beat = (time.elapsed_secs() * 4.0).fract() < 0.5;
    for (motion, row, mut sprite) in creatures {
        let swings = is_off_beat && motion.velocity != Vec2::ZERO;
        let pose = match motion.kind {
            MoveKind::Jump if motion.velocity.y > 0.0 => Pose::Rise,
            MoveKind::Jump | MoveKind::Fall => Pose::Fall,
            MoveKind::Climb => Pose::Climb,
            _ if swings => Pose::Stride,
            _ => Pose::Stand,
        };
        let corner = uvec2(pose as u32, row.0).as_vec2() * FRAME;
        sprite.rect = Some(Rect::from_corners(corner, corner + FRAME));
        sprite.flip_x = match pose {
            // Mirroring the climber makes it go hand over hand.
            Pose::Climb => swings,
            _ => motion.facing.x < 0.0,
        };
    }
}

fn draw_puffs(
    puffs: Query<(Entity, &mut Puff, &Transform)>,
    time: Res<Time>,
    mut gizmos: Gizmos,
    mut commands: Commands,
) {
    for (entity, mut puff, place) in puffs {
        let age = puff.0.tick(time.delta()).fraction();
        for nth in 0..8 {
            let offset = Rot2::turn_fraction(nth as f32 / 8.0) * Vec2::X * (0.4 + age) * TILE;
            gizmos.circle_2d(
                place.translation.xy() + offset,
                8.0 * (1.0 - age),
                Color::WHITE,
            );
        }
        if puff.0.is_finished() {
            commands.entity(entity).despawn();
        }
    }
}

fn write_panel(enemies: Query<(&Enemy, &NavMotion)>, score: Res<Score>, mut panel: ResMut<Panel>) {
    let mut table = String::from("enemy   jump  climbs  now\n");
    for (Enemy(species), motion) in enemies {
        let jump = species.jump.map_or("-".into(), |it| it.to_string());
        let climbs = if species.climb_speed > 0.0 {
            "yes"
        } else {
            "no"
        };
        let doing = species
            .jump
            .map_or("Fly".into(), |_| format!("{:?}", motion.kind));
        table += &format!("{:8}{jump:6}{climbs:8}{doing}\n", species.name);
    }
    panel.show("gems", score.gems);
    panel.show("stomps", score.stomps);
    panel.show("caught", score.caught);
    panel.notes = table;
}
