//! Requests, their answers, and planning again.

use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use bevy_tilenav::prelude::*;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;

use crate::support::game::{Game, Heard, MAP_TYPES, WALL, pos_of, rules, tile};

const UNREACHABLE: NavError = NavError::NoPath(NoPath::Unreachable);

#[test]
fn a_journey_is_told_by_events_and_by_status() {
    let mut game = Game::new();
    let map = game.map("...");
    let agent = game.agent(map, tile(0, 0), tile(2, 0));
    assert_eq!(game.status(agent), NavStatus::Planning);
    game.update();
    assert_eq!(game.status(agent), NavStatus::Moving);
    assert_eq!(
        game.get::<NavPath>(agent).tiles(),
        [tile(0, 0), tile(1, 0), tile(2, 0)]
    );
    game.frames(30);
    let [one, two] = [1, 2].map(|x| Heard::Entered(tile(x, 0)));
    assert_eq!(
        game.heard(agent),
        [Heard::Found, one, two, Heard::Arrived(tile(2, 0))]
    );

    game.edit(agent).insert(Destination::tile(2, 0));
    assert_eq!(game.status(agent), NavStatus::Planning);
    assert_eq!(game.until_arrived(agent), 1);
    assert_eq!(
        game.heard(agent)[4..],
        [Heard::Found, Heard::Arrived(tile(2, 0))]
    );
}

#[test]
fn each_agent_has_its_own_algorithm() {
    let mut game = Game::new();
    let map = game.map(".9./...");
    let agent = game.agent(map, tile(0, 0), tile(2, 0));
    game.edit(agent).insert(FollowPath::tiles_per_second(0.0));
    for (algorithm, cost) in [
        (Algorithm::Bfs, 10.0),
        (Algorithm::Dijkstra, 4.0),
        (Algorithm::AStar, 4.0),
    ] {
        game.edit(agent).insert(NavAlgorithm(algorithm));
        game.update();
        assert_eq!(game.get::<NavPath>(agent).cost(), cost);
        let asked = game.ask(|finder| finder.path_with(map, tile(0, 0), tile(2, 0), algorithm));
        assert_eq!(asked.as_ref(), Ok(game.get(agent)));
    }
}

#[test]
fn the_nearest_of_several_goals() {
    let mut game = Game::new();
    let map = game.map(".#...../.#.####/...####");
    let goals = [tile(0, 0), tile(1, 0), tile(6, 0), tile(99, 0)];
    let agent = game.agent(map, tile(2, 0), Destination::nearest(goals));
    game.until_arrived(agent);
    assert_eq!(game.standing_on(agent), Some(tile(6, 0)));
}

#[test]
fn a_new_wall_is_never_entered_however_late() {
    for frames in 1..8 {
        let mut game = Game::new();
        let map = game.map("...../.###./.....");
        let agent = game.agent(map, tile(0, 0), tile(4, 0));
        game.frames(frames);
        game.paint(map, tile(2, 0), WALL);
        while game.status(agent) != NavStatus::Arrived {
            game.update();
            assert_ne!(game.standing_on(agent), Some(tile(2, 0)));
        }
        assert!(game.entered(agent).contains(&tile(2, 2)));
    }
}

#[test]
fn an_agent_half_inside_a_new_wall_backs_out() {
    let mut game = Game::new();
    let map = game.map(".../...");
    let agent = game.agent(map, tile(0, 0), tile(2, 0));
    game.frames(4);
    game.paint(map, tile(1, 0), WALL);
    game.until_arrived(agent);
    assert_eq!(
        game.entered(agent),
        [tile(0, 1), tile(1, 1), tile(2, 1), tile(2, 0)]
    );
}

#[test]
fn only_a_spoilt_route_is_planned_again() {
    let mut game = Game::new();
    let map = game.map("......../........");
    let agent = game.agent(map, tile(0, 0), tile(7, 0));
    game.frames(12);
    for (at, texture) in [(tile(0, 0), WALL), (tile(1, 0), 9), (tile(7, 1), WALL)] {
        game.paint(map, at, texture);
        game.update();
    }
    assert_eq!(game.count(agent, Heard::Found), 1);
    game.paint(map, tile(5, 0), 9);
    game.until_arrived(agent);
    assert_eq!(game.count(agent, Heard::Found), 2);
    assert!(!game.entered(agent).contains(&tile(5, 0)));
}

#[test]
fn a_wall_beside_a_diagonal_spoils_it() {
    let mut game = Game::new();
    let rules = rules().diagonals(Diagonals::AvoidCorners);
    let map = game.map_of(TilemapType::Square, "..../..../..../....", rules);
    let agent = game.agent(map, tile(0, 0), tile(3, 3));
    game.update();
    game.paint(map, tile(3, 2), WALL);
    game.until_arrived(agent);
    assert!(game.entered(agent).contains(&tile(2, 3)));
}

#[test]
fn an_agent_that_is_cut_off_says_so_once_and_goes_on() {
    let mut game = Game::new();
    for map_type in MAP_TYPES {
        let map = game.map_of(map_type, "././././././.", rules());
        let agent = game.agent(map, tile(0, 0), tile(0, 4));
        game.frames(7);
        game.paint(map, tile(0, 2), WALL);
        for frame in 0..20 {
            game.paint(map, tile(0, 6), frame % 2);
            game.update();
        }
        assert_eq!(game.status(agent), NavStatus::Failed(UNREACHABLE));
        assert_eq!(game.position(agent), game.centre(map, tile(0, 1)));
        game.paint(map, tile(0, 2), 1);
        game.until_arrived(agent);
        assert_eq!(game.count(agent, Heard::Failed(UNREACHABLE)), 1);
        assert_eq!(game.entered(agent), [1, 2, 3, 4].map(|y| tile(0, y)));
    }
}

#[test]
fn an_agent_that_is_built_over_steps_out() {
    let mut game = Game::new();
    let map = game.map("#..");
    game.paint(map, tile(1, 0), WALL);
    let agent = game.agent(map, tile(1, 0), tile(2, 0));
    game.until_arrived(agent);
    assert_eq!(game.entered(agent), [tile(2, 0)]);
}

#[test]
fn a_failed_request_ends_the_old_one() {
    for (goal, reason) in [
        (5, NoPath::Unreachable),
        (4, NoPath::GoalBlocked),
        (6, NoPath::GoalOffMap),
    ] {
        let mut game = Game::new();
        let map = game.map("....#.");
        let agent = game.agent(map, tile(0, 0), tile(3, 0));
        game.frames(6);
        game.edit(agent).insert(Destination::tile(goal, 0));
        game.frames(30);
        assert_eq!(game.status(agent), NavStatus::Failed(reason.into()));
        assert_eq!(game.position(agent), game.centre(map, tile(1, 0)));
    }
}

#[test]
fn removing_the_destination_stops_the_agent() {
    let mut game = Game::new();
    let map = game.map("....");
    let agent = game.agent(map, tile(0, 0), tile(3, 0));
    game.frames(9);
    game.edit(agent).remove::<Destination>();
    game.frames(30);
    assert_eq!(
        (game.status(agent), game.get::<NavPath>(agent).next()),
        (NavStatus::Idle, None)
    );
    assert_eq!(game.position(agent), game.centre(map, tile(2, 0)));
}

#[test]
fn an_agent_off_the_map_sets_out_once_it_is_put_on_it() {
    let mut game = Game::new();
    let map = game.map("...");
    let agent = game.agent(map, tile(0, 0), tile(2, 0));
    for nowhere in [vec2(-50.0, 0.0), Vec2::NAN] {
        game.teleport(agent, nowhere);
        game.frames(3);
    }
    assert_eq!(
        game.heard(agent),
        [Heard::Failed(NoPath::StartOffMap.into())]
    );
    game.teleport(agent, Vec2::ZERO);
    game.until_arrived(agent);
}

#[test]
fn two_maps_and_an_agent_that_changes_between_them() {
    let mut game = Game::new();
    let (left, right) = (game.map("...."), game.map("../../.."));
    game.edit(right)
        .insert(Transform::from_xyz(500.0, 0.0, 0.0));
    game.update();
    let agents = [
        game.agent(left, tile(0, 0), tile(3, 0)),
        game.agent(right, tile(0, 0), tile(1, 2)),
    ];
    game.frames(20);
    assert_eq!(
        agents.map(|agent| game.status(agent)),
        [NavStatus::Arrived; 2]
    );

    game.edit(agents[0]).insert(Destination::tile(0, 0));
    game.frames(2);
    game.teleport(agents[0], vec2(516.0, 32.0));
    game.edit(agents[0]).insert(NavAgent(right));
    game.until_arrived(agents[0]);
    assert_eq!(game.position(agents[0]), vec2(500.0, 0.0));
}

#[test]
fn maps_and_agents_may_be_despawned_at_any_time() {
    let mut game = Game::new();
    let map = game.map("........");
    let walking = game.agent(map, tile(0, 0), tile(7, 0));
    game.update();
    game.insert_resource(NavBudget {
        work: 1,
        searches: 1,
    });
    let [paused, queued, last] = [(); 3].map(|()| game.agent(map, tile(0, 0), tile(7, 0)));
    game.update();
    game.edit(paused).despawn();
    game.edit(queued).despawn();
    game.update();
    game.edit(map).despawn();
    game.frames(3);
    for agent in [walking, last] {
        assert_eq!(game.count(agent, Heard::Failed(NavError::MapGone)), 1);
    }
    assert_eq!(
        game.cost(map, tile(0, 0), tile(1, 0)),
        Err(NavError::MapGone)
    );
}

#[test]
fn an_observer_may_despawn_the_agent_or_send_it_on() {
    let mut game = Game::new();
    let map = game.map("....");
    let agent = game.agent(map, tile(0, 0), tile(3, 0));
    game.edit(agent)
        .observe(|on: On<Arrived>, mut commands: Commands| {
            commands.entity(on.entity).insert(Destination::tile(0, 0));
        });
    game.edit(agent)
        .observe(|on: On<TileEntered>, mut commands: Commands| {
            if on.tile == tile(0, 0) {
                commands.entity(on.entity).despawn();
            }
        });
    game.frames(40);
    assert_eq!(game.entered(agent), [1, 2, 3, 2, 1, 0].map(|x| tile(x, 0)));
    assert!(game.world().get_entity(agent).is_err());
}

#[test]
fn a_game_can_walk_the_path_itself() {
    let mut game = Game::new();
    let map = game.map(".../.#./...");
    let agent = game.agent(map, tile(0, 0), tile(2, 0));
    game.edit(agent).remove::<FollowPath>();
    game.frames(10);
    assert_eq!(game.position(agent), Vec2::ZERO);
    game.paint(map, tile(1, 0), WALL);
    for _ in 0..6 {
        game.update();
        game.run(
            |agent: Single<(&NavAgent, &mut NavPath, &mut Transform)>, finder: Pathfinder| {
                let (agent, mut path, mut transform) = agent.into_inner();
                let next = finder.position_of(agent.0, path.next().unwrap());
                transform.translation = next.unwrap().extend(0.0);
                path.advance();
            },
        );
    }
    assert_eq!(game.until_arrived(agent), 1);
    assert_eq!(game.entered(agent).len(), 6);
}

#[test]
fn under_random_edits_no_agent_steps_through_a_wall() {
    let rng = &mut Pcg64::seed_from_u64(5);
    for (map_type, diagonals) in MAP_TYPES
        .into_iter()
        .flat_map(|t| [(t, Diagonals::Never), (t, Diagonals::AvoidCorners)])
    {
        let mut game = Game::new();
        let map = game.map_of(
            map_type,
            &["......."; 7].join("/"),
            rules().diagonals(diagonals),
        );
        game.insert_resource(NavBudget {
            work: 60,
            searches: 2,
        });
        let any = |rng: &mut Pcg64| tile(rng.random_range(0..7), rng.random_range(0..7));
        let agents: Vec<_> = (0..6)
            .map(|_| game.agent(map, any(rng), any(rng)))
            .collect();
        let mut steps = 0;
        for _ in 0..250 {
            let at = any(rng);
            game.paint(map, at, *[WALL, 1, 1, 1, 2].choose(rng).unwrap());
            let wall = Sides::between(map_type, at, any(rng)).unwrap_or_default();
            game.tile_mut(map, at).insert(NavWalls(wall));
            if rng.random_bool(0.3) {
                game.edit(*agents.choose(rng).unwrap())
                    .insert(Destination::from(any(rng)));
            }
            let before: Vec<_> = agents
                .iter()
                .map(|&agent| game.standing_on(agent))
                .collect();
            game.update();
            for (&agent, from) in agents.iter().zip(before) {
                let (from, to) = (from.unwrap(), game.standing_on(agent).unwrap());
                let grid = game.get::<NavGraph>(map).navigator().unwrap().grid();
                steps += usize::from(from != to);
                assert!(
                    from == to || grid.step_cost(pos_of(from), pos_of(to)).is_some(),
                    "{map_type:?}"
                );
            }
        }
        assert!(steps > 20);
    }
}
