//! Several tilemaps as one map.

use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use bevy_tilenav::prelude::*;

use crate::support::game::{Game, rules, tile};

/// A map over named layers. Each name is on a group above the tilemap, as editors have it.
fn stack(game: &mut Game, rules: NavMap, layers: &[(&'static str, &str)]) -> Entity {
    let map = game.spawn((rules, Transform::default()));
    for &(name, rows) in layers {
        let group = game.spawn((Name::new(name), Transform::default(), ChildOf(map)));
        let layer = game.layer(TilemapType::Square, rows);
        game.edit(layer).insert(ChildOf(group));
    }
    game.update();
    map
}

/// The first row, as tile text.
fn merged(rules: NavMap, layers: &[(&'static str, &str)]) -> String {
    let mut game = Game::new();
    let map = stack(&mut game, rules, layers);
    let cost = |x| game.get::<NavGraph>(map).cost(tile(x as u32, 0));
    let digit = |x| cost(x).map_or("#".to_owned(), |cost| cost.to_string());
    (0..layers[0].1.len()).map(digit).collect()
}

#[test]
fn a_wall_on_any_layer_blocks_and_the_dearest_cost_counts() {
    let (ground, top) = (("ground", "..#3 5 "), ("top", "#.25.  "));
    assert_eq!(merged(rules(), &[ground, top]), "#1#515#");
    assert_eq!(merged(rules(), &[top, ground]), "#1#515#");
}

#[test]
fn a_road_is_not_outbid_by_plain_ground() {
    let rules = rules().cost(("roads", 1), 0.5);
    assert_eq!(merged(rules, &[("ground", ".."), ("roads", " .")]), "10.5");
}

#[test]
fn rules_name_layers_and_the_last_one_counts() {
    let layers = [("ground", "..##."), ("things", "2345 "), ("sky", "######")];
    let rules = rules().ignore("sky").block("things");
    assert_eq!(merged(rules.clone(), &layers), "####1");
    let rules = rules.bridge(("things", 4), 2.0).ignore(("things", 3));
    assert_eq!(merged(rules, &layers), "#12#1");
}

#[test]
fn a_missing_tile_means_what_the_map_says() {
    assert_eq!(merged(rules(), &[("walls", "# .")]), "##1");
    assert_eq!(
        merged(rules().open_where_empty(), &[("walls", "# .")]),
        "#11"
    );
    let layers = [("ground", ". "), ("flowers", "..")];
    assert_eq!(merged(rules().require("ground"), &layers), "1#");
}

#[test]
fn layers_that_differ_and_misspelt_names_are_reported() {
    let mut game = Game::new();
    for (rules, other, error, words) in [
        (
            rules(),
            "...",
            NavError::LayersDiffer,
            "\"top\" is Square, with size [3, 1]",
        ),
        (
            rules().block("tpo"),
            "..",
            NavError::NoSuchLayer,
            "\"tpo\"; the names are {\"ground\", \"top\"}",
        ),
    ] {
        let map = stack(&mut game, rules, &[("ground", ".."), ("top", other)]);
        assert_eq!(game.cost(map, tile(0, 0), tile(1, 0)), Err(error));
        let problem = game.get::<NavGraph>(map).problems().next().unwrap();
        assert!(problem.contains(words), "{problem}");
    }
}

#[test]
fn a_layer_may_come_late_and_go() {
    let mut game = Game::new();
    let map = stack(&mut game, rules(), &[("ground", "...")]);
    let late = game.layer(TilemapType::Square, " 9 ");
    game.edit(late).insert(ChildOf(map));
    game.update();
    assert_eq!(game.cost(map, tile(0, 0), tile(2, 0)), Ok(10.0));
    game.edit(late).despawn();
    game.update();
    assert_eq!(game.cost(map, tile(0, 0), tile(2, 0)), Ok(2.0));
}

#[test]
fn a_layer_ignored_by_name_stays_so_until_a_rule_names_it() {
    let layers = [("ground", ".2."), ("clouds", "2..")];
    let rules = NavMap::default().ignore("clouds").block(2);
    assert_eq!(merged(rules.clone(), &layers), "1#1");
    assert_eq!(merged(rules.block(("clouds", 2)), &layers), "##1");
}
