//! How agents of every kind and size move from one floor to the next.

use bevy::prelude::*;
use bevy_tilenav::prelude::*;

use super::{STAIRS, STOREY};
use crate::saved_worlds::{able_to_save, load_into, save};
use crate::support::game::{ALL_KINDS, Game, Kind, MOVED_KINDS, tile};

#[test]
fn stairs_that_are_dug_lead_down_and_an_agent_keeps_its_height_above_the_floor() {
    for kind in ALL_KINDS {
        let mut game = Game::at_60().with_own_movement();
        let ([cellar, hall], _) = game.tower(["....#", "....S"]);
        let agent = game.agent_3d(
            kind,
            (hall, tile(0, 0)),
            3.0,
            Destination::tile(0, 0).on(cellar),
        );
        game.frames(5);
        assert_eq!(
            game.status(agent),
            NavStatus::Failed(NoPath::Unreachable.into())
        );
        game.set_tile(cellar, tile(4, 0), STAIRS);
        game.until_arrived(agent);
        assert_eq!(game.whereabouts(agent), (cellar, tile(0, 0)), "{kind:?}");
        assert_eq!(game.translation(agent).z, 3.0, "{kind:?}");
    }
}

#[test]
fn an_agent_glides_up_a_ramp_if_the_floors_are_smooth() {
    for kind in MOVED_KINDS {
        let mut game = Game::at_60();
        let (maps, stack) = game.tower(["..R##", "___.."]);
        game.edit(stack).insert(NavFloors::new(maps).smooth());
        let agent = game.agent_3d(
            kind,
            (maps[0], tile(0, 0)),
            3.0,
            Destination::tile(4, 0).on(maps[1]),
        );
        let mut last = game.translation(agent);
        for _ in 0..150 {
            game.update();
            let step =
                game.translation(agent) - std::mem::replace(&mut last, game.translation(agent));
            assert!(
                step.x.abs() < 3.0 && (-0.01..STOREY / 8.0).contains(&step.z),
                "{kind:?} {step} at {last}"
            );
        }
        assert!(
            last.abs_diff_eq(vec3(64.0, 0.0, STOREY + 3.0), 0.5),
            "{kind:?} {last}"
        );
    }
}

#[test]
fn a_saved_tower_goes_on_at_any_moment_of_a_climb() {
    for frames in (3..40).step_by(3) {
        let mut game = able_to_save(Game::new());
        let (maps, stack) = game.tower(["..S", "S.S", "S.."]);
        game.edit(stack).insert(NavFloors::new(maps).smooth());
        let item = game.item(maps[2], tile(2, 0));
        let hauler = game.agent_3d(
            Kind::Stepped,
            (maps[0], tile(0, 0)),
            3.0,
            Destination::entity(item),
        );
        game.edit(hauler).insert(Name::new("hauler"));
        game.frames(frames);
        let mut loaded = able_to_save(Game::new());
        load_into(&mut loaded, &save(&game));
        let hauler = loaded.named("hauler");
        loaded.until_arrived(hauler);
        assert_eq!(
            loaded.translation(hauler),
            vec3(32.0, 0.0, 2.0 * STOREY + 3.0),
            "{frames}"
        );
    }
}

#[test]
fn a_wide_agent_takes_stairs_and_ramps_that_are_as_wide_as_itself() {
    // The ramps lie on both sides of a block's edge.
    let pad = ".".repeat(13);
    let ways = [
        ["..R###", "___..."],
        ["...R##", "____.."],
        ["###R..", "...___"],
        ["..SS..", "..SS.."],
    ];
    for ([below, above], is_disc) in ways.into_iter().flat_map(|it| [(it, false), (it, true)]) {
        let mut game = Game::at_60();
        let [lower, upper] = [below, above].map(|row| vec![format!("{pad}{row}"); 4].join("/"));
        let (maps, _) = game.tower([&lower, &upper]);
        let is_eastward = below.starts_with('.');
        let [from, to] = if is_eastward { [13, 17] } else { [17, 13] }.map(|x| tile(x, 1));
        let opening = |game: &Game, x| game.get::<NavTiles>(maps[0]).get(tile(x, 0)).unwrap().index;
        let row = Vec::from_iter(
            (13..19)
                .map(|x| (x, opening(&game, x)))
                .filter(|it| it.1 >= STAIRS),
        );
        let narrow = |game: &mut Game, is_narrow| {
            for (y, &(x, index)) in [0, 2]
                .into_iter()
                .flat_map(|y| row.iter().map(move |it| (y, it)))
            {
                game.set_tile(maps[0], tile(x, y), if is_narrow { 1 } else { index });
            }
        };
        narrow(&mut game, true);
        let at = game
            .ask(|ask| ask.position_of_3d((maps[0], "giant"), from))
            .unwrap();
        let agent = game.spawn((
            Transform::from_translation(at),
            NavAgent(maps[0]),
            Destination::from(to).on(maps[1]),
        ));
        match is_disc {
            true => game.edit(agent).insert(Steering::new(0.8, 4.0)),
            false => game
                .edit(agent)
                .insert((NavProfile::new("giant"), FollowPath::tiles_per_second(4.0))),
        };
        game.frames(10);
        assert_eq!(
            game.status(agent),
            NavStatus::Failed(NoPath::Unreachable.into()),
            "{below} {is_disc}"
        );
        narrow(&mut game, false);
        game.until_arrived(agent);
        assert_eq!(game.translation(agent).z, STOREY);
        game.order(agent, Destination::from(from).on(maps[0]));
        game.until_arrived(agent);
        assert_eq!(game.translation(agent).z, 0.0);
    }
}

#[test]
fn a_glide_keeps_to_its_floors_on_a_moving_ship() {
    let mut game = Game::at_60();
    let (maps, stack) = game.tower(["..R##", "___.."]);
    game.edit(stack).insert(NavFloors::new(maps).smooth());
    let sailor = game.agent_3d(
        Kind::Stepped,
        (maps[0], tile(0, 0)),
        3.0,
        Destination::tile(4, 0).on(maps[1]),
    );
    let ship = game.spawn(Transform::default());
    game.edit(ship).add_children(&[maps[0], maps[1], sailor]);
    for frame in 0..100 {
        game.edit(ship)
            .insert(Transform::from_xyz(frame as f32, 0.0, 0.0));
        game.update();
        assert!((2.99..STOREY + 3.01).contains(&game.translation(sailor).z));
    }
    assert!(
        game.translation(sailor)
            .abs_diff_eq(vec3(64.0, 0.0, STOREY + 3.0), 0.01)
    );
}

#[test]
fn bodies_pass_each_other_in_a_dead_end_below_the_stairs() {
    for length in 2..6 {
        let mut game = Game::at_60();
        let cellar = format!(
            "{:#<6}/######/######",
            format!("S{}", ".".repeat(length - 1))
        );
        let (maps, _) = game.tower([&cellar, "S...../....../......"]);
        let end = tile(length as u32 - 1, 0);
        let leaver = game.agent_of(Kind::Body, maps[0], end, end);
        let comer = game.agent_of(Kind::Body, maps[0], tile(0, 0), tile(0, 0));
        game.frames(2);
        game.order(leaver, Destination::tile(4, 2).on(maps[1]));
        game.order(comer, end);
        game.frames(300);
        assert_eq!(
            [leaver, comer].map(|it| game.status(it)),
            [NavStatus::Arrived; 2],
            "{length}"
        );
    }
}
