//! Tiles, agents and whole maps come, change and go at random. `TILENAV_STORM` sets the frames.

use bevy::prelude::*;
use bevy::time::TimeUpdateStrategy;
use bevy_ecs_tilemap::prelude::*;
use bevy_tilenav::prelude::*;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;

use crate::support::game::{Game, MAP_TYPES, WALL, rules, tile};

const SIDE: u32 = 9;

/// Every so many frames the storm lets up, and every request must be answered.
const SQUALL: usize = 500;

/// Longer than the slowest agent takes to say that it is blocked.
const LULL: usize = 600;

/// A patrol between two tiles that are the same has a new request by the end of every frame.
#[derive(Resource, Default)]
struct Answered(Vec<Entity>);

struct Storm {
    game: Game,
    rng: Pcg64,
    maps: Vec<(Entity, Vec<Entity>)>,
    agents: Vec<Entity>,
    props: Vec<Entity>,
}

impl Storm {
    fn any_tile(&mut self) -> TilePos {
        tile(
            self.rng.random_range(0..SIDE),
            self.rng.random_range(0..SIDE),
        )
    }

    fn any_map(&mut self) -> Entity {
        self.maps.choose(&mut self.rng).unwrap().0
    }

    fn somewhere_on(&mut self, map: Entity) -> Transform {
        let at = self.any_tile();
        Transform::from_translation(
            self.game
                .ask(|ask| ask.position_of(map, at))
                .unwrap_or(Vec2::NAN)
                .extend(0.0),
        )
    }

    fn any_rules(&mut self) -> NavMap {
        let diagonals = *[Diagonals::Never, Diagonals::AvoidCorners, Diagonals::Always]
            .choose(&mut self.rng)
            .unwrap();
        let wrap = *[Wrap::None, Wrap::None, Wrap::None, Wrap::X]
            .choose(&mut self.rng)
            .unwrap();
        rules()
            .diagonals(diagonals)
            .wrap(wrap)
            .profile("big", Profile::default().size(2))
    }

    fn new_map(&mut self) -> (Entity, Vec<Entity>) {
        let (map, rules) = (
            self.game
                .tilemap(*MAP_TYPES.choose(&mut self.rng).unwrap(), SIDE, SIDE),
            self.any_rules(),
        );
        self.game.edit(map).insert(rules);
        (
            map,
            (0..SIDE * SIDE)
                .map(|nth| self.game.lay(map, tile(nth % SIDE, nth / SIDE), 1))
                .collect(),
        )
    }

    fn any_destination(&mut self) -> Destination {
        let (at, other) = (self.any_tile(), self.any_tile());
        let [agent, prop] = [&self.agents, &self.props].map(|list| {
            list.choose(&mut self.rng)
                .copied()
                .unwrap_or(Entity::PLACEHOLDER)
        });
        match self.rng.random_range(0..10) {
            0 => Destination::entity(agent).beside(),
            1 => Destination::field(prop),
            2 => Destination::flee(prop),
            3 => Destination::patrol([at, other]),
            4 => Destination::from(at).on(self.any_map()),
            5 => Destination::from(at).or_closest().limit(6.0),
            6 => Destination::from(at).smoothed(),
            _ => Destination::nearest([at, other]),
        }
    }

    fn new_agent(&mut self) -> Entity {
        let (map, speed) = (self.any_map(), self.rng.random_range(2.0..12.0));
        let bundle = (
            NavAgent(map),
            self.somewhere_on(map),
            FollowPath::tiles_per_second(speed),
            self.any_destination(),
        );
        let mut agent = self.game.world_mut().spawn(bundle);
        match self.rng.random_range(0..8) {
            0..3 => agent.insert(NavBody::Yielding),
            3 => agent.insert((NavBody::Immovable, NavProfile::new("big"))),
            4 => agent.insert(NavAlgorithm(*Algorithm::ALL.choose(&mut self.rng).unwrap())),
            _ => &mut agent,
        }
        .id()
    }

    fn new_prop(&mut self) -> Entity {
        let (map, far_map, at, to) = (
            self.any_map(),
            self.any_map(),
            self.any_tile(),
            self.any_tile(),
        );
        let place = self.somewhere_on(map);
        match self.rng.random_range(0..3) {
            0 => self.game.spawn(NavField::new(map, at)),
            1 => self.game.spawn(NavLink::between((map, at), (far_map, to))),
            _ => self.game.spawn((NavObstacle::new(map), place)),
        }
    }

    fn gust(&mut self) {
        let (nth, at) = (self.rng.random_range(0..usize::MAX), self.any_tile());
        let (agent, (map, tiles)) = (
            self.agents[nth % self.agents.len()],
            self.maps[nth / 64 % 3].clone(),
        );
        let slot = self.rng.random_range(0..tiles.len());
        match self.rng.random_range(0..400) {
            0 => {
                tiles
                    .into_iter()
                    .chain([map])
                    .for_each(|entity| self.game.edit(entity).despawn());
                self.maps[nth / 64 % 3] = self.new_map();
            }
            1 => {
                _ = self
                    .game
                    .edit(map)
                    .insert(TilemapSize::new(at.x + 4, at.y + 1))
            }
            2..5 => {
                let rules = self.any_rules();
                self.game
                    .edit(map)
                    .insert((rules, TilemapSize::new(SIDE, SIDE)));
            }
            5..50 => {
                self.game.edit(agent).despawn();
                self.agents.retain(|&other| other != agent);
                let agent = self.new_agent();
                self.agents.push(agent);
            }
            50..65 => {
                let prop = self.new_prop();
                let old = std::mem::replace(&mut self.props[nth % 8], prop);
                self.game.edit(old).despawn();
            }
            65..80 => {
                let place = self.somewhere_on(self.game.get::<NavAgent>(agent).0);
                self.game.edit(agent).insert(place);
            }
            80..95 => {
                let speed = *[0.0, 4.0, 9.0].choose(&mut self.rng).unwrap();
                self.game
                    .edit(agent)
                    .insert(FollowPath::tiles_per_second(speed));
            }
            95..160 => {
                let destination = self.any_destination();
                self.game.edit(agent).insert(destination);
            }
            160..180 => {
                self.game.edit(tiles[slot]).despawn();
                self.maps[nth / 64 % 3].1[slot] =
                    self.game
                        .lay(map, tile(slot as u32 % SIDE, slot as u32 / SIDE), 1);
            }
            180..200 => {
                _ = self.game.edit(tiles[slot]).insert((
                    NavWalls(Sides::EAST),
                    NavExits::default().barred(Sides::WEST),
                ))
            }
            _ => {
                _ = self.game.edit(tiles[slot]).insert(TileTextureIndex(
                    *[WALL, 1, 1, 1, 1, 3].choose(&mut self.rng).unwrap(),
                ))
            }
        }
    }

    fn positions(&self) -> Vec<Vec2> {
        self.agents
            .iter()
            .map(|&agent| self.game.position(agent))
            .collect()
    }

    /// No agent may have moved onto a tile that is blocked for it.
    fn frame(&mut self) {
        let before = self.positions();
        self.game.update();
        let (after, world) = (self.positions(), self.game.world());
        let on = Vec::from_iter(self.agents.iter().map(|&agent| {
            (
                world.get::<NavAgent>(agent).unwrap().0,
                world.get::<NavProfile>(agent).cloned().unwrap_or_default(),
            )
        }));
        let in_walls = self.game.ask(|ask| {
            let is_in_wall = |&nth: &usize| {
                let (map, profile) = &on[nth];
                let [from, to] =
                    [before[nth], after[nth]].map(|at| ask.tile_at((*map, profile), at));
                // Where corners may be cut, a step passes over the very corner of a wall.
                let is_solid = |at: Vec2| {
                    ask.tile_at((*map, profile), at).is_some_and(|at| {
                        !ask.graph(*map)
                            .unwrap()
                            .navigator_for(profile.name())
                            .unwrap()
                            .grid()
                            .is_open(at.into())
                    })
                };
                from != to
                    && [Vec2::X, Vec2::Y, Vec2::NEG_X, Vec2::NEG_Y]
                        .iter()
                        .all(|&out| is_solid(after[nth] + out * 0.1))
            };
            Vec::from_iter((0..on.len()).filter(is_in_wall))
        });
        if let Some(agent) = in_walls.first().map(|&nth| self.agents[nth]) {
            panic!("in a wall: {}", self.describe(agent));
        }
    }

    /// In a long calm, whoever has speed and says that it is moving must move.
    fn lull(&mut self) {
        let (mut frozen, before) = (self.agents.clone(), self.positions());
        frozen.retain(|&agent| self.game.get::<FollowPath>(agent).speed > 0.0);
        for _ in 0..LULL {
            self.game.update();
            frozen.retain(|agent| {
                let nth = self.agents.iter().position(|other| other == agent).unwrap();
                self.game.status(*agent) == NavStatus::Moving
                    && self.game.position(*agent) == before[nth]
            });
            if frozen.is_empty() {
                return;
            }
        }
        panic!("frozen: {}", self.describe(frozen[0]));
    }

    fn describe(&self, agent: Entity) -> String {
        let parts = self.game.world().entity(agent).get_components::<(
            (&Destination, &NavPath, &NavStatus),
            (
                Option<&NavBody>,
                Option<&NavProfile>,
                &NavAlgorithm,
                &Transform,
            ),
        )>();
        format!("{parts:?}")
    }

    fn squall(&mut self) {
        for _ in 0..SQUALL - 20 {
            (0..2).for_each(|_| self.gust());
            self.frame();
        }
        let mut unanswered = self.agents.clone();
        self.game.insert_resource(Answered::default());
        for _ in 0..20 {
            self.frame();
            let answered = &self.game.world().resource::<Answered>().0;
            unanswered.retain(|agent| {
                !answered.contains(agent)
                    && matches!(
                        self.game.status(*agent),
                        NavStatus::Planning | NavStatus::Waiting
                    )
            });
        }
        self.game.world_mut().remove_resource::<Answered>();
        assert_eq!(unanswered.first().map(|&agent| self.describe(agent)), None);
        self.lull();
    }
}

#[test]
fn a_storm_breaks_nothing_and_leaks_nothing() {
    let frames: usize =
        std::env::var("TILENAV_STORM").map_or(3000, |frames| frames.parse().unwrap());
    let mut app = App::new();
    app.add_plugins((MinimalPlugins, NavPlugin::default()))
        .insert_resource(TimeUpdateStrategy::ManualDuration(
            std::time::Duration::from_millis(40),
        ))
        // All on this thread, whose memory is what is counted.
        .insert_resource(NavBudget {
            work: 4000,
            searches: 1,
        });
    app.add_observer(|found: On<PathFound>, answered: Option<ResMut<Answered>>| {
        if let Some(mut answered) = answered {
            answered.0.push(found.entity);
        }
    });
    let mut storm = Storm {
        game: Game(app),
        rng: Pcg64::seed_from_u64(7),
        maps: Vec::new(),
        agents: Vec::new(),
        props: Vec::new(),
    };
    storm.game.use_one_thread();
    storm.maps = (0..3).map(|_| storm.new_map()).collect();
    storm.game.update();
    storm.props = (0..8).map(|_| storm.new_prop()).collect();
    storm.agents = (0..24).map(|_| storm.new_agent()).collect();

    let mut half = || {
        allocation_counter::measure(|| (0..frames / SQUALL / 2).for_each(|_| storm.squall()))
            .bytes_current
    };
    let (warming_up, after_that) = (half(), half());
    println!("the halves left {warming_up} and {after_that} bytes in use");
    assert!(after_that < 400_000, "{after_that} bytes more");
}
