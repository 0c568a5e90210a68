//! What routes over many linked maps take: frames, work and memory.

use bevy::ecs::entity_disabling::Disabled;
use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use bevy_tilenav::grid::Diagonals;
use bevy_tilenav::prelude::*;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;

use crate::support::game::{Game, Heard, WALL, open_rows, rules, tile};

const SIDE: u32 = 32;
const LAST: u32 = SIDE - 1;

/// Each of the four searches may end with its fixed charge.
const MOST_WORK: f64 = 30_000.0 + 4.0 * 20.0;

impl Game {
    /// Tilemaps side by side, row by row, with no `NavMap`.
    fn patchwork(
        &mut self,
        count: u32,
        side: u32,
        mut texture: impl FnMut() -> u32,
    ) -> Vec<Entity> {
        let lay = |nth| {
            let map = self.tilemap(TilemapType::Square, side, side);
            self.teleport(
                map,
                uvec2(nth % count, nth / count).as_vec2() * 16.0 * side as f32,
            );
            (0..side * side)
                .for_each(|at| _ = self.lay(map, tile(at % side, at / side), texture()));
            map
        };
        (0..count * count).map(lay).collect()
    }

    /// Makes maps of them, and links them on every edge tile.
    fn sew(&mut self, maps: &[Entity], side: u32, rules: &NavMap) {
        let count = maps.len().isqrt();
        for (nth, &map) in maps.iter().enumerate() {
            self.edit(map).insert(rules.clone().only_rules());
            for along in 0..side {
                if nth % count + 1 < count {
                    self.spawn(NavLink::between(
                        (map, tile(side - 1, along)),
                        (maps[nth + 1], tile(0, along)),
                    ));
                }
                if let Some(&above) = maps.get(nth + count) {
                    self.spawn(NavLink::between(
                        (map, tile(along, side - 1)),
                        (above, tile(along, 0)),
                    ));
                }
            }
        }
        self.update();
    }

    fn work(&self) -> f64 {
        self.measured(&NavDiagnostics::WORK)
    }

    fn build_indexes(&mut self) {
        self.update();
        while self.work() > 0.0 {
            self.update();
        }
    }

    /// The frames and the work until an agent has a path.
    #[track_caller]
    fn until_found(&mut self, agent: Entity) -> (usize, f64) {
        let mut work = 0.0;
        for frame in 1..1000 {
            self.update();
            assert!(self.work() <= MOST_WORK, "{}", self.work());
            work += self.work();
            if self.count(agent, Heard::Found) > 0 {
                return (frame, work);
            }
        }
        panic!("the agent is still {:?}", self.status(agent));
    }

    /// The work of one search.
    fn work_of(
        &mut self,
        map: Entity,
        from: TilePos,
        to: Destination,
        algorithm: Algorithm,
    ) -> f64 {
        let agent = self.agent(map, from, to);
        self.edit(agent).insert(NavAlgorithm(algorithm));
        let (_, work) = self.until_found(agent);
        self.edit(agent).despawn();
        work
    }
}

fn mixed_ground() -> impl FnMut() -> u32 {
    let mut rng = Pcg64::seed_from_u64(1);
    move || *[1, 1, 1, 2, 3, 5].choose(&mut rng).unwrap()
}

#[test]
fn a_route_over_a_hundred_maps_takes_few_frames_and_little_memory() {
    for (is_mixed, diagonals) in [
        (false, Diagonals::Never),
        (false, Diagonals::AvoidCorners),
        (true, Diagonals::Never),
    ] {
        let (mut game, mut mixed) = (Game::at_60(), mixed_ground());
        let maps = game.patchwork(10, SIDE, || if is_mixed { mixed() } else { 1 });
        let far_corner = Destination::tile(LAST, LAST).on(maps[99]);
        let memory = allocation_counter::measure(|| {
            game.sew(&maps, SIDE, &rules().diagonals(diagonals));
            let agent = game.agent(maps[0], tile(0, 0), far_corner.clone());
            let (frames, _) = game.until_found(agent);
            game.edit(agent).despawn();
            game.build_indexes();
            let agent = game.agent(maps[0], tile(0, 0), far_corner.clone());
            let (later, work) = game.until_found(agent);
            game.edit(agent).despawn();
            println!(
                "mixed {is_mixed}, {diagonals:?}: {frames} frames at once, then {later} and {work} work"
            );
            assert!(frames.max(later) <= 10);
            assert!(is_mixed || work < 12_000.0);
        });
        println!("{} bytes at most", memory.bytes_max);
        assert!(memory.bytes_max < 40_000_000);

        // A short route does not pay for the size of the world.
        let next_door = Destination::tile(3, 16).on(maps[45]);
        let work = game.work_of(maps[44], tile(28, 16), next_door, Algorithm::Auto);
        println!("{work} work to the next map");
        assert!(work < 3000.0);
    }
}

#[test]
fn an_agent_waits_at_a_seam_only_for_the_link_even_with_a_cart_about() {
    let mut game = Game::at_60();
    let maps = game.patchwork(10, SIDE, || 1);
    game.sew(&maps, SIDE, &rules());
    let to = Destination::tile(LAST, LAST).on(maps[99]);
    let route = game.ask(|ask| ask.route(maps[0], tile(0, 0), to.clone()).unwrap());
    // The cart shuttles along a later part of the route, and so keeps breaking it.
    let (cart_map, road) = (route[12].0, route[12].1.tiles());
    let road = Vec::from_iter(road.iter().map(|&at| game.centre(cart_map, at)));
    for has_cart in [false, true] {
        let cart = has_cart.then(|| game.spawn(NavObstacle::new(cart_map)));
        let agent = game.agent(maps[0], tile(0, 0), to.clone());
        // A tile, or a link, in two frames.
        game.set_speed(agent, 30.0);
        let (mut most_work, mut all_work) = (0.0, 0.0);
        let track = game.track_to_end(agent, |game, frame| {
            most_work = game.work().max(most_work);
            all_work += game.work();
            if let Some(cart) = cart {
                game.teleport(cart, road[frame / 5 % road.len()]);
            }
        });
        let frames = track.len() - 1;
        println!("cart {has_cart}: {frames} frames, {most_work} work at most, {all_work} in all");
        assert!(most_work <= MOST_WORK);
        assert!(frames <= 2 * 638 + 1, "{frames}");
        assert!(track.frames_standing() <= 18 * 2);
        game.edit(agent).despawn();
    }
}

#[test]
fn a_cart_does_not_starve_a_long_search_or_overrun_a_frame() {
    let mut game = Game::at_60();
    let maps = game.patchwork(10, SIDE, mixed_ground());
    game.sew(&maps, SIDE, &rules());
    let cart = game.spawn(NavObstacle::new(maps[11]));
    let agent = game.agent(
        maps[0],
        tile(0, 0),
        Destination::tile(LAST, LAST).on(maps[99]),
    );
    let mut most_work = 0.0;
    for frame in 0..90 {
        let at = game.centre(maps[11], tile(frame % SIDE, 16));
        game.teleport(cart, at);
        game.update();
        most_work = game.work().max(most_work);
        assert!(frame < 9 || game.count(agent, Heard::Found) > 0);
    }
    // A route is checked and written out in the frame in which it is found, for about one unit a step.
    let writing = f64::from(22 * SIDE);
    assert!(most_work <= MOST_WORK + writing, "{most_work}");
}

#[test]
fn an_agent_goes_on_over_seams_while_a_later_part_of_its_route_is_replaced() {
    for has_body in [false, true] {
        let mut game = Game::at_60();
        let maps = game.patchwork(4, 8, mixed_ground());
        game.sew(&maps, 8, &rules());
        game.build_indexes();
        let to = Destination::tile(7, 7).on(maps[15]);
        let route = game.ask(|ask| ask.route(maps[0], tile(0, 0), to.clone()).unwrap());
        let agent = game.agent(maps[0], tile(0, 0), to);
        if has_body {
            game.edit(agent).insert(NavBody::Yielding);
        }
        game.set_speed(agent, 300.0);
        game.update();
        // A search now takes a frame for each block of tiles, so none ends before the agent has come to the wall.
        game.insert_resource(NavBudget {
            work: 1,
            searches: 1,
        });
        let (map, path) = route[1..]
            .iter()
            .rfind(|it| it.1.tiles().len() > 2)
            .unwrap();
        game.paint(*map, path.tiles()[1], WALL);
        let before = route.iter().take_while(|it| it.0 != *map);
        let cost: f32 = before.map(|(_, path)| path.cost() + 1.0).sum();
        game.frames(cost as usize / 5);
        assert_eq!(game.get::<NavAgent>(agent).0, *map);
        game.frames(2);
        assert_eq!(game.standing_on(agent), Some(path.tiles()[0]));
        game.insert_resource(NavBudget::default());
        game.until_arrived(agent);
    }
}

#[test]
fn a_route_that_is_broken_further_on_takes_no_link_with_no_way_back() {
    let mut game = Game::at_60();
    let [near, far] = [".....", "....."].map(|rows| game.map(rows));
    game.spawn(NavLink::between((near, tile(1, 0)), (far, tile(0, 0))).one_way());
    game.spawn(NavLink::between((near, tile(4, 0)), (far, tile(4, 0))).cost(9.0));
    let agent = game.agent(near, tile(0, 0), Destination::tile(3, 0).on(far));
    game.set_speed(agent, 30.0);
    game.update();
    game.insert_resource(NavBudget {
        work: 1,
        searches: 1,
    });
    game.paint(far, tile(2, 0), WALL);
    game.frames(10);
    assert_eq!(game.get::<NavAgent>(agent).0, near);
    game.until_arrived(agent);
}

/// Floors of 64x64 with long walls, each with two stairs to the next.
fn dungeon(game: &mut Game) -> [Entity; 5] {
    let rng = &mut Pcg64::seed_from_u64(2);
    let floors = [(); 5].map(|()| {
        let mut rows = vec![vec!['.'; 64]; 64];
        for wall in (8..64).step_by(8) {
            rows[wall].fill('#');
            (0..2).for_each(|_| rows[wall][rng.random_range(0..64)] = '.');
        }
        game.map(&Vec::from_iter(rows.iter().map(String::from_iter)).join("/"))
    });
    for &[below, above] in floors.array_windows() {
        for _ in 0..2 {
            let at = tile(rng.random_range(0..64), 8 * rng.random_range(0..8) + 4);
            game.spawn(NavLink::between((below, at), (above, at)).cost(3.0));
        }
    }
    game.build_indexes();
    floors
}

#[test]
fn the_heuristic_spares_most_of_a_dungeon() {
    let mut game = Game::at_60();
    let floors = dungeon(&mut game);
    let to = Destination::tile(63, 63).on(floors[4]);
    let [blind, straight, landmarks] = [Algorithm::Dijkstra, Algorithm::AStar, Algorithm::Auto]
        .map(|algorithm| game.work_of(floors[0], tile(0, 0), to.clone(), algorithm));
    println!("Dijkstra {blind}, A* {straight}, auto {landmarks}");
    // Work is counted in blocks of tiles, and the way leads through a third of all the blocks.
    assert!(1.5 * straight.max(landmarks) < blind && blind <= 1200.0);
}

#[test]
fn stairs_that_cannot_help_add_little_to_a_path_on_one_map() {
    let mut game = Game::at_60();
    let [hall, attic] = [(); 2].map(|()| game.map(&open_rows(64)));
    game.build_indexes();
    let across = Destination::tile(63, 40);
    let alone = game.work_of(hall, tile(0, 0), across.clone(), Algorithm::Auto);
    for at in [tile(10, 5), tile(50, 30)] {
        game.spawn(NavLink::between((hall, at), (attic, at)));
    }
    game.build_indexes();
    let linked = game.work_of(hall, tile(0, 0), across, Algorithm::Auto);
    println!("{alone} work alone, {linked} with stairs");
    assert!(linked <= alone + 30.0);
}

#[test]
fn a_goal_that_is_walled_in_is_refused_with_no_flood() {
    let mut game = Game::at_60();
    let floors = dungeon(&mut game);
    for at in [tile(62, 63), tile(63, 62)] {
        game.paint(floors[4], at, WALL);
    }
    game.build_indexes();
    let to = Destination::tile(63, 63).on(floors[4]);
    let agent = game.agent(floors[0], tile(0, 0), to.clone());
    game.update();
    assert_eq!(
        game.status(agent),
        NavStatus::Failed(NoPath::Unreachable.into())
    );
    assert!(game.work() < 50.0);
    let closest = game.work_of(floors[0], tile(0, 0), to.or_closest(), Algorithm::Auto);
    assert!(closest < 3000.0, "{closest}");
}

#[test]
fn an_idle_frame_does_not_look_at_the_links() {
    let mut game = Game::at_60();
    let maps = game.patchwork(20, 8, || 1);
    game.sew(&maps, 8, &rules());
    game.build_indexes();
    game.frames(40);
    let cost_of_seam = |game: &mut Game| {
        let to = Destination::tile(0, 0).on(maps[1]);
        let route = game.ask(|ask| ask.route(maps[0], tile(7, 0), to.clone()).unwrap());
        route.iter().map(|(_, path)| path.cost()).sum::<f32>()
    };
    let mut links = game.world_mut().query::<(Entity, &NavLink)>();
    let first = NavLink::between((maps[0], tile(7, 0)), (maps[1], tile(0, 0)));
    let (link, _) = links.iter(game.world()).find(|it| *it.1 == first).unwrap();

    // Only comparing the links could find a write that change detection has not seen.
    let mut entity = game.edit(link);
    *entity
        .get_mut::<NavLink>()
        .unwrap()
        .bypass_change_detection() = first.cost(9.0);
    game.update();
    assert_eq!((cost_of_seam(&mut game), game.work()), (0.0, 0.0));
    game.edit(link).get_mut::<NavLink>().unwrap().set_changed();
    game.update();
    assert_eq!(cost_of_seam(&mut game), 2.0);

    // A map that has been left alone takes up its indexes again after an edit.
    game.paint(maps[7], tile(3, 3), 2);
    game.frames(100);
    game.paint(maps[7], tile(3, 3), 1);
    game.update();
    assert!(game.work() > 0.0);
}

#[test]
fn a_link_counts_for_as_long_as_it_is_there_and_enabled() {
    #[derive(Component)]
    struct Hidden;

    // Queries that exist already do not learn of a disabling component.
    let mut game = Game(App::new());
    game.world_mut().register_disabling_component::<Hidden>();
    game.add_plugins((MinimalPlugins, NavPlugin::default()));
    let [near, far] = ["..", ".."].map(|rows| game.map(rows));
    let stairs = NavLink::between((near, tile(1, 0)), (far, tile(0, 0)));
    let link = game.spawn(stairs.clone());
    let mut is_linked_after = |edit: &dyn Fn(&mut EntityWorldMut)| {
        edit(&mut game.edit(link));
        game.frames(2);
        game.ask(|ask| {
            ask.route(near, tile(0, 0), Destination::tile(1, 0).on(far))
                .is_ok()
        })
    };
    assert!(is_linked_after(&|_| ()));
    assert!(!is_linked_after(&|it| _ = it.insert(Disabled)));
    assert!(is_linked_after(&|it| _ = it.remove::<Disabled>()));
    assert!(!is_linked_after(&|it| _ = it.insert(Hidden)));
    assert!(is_linked_after(&|it| _ = it.remove::<Hidden>()));
    assert!(!is_linked_after(&|it| _ = it.remove::<NavLink>()));
    assert!(is_linked_after(&|it| _ = it.insert(stairs.clone())));
    assert!(!is_linked_after(
        &|it| _ = it.insert(stairs.clone().cost(0.0))
    ));
}
