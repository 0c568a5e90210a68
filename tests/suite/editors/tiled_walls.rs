//! The ways in which authors mark walls in Tiled.

use bevy::prelude::*;
use bevy_ecs_tiled::prelude::*;
use bevy_tilenav::prelude::*;

use super::tmx::*;
use crate::support::game::until;

#[test]
fn each_property_makes_a_wall_and_only_as_a_boolean() {
    let walls =
        "collides=true Collision=true SOLID=true blocked=true walkable=false passable=false";
    let others = "collides=false solid=yes blocked=1 passable=no collision=none passable=true";
    for (pairs, expected) in [(walls, ".######"), (others, ".......")] {
        let tiles = Vec::from_iter(pairs.split(' ').map(properties));
        let text = squares((7, 1), &tiles, &[layer("ground", "0123456")]);
        assert_eq!(picture(&text, plain()), expected);
        assert_eq!(picture(&text, plain().only_rules()), ".......");
    }
}

#[test]
fn a_property_counts_on_a_tileset_a_layer_a_group_and_an_object() {
    for pair in ["walkable=false", "collides=true"] {
        let wall = properties(pair);
        let group = format!(
            r#"<group ID name="in">{wall}{}</group>"#,
            layer("a", ".0.....")
        );
        let marked = on_column(2, &format!(">{wall}"));
        let layers = [
            floor(7, 1),
            tiles_on("b", "", &wall, "0......"),
            group,
            objects_on("c", "", &[&marked, &on_column(5, "")]),
            objects_on("d", &wall, &[&on_column(3, "")]),
            objects_on(
                "e",
                "",
                &[r#"gid="2" x="64" y="16" width="16" height="16""#],
            ),
        ];
        assert_eq!(
            picture(
                &squares((7, 1), std::slice::from_ref(&wall), &layers),
                plain()
            ),
            "#####.."
        );

        let tileset = tileset((16, 16), &wall, &[properties("walkable=true")]);
        let text = file(SQUARES, (2, 1), &[tileset, layer("ground", "01")]);
        assert_eq!(picture(&text, plain()), "#.");
    }
}

#[test]
fn all_that_is_on_a_collision_layer_blocks_however_it_is_written_or_hidden() {
    for name in ["collision", "Collisions", "COLLISION"] {
        let layers = [
            floor(5, 1),
            tiles_on(name, r#"visible="0""#, "", "01..."),
            objects_on(name, "", &[&on_column(2, ""), r#"x="55" y="3"><point/>"#]),
            layer("planks", "1111."),
        ];
        let text = squares((5, 1), &[properties("walkable=true")], &layers);
        assert_eq!(picture(&text, plain()), "####.");
    }
}

#[test]
fn a_shape_over_the_centre_blocks_and_one_along_a_side_is_a_thin_wall() {
    let tiles = [
        shapes(&[r#"x="4" y="4" width="8" height="8"><ellipse/>"#]),
        shapes(&[r#"x="14" y="0" width="2" height="16""#]),
        shapes(&[r#"x="0" y="0"><polyline points="0,0 16,0"/>"#]),
        shapes(&[
            r#"x="0" y="0" width="5" height="5""#,
            r#"x="8" y="8"><point/>"#,
        ]),
        shapes(&[FULL]) + &properties("collides=false"),
    ];
    let text = squares((5, 2), &tiles, &[layer("ground", "10204/03050")]);
    let (game, map) = load(&text, plain());
    assert_eq!(game.picture(map), "#..../.....");
    assert_eq!(game.thin_walls(map), [[(1, 0), (1, 1)], [(2, 0), (3, 0)]]);
}

#[test]
fn a_thin_wall_turns_with_its_tile() {
    let east = [shapes(&[r#"x="14" y="0" width="2" height="16""#])];
    let text = squares((3, 3), &east, &[layer("ground", "000/010/000")]);
    // Tiled's flags for a flip from left to right, and for each quarter turn clockwise.
    for (flags, wall) in [
        (0x8_u32, [(0, 1), (1, 1)]),
        (0xa, [(1, 1), (1, 2)]),
        (0xc, [(0, 1), (1, 1)]),
        (0x6, [(1, 0), (1, 1)]),
    ] {
        let (mut game, map) = load(
            &text.replace(",2,", &format!(",{},", flags << 28 | 2)),
            plain(),
        );
        assert_eq!(game.thin_walls(map), [wall], "{flags:x}");
        let turned = game.named("TiledMapTile(1,1)");
        game.edit(turned).insert(TileFlip::default());
        game.update();
        assert_eq!(game.thin_walls(map), [[(1, 1), (2, 1)]]);
    }
}

#[test]
fn the_shapes_of_large_art_block_the_tiles_that_they_are_drawn_over() {
    let house = shapes(&[r#"x="0" y="16" width="32" height="32""#]);
    let parts = [
        tileset((32, 48), "", &[house]),
        floor(4, 4),
        layer("houses", "..../..../..../.1.."),
    ];
    let (mut game, map) = load(&file(SQUARES, (4, 4), &parts), plain());
    assert_eq!(game.picture(map), "..../..../.##./.##.");
    let text = file(SQUARES, (4, 4), &parts);
    assert_eq!(
        picture(&text, plain().only_rules().block(1)),
        "..../..../..../.#.."
    );
    let houses = game.named("TiledTilemap(houses, art)");
    game.edit(houses).despawn_related::<Children>();
    game.update();
    assert_eq!(game.picture(map), "..../..../..../....");
}

#[test]
fn objects_block_the_tiles_whose_centres_they_cover() {
    let trunk = [shapes(&[r#"x="2" y="9" width="4" height="6""#])];
    for (object, expected) in [
        (
            r#"x="10" y="0" width="32" height="30""#,
            ".##./.##./..../....",
        ),
        (
            r#"x="8" y="8" width="16" height="16""#,
            "#.../..../..../....",
        ),
        (
            r#"x="32" y="0" width="48" height="16" rotation="90""#,
            ".#../.#../.#../....",
        ),
        (
            r#"x="4" y="-4" width="90" height="12" rotation="45""#,
            "#.../.#../..#./...#",
        ),
        (
            r#"x="0" y="0" width="64" height="64"><ellipse/>"#,
            ".##./####/####/.##.",
        ),
        (
            r#"x="0" y="64"><polygon points="0,0 60,0 0,-60"/>"#,
            "..../#.../##../###.",
        ),
        (
            r#"x="0" y="0"><polygon points="0,0 48,0 48,32 32,32 32,16 16,16 16,32 0,32"/>"#,
            "###./#.#./..../....",
        ),
        (
            r#"gid="1" x="16" y="48" width="32" height="32""#,
            "..../.##./.##./....",
        ),
        (
            r#"gid="1" x="16" y="16" width="32" height="16" rotation="90""#,
            "..../.#../.#../....",
        ),
        (
            r#"gid="2" x="16" y="48" width="32" height="32""#,
            "..../..../.#../....",
        ),
        (
            r#"gid="2147483650" x="16" y="48" width="32" height="32""#,
            "..../..../..#./....",
        ),
        (
            r#"x="-1e9" y="48" width="2e9" height="1e9""#,
            "..../..../..../####",
        ),
        (
            r#"x="0" y="0" width="64" height="64"><text>Keep out</text>"#,
            "..../..../..../....",
        ),
    ] {
        let text = squares(
            (4, 4),
            &trunk,
            &[floor(4, 4), objects_on("Collisions", "", &[object])],
        );
        assert_eq!(picture(&text, plain()), expected, "{object}");
    }
}

#[test]
fn a_polyline_is_a_run_of_thin_walls_and_so_is_a_sliver() {
    let corner = r#"x="16" y="0"><polyline points="0,0 0,32 16,32"/>"#;
    let sliver = r#"x="47" y="32" width="2" height="16""#;
    let text = squares(
        (4, 3),
        &[],
        &[floor(4, 3), objects_on("Collisions", "", &[corner, sliver])],
    );
    let (game, map) = load(&text, plain());
    assert_eq!(game.picture(map), "..../..../....");
    let walls = [
        [(0, 0), (1, 0)],
        [(0, 1), (1, 1)],
        [(1, 1), (1, 2)],
        [(2, 2), (3, 2)],
    ];
    assert_eq!(game.thin_walls(map), walls);

    // One that runs through centres, or through corners, leaves no gap either.
    for points in ["24,0 24,48", "0,0 48,48", "0,48 64,0"] {
        let line = format!(r#"x="0" y="0"><polyline points="{points}"/>"#);
        let text = squares(
            (4, 3),
            &[],
            &[floor(4, 3), objects_on("Collisions", "", &[&line])],
        );
        let (mut game, map) = load(&text, plain().diagonals(Diagonals::Always));
        let ends = [TilePos::new(0, 1), TilePos::new(3, 1)];
        assert!(game.cost(map, ends[0], ends[1]).is_err(), "{points}");
    }
}

#[test]
fn objects_follow_the_game_and_the_file() {
    let with = |objects: &[&str]| {
        squares(
            (4, 1),
            &[],
            &[floor(4, 1), objects_on("Collisions", "", objects)],
        )
    };
    let (gate, barrel) = (
        on_column(1, r#"name="gate""#),
        on_column(1, r#"name="barrel""#),
    );
    let (mut game, map) = load(&with(&[&gate, &barrel]), plain());
    let [gate, barrel] = ["Rectangle(gate)", "Rectangle(barrel)"].map(|name| game.named(name));
    game.edit(barrel)
        .get_mut::<Transform>()
        .unwrap()
        .translation
        .x += 32.0;
    game.update();
    assert_eq!(game.picture(map), ".#.#");
    game.edit(gate).despawn();
    game.update();
    assert_eq!(game.picture(map), "...#");
    game.edit(barrel).insert(NavAgent(map));
    game.update();
    assert_eq!(game.picture(map), "....");

    save(&with(&[&on_column(0, "")]));
    game.assets().reload("map.tmx");
    until(&mut game, |game| {
        game.verdict(map).is_ok() && game.picture(map) == "#..."
    });
}

#[test]
fn a_walkable_tile_bridges_what_is_below_it_and_never_a_rule() {
    let tiles = [
        properties("walkable=false"),
        properties("walkable=true cost=2"),
        shapes(&[FULL]),
        shapes(&[r#"x="14" y="0" width="2" height="16""#]),
    ];
    let layers = [layer("low", "1312040"), layer("high", "220122.")];
    let text = squares((7, 1), &tiles, &layers);
    let (game, map) = load(&text, plain());
    assert_eq!(
        (game.picture(map), game.thin_walls(map)),
        ("22##22.".into(), vec![])
    );
    assert_eq!(picture(&text, plain().block(1)), "#2##22.");
}

#[test]
fn a_price_counts_only_on_a_tile_that_is_laid() {
    let item = objects_on(
        "loot",
        "",
        &[r#"gid="2" x="0" y="16" width="16" height="16""#],
    );
    let text = squares((2, 1), &[properties("cost=2500")], &[floor(2, 1), item]);
    let (mut game, map) = load(&text, plain());
    assert_eq!(game.picture(map), "..");
    let laid = game.named("TiledMapTile(1,0)");
    game.edit(laid).insert(TileTextureIndex(1));
    game.update();
    assert_eq!(game.picture(map), ".#");
    assert!(
        game.get::<NavGraph>(map)
            .problems()
            .any(|it| it.contains("out of range"))
    );
}

#[test]
fn layers_with_no_id_keep_their_names_through_a_reload() {
    let old = |walls: &str| {
        let layers = [
            floor(3, 1),
            layer("walls", walls),
            layer("collision", "..0"),
            layer("roof", "000"),
        ];
        squares((3, 1), &[], &[layers.concat().replace(" ID ", " ")])
    };
    let (mut game, map) = load(&old("0.."), plain().block("walls"));
    assert_eq!(game.picture(map), "#.#");
    save(&old(".0."));
    game.assets().reload("map.tmx");
    until(&mut game, |game| {
        game.verdict(map).is_ok() && game.picture(map) == ".##"
    });
}

#[test]
fn where_only_walls_are_drawn_the_rest_is_floor() {
    let objects = objects_on("Collisions", "", &[&on_column(1, "")]);
    assert_eq!(picture(&file(SQUARES, (3, 1), &[objects]), plain()), ".#.");
    let drawn = squares((3, 1), &[], &[layer("Collisions", "1.0")]);
    assert_eq!(picture(&drawn, plain().block(("Collisions", 1))), "#..");
    let named = drawn.replace("Collisions", "walls");
    assert_eq!(picture(&named, plain().block("walls")), "#.#");
    let solid = [shapes(&[FULL])];
    assert_eq!(
        picture(&squares((3, 1), &solid, &[layer("walls", "1..")]), plain()),
        "#.."
    );
    assert_eq!(
        picture(&squares((3, 1), &solid, &[layer("walls", "10.")]), plain()),
        "#.#"
    );
}
