//! Keeping to the budget on a map that changes on every frame.

use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use bevy_tilenav::prelude::*;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;

use crate::support::game::{Game, Heard, MAP_TYPES, WALL, rules, tile};

/// A map on which carts drive along the odd rows.
struct Town {
    game: Game,
    map: Entity,
    side: u32,
    carts: Vec<Entity>,
    frame: u32,
    rng: Pcg64,
}

impl Town {
    /// Each tile is one of `ground`.
    fn new(map_type: TilemapType, side: u32, ground: &str, carts: usize, seed: u64) -> Self {
        let (mut game, mut rng) = (Game::at_60(), Pcg64::seed_from_u64(seed));
        let mut symbol = || char::from(ground.as_bytes()[rng.random_range(0..ground.len())]);
        let rows =
            Vec::from_iter((0..side).map(|_| String::from_iter((0..side).map(|_| symbol()))));
        let map = game.map_of(map_type, &rows.join("/"), rules());
        game.update();
        let nowhere = Transform::from_xyz(-1e5, 0.0, 0.0);
        let carts = (0..carts)
            .map(|_| game.spawn((NavObstacle::new(map), nowhere)))
            .collect();
        Self {
            game,
            map,
            side,
            carts,
            frame: 0,
            rng,
        }
    }

    fn set_budget(&mut self, work: u64, searches: usize) {
        self.game.insert_resource(NavBudget { work, searches });
    }

    /// A tile of the largest region, off the carts' rows.
    fn place(&mut self, columns: std::ops::Range<u32>) -> TilePos {
        let navigator = self.game.get::<NavGraph>(self.map).navigator().unwrap();
        let diagonal = (0..self.side).filter_map(|at| navigator.region(tile(at, at).into()));
        let mut regions = Vec::from_iter(diagonal);
        regions.sort_unstable();
        loop {
            let at = tile(
                self.rng.random_range(columns.clone()),
                2 * self.rng.random_range(0..self.side / 2),
            );
            if navigator.region(at.into()) == Some(regions[regions.len() / 2]) {
                return at;
            }
        }
    }

    fn crossing(&mut self) -> [TilePos; 2] {
        [self.place(0..8), self.place(self.side - 8..self.side)]
    }

    /// Moves a cart, runs a frame, and checks that it has kept to the budget but for writing out
    /// the routes that it found last.
    fn frame(&mut self) {
        self.frame += 1;
        if let Some(nth) = self.frame.checked_rem(self.carts.len() as u32) {
            let (lap, row) = (
                self.frame / self.carts.len() as u32,
                2 * (nth * 7 % (self.side / 2)) + 1,
            );
            let position = self
                .game
                .centre(self.map, tile((lap + 11 * nth) % self.side, row));
            self.game.teleport(self.carts[nth as usize], position);
        }
        self.game.update();
        let budget = *self.game.world().resource::<NavBudget>();
        let most = budget.work + budget.searches as u64 * 3 * u64::from(self.side);
        let work = self.game.measured(&NavDiagnostics::WORK);
        assert!(work <= most as f64, "{work} on frame {}", self.frame);
    }

    fn is_planning(&self, agent: Entity) -> bool {
        self.game.status(agent) == NavStatus::Planning
    }

    /// The frames that a request of two tiles takes, on a map with no walls.
    fn short_wait(&mut self) -> usize {
        let from = self.place(0..64);
        let agent = self.game.agent(self.map, from, tile(from.x + 1, from.y));
        let is_answered = |_: &usize| {
            self.frame();
            !self.is_planning(agent)
        };
        (1..).find(is_answered).unwrap()
    }
}

#[test]
fn searches_of_many_frames_outlast_the_carts_and_end_as_cheapest_routes() {
    let algorithms = [
        Algorithm::Auto,
        Algorithm::Auto,
        Algorithm::AStar,
        Algorithm::Dijkstra,
        Algorithm::Bfs,
        Algorithm::DeadEndFilling,
    ];
    for (seed, map_type) in (0..).zip(MAP_TYPES) {
        let ground = [".......#", "....259#", "...3"][seed as usize % 3];
        let mut town = Town::new(map_type, 64, ground, 8, seed);
        // Half of the towns have their indexes.
        town.game.frames(30 * (seed as usize % 2));
        town.set_budget(300, 2);
        let trips = algorithms.map(|algorithm| {
            let [from, to] = town.crossing();
            let agent = town.game.agent(town.map, from, to);
            town.game
                .edit(agent)
                .insert((NavAlgorithm(algorithm), FollowPath::tiles_per_second(0.0)));
            (agent, algorithm, from, to)
        });
        while trips
            .iter()
            .any(|&(agent, ..)| town.game.count(agent, Heard::Found) == 0)
        {
            town.frame();
            assert!(town.frame < 1500, "{map_type:?}");
        }
        assert!(town.frame > 20, "the searches paused");

        for cart in std::mem::take(&mut town.carts) {
            town.game.edit(cart).despawn();
        }
        town.game.insert_resource(NavBudget::default());
        town.game.frames(120);
        for (agent, algorithm, from, to) in trips {
            let path = town.game.get::<NavPath>(agent).clone();
            assert_eq!(path.goal(), Some(to));
            let cheapest = town.game.cost(town.map, from, to).unwrap();
            assert!(
                !algorithm.is_exact() || (path.cost() - cheapest).abs() < 0.011,
                "{map_type:?} {algorithm:?}"
            );
        }
    }
}

#[test]
fn everybody_gets_through_though_a_gate_moves_on_every_frame() {
    for (seed, ground) in (1..).zip(["..23", ".", "..23", "..259"]) {
        pass_a_flickering_gate(Town::new(TilemapType::Square, 96, ground, 0, seed));
    }
}

fn pass_a_flickering_gate(mut town: Town) {
    for y in 1..95 {
        town.game.paint(town.map, tile(48, y), WALL);
    }
    town.set_budget(3000, 4);
    let agents = Vec::from_iter((0..60).map(|nth| {
        let [from, to] = town.crossing();
        let agent = town.game.agent(town.map, from, to);
        town.game.set_speed(agent, 20.0);
        if nth % 4 == 0 {
            town.game.edit(agent).insert(NavBody::Yielding);
        }
        (agent, to)
    }));
    for frame in 0..1800 {
        town.game
            .paint(town.map, tile(48, 40), [WALL, 1][frame % 2]);
        town.frame();
    }
    for (agent, to) in agents {
        assert_eq!(town.game.status(agent), NavStatus::Arrived);
        let at = town.game.standing_on(agent).unwrap();
        assert!(
            at.x.abs_diff(to.x) + at.y.abs_diff(to.y) <= 2,
            "{at:?} is not {to:?}"
        );
        let steps = town.game.entered(agent).len();
        assert!(steps < 230, "it has dithered for {steps} steps");
    }
}

#[test]
fn under_a_hail_of_edits_agents_never_jump_and_arrive_where_they_were_sent() {
    for (seed, map_type) in (0..9).zip(MAP_TYPES) {
        let mut town = Town::new(
            map_type,
            48,
            ["........#", "..2359"][seed as usize % 2],
            0,
            seed,
        );
        if !matches!(map_type, TilemapType::Hexagon(_)) && seed % 2 == 1 {
            town.game
                .edit(town.map)
                .insert(rules().diagonals(Diagonals::AvoidCorners));
        }
        town.game.frames(20);
        town.set_budget(400, 3);
        let algorithms = [
            Algorithm::Auto,
            Algorithm::Auto,
            Algorithm::Auto,
            Algorithm::Dijkstra,
            Algorithm::Bfs,
            Algorithm::BestFirst,
        ];
        let trips = Vec::from_iter((0..24).map(|nth| {
            let [from, to] = town.crossing();
            let order = Destination::from(to);
            let orders = [
                order.clone(),
                order.clone().smoothed(),
                order.clone().limit(900.0),
                order.or_closest(),
            ];
            let agent = town.game.agent(town.map, from, orders[nth / 6].clone());
            town.game.edit(agent).insert((
                NavAlgorithm(algorithms[nth % 6]),
                FollowPath::tiles_per_second(12.0),
            ));
            (agent, to)
        }));
        // Each wall stands for ten frames, between the columns on which agents start and end.
        let mut walls = std::collections::VecDeque::new();
        for frame in 0..2400 {
            for _ in 0..3 * usize::from(frame < 600) {
                let at = tile(town.rng.random_range(10..38), town.rng.random_range(0..48));
                town.game.paint(town.map, at, WALL);
                walls.push_back((frame + 10, at));
            }
            while let Some((_, at)) = walls.pop_front_if(|(until, _)| *until <= frame) {
                town.game.paint(town.map, at, town.rng.random_range(1..4));
            }
            let before = Vec::from_iter(trips.iter().map(|&(agent, _)| town.game.position(agent)));
            town.game.update();
            for (&(agent, _), before) in trips.iter().zip(before) {
                assert!(
                    town.game.position(agent).distance(before) < 8.0,
                    "{map_type:?}"
                );
            }
        }
        for (agent, to) in trips {
            let mut arrivals = town.game.heard(agent);
            arrivals.retain(|event| matches!(event, Heard::Arrived(_)));
            assert_eq!(
                arrivals,
                [Heard::Arrived(to)],
                "{map_type:?} {:?}",
                town.game.status(agent)
            );
        }
    }
}

#[test]
fn fields_are_built_among_carts_and_their_agents_keep_moving() {
    let mut town = Town::new(TilemapType::Square, 128, "..235", 16, 2);
    town.set_budget(4000, 4);
    let agents = Vec::from_iter((0..12).map(|_| {
        let [from, to] = town.crossing();
        let field = town.game.spawn(NavField::new(town.map, to));
        let agent = town.game.agent(town.map, from, Destination::field(field));
        town.game.set_speed(agent, 12.0);
        (agent, to)
    }));
    while agents
        .iter()
        .any(|&(agent, _)| town.game.entered(agent).is_empty())
    {
        town.frame();
        assert!(town.frame < 400);
    }
    let (mut standing, mut under_way) = (0, 0);
    for _ in 0..1800 {
        town.frame();
        for &(agent, _) in &agents {
            standing += usize::from(town.is_planning(agent));
            under_way += usize::from(town.game.status(agent) != NavStatus::Arrived);
        }
    }
    assert!(standing * 50 < under_way, "{standing} of {under_way}");
    assert!(
        agents
            .iter()
            .all(|&(agent, to)| town.game.count(agent, Heard::Arrived(to)) == 1)
    );
}

#[test]
fn a_short_request_does_not_wait_behind_long_ones() {
    let mut town = Town::new(TilemapType::Square, 256, "..259", 4, 3);
    for _ in 0..4000 {
        let [from, to] = town.crossing();
        town.game.agent(town.map, from, to);
    }
    for _ in 0..10 {
        assert!(town.short_wait() <= 2);
    }
    assert!(town.game.measured(&NavDiagnostics::QUEUE_LENGTH) > 3000.0);
}

#[test]
fn an_agent_that_is_put_first_is_answered_before_a_backlog() {
    let mut town = Town::new(TilemapType::Square, 256, "..259", 4, 9);
    let send = |town: &mut Town| {
        let [from, to] = town.crossing();
        town.game.agent(town.map, from, to)
    };
    let player = send(&mut town);
    let others = Vec::from_iter((0..3000).map(|_| send(&mut town)));
    town.game.edit(player).insert(NavPriority);
    let wait_for = |agent: Entity, town: &mut Town| {
        let found = town.game.count(agent, Heard::Found);
        for _ in 0..6 {
            town.frame();
        }
        town.game.count(agent, Heard::Found) > found
    };
    assert!(wait_for(player, &mut town));
    for _ in 0..3 {
        let to = town.place(200..256);
        town.game.edit(player).insert(Destination::from(to));
        assert!(wait_for(player, &mut town));
    }
    // It also moves one that is in line already.
    let last = *others.iter().rfind(|&&it| town.is_planning(it)).unwrap();
    assert!(!wait_for(last, &mut town));
    town.game.edit(last).insert(NavPriority);
    assert!(wait_for(last, &mut town));
    assert!(town.game.measured(&NavDiagnostics::QUEUE_LENGTH) > 2000.0);
}

#[test]
fn a_thousand_sent_to_one_goal_set_off_together_on_cheapest_routes() {
    for (seed, map_type) in (0..).zip(MAP_TYPES).step_by(2) {
        let carts = [0, 4][seed as usize % 4 / 2];
        let mut town = Town::new(map_type, 160, "..259..259#", carts, seed);
        let exits = [town.place(150..160), town.place(150..160)];
        let orders = [
            Destination::from(exits[0]),
            Destination::nearest(exits).within(2),
        ];
        let order = &orders[usize::from(seed == 4)];
        let trips = Vec::from_iter((0..1000).map(|_| {
            let from = town.place(0..60);
            let agent = town.game.agent(town.map, from, order.clone());
            town.game.set_speed(agent, 0.0);
            (agent, from)
        }));
        // Their own searches would take over a hundred frames.
        (0..16).for_each(|_| town.frame());
        assert!(
            trips.iter().all(|&(agent, _)| !town.is_planning(agent)),
            "{map_type:?}"
        );
        for cart in std::mem::take(&mut town.carts) {
            town.game.edit(cart).despawn();
        }
        town.game.frames(400 * carts.min(1));
        for &(agent, from) in trips.iter().step_by(25) {
            let path = town.game.get::<NavPath>(agent).clone();
            let own = town
                .game
                .ask(|ask| ask.path(town.map, from, order.clone()))
                .unwrap();
            assert_eq!(path.tiles()[0], from);
            assert!((path.cost() - own.cost()).abs() < 0.011, "{map_type:?}");
            assert!(path.target() == own.target() || path.goal() != own.goal());
        }
    }
}

#[test]
fn those_who_share_a_search_go_round_a_wall_that_is_built_meanwhile() {
    let mut town = Town::new(TilemapType::Square, 128, "..259", 0, 12);
    town.set_budget(10_000, 4);
    let agents = Vec::from_iter((0..600).map(|_| {
        let from = town.place(0..40);
        let agent = town.game.agent(town.map, from, tile(120, 64));
        town.game.set_speed(agent, 40.0);
        agent
    }));
    (0..5).for_each(|_| town.frame());
    let waiting = agents.iter().filter(|&&it| town.is_planning(it)).count();
    assert!((100..590).contains(&waiting), "{waiting}");
    (0..120).for_each(|y| town.game.paint(town.map, tile(44, y), WALL));
    (0..1200).for_each(|_| town.frame());
    for agent in agents {
        assert_eq!(town.game.status(agent), NavStatus::Arrived);
        assert!((town.game.entered(agent).iter()).all(|at| at.x != 44 || at.y >= 120));
    }
}

#[test]
fn bodies_that_are_spawned_on_one_tile_find_places_within_the_budget() {
    let mut town = Town::new(TilemapType::Square, 96, ".", 0, 10);
    let at = town.game.centre(town.map, tile(48, 48));
    let body = (
        NavAgent(town.map),
        FollowPath::tiles_per_second(4.0),
        NavBody::Yielding,
    );
    let bodies = Vec::from_iter((0..5000).map(|_| {
        town.game
            .spawn((body, Transform::from_translation(at.extend(0.0))))
    }));
    let taken = |town: &mut Town| {
        let tiles = bodies.iter().map(|&it| town.game.position(it).as_ivec2());
        std::collections::HashSet::<IVec2>::from_iter(tiles).len()
    };
    town.frame();
    assert!((500..2000).contains(&taken(&mut town)));
    (0..6).for_each(|_| town.frame());
    assert_eq!(taken(&mut town), 5000);
}

#[test]
fn agents_on_fields_keep_moving_though_a_gate_moves_every_two_seconds() {
    let mut town = Town::new(TilemapType::Square, 256, "..23", 0, 11);
    (1..255).for_each(|y| town.game.paint(town.map, tile(128, y), WALL));
    let agents = Vec::from_iter((0..20).map(|_| {
        let [from, to] = town.crossing();
        let field = town.game.spawn(NavField::new(town.map, to));
        town.game.agent(town.map, from, Destination::field(field))
    }));
    (0..180).for_each(|_| town.frame());
    let mut standing = 0;
    for frame in 0..1800 {
        if frame % 120 == 0 {
            (town.game).paint(town.map, tile(128, 128), [1, WALL][frame / 120 % 2]);
        }
        let before = Vec::from_iter(agents.iter().map(|&it| town.game.position(it)));
        town.frame();
        let places = agents.iter().zip(before);
        standing += places
            .filter(|&(&it, at)| town.game.position(it) == at)
            .count();
    }
    assert!(standing * 100 < 20 * 1800, "{standing}");
}

#[test]
fn no_request_waits_behind_agents_that_have_failed() {
    let mut town = Town::new(TilemapType::Square, 128, "..2", 4, 4);
    // It can be left and not entered, so only a whole search tells that.
    let ledge = tile(127, 126);
    for (beside, side) in [
        (tile(126, 126), Sides::EAST),
        (tile(127, 125), Sides::NORTH),
        (tile(127, 127), Sides::SOUTH),
    ] {
        town.game
            .tile_mut(town.map, beside)
            .insert(NavExits::default().barred(side));
    }
    let failed = Vec::from_iter((0..20).map(|_| {
        let from = town.place(0..64);
        town.game.agent(town.map, from, ledge)
    }));
    while failed.iter().any(|&agent| town.is_planning(agent)) {
        town.frame();
    }
    (0..10).for_each(|_| assert_eq!(town.short_wait(), 1));
    let [from, to] = town.crossing();
    let long = town.game.agent(town.map, from, to);
    (0..3).for_each(|_| town.frame());
    assert_eq!(town.game.status(long), NavStatus::Moving);

    town.game
        .tile_mut(town.map, tile(126, 126))
        .remove::<NavExits>();
    (0..60).for_each(|_| town.frame());
    assert!(
        failed
            .iter()
            .all(|&agent| town.game.count(agent, Heard::Found) > 0)
    );
}

#[test]
fn setting_a_question_up_counts_as_work() {
    let mut town = Town::new(TilemapType::Square, 256, ".", 0, 5);
    let many = Terms::default().no_stopping((0..5000).map(|nth| tile(nth % 100, 100 + nth / 100)));
    let (from, to) = (tile(128, 128), tile(129, 128));
    let posts = (0..100).map(|nth| tile(128 + nth, 128));
    for order in [
        Destination::nearest(posts).within(3),
        Destination::from(to).under(many),
    ] {
        let agents =
            Vec::from_iter((0..100).map(|_| town.game.agent(town.map, from, order.clone())));
        let mut frames = 0;
        while agents.iter().any(|&agent| town.is_planning(agent)) {
            town.game.update();
            assert!(town.game.measured(&NavDiagnostics::SEARCHES) <= 15.0);
            frames += 1;
        }
        assert!(frames < 30);
    }
}

#[test]
fn patrols_that_all_set_out_at_once_keep_to_their_routes() {
    let mut town = Town::new(TilemapType::Square, 96, "..259", 0, 6);
    let patrols = Vec::from_iter((0..400).map(|_| {
        let (from, first) = (town.place(0..40), town.place(0..40));
        let beat = [first, tile(first.x + 2, first.y)];
        (
            town.game.agent(town.map, from, Destination::patrol(beat)),
            from,
        )
    }));
    (0..240).for_each(|_| town.frame());
    for (agent, from) in patrols {
        let walked = [vec![from], town.game.entered(agent)].concat();
        let is_step = |[a, b]: &[TilePos; 2]| a.x.abs_diff(b.x) + a.y.abs_diff(b.y) == 1;
        assert!(
            walked.len() > 1 && walked.array_windows().all(is_step),
            "{walked:?}"
        );
    }
}

#[test]
fn an_agent_does_not_pace_for_ever_between_doors_that_open_in_turn() {
    for period in [30, 120] {
        let mut game = Game::at_60();
        let (open, wall) = (".".repeat(100), "#".repeat(99) + ".");
        let rows = [&open, &open, &wall, &open, &open].map(String::as_str);
        let map = game.map_of(TilemapType::Square, &rows.join("/"), rules());
        let agent = game.agent(map, tile(20, 0), tile(20, 4));
        for frame in 0..4200 {
            if frame % period == 0 {
                game.paint(map, tile(10, 2), [1, WALL][frame / period % 2]);
                game.paint(map, tile(30, 2), [WALL, 1][frame / period % 2]);
            }
            game.update();
        }
        assert_eq!(game.status(agent), NavStatus::Arrived, "{period}");
    }
}

#[test]
fn nobody_fails_at_two_doors_of_which_one_is_always_open() {
    let mut town = Town::new(TilemapType::Square, 48, "..23", 0, 7);
    (0..48).for_each(|y| town.game.paint(town.map, tile(24, y), WALL));
    town.set_budget(100, 1);
    let agents = [(); 6].map(|()| {
        let [from, to] = town.crossing();
        town.game.agent(town.map, from, to)
    });
    for frame in 0..900 {
        for (y, phase) in [(3, 0), (44, 1)] {
            town.game
                .paint(town.map, tile(24, y), [WALL, 1][(frame / 5 + phase) % 2]);
        }
        town.frame();
    }
    for agent in agents {
        let heard = town.game.heard(agent);
        assert!(
            !heard.iter().any(|event| matches!(event, Heard::Failed(_))),
            "{heard:?}"
        );
        assert!(town.game.entered(agent).len() > 5);
    }
}

#[test]
fn an_agent_that_is_sealed_in_fails_though_its_field_is_never_up_to_date() {
    let mut town = Town::new(TilemapType::Square, 64, "..23", 0, 8);
    let field = town.game.spawn(NavField::new(town.map, tile(63, 32)));
    let agent = (town.game).agent(town.map, tile(0, 0), Destination::field(field));
    town.game.set_speed(agent, 0.0);
    town.game.frames(5);
    town.set_budget(200, 1);
    for wall in [tile(1, 0), tile(0, 1)] {
        town.game.paint(town.map, wall, WALL);
    }
    for frame in 0..120 {
        town.game
            .paint(town.map, tile(62, 32), [WALL, 1][frame % 2]);
        town.frame();
    }
    assert_eq!(
        town.game
            .count(agent, Heard::Failed(NoPath::Unreachable.into())),
        1
    );
}

#[test]
fn an_agent_that_a_field_cannot_lead_fails_once() {
    let mut town = Town::new(TilemapType::Square, 64, "..23", 0, 8);
    let field = town.game.spawn(NavField::new(town.map, tile(63, 32)));
    town.game.frames(5);
    (0..64).for_each(|y| town.game.paint(town.map, tile(16, y), WALL));
    town.game.frames(5);
    let agent = town
        .game
        .agent(town.map, tile(2, 32), Destination::field(field));
    town.game.frames(2);
    town.set_budget(100, 1);
    town.game.paint(town.map, tile(62, 32), WALL);
    (0..200).for_each(|_| town.frame());
    assert_eq!(
        town.game.heard(agent),
        [Heard::Failed(NoPath::Unreachable.into())]
    );
}
