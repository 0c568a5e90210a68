//! Round agents as avian2d bodies: they shove crates aside, and a blast throws them about.

use avian2d::prelude::*;
use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use bevy_tilenav::format::read_map;
use bevy_tilenav::prelude::*;

const ROWS: &str = "\
    ############################\n\
    #............##............#\n\
    #............##............#\n\
    #............##....####....#\n\
    #............##............#\n\
    #..........................#\n\
    #..........................#\n\
    #..........................#\n\
    #..........................#\n\
    #............##............#\n\
    #............##....####....#\n\
    #............##............#\n\
    #............##............#\n\
    ############################";

/// In pixels.
const TILE: f32 = 32.0;

/// In tiles.
const RADIUS: f32 = 0.35;
const BLAST_REACH: f32 = 4.0;

/// In tiles a second, at the blast's centre.
const BLAST_SPEED: f32 = 25.0;

fn main() {
    App::new()
        .add_plugins((DefaultPlugins, TilemapPlugin, game, NavDebugPlugin))
        .add_systems(Startup, |mut commands: Commands| {
            commands.spawn((Camera2d, Transform::from_xyz(13.5 * TILE, 6.5 * TILE, 0.0)));
            commands.spawn(Text::new(
                "left button: send them there     right button: blast",
            ));
        })
        .add_systems(PostStartup, show_agents)
        .add_systems(Update, take_input)
        .run();
}

/// Navigation runs on the fixed clock, just before each step of physics.
fn game(app: &mut App) {
    let physics = PhysicsPlugins::default().with_length_unit(TILE);
    app.add_plugins((physics, NavPlugin::new(FixedUpdate)))
        .insert_resource(Gravity::ZERO)
        .add_systems(Startup, setup)
        .add_systems(FixedUpdate, read_velocities.before(NavSystems::Follow))
        .add_systems(FixedUpdate, apply_velocities.after(NavSystems::Follow));
}

/// Steering goes on from the velocity that physics has come to, so a blow takes time to wear off.
fn read_velocities(mut agents: Query<(&LinearVelocity, &mut NavVelocity)>) {
    for (real, mut wanted) in &mut agents {
        wanted.0 = real.0;
    }
}

fn apply_velocities(mut agents: Query<(&mut LinearVelocity, &NavVelocity)>) {
    for (mut real, wanted) in &mut agents {
        real.0 = wanted.0;
    }
}

fn place(x: u32, y: u32) -> Transform {
    Transform::from_translation((uvec2(x, y).as_vec2() * TILE).extend(1.0))
}

fn setup(mut commands: Commands) -> Result {
    let maze = MazeTilemap::new(read_map(ROWS, None)?);
    let map = commands.spawn((TilemapBundle::default(), maze)).id();
    for (y, row) in (0..).zip(ROWS.lines().rev()) {
        for (x, _) in (0..).zip(row.chars()).filter(|&(_, tile)| tile == '#') {
            commands.spawn((
                place(x, y),
                RigidBody::Static,
                Collider::rectangle(TILE, TILE),
            ));
        }
    }
    // Navigation knows nothing of the crates.
    for y in 5..9 {
        let side = 0.7 * TILE;
        commands.spawn((
            (
                place(11, y),
                Sprite::from_color(Color::srgb(0.6, 0.4, 0.2), Vec2::splat(side)),
            ),
            (
                RigidBody::Dynamic,
                Collider::rectangle(side, side),
                ColliderDensity(0.3),
            ),
            (LinearDamping(4.0), AngularDamping(4.0)),
        ));
    }
    let agents = Vec::from_iter((0..30).map(|nth| {
        let body = (
            RigidBody::Dynamic,
            Collider::circle(RADIUS * TILE),
            LockedAxes::ROTATION_LOCKED,
        );
        let agent = (NavAgent(map), Steering::new(RADIUS, 4.0).velocity_only());
        let place = place(2 + nth % 5, 4 + nth / 5);
        commands.spawn((place, body, Friction::ZERO, agent)).id()
    }));
    commands.send_group(agents, place(22, 7).translation.xy());
    Ok(())
}

fn show_agents(
    agents: Query<Entity, With<NavAgent>>,
    mut meshes: ResMut<Assets<Mesh>>,
    mut materials: ResMut<Assets<ColorMaterial>>,
    mut commands: Commands,
) {
    let look = (
        Mesh2d(meshes.add(Circle::new(RADIUS * TILE))),
        MeshMaterial2d(materials.add(Color::srgb(0.2, 0.4, 0.9))),
    );
    for agent in &agents {
        commands.entity(agent).insert(look.clone());
    }
}

fn blast(In(centre): In<Vec2>, mut bodies: Query<(&Transform, &mut LinearVelocity)>) {
    for (transform, mut velocity) in &mut bodies {
        let (away, distance) = (transform.translation.xy() - centre).normalize_and_length();
        velocity.0 += away * BLAST_SPEED * (TILE - distance / BLAST_REACH).max(0.0);
    }
}

fn take_input(
    (buttons, window): (Res<ButtonInput<MouseButton>>, Single<&Window>),
    camera: Single<(&Camera, &GlobalTransform)>,
    agents: Query<Entity, With<NavAgent>>,
    mut commands: Commands,
) {
    let to_world = |cursor| camera.0.viewport_to_world_2d(camera.1, cursor).ok();
    let Some(point) = window.cursor_position().and_then(to_world) else {
        return;
    };
    if buttons.just_pressed(MouseButton::Left) {
        commands.send_group(agents, point);
    } else if buttons.just_pressed(MouseButton::Right) {
        commands.run_system_cached_with(blast, point);
    }
}

#[test]
fn all_get_past_the_crates_and_come_to_rest_after_a_blast() -> Result {
    let mut app = App::new();
    app.add_plugins((MinimalPlugins, TransformPlugin, game))
        .insert_resource(bevy::time::TimeUpdateStrategy::FixedTimesteps(1));
    app.finish();
    let mut agents = app
        .world_mut()
        .query::<(&NavStatus, &LinearVelocity, &Transform)>();
    (0..64).for_each(|_| app.update());
    (app.world_mut()).run_system_cached_with(blast, place(11, 6).translation.xy())?;
    (0..4).for_each(|_| app.update());
    assert!(
        agents
            .iter(app.world())
            .any(|(_, velocity, _)| velocity.x < -4.0 * TILE)
    );
    (0..20 * 64).for_each(|_| app.update());
    assert_eq!(agents.iter(app.world()).count(), 30);
    for (status, velocity, transform) in agents.iter(app.world()) {
        assert_eq!(*status, NavStatus::Arrived, "{transform:?}");
        assert!(
            velocity.length() < 0.05 * TILE && transform.translation.x > 15.0 * TILE,
            "{velocity:?} {transform:?}"
        );
    }
    Ok(())
}
