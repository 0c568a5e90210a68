//! Side views of maps from the editors.

use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use bevy_tilenav::prelude::*;

use super::game;
use super::tmx::{FULL, layer, load, shapes, squares};
use crate::public_maps::folder;
use crate::support::game::{Game, tile};

/// Sends an agent from one tile to another, and gives its kind and its position in each frame.
fn run(game: &mut Game, map: Entity, [from, to]: [TilePos; 2]) -> Vec<(MoveKind, Vec2)> {
    game.set_frame_rate(60.0);
    let (agent, mut frames) = (game.jumper(map, from), Vec::new());
    game.edit(agent).insert(Destination::from(to));
    while game.status(agent) != NavStatus::Arrived {
        game.update();
        frames.push((
            game.kind_of(agent),
            game.get::<Transform>(agent).translation.xy(),
        ));
        assert!(frames.len() < 1000, "{:?}", game.status(agent));
    }
    frames
}

fn has(frames: &[(MoveKind, Vec2)], kind: MoveKind) -> bool {
    frames.iter().any(|it| it.0 == kind)
}

#[test]
fn rules_name_a_ladder_and_a_platform_in_tiled_whatever_their_collision_shapes() {
    let plank = shapes(&[r#"x="0" y="0" width="16" height="3""#]);
    let layers = [
        layer("ground", "....../....../....../....../....../....../111111"),
        layer("planks", "....../....../..2222/....../....../....../......"),
        layer("props", "....../....../3...../3...../3...../3...../......"),
    ];
    let text = squares(
        (6, 7),
        &[shapes(&[FULL]), plank, "class rungs".into()],
        &layers,
    );
    let rules = |jump| {
        NavMap::default()
            .ladder("rungs")
            .platform("planks")
            .side_view(SideView::new(0.8, 0.9).jump(jump))
    };
    for (jump, climbs) in [(1.2, true), (4.5, false)] {
        let (mut game, map) = load(&text, rules(jump));
        let frames = run(&mut game, map, [tile(4, 1), tile(5, 5)]);
        assert_eq!(
            (has(&frames, MoveKind::Climb), has(&frames, MoveKind::Jump)),
            (climbs, true)
        );
    }
}

#[test]
#[ignore = "needs TILENAV_MAPS"]
fn an_agent_crosses_the_first_level_of_ldtks_platformer_with_only_rules() {
    const FILE: &str = "Typical_2D_platformer_example.ldtk";
    const LADDER: u64 = 2;
    let root = folder("editors/ldtk/assets").canonicalize().unwrap();
    let json: serde_json::Value =
        serde_json::from_slice(&std::fs::read(root.join(FILE)).unwrap()).unwrap();
    let layers = json["levels"][0]["layerInstances"].as_array().unwrap();
    let cells = layers
        .iter()
        .find(|it| it["__identifier"] == "Collisions")
        .unwrap();
    let width = cells["__cWid"].as_u64().unwrap() as usize;

    let (mut game, size) = (game(&root), vec2(0.8, 1.5));
    let rules = NavMap::default()
        .ladder("ladder")
        .side_view(SideView::new(size.x, size.y).jump(3.5));
    let map = game.ldtk(FILE, rules, None);
    let frames = run(&mut game, map, [tile(11, 8), tile(45, 12)]);
    assert!(has(&frames, MoveKind::Climb) && has(&frames, MoveKind::Jump));
    let height = cells["__cHei"].as_u64().unwrap() as usize;
    for (_, middle) in frames {
        for by in [-1.0, 1.0]
            .into_iter()
            .flat_map(|x| [-1.0, 0.0, 1.0].map(|y| vec2(x, y)))
        {
            let cell = (middle / 16.0 + by * (size / 2.0 - 0.003)).as_uvec2();
            let value = cells["intGridCsv"]
                [(height - 1 - cell.y as usize) * width + cell.x as usize]
                .as_u64();
            assert!(
                matches!(value, Some(0 | LADDER)),
                "{middle} is in {value:?}"
            );
        }
    }
}
