//! A 3D scene with Y up: hills, cliffs, and a bridge that units walk over and under.

use std::f32::consts::FRAC_PI_2;

use bevy::core_pipeline::tonemapping::Tonemapping;
use bevy::light::CascadeShadowConfigBuilder;
use bevy::math::bounding::{Aabb3d, RayCast3d};
use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use bevy_tilenav::prelude::*;

/// In tiles, each of which is one unit across.
const SIZE: UVec2 = uvec2(36, 26);

/// The height of the hilltops and of the bridge between them.
const TOP: f32 = 2.4;

/// The kinds of tile.
const GRASS: u32 = 0;
const ROAD: u32 = 1;
const TREE: u32 = 2;
const BRIDGEHEAD: u32 = 3;
const PLANKS: u32 = 4;

/// In tiles.
const RADIUS: f32 = 0.3;

/// A tile's box, for clicks, with the map that the tile is on.
#[derive(Component)]
struct Block(Entity, Aabb3d);

fn main() {
    App::new()
        .add_plugins((DefaultPlugins, game, NavDebugPlugin))
        .insert_resource(ClearColor(Color::srgb_u8(24, 27, 38)))
        .add_systems(Startup, spawn_camera)
        .add_systems(PostStartup, (show_maps, show_units))
        .add_systems(Update, (take_input, turn_units.after(NavSystems::Follow)))
        .run();
}

fn game(app: &mut App) {
    app.add_plugins(NavPlugin::default())
        .add_systems(Startup, setup);
}

/// Two hills with a road cut between them, and a terrace whose edge can be jumped down but not climbed.
fn ground_tile(TilePos { x, y }: TilePos) -> NavTile {
    let hill = |centre| TOP - 0.3 * (uvec2(x, y).as_vec2().distance(centre) - 3.5).floor();
    let hills = hill(vec2(12.0, 14.0)).max(hill(vec2(23.0, 14.0)));
    let (index, height) = match (x, y) {
        (16..=19, _) => (ROAD, 0.0),
        (15 | 20, 13..=14) => (BRIDGEHEAD, TOP),
        (2..=10, 3..=9) => (GRASS, hills.max(0.9)),
        _ if (x * x * 7 + y * y * 3 + x * y) % 29 == 5 => (TREE, hills),
        _ => (GRASS, hills),
    };
    NavTile {
        height: Some(height.clamp(0.0, TOP)),
        ..index.into()
    }
}

fn bridge_tile(tile: TilePos) -> Option<u32> {
    matches!((tile.x, tile.y), (16..=19, 13..=14)).then_some(PLANKS)
}

/// Where the top of a tile is in the world. A map's x is the world's x, and its y is the world's -z.
fn top_of(tile: TilePos, height: f32) -> Vec3 {
    vec3(tile.x as f32, height, -(tile.y as f32))
}

fn setup(mut commands: Commands) {
    let rules = NavMap::default()
        .block(TREE)
        .ramp(BRIDGEHEAD)
        .climb(0.6, 1.0)
        .climb_cost(2.0)
        .diagonals(Diagonals::AvoidCorners);
    let tiles = NavTiles::new(TilemapType::Square, SIZE, Vec2::ONE);
    // This rotation lays a map in XZ, so that its heights go along Y.
    let lying = Transform::from_rotation(Quat::from_rotation_x(-FRAC_PI_2));
    let ground = tiles.clone().filled(|tile| Some(ground_tile(tile)));
    let ground = commands.spawn((ground, rules.clone(), lying)).id();
    let raised = lying.with_translation(Vec3::Y * TOP);
    let bridge = commands
        .spawn((tiles.filled(bridge_tile), rules, raised))
        .id();
    // Each bridgehead is a ramp, so it leads to the planks beside it on the floor above.
    commands.spawn(NavFloors::new([ground, bridge]).smooth());

    // Until the first click, some units patrol over the bridge and the others under it.
    for nth in 0..6 {
        let over = [(4 + nth, 5 + nth * 2), (30 - nth, 17 - nth)];
        let under = [(16 + nth % 4, 1 + nth * 2), (19 - nth % 4, 24 - nth)];
        for posts in [over, under] {
            let posts = posts.map(|(x, y)| TilePos::new(x, y));
            let height = ground_tile(posts[0]).height.unwrap_or_default();
            commands.spawn((
                Transform::from_translation(top_of(posts[0], height)),
                NavAgent(ground),
                Steering::new(RADIUS, 3.0).turn_rate(10.0),
                Destination::patrol(posts),
            ));
        }
    }
}

fn take_input(
    (buttons, keys): (Res<ButtonInput<MouseButton>>, Res<ButtonInput<KeyCode>>),
    (window, camera): (Single<&Window>, Single<(&Camera, &GlobalTransform)>),
    blocks: Query<&Block>,
    units: Query<Entity, With<NavAgent>>,
    mut debug: ResMut<NavDebug>,
    mut commands: Commands,
) {
    debug.enabled ^= keys.just_pressed(KeyCode::KeyO);
    debug.walls ^= keys.just_pressed(KeyCode::KeyW);
    debug.edges ^= keys.just_pressed(KeyCode::KeyE);
    debug.links ^= keys.just_pressed(KeyCode::KeyL);
    if !buttons.just_pressed(MouseButton::Left) {
        return;
    }
    let to_ray = |cursor| camera.0.viewport_to_world(camera.1, cursor).ok();
    let Some(ray) = window.cursor_position().and_then(to_ray) else {
        return;
    };
    let cast = RayCast3d::from_ray(ray, f32::MAX);
    let hits = (blocks.iter()).filter_map(|it| Some((cast.aabb_intersection_at(&it.1)?, it.0)));
    if let Some((distance, map)) = hits.min_by(|a, b| a.0.total_cmp(&b.0)) {
        // A point's height does not pick the floor, so the order names the map that was hit.
        let order = Destination::point_3d(ray.get_point(distance)).on(map);
        commands.send_group(units, order);
    }
}

fn turn_units(units: Query<(&NavMotion, &mut Transform)>) {
    for (motion, mut transform) in units {
        transform.look_to(motion.facing_3d(), Dir3::Y);
    }
}

fn spawn_camera(mut commands: Commands) {
    commands.spawn((
        Camera3d::default(),
        // The default needs look-up tables, which are one more feature of Bevy to build.
        Tonemapping::None,
        AmbientLight {
            brightness: 350.0,
            ..default()
        },
        Transform::from_xyz(19.0, 17.0, 12.5).looking_at(vec3(17.3, 0.0, -9.5), Dir3::Y),
    ));
    commands.spawn((
        DirectionalLight {
            illuminance: 2800.0,
            shadow_maps_enabled: true,
            ..default()
        },
        CascadeShadowConfigBuilder {
            num_cascades: 1,
            maximum_distance: 55.0,
            ..default()
        }
        .build(),
        Transform::default().looking_to(vec3(-0.5, -1.0, -0.4), Dir3::Y),
    ));
    commands.spawn(Text::new(
        "left button: send them there    O: overlay    W: walls    E: edges    L: links and slopes",
    ));
}

fn show_maps(
    maps: Query<(Entity, &NavTiles, &Transform)>,
    mut meshes: ResMut<Assets<Mesh>>,
    mut materials: ResMut<Assets<StandardMaterial>>,
    mut commands: Commands,
) {
    let cube = Mesh3d(meshes.add(Cuboid::default()));
    let cone = Mesh3d(meshes.add(Cone::new(0.45, 1.4)));
    let mut paint = |hue, saturation, lightness| {
        MeshMaterial3d(materials.add(StandardMaterial {
            perceptual_roughness: 1.0,
            ..Color::hsl(hue, saturation, lightness).into()
        }))
    };
    let (rock, sand) = (paint(30.0, 0.15, 0.45), paint(45.0, 0.4, 0.75));
    let (wood, leaves) = (paint(27.0, 0.5, 0.45), paint(140.0, 0.4, 0.28));
    let grass = [0.0, 1.0, 2.0, 3.0, 4.0].map(|it| paint(115.0 - 8.0 * it, 0.33, 0.45 + 0.04 * it));
    let places = (0..SIZE.y).flat_map(|y| (0..SIZE.x).map(move |x| TilePos::new(x, y)));
    for (map, tiles, transform) in maps {
        for (place, tile) in places.clone().filter_map(|it| Some((it, tiles.get(it)?))) {
            let top = transform.translation + top_of(place, tile.height.unwrap_or_default());
            let (cover, depth) = match tile.index {
                PLANKS => (&wood, 0.2),
                ROAD | BRIDGEHEAD => (&sand, top.y + 0.6),
                _ => (&grass[(top.y / TOP * 4.0).round() as usize], top.y + 0.6),
            };
            let slab = |from: f32, to: f32| {
                let middle = top - Vec3::Y * from.midpoint(to);
                Transform::from_translation(middle).with_scale(vec3(1.0, to - from, 1.0))
            };
            let whole = slab(0.0, depth);
            let block = Block(map, Aabb3d::new(whole.translation, whole.scale / 2.0));
            let cover_depth = depth.min(0.3);
            commands.spawn((cube.clone(), cover.clone(), slab(0.0, cover_depth), block));
            if depth > cover_depth {
                commands.spawn((cube.clone(), rock.clone(), slab(cover_depth, depth)));
            }
            if tile.index == TREE {
                let place = Transform::from_translation(top + Vec3::Y * 0.7);
                commands.spawn((cone.clone(), leaves.clone(), place));
            }
        }
    }
}

/// A unit's `Transform` is at its feet, and its body and visor are children.
fn show_units(
    units: Query<Entity, With<NavAgent>>,
    mut meshes: ResMut<Assets<Mesh>>,
    mut materials: ResMut<Assets<StandardMaterial>>,
    mut commands: Commands,
) {
    let body = Mesh3d(meshes.add(Capsule3d::new(RADIUS, 0.5)));
    let visor = (
        Mesh3d(meshes.add(Cuboid::new(0.4, 0.15, 0.2))),
        MeshMaterial3d(materials.add(Color::BLACK)),
        Transform::from_xyz(0.0, 0.8, -0.22),
    );
    let colours = [215.0, 15.0].map(|hue| MeshMaterial3d(materials.add(Color::hsl(hue, 0.9, 0.6))));
    for (unit, colour) in units.iter().zip(colours.iter().cycle()) {
        let body = (
            body.clone(),
            colour.clone(),
            Transform::from_xyz(0.0, 0.55, 0.0),
        );
        (commands.entity(unit)).insert((Visibility::default(), children![body, visor.clone()]));
    }
}

#[test]
fn units_walk_over_and_under_the_bridge_and_gather_on_it() -> Result {
    use bevy::platform::collections::HashSet;

    let mut app = App::new();
    app.add_plugins((MinimalPlugins, TransformPlugin, game))
        .insert_resource(bevy::time::TimeUpdateStrategy::FixedTimesteps(1));
    app.finish();
    app.update();
    let world = app.world_mut();
    let bridge = world.query::<&NavFloors>().single(world)?.maps[1];
    let mut units = world.query::<(Entity, &NavAgent, &NavStatus, &Transform)>();
    let (mut over, mut under) = (HashSet::new(), HashSet::new());
    for _ in 0..30 * 64 {
        app.update();
        for (unit, agent, status, transform) in units.iter(app.world()) {
            let at = transform.translation;
            assert!(
                !matches!(status, NavStatus::Failed(_)),
                "{status:?} at {at}"
            );
            if agent.0 == bridge {
                assert!((at.y - TOP).abs() < 0.01, "{at}");
                over.insert(unit);
            } else if at.distance(vec3(17.5, 0.0, -13.5)) < 1.6 {
                under.insert(unit);
            }
        }
    }
    assert_eq!((over.len(), under.len()), (6, 6));

    let goal = vec3(17.5, TOP, -13.5);
    let order = Destination::point_3d(goal).on(bridge);
    (app.world_mut().commands()).send_group(over.into_iter().chain(under), order);
    app.world_mut().flush();
    (0..40 * 64).for_each(|_| app.update());
    for (_, _, status, transform) in units.iter(app.world()) {
        let at = transform.translation;
        assert_eq!(*status, NavStatus::Arrived, "{at}");
        assert!(at.distance(goal) < 5.0 && at.y > TOP - 0.5, "{at}");
    }
    Ok(())
}
