//! Where the graph of a Tiled map lies, and on which tiles its objects are.

use bevy::prelude::*;
use bevy::sprite::Anchor;
use bevy_ecs_tiled::prelude::*;
use bevy_tilenav::prelude::*;

use super::tmx::*;
use crate::support::bevy_version::OnAdd;
use crate::support::game::{Game, tile};

const ANCHORS: [TilemapAnchor; 4] = [
    TilemapAnchor::None,
    TilemapAnchor::BottomLeft,
    TilemapAnchor::Center,
    TilemapAnchor::TopRight,
];

impl Game {
    /// The lowest corner of the art that a tilemap draws for a tile, by the tilemap crate.
    pub(super) fn drawn_corner(&self, tilemap: Entity, at: TilePos) -> Vec2 {
        let art = self.get::<TilemapTileSize>(tilemap);
        let (size, grid) = (self.get(tilemap), self.get(tilemap));
        let centre = at.center_in_world(size, grid, art, self.get(tilemap), self.get(tilemap));
        (self.placement(tilemap) * (centre - Vec2::from(*art) / 2.0).extend(0.0)).xy()
    }
}

#[test]
fn the_graph_lies_on_the_floor_whatever_the_size_and_the_offset_of_the_art() {
    for (grid, cell) in [(SQUARES, vec2(16.0, 16.0)), (DIAMONDS, vec2(32.0, 16.0))] {
        for (anchor, drop) in ANCHORS.into_iter().zip([0.0, 8.0, 8.0, 0.0]) {
            let offset = format!(r#"<tileoffset x="0" y="{drop}"/>"#);
            let text = file(
                grid,
                (4, 3),
                &[tileset((32, 48), &offset, &[]), floor(4, 3)],
            );
            let (mut game, map) = load(&text, (NavMap::default(), anchor));
            let tilemap = game.named("TiledTilemap(floor, art)");
            let floor = game.drawn_corner(tilemap, tile(2, 1)) + cell / 2.0 + vec2(0.0, drop);
            assert_eq!(game.centre(map, tile(2, 1)), floor, "{anchor:?}");

            game.edit(map)
                .insert(NavMap::default().offset(vec2(0.0, 32.0)));
            game.update();
            assert_eq!(game.centre(map, tile(2, 1)), floor + vec2(0.0, 32.0));
        }
    }
}

#[test]
fn decoration_with_an_offset_moves_neither_the_map_nor_its_walls() {
    let shadows = tiles_on("shadows", r#"offsetx="16" offsety="16""#, "", "000");
    let wall = objects_on(
        "Collisions",
        "",
        &[r#"x="16" y="0" width="16" height="16""#],
    );
    let shifted = wall.replace(r#"name="Collisions""#, r#"name="Collisions" offsetx="16""#);
    for (objects, expected) in [(wall, ".#."), (shifted, "..#")] {
        let text = squares((3, 1), &[], &[shadows.clone(), floor(3, 1), objects]);
        let (mut game, map) = load(&text, (NavMap::default(), TilemapAnchor::BottomLeft));
        assert_eq!(game.centre(map, tile(0, 0)), vec2(8.0, 8.0));
        assert_eq!(game.picture(map), expected);
    }
}

/// Each kind of object, put on column 3 of row 1 as Tiled stores it there.
fn markers(grid: &str) -> [&'static str; 3] {
    let tile_object = match grid {
        DIAMONDS => r#"name="npc" gid="1" x="64" y="32" width="32" height="48""#,
        _ => r#"name="npc" gid="1" x="48" y="32" width="16" height="48""#,
    };
    [
        r#"name="npc" x="56" y="24"><point/>"#,
        r#"name="npc" x="48" y="16" width="16" height="16""#,
        tile_object,
    ]
}

#[test]
fn an_agent_at_an_object_starts_on_the_editors_tile() {
    for (grid, art) in [
        (SQUARES, (16, 16)),
        (SQUARES, (48, 48)),
        (DIAMONDS, (32, 16)),
        (DIAMONDS, (32, 48)),
    ] {
        for (kind, marker) in ["Point", "Rectangle", "Tile"]
            .into_iter()
            .zip(markers(grid))
        {
            let parts = [
                tileset(art, "", &[]),
                floor(7, 4),
                objects_on("spawns", "", &[marker]),
            ];
            for anchor in ANCHORS {
                let place = Transform::from_xyz(100.0, -30.0, 0.0).with_scale(Vec3::splat(3.0));
                let (mut game, map) = load(
                    &file(grid, (7, 4), &parts),
                    (NavMap::default(), anchor, place),
                );
                let object = game.named(&format!("{kind}(npc)"));
                let tiles = game.tiles_of_object(map, object);
                assert_eq!(tiles, [tile(3, 2); 4], "{grid} {art:?} {kind} {anchor:?}");
            }
        }
    }
}

#[test]
fn a_tile_object_that_is_made_an_agent_as_it_loads_stays_where_it_is_drawn() {
    let body = [shapes(&[r#"x="0" y="0" width="16" height="16""#])];
    let npc = objects_on(
        "spawns",
        "",
        &[r#"name="npc" gid="2" x="16" y="32" width="16" height="32""#],
    );
    let mut game = super::game(&save(&squares((3, 2), &body, &[floor(3, 2), npc])));
    game.add_observer(
        |on: OnAdd<TiledObject>, maps: Query<&TiledMapReference>, mut commands: Commands| {
            commands
                .entity(on.entity)
                .insert(NavAgent(maps.get(on.entity).unwrap().0));
        },
    );
    let file = TiledMap(game.assets().load("map.tmx"));
    let map = game.loaded((file, TilemapAnchor::BottomLeft, NavMap::default()));
    let [npc, sprite] = ["Tile(npc)", "TiledObjectVisual"].map(|name| game.named(name));
    assert_eq!(
        (game.picture(map), game.position(npc)),
        (".../...".into(), vec2(24.0, 8.0))
    );
    let corner = game.position(npc) - (game.get::<Anchor>(sprite).0 + 0.5) * vec2(16.0, 32.0);
    assert_eq!(corner, vec2(16.0, 0.0));
}

#[test]
fn objects_block_the_editors_tiles_on_an_isometric_map() {
    let objects = [
        r#"x="16" y="0" width="32" height="16""#,
        r#"gid="1" x="80" y="48" width="32" height="48""#,
        r#"x="0" y="32"><polyline points="0,0 16,0"/>"#,
    ];
    let solid = [shapes(&[r#"x="0" y="0" width="32" height="48""#])];
    let parts = [
        tileset((32, 48), "", &solid),
        layer("floor", "00000/00000/00100"),
        objects_on("Collisions", "", &objects),
    ];
    for anchor in ANCHORS {
        let (game, map) = load(&file(DIAMONDS, (5, 3), &parts), (NavMap::default(), anchor));
        assert_eq!(game.picture(map), ".##../...../..#.#");
        assert_eq!(game.thin_walls(map), [[(0, 1), (0, 2)]]);
    }
}

#[test]
fn objects_block_the_editors_tiles_on_every_hex_map() {
    let kinds = ["x", "y"].map(|axis| ["odd", "even"].map(|index| (axis, index)));
    for (axis, index) in kinds.into_iter().flatten() {
        for (height, side) in [(4, 16), (5, 16), (5, 10)] {
            let grid = format!(
                r#"orientation="hexagonal" tilewidth="32" tileheight="32" hexsidelength="{side}" staggeraxis="{axis}" staggerindex="{index}""#
            );
            let walls = [(0, 0), (3, 1), (1, 2), (2, 3)];
            let dots = walls.map(|(column, row): (u32, u32)| {
                let (line, along) = if axis == "y" {
                    (row, column)
                } else {
                    (column, row)
                };
                let shift = 16 * u32::from((line % 2 == 1) == (index == "odd"));
                let (across, along) = (line * (32 + side) / 2 + 16, 32 * along + shift + 16);
                let (x, y) = if axis == "y" {
                    (along, across)
                } else {
                    (across, along)
                };
                format!(r#"x="{}" y="{}" width="4" height="4""#, x - 2, y - 2)
            });
            let objects = objects_on("Collisions", "", &dots.each_ref().map(String::as_str));
            let parts = [
                tileset((32, 32), "", &[]),
                floor(4, height as usize),
                objects,
            ];
            let found = picture(&file(&grid, (4, height), &parts), NavMap::default());
            let expected = &"#.../...#/.#../..#./...."[..5 * height as usize - 1];
            assert_eq!(found, expected, "{grid} {height}");
        }
    }
}

#[test]
fn objects_block_the_editors_tiles_on_an_infinite_map() {
    let chunk = format!(
        r#"<chunk x="-16" y="-16" width="16" height="16">{}</chunk>"#,
        ["1"; 256].join(",")
    );
    let ground = format!(
        r#"<layer ID name="floor" width="9" height="9"><data encoding="csv">{chunk}</data></layer>"#
    );
    let wall = objects_on(
        "Collisions",
        "",
        &[r#"x="-240" y="-224" width="16" height="16""#],
    );
    for grid in [SQUARES, DIAMONDS] {
        let parts = [tileset((16, 16), "", &[]), ground.clone(), wall.clone()];
        let found = picture(
            &file(&format!(r#"{grid} infinite="1""#), (9, 9), &parts),
            NavMap::default(),
        );
        let painted = String::from_iter(found.split('/').take(16).map(|row| &row[..16]));
        assert!(
            painted.match_indices('#').map(|it| it.0).eq([2 * 16 + 1]),
            "{found}"
        );
    }
}

#[test]
fn an_object_that_the_game_puts_elsewhere_as_it_loads_stays_there() {
    let npc = objects_on("spawns", "", &[markers(SQUARES)[1]]);
    let mut game = super::game(&save(&squares((7, 4), &[], &[floor(7, 4), npc])));
    game.add_observer(
        |on: OnAdd<TiledObject>, maps: Query<&TiledMapReference>, mut commands: Commands| {
            let agent = NavAgent(maps.get(on.entity).unwrap().0);
            commands
                .entity(on.entity)
                .insert((agent, Transform::from_xyz(96.0, 0.0, 0.0)));
        },
    );
    game.tiled("map.tmx", NavMap::default());
    let npc = game.named("Rectangle(npc)");
    assert_eq!(game.standing_on(npc), Some(tile(6, 0)));
}

#[test]
fn an_object_that_is_made_an_obstacle_blocks_the_same_tiles() {
    let gate = r#"name="gate" x="16" y="16" width="32" height="16""#;
    for (grid, art) in [(SQUARES, (16, 16)), (DIAMONDS, (32, 48))] {
        let parts = [
            tileset(art, "", &[]),
            floor(4, 3),
            objects_on("Collisions", "", &[gate]),
        ];
        let rules = NavMap::default().profile("guard", Profile::default());
        let (mut game, map) = load(&file(grid, (4, 3), &parts), rules);
        let gate = game.named("Rectangle(gate)");
        game.edit(gate)
            .insert(NavObstacle::new(map).size(2, 1).passable_by("guard"));
        game.update();
        let pictures = ["", "guard"].map(|profile| game.picture_for(map, profile));
        assert_eq!(pictures, ["..../.##./....", "..../..../...."]);
    }
}
