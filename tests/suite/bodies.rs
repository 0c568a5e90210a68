//! Agents that take up their tiles, in a headless app.

use std::collections::BTreeSet;

use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use bevy_tilenav::grid::{Grid, Pos};
use bevy_tilenav::prelude::*;
use proptest::prelude::*;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;

use crate::crowds::check_step;
use crate::support::game::{Game, Heard, MAP_TYPES, WALL, open_rows, rules, tile};
use crate::support::model::Model;
use crate::support::seeded;

impl Game {
    pub fn body(&mut self, map: Entity, from: TilePos, to: impl Into<Destination>) -> Entity {
        let agent = self.agent(map, from, to);
        self.edit(agent).insert(NavBody::Yielding).id()
    }

    pub fn idler(&mut self, map: Entity, at: TilePos, body: NavBody) -> Entity {
        let agent = self.agent(map, at, at);
        self.edit(agent).remove::<Destination>().insert(body).id()
    }

    pub fn tiles_of(&mut self, map: Entity, agents: &[Entity]) -> Vec<Pos> {
        let positions = Vec::from_iter(agents.iter().map(|&agent| self.position(agent)));
        self.ask(|ask| {
            positions
                .iter()
                .map(|&at| ask.tile_at(map, at).unwrap().into())
                .collect()
        })
    }

    fn grid(&self, map: Entity) -> &Grid {
        self.get::<NavGraph>(map).navigator().unwrap().grid()
    }

    /// Runs frames that are short enough for one step at most, and checks each.
    pub fn checked_frames(&mut self, map: Entity, agents: &[Entity], count: usize) {
        let mut before = self.tiles_of(map, agents);
        for _ in 0..count {
            self.update();
            let after = self.tiles_of(map, agents);
            check_step(
                &Model::of(self.grid(map)),
                &std::mem::replace(&mut before, after.clone()),
                &after,
            );
        }
    }

    pub fn arrivals(&self, agent: Entity) -> usize {
        self.heard(agent)
            .iter()
            .filter(|heard| matches!(heard, Heard::Arrived(_)))
            .count()
    }
}

proptest! {
    #![proptest_config(seeded(2))]

    #[test]
    fn mixed_speeds_and_random_edits_break_no_rule(seed: u64) {
        let rng = &mut Pcg64::seed_from_u64(seed);
        for map_type in MAP_TYPES {
            let mut game = Game::new();
            let diagonals = *[Diagonals::Never, Diagonals::AvoidCorners, Diagonals::Always].choose(rng).unwrap();
            let map = game.map_of(map_type, &open_rows(8), rules().diagonals(diagonals));
            let any = |rng: &mut Pcg64| tile(rng.random_range(0..8), rng.random_range(0..8));
            let field = game.spawn(NavField::new(map, any(rng)));
            let agents = [(); 22].map(|()| game.body(map, any(rng), any(rng)));
            game.update();
            for _ in 0..120 {
                let (agent, other) = (*agents.choose(rng).unwrap(), *agents.choose(rng).unwrap());
                let to = [Destination::from(any(rng)), Destination::field(field), Destination::entity(other).beside()];
                let speed = FollowPath::tiles_per_second(*[0.0, 1.0, 2.5, 5.0, 9.0].choose(rng).unwrap());
                game.edit(agent).insert((to.choose(rng).unwrap().clone(), speed));
                let (at, texture) = (any(rng), *[WALL, 1, 1, 1, 3].choose(rng).unwrap());
                let wall = Sides::between(map_type, at, any(rng)).unwrap_or_default();
                game.tile_mut(map, at).insert((TileTextureIndex(texture), NavWalls(wall)));
                game.checked_frames(map, &agents, 2);
            }
        }
    }

    #[test]
    fn everyone_arrives_at_mixed_speeds(seed: u64) {
        let rng = &mut Pcg64::seed_from_u64(seed);
        for map_type in MAP_TYPES {
            let mut game = Game::new();
            let room = "....#..../....#..../........./........./....#..../....#....";
            let map = game.map_of(map_type, room, rules());
            let places = (1..5).flat_map(|y| [1, 2, 6, 7].map(|x| (tile(x, y), tile(8 - x, y))));
            let (agents, goals): (Vec<_>, Vec<_>) = places.map(|(from, to)| (game.body(map, from, to), Pos::from(to))).unzip();
            for &agent in &agents {
                game.edit(agent).insert(FollowPath::tiles_per_second(rng.random_range(4.0..9.0)));
            }
            let mut frames = 0;
            while game.tiles_of(map, &agents) != goals || agents.iter().any(|&agent| game.arrivals(agent) != 1) {
                game.checked_frames(map, &agents, 10);
                frames += 10;
                prop_assert!(frames < 2000, "{:?}", map_type);
            }
        }
    }
}

#[test]
fn a_lone_body_keeps_time_and_reports_each_tile() {
    for rate in [3.0, 30.0, 144.0] {
        let mut game = Game::new();
        let map = game.map("...........");
        game.set_frame_rate(rate);
        let agent = game.body(map, tile(0, 0), tile(10, 0));
        let seconds = game.until_arrived(agent) as f64 / rate.max(4.0);
        assert!((2.5..=2.5 + 2.01 / rate).contains(&seconds), "{seconds}");
        assert!(
            game.entered(agent)
                .into_iter()
                .eq((1..=10).map(|x| tile(x, 0)))
        );
    }
}

#[test]
fn head_on_with_no_passing_place_both_report_and_go_on_when_one_opens() {
    let mut game = Game::new();
    let map = game.map("......./#######");
    let agents = [
        game.body(map, tile(0, 0), tile(6, 0)),
        game.body(map, tile(6, 0), tile(0, 0)),
    ];
    game.checked_frames(map, &agents, 400);
    for agent in agents {
        assert_eq!(
            (game.status(agent), game.count(agent, Heard::Blocked)),
            (NavStatus::Blocked, 1)
        );
    }
    game.paint(map, tile(2, 1), 1);
    game.checked_frames(map, &agents, 150);
    assert_eq!(
        agents.map(|agent| game.status(agent)),
        [NavStatus::Arrived; 2]
    );
}

#[test]
fn an_idle_agent_makes_way_and_goes_back() {
    let mut game = Game::new();
    let map = game.map("......./###.###");
    let agents = [
        game.idler(map, tile(3, 0), NavBody::Yielding),
        game.body(map, tile(0, 0), tile(6, 0)),
    ];
    game.checked_frames(map, &agents, 70);
    assert_eq!(
        game.tiles_of(map, &agents),
        [Pos::new(3, 0), Pos::new(6, 0)]
    );
    assert_eq!(
        (game.status(agents[0]), game.heard(agents[0])),
        (NavStatus::Idle, vec![])
    );
}

#[test]
fn others_plan_round_those_who_will_not_move() {
    let mut game = Game::new();
    let map = game.map("......./.#####./.......");
    let guards = [0, 2].map(|y| game.idler(map, tile(3, y), NavBody::Immovable));
    let agent = game.body(map, tile(2, 0), tile(4, 0));
    game.frames(90);
    assert_eq!(game.status(agent), NavStatus::Blocked);
    game.edit(guards[1]).despawn();
    game.until_arrived(agent);
    assert_eq!(game.position(guards[0]), vec2(48.0, 0.0));
    assert!(game.entered(agent).contains(&tile(3, 2)));
}

#[test]
fn a_body_that_the_game_moves_is_walked_round() {
    let mut game = Game::new();
    let map = game.map("...../.....");
    let player = game.spawn((NavAgent(map), NavBody::Yielding));
    game.teleport(player, vec2(32.0, 0.0));
    let agent = game.body(map, tile(0, 0), tile(4, 0));
    game.until_arrived(agent);
    assert!(!game.entered(agent).contains(&tile(2, 0)));
}

#[test]
fn many_spawned_on_one_tile_and_sent_to_another_each_arrive_once() {
    for by_field in [false, true] {
        let mut game = Game::new();
        let map = game.map(&open_rows(14));
        let field = game.spawn(NavField::new(map, tile(10, 10)));
        let to = if by_field {
            Destination::field(field)
        } else {
            Destination::tile(10, 10)
        };
        let agents = [(); 25].map(|()| game.body(map, tile(1, 1), to.clone()));
        game.update();
        game.checked_frames(map, &agents, 300);
        let resting = agents.map(|agent| game.position(agent));
        game.frames(7);
        assert_eq!(
            agents.map(|agent| (game.position(agent), game.arrivals(agent))),
            resting.map(|at| (at, 1))
        );
        assert!(
            game.tiles_of(map, &agents)
                .iter()
                .all(|at| at.x.abs_diff(10) + at.y.abs_diff(10) <= 4),
            "{by_field}: {:?}",
            game.tiles_of(map, &agents)
        );
    }
}

#[test]
fn workers_take_different_tiles_beside_one_target() {
    let mut game = Game::new();
    let map = game.map("......./....#../.......");
    let agents = [0, 1, 2].map(|y| game.body(map, tile(0, y), Destination::tile(4, 1).beside()));
    game.checked_frames(map, &agents, 120);
    assert!(
        game.tiles_of(map, &agents)
            .iter()
            .all(|at| at.x.abs_diff(4) + at.y.abs_diff(1) == 1)
    );
}

#[test]
fn whoever_goes_in_mid_step_leaves_no_tile_reserved() {
    let ways_to_go: [fn(&mut Game, Entity); 4] = [
        |game, agent| game.edit(agent).despawn(),
        |game, agent| _ = game.edit(agent).remove::<NavBody>(),
        |game, agent| {
            _ = game
                .edit(agent)
                .insert(bevy::ecs::entity_disabling::Disabled)
        },
        |game, agent| game.teleport(agent, vec2(0.0, 32.0)),
    ];
    for go in ways_to_go {
        let mut game = Game::new();
        let map = game.map("...../#####/.....");
        let slow = game.body(map, tile(2, 0), tile(3, 0));
        game.edit(slow).insert(FollowPath::tiles_per_second(0.01));
        let agent = game.body(map, tile(0, 0), tile(4, 0));
        game.frames(20);
        go(&mut game, slow);
        assert!(game.until_arrived(agent) <= 16);
    }
}

#[test]
fn a_wide_agent_keeps_its_footprint_clear() {
    let mut game = Game::new();
    let map = game.map_of(
        MAP_TYPES[0],
        &["........."; 4].join("/"),
        rules().profile("big", Profile::default().size(2)),
    );
    let big = game.body(map, tile(0, 1), tile(7, 1));
    game.edit(big)
        .insert((NavProfile::new("big"), Transform::from_xyz(8.0, 24.0, 0.0)));
    let small = [
        game.body(map, tile(8, 1), tile(0, 1)),
        game.idler(map, tile(4, 2), NavBody::Yielding),
    ];
    for _ in 0..200 {
        game.update();
        let apart = |agent| {
            (game.position(agent) - game.position(big))
                .abs()
                .max_element()
        };
        assert!(small.map(apart).iter().all(|&apart| apart >= 23.9));
    }
    assert_eq!(
        [big, small[0]].map(|agent| game.status(agent)),
        [NavStatus::Arrived; 2]
    );
    assert_eq!(game.standing_on(small[1]), Some(tile(4, 2)));
}

#[test]
fn bodies_take_a_link_in_turn() {
    let mut game = Game::new();
    let map = game.map("..#../..#..");
    game.spawn(NavLink::new(map, tile(1, 0), tile(3, 0)));
    game.add_observer(|on: On<LinkEntered>, mut commands: Commands| {
        _ = commands.entity(on.entity).insert(Name::new("crossed"))
    });
    let agents = [
        game.body(map, tile(1, 0), tile(4, 1)),
        game.body(map, tile(3, 0), tile(0, 1)),
    ];
    for _ in 0..100 {
        game.update();
        assert_eq!(BTreeSet::from_iter(game.tiles_of(map, &agents)).len(), 2);
    }
    assert_eq!(
        agents.map(|agent| (game.status(agent), game.get::<Name>(agent).as_str())),
        [(NavStatus::Arrived, "crossed"); 2]
    );
}

#[test]
fn a_turn_based_crowd_takes_one_step_when_told() {
    let mut game = Game::new();
    let map = game.map("....../......");
    game.insert_resource(NavCrowd::turn_based());
    let agents = [0, 1].map(|y| game.body(map, tile(0, y), tile(5, y)));
    game.edit(agents[1])
        .insert(FollowPath::tiles_per_second(1.0));
    for steps in 0..4 {
        game.frames(25);
        assert!(game.world().resource::<NavCrowd>().is_still());
        assert_eq!(
            agents.map(|agent| game.position(agent).x),
            [16.0 * steps as f32; 2]
        );
        game.world_mut().resource_mut::<NavCrowd>().step();
    }
}

#[test]
fn the_same_game_gives_the_same_steps() {
    let play = || {
        let (mut game, rng) = (Game::new(), &mut Pcg64::seed_from_u64(5));
        let map = game.map(&open_rows(9));
        let mut any = || tile(rng.random_range(0..9), rng.random_range(0..9));
        let agents = [(); 40].map(|()| game.body(map, any(), any()));
        game.frames(90);
        agents.map(|agent| game.heard(agent))
    };
    assert_eq!(play(), play());
}

#[test]
fn an_order_given_while_no_time_passes_is_carried_out() {
    let mut game = Game::new();
    let map = game.map("......");
    game.world_mut().resource_mut::<Time<Virtual>>().pause();
    let agent = game.body(map, tile(0, 0), tile(5, 0));
    game.frames(3);
    game.world_mut().resource_mut::<Time<Virtual>>().unpause();
    game.until_arrived(agent);
}

#[test]
fn an_idler_gives_up_anothers_goal() {
    for (to, end) in [
        (Destination::tile(3, 1), 3),
        (Destination::tile(6, 1).beside(), 5),
    ] {
        let mut game = Game::new();
        let map = game.map(".....##/......#/.....##");
        let agents = [
            game.idler(map, tile(end, 1), NavBody::Yielding),
            game.body(map, tile(0, 1), to),
        ];
        game.checked_frames(map, &agents, 90);
        assert_eq!(
            (game.heard(agents[1]).last(), game.standing_on(agents[1])),
            (Some(&Heard::Arrived(tile(end, 1))), Some(tile(end, 1)))
        );
    }
}

#[test]
fn the_first_on_a_goal_keeps_it_even_behind_a_door() {
    let mut game = Game::new();
    let map = game.map("...#.../......./...#...");
    let agents = [(4, 1), (5, 0), (6, 2), (6, 0), (5, 2)]
        .map(|(x, y)| game.body(map, tile(x, y), tile(2, 1)));
    game.checked_frames(map, &agents, 200);
    assert_eq!(game.standing_on(agents[0]), Some(tile(2, 1)));
    assert_eq!(
        agents.map(|agent| (game.status(agent), game.arrivals(agent))),
        [(NavStatus::Arrived, 1); 5]
    );
}

#[test]
fn a_taken_target_is_passed_over_for_a_free_one() {
    let mut game = Game::new();
    let map = game.map("......./......./.......");
    game.body(map, tile(2, 1), tile(2, 1));
    let agent = game.body(
        map,
        tile(0, 1),
        Destination::nearest([tile(2, 1), tile(4, 1)]),
    );
    game.until_arrived(agent);
    assert_eq!(
        (game.standing_on(agent), game.get::<NavPath>(agent).target()),
        (Some(tile(4, 1)), 1)
    );
}

#[test]
fn an_idler_that_was_pushed_down_a_corridor_does_not_push_back_for_ever() {
    let mut game = Game::at_60();
    let map = game.map("..........");
    let [idler, walker] = [(7, 7), (9, 3)].map(|(from, to)| {
        let agent = game.agent(map, tile(from, 0), tile(to, 0));
        game.edit(agent).insert(NavBody::Yielding);
        agent
    });
    game.edit(idler).remove::<Destination>();
    game.set_speed(idler, 2.0);
    game.until_arrived(walker);
    for _ in 0..600 {
        game.update();
        assert_eq!(game.standing_on(walker), Some(tile(3, 0)));
    }
}
