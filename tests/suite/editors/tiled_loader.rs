//! What Tiled's files hold and the loader leaves out, or draws in another place.

use bevy::prelude::*;
use bevy::sprite::Anchor;
use bevy_ecs_tiled::prelude::*;
use bevy_tilenav::prelude::*;

use super::tmx::*;
use crate::support::game::{tile, until};
use crate::warnings::logged;

const ISOMETRIC_GRID: &str = r#"<grid orientation="isometric" width="32" height="16"/>"#;

#[test]
fn shapes_on_an_isometric_grid_lie_along_that_grid() {
    // A whole diamond, and a sliver along the side that faces the next column.
    let tiles = [
        shapes(&[FULL]),
        shapes(&[r#"x="14" y="0" width="2" height="16""#]),
    ];
    for art in [(32, 16), (32, 48)] {
        let embedded = tileset(art, ISOMETRIC_GRID, &tiles);
        let own_file = format!(
            "\u{feff}<?xml version=\"1.0\"?>\r\n{}",
            embedded.replace("tiles/", "../tiles/").replace(" ID", "")
        );
        super::workshop(&folder_name(), "sets/art.tsx", &own_file);
        let external = r#"<tileset firstgid="1" source="sets/art.tsx"/>"#;
        for tileset in [&embedded, external] {
            let tree = r#"gid="2" x="80" y="48""#;
            let parts = [
                format!("{tileset}\n"),
                layer("ground", "00000/01020/00000"),
                objects_on(
                    "trees",
                    "",
                    &[&format!(r#"{tree} width="{}" height="{}""#, art.0, art.1)],
                ),
            ];
            let mut game = super::game(&save(&file(DIAMONDS, (5, 3), &parts)));
            let map = game.spawn((TiledMap(game.assets().load("map.tmx")), plain()));
            until(&mut game, |game| game.verdict(map).is_ok());
            // The very first graph is right.
            assert_eq!(game.picture(map), "...../.#.../....#", "{art:?}");
            assert_eq!(game.thin_walls(map), [[(3, 1), (4, 1)]], "{art:?}");
        }
    }
}

#[test]
fn a_grid_that_is_made_isometric_counts_after_a_reload() {
    let with = |grid: &str| {
        let parts = [
            tileset((32, 48), grid, &[shapes(&[FULL])]),
            layer("ground", "010"),
        ];
        file(DIAMONDS, (3, 1), &parts)
    };
    let (mut game, map) = load(&with(""), plain());
    assert_eq!(game.picture(map), "...");
    save(&with(ISOMETRIC_GRID));
    game.assets().reload("map.tmx");
    until(&mut game, |game| {
        game.verdict(map).is_ok() && game.picture(map) == ".#."
    });
}

#[test]
fn a_wall_property_counts_as_text_and_as_a_member_of_a_class() {
    let text = |name: &str, value: &str| {
        format!(r#"<properties><property name="{name}" value="{value}"/></properties>"#)
    };
    let class = |members: String| {
        format!(
            r#"<properties><property name="body" type="class" propertytype="Body">{members}</property></properties>"#
        )
    };
    let tiles = [
        text("collides", "true"),
        text("Solid", " True"),
        text("walkable", "FALSE"),
        class(properties("solid=true")),
        class(class(text("passable", "false"))),
        text("collides", "false") + &shapes(&[FULL]),
        class(properties("solid=false terrain=mud")),
    ];
    let barrel = on_column(8, &format!(">{}", class(properties("solid=true"))));
    let layers = [
        layer("ground", "012345670"),
        objects_on("things", "", &[&barrel]),
    ];
    let map = squares((9, 1), &tiles, &layers);
    assert_eq!(picture(&map, plain()), ".#####..#");
    assert_eq!(picture(&map, plain().cost("terrain=mud", 2.0)), ".#####.2#");
}

#[test]
fn a_wall_property_that_is_neither_true_nor_false_gets_a_warning_until_a_rule_names_it() {
    let map = squares(
        (2, 1),
        &[properties("collides=often")],
        &[layer("ground", "01")],
    );
    let warnings = |rules: NavMap, expected: &str| {
        let log = logged(|| assert_eq!(picture(&map, rules), expected));
        log.matches(r#""collides=often" is neither"#).count()
    };
    assert_eq!(warnings(plain(), ".."), 1);
    assert_eq!(warnings(plain().block("collides=often"), ".#"), 0);
}

#[test]
fn the_tiles_of_a_layer_with_an_offset_count_where_they_are_drawn() {
    for (offset, expected) in [
        (r#"offsetx="16""#, "..../..#./...."),
        (r#"offsetx="-16" offsety="16""#, "..../..../#..."),
        (r#"offsetx="29" offsety="-13""#, "...#/..../...."),
        (r#"offsetx="3" offsety="-7""#, "..../.#../...."),
        (r#"offsetx="160""#, "..../..../...."),
    ] {
        let rows = "..../.1../....";
        let own = tiles_on("Collisions", offset, "", rows);
        let grouped = format!(
            r#"<group ID name="g" {offset}>{}</group>"#,
            layer("rocks", rows)
        );
        for (walls, mark) in [
            (&own, String::new()),
            (&grouped, properties("solid=true")),
            (&grouped, shapes(&[FULL])),
        ] {
            let text = squares((4, 3), &[mark], &[floor(4, 3), walls.clone()]);
            assert_eq!(picture(&text, plain()), expected, "{walls}");
        }
    }
}

#[test]
fn a_tile_of_a_layer_with_an_offset_is_edited_and_found_where_it_is_drawn() {
    let walls = tiles_on("walls", r#"offsetx="16""#, "", ".1..");
    let text = squares((4, 1), &[properties("solid=true")], &[floor(4, 1), walls]);
    let (mut game, map) = load(&text, plain());
    let tilemap = game.named("TiledTilemap(walls, art)");
    let wall = game.tile_entity(tilemap, tile(1, 0));
    let beside = game.ask(|ask| ask.path(map, tile(0, 0), Destination::entity(wall).beside()));
    assert_eq!(beside.unwrap().goal(), Some(tile(1, 0)));
    game.edit(wall)
        .insert((TileTextureIndex(0), NavDoor::Closed));
    let agent = game.agent(map, tile(0, 0), tile(3, 0));
    game.frames(20);
    assert_eq!(game.picture(map), "....");
    assert_eq!(game.standing_on(agent), Some(tile(1, 0)));
}

#[test]
fn an_isometric_layer_that_is_only_raised_stays_over_its_cells() {
    for (offset, expected) in [
        (r#"offsety="-16""#, "..../.#../...."),
        (r#"offsetx="16" offsety="8""#, "..../..#./...."),
    ] {
        let walls = tiles_on("Collisions", offset, "", "..../.1../....");
        let text = file(
            DIAMONDS,
            (4, 3),
            &[tileset((32, 16), "", &[]), floor(4, 3), walls],
        );
        assert_eq!(picture(&text, plain()), expected);
    }
}

#[test]
fn tiles_from_a_collection_of_mixed_sizes_count_although_they_are_not_drawn() {
    let image =
        |width: u32| format!(r#"<image source="tiles/pointy.png" width="{width}" height="16"/>"#);
    let loose = format!(
        r#"<tileset firstgid="11" name="mixed" tilewidth="32" tileheight="16" tilecount="3" columns="0">
        <tile id="0">{}{}</tile><tile id="4">{}{}</tile><tile id="7" type="Bush">{}</tile></tileset>"#,
        properties("collides=true"),
        image(16),
        image(32),
        shapes(&[r#"x="0" y="0" width="32" height="16""#]),
        image(20),
    );
    let things = layer("things", "0.1..2").replace(">1,0,2,0,0,3<", ">11,0,15,0,0,18<");
    let text = squares((6, 1), &[], &[loose, floor(6, 1), things]);
    let log = logged(|| assert_eq!(picture(&text, plain().cost("Bush", 3.0)), "#.##.3"));
    assert_eq!(log.matches(r#"tileset "mixed" count, but"#).count(), 1);
}

#[test]
fn layers_that_share_an_id_keep_their_names_through_a_reload() {
    let merged = |mud: &str| {
        let layers = [floor(3, 1), layer("rocks", "0.."), layer("mud", mud)];
        squares(
            (3, 1),
            &[],
            &[layers.concat().replace(" ID ", r#" id="7" "#)],
        )
    };
    let (mut game, map) = load(&merged(".0."), plain().block("rocks").cost("mud", 3.0));
    assert_eq!(game.picture(map), "#3.");
    save(&merged("..0").replace(">1,0,0<", ">0,1,0<"));
    game.assets().reload("map.tmx");
    until(&mut game, |game| {
        game.verdict(map).is_ok() && game.picture(map) == ".#3"
    });
}

#[test]
fn the_sprite_of_a_tile_object_lies_on_its_wall_whatever_its_alignment() {
    for (alignment, x, y) in [
        ("topleft", 16, 16),
        ("center", 24, 24),
        ("bottomright", 32, 32),
        ("bottomleft", 16, 32),
    ] {
        let barrel = format!(r#"gid="2" x="{x}" y="{y}" width="16" height="16""#);
        let layers = [floor(3, 3), objects_on("things", "", &[&barrel])];
        let text = squares((3, 3), &[properties("solid=true")], &layers);
        let text = text.replace(
            r#"name="art""#,
            &format!(r#"name="art" objectalignment="{alignment}""#),
        );
        let (mut game, map) = load(&text, (plain(), TilemapAnchor::BottomLeft));
        assert_eq!(game.picture(map), ".../.#./...");
        let sprite = game.named("TiledObjectVisual");
        let middle = game.placement(sprite).translation.xy() - 16.0 * game.get::<Anchor>(sprite).0;
        assert_eq!(middle, game.centre(map, tile(1, 1)), "{alignment}");
    }
}

#[test]
fn a_hex_tile_that_the_loader_drops_gets_a_warning() {
    let grid = r#"orientation="hexagonal" tilewidth="16" tileheight="16" hexsidelength="8" staggeraxis="y" staggerindex="odd""#;
    let turned = layer("spun", "1./..").replace(">2,", &format!(">{},", 1 << 28 | 2));
    let parts = [
        tileset((16, 16), "", &[properties("solid=true")]),
        floor(2, 2),
        turned,
    ];
    let log = logged(|| assert_eq!(picture(&file(grid, (2, 2), &parts), plain()), "../.."));
    let warning = r#"layer "spun" are not drawn and do not count, since the loader drops hex tiles that are turned by 120"#;
    assert_eq!(log.matches(warning).count(), 1);
}

#[test]
fn art_that_the_loader_draws_out_of_line_with_the_floor_gets_a_warning() {
    let tall = tileset((16, 48), "", &[])
        .replace(r#"firstgid="1" name="art""#, r#"firstgid="11" name="tall""#);
    let pines = layer("pines", "0.").replace(">1,", ">11,");
    let text = squares((2, 1), &[], &[tall, floor(2, 1), pines]);
    for (anchor, count) in [(TilemapAnchor::None, 1), (TilemapAnchor::BottomLeft, 0)] {
        let log = logged(|| _ = load(&text, (plain().block("pines"), anchor)));
        assert_eq!(
            log.matches(r#"draws some tiles of layer "pines""#).count(),
            count
        );
    }
}
