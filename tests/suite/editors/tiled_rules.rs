//! The rules that name things on a Tiled map, and the messages about them.

use bevy_tilenav::prelude::*;

use super::tmx::*;
use crate::warnings::logged;

fn village() -> String {
    let tiles = [
        "class Tree".into(),
        properties("terrain=water"),
        properties("terrain=mud hot=true"),
        properties("hot=false"),
        properties("collides=true"),
    ];
    let things = [
        &on_column(5, r#"type="Tree""#)[..],
        &on_column(6, r#"name="well""#),
    ];
    squares(
        (8, 1),
        &tiles,
        &[
            layer("ground", "12340005"),
            objects_on("things", "", &things),
        ],
    )
}

#[test]
fn a_rule_names_a_class_a_property_an_object_or_its_layer() {
    for (rules, expected) in [
        (plain(), ".......#"),
        (plain().block("Tree"), "#....#.#"),
        (plain().block(("things", "Tree")), ".....#.#"),
        (
            plain().block("terrain=water").cost("terrain=mud", 3.0),
            ".#3....#",
        ),
        (plain().cost("terrain", 2.0), ".22....#"),
        (plain().block("hot"), "..#....#"),
        (plain().block("hot=false"), "...#...#"),
        (plain().block("things").cost("well", 4.0), ".....#4#"),
        (plain().require("things"), "#####..#"),
        (plain().cost("collides", 5.0), ".......#"),
        (plain().bridge("collides", 5.0), ".......5"),
    ] {
        assert_eq!(picture(&village(), rules.clone()), expected, "{rules:?}");
    }
}

#[test]
fn only_a_rule_that_says_what_blocks_turns_the_conventions_of_a_layer_off() {
    let tiles = [
        properties("collides=true"),
        shapes(&[FULL]),
        properties("walkable=false"),
    ];
    let layers = [layer("ground", "123000"), layer("Collisions", "....04")];
    let text = squares((6, 1), &tiles, &layers);
    for (rules, expected) in [
        (plain(), "###.##"),
        (plain().block(("Collisions", 4)), "###..#"),
        (plain().block(("ground", 0)), "..####"),
        (plain().cost(("ground", 0), 2.0), "###2##"),
        (plain().cost("ground", 2.0), "###2##"),
        (plain().cost(.., 2.0), "###2##"),
        (plain().cost(4, 2.0), "###.##"),
        (plain().cost(("Collisions", 4), 2.0), "###.#2"),
        (plain().cost(("art", 2), 2.0), "###.##"),
        (plain().bridge(("art", 2), 2.0), "#2#.##"),
        (plain().block(0).cost(0, 2.0), "###2##"),
        (plain().require("ground"), "###.##"),
        (plain().transparent("ground").opaque("Collisions"), "###.##"),
        (plain().penalty("ground", 1.0), "###2##"),
        (plain().ignore("Collisions"), "###..."),
        (plain().only_rules().block(4), ".....#"),
    ] {
        assert_eq!(picture(&text, rules.clone()), expected, "{rules:?}");
    }
}

#[test]
fn a_price_for_mud_leaves_the_walls_of_its_layer() {
    let fence = shapes(&[r#"x="14" y="0" width="2" height="16""#]);
    let tiles = [
        properties("collides=true"),
        properties("terrain=mud"),
        properties("terrain=mud") + &fence,
        properties("terrain=mud collides=true"),
    ];
    let text = squares((6, 1), &tiles, &[layer("ground", "012304")]);
    let (game, map) = load(&text, plain().cost(("ground", "terrain=mud"), 3.0));
    assert_eq!(game.picture(map), ".#33.#");
    assert_eq!(game.thin_walls(map), [[(3, 0), (4, 0)]]);
}

#[test]
fn a_profile_overrides_marked_walls_and_passes_over_other_objects() {
    let layers = [
        layer("ground", "0110"),
        objects_on("Collisions", "", &[&on_column(3, "")]),
        objects_on("events", "", &[&on_column(1, "")]),
    ];
    let rules = plain()
        .profile("bird", Profile::default().cost(.., 1.0))
        .profile("boat", Profile::default().block(..).cost(1, 2.0))
        .profile("ghost", Profile::default().cost("Collisions", 3.0));
    let (game, map) = load(
        &squares((4, 1), &[properties("solid=true")], &layers),
        rules,
    );
    assert_eq!(
        ["", "bird", "boat", "ghost"].map(|profile| game.picture_for(map, profile)),
        [".###", "....", "#22#", ".##3"]
    );
}

#[test]
fn a_map_with_no_wall_gets_one_warning_that_lists_what_could_be_named() {
    let text = |marker: &str| {
        let tiles = ["class Hedge".into(), properties(&format!("{marker}=true"))];
        squares((3, 1), &tiles, &[layer("lawn", "012")])
    };
    let warnings = |marker: &str, rules: NavMap| {
        let log = logged(|| {
            let (mut game, map) = load(&text(marker), rules.clone());
            game.edit(map)
                .insert(rules.clone().diagonals(Diagonals::Always));
            game.frames(3);
        });
        let names =
            format!(r#"{{"art", "lawn"}} for layers, {{"Hedge"}} for classes and {{"{marker}"}}"#);
        log.matches(&names).count()
    };
    assert_eq!(warnings("thorny", plain()), 1);
    assert_eq!(warnings("prickly", plain().block("Hedge")), 0);
    assert_eq!(warnings("leafy", plain().only_rules()), 0);
    assert_eq!(warnings("solid", plain()), 0);
}

#[test]
fn a_message_names_the_cause_and_never_denies_a_layer_that_exists() {
    let loose = r#"<tileset firstgid="11" name="loose" tilewidth="480" tileheight="56" tilecount="2" columns="0">
        <tile id="0"><image source="tiles/pointy.png" width="480" height="56"/></tile>
        <tile id="1"><image source="tiles/pointy.png" width="48" height="56"/></tile></tileset>"#;
    let others = r#"<imagelayer ID name="backdrop"/><group ID name="spare"/>"#;
    let layers = [
        loose.into(),
        floor(2, 1),
        layer("statues", "9.").replace("10,", "11,"),
        others.into(),
    ];
    let rules = plain()
        .block("statues")
        .block("backdrop")
        .ignore("spare")
        .block("loose");
    let log = logged(|| assert_eq!(picture(&squares((2, 1), &[], &layers), rules), "#."));
    assert!(log.contains(r#"tileset "loose" count, but the loader does not draw them"#));
    assert!(log.contains(r#"layer "backdrop" has no effect"#) && !log.contains(r#"layer "spare""#));

    for (name, cause) in [
        ("tree", r#"{"Tree"} for classes"#),
        ("terrain=lava", r#"{"mud", "water"}"#),
    ] {
        let (game, map) = load(&village(), plain().block(name));
        assert_eq!(game.verdict(map), Err(NavError::NoSuchLayer));
        assert!(
            game.get::<NavGraph>(map)
                .problems()
                .any(|it| it.contains(cause))
        );
    }
}
