//! A minute of orders, edits and teleports on a map of a real size, at 60 frames a second and with
//! the default settings. Every move of every agent is checked against the model.

use std::collections::BTreeMap;

use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use bevy_tilenav::grid::Pos;
use bevy_tilenav::prelude::*;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;

use crate::support::assert_close;
use crate::support::game::{Game, Heard, MAP_TYPES, WALL, pos_of, rules, tile_of};
use crate::support::model::Model;
use crate::support::track::is_reversal;

const SIDE: u32 = 128;
const ROOM: u32 = 16;
const AGENTS: usize = 120;

/// How long a door that has flapped may be distrusted, in frames.
const CALM: usize = 31 * 60;

struct Npc {
    entity: Entity,
    speed: f32,
    is_smoothed: bool,
    goal: Pos,
    /// Its move in the last frame.
    last_move: Vec2,
}

/// How often the storm has come to each case that it is meant to check.
#[derive(Debug, Default)]
struct Seen {
    reversals: usize,
    moves_on_old_routes: usize,
    shortcuts: usize,
}

struct Storm {
    game: Game,
    rng: Pcg64,
    map: Entity,
    model: Model,
    tiles: BTreeMap<Pos, Entity>,
    centres: BTreeMap<Pos, Vec2>,
    /// Pairs of tiles in the walls between rooms.
    doors: Vec<[Pos; 2]>,
    npcs: Vec<Npc>,
    seen: Seen,
}

impl Storm {
    fn new(map_type: TilemapType, diagonals: Diagonals, seed: u64) -> Self {
        let (mut game, mut rng) = (Game::at_60(), Pcg64::seed_from_u64(seed));
        let map = game.tilemap(map_type, SIDE, SIDE);
        let all = Vec::from_iter((0..SIDE * SIDE).map(|nth| Pos::new(nth % SIDE, nth / SIDE)));
        let mut tiles = BTreeMap::new();
        for &pos in &all {
            let is_wall = pos.x % ROOM == ROOM - 1 || pos.y % ROOM == ROOM - 1;
            let ground = *[1, 1, 1, 1, 2, 4].choose(&mut rng).unwrap();
            tiles.insert(
                pos,
                game.lay(map, tile_of(pos), if is_wall { WALL } else { ground }),
            );
        }
        game.edit(map).insert(rules().diagonals(diagonals));
        game.update();
        let mut doors = Vec::new();
        for wall in (ROOM - 1..SIDE - 1).step_by(ROOM as usize) {
            for room in (0..SIDE).step_by(ROOM as usize) {
                let along = room + rng.random_range(1..ROOM - 3);
                doors.push([along, along + 1].map(|y| Pos::new(wall, y)));
                doors.push([along, along + 1].map(|x| Pos::new(x, wall)));
            }
        }
        let mut storm = Self {
            model: Model::of(game.get::<NavGraph>(map).navigator().unwrap().grid()),
            centres: game.ask(|ask| {
                all.iter()
                    .map(|&pos| (pos, ask.position_of(map, tile_of(pos)).unwrap()))
                    .collect()
            }),
            game,
            rng,
            map,
            tiles,
            doors,
            npcs: Vec::new(),
            seen: Seen::default(),
        };
        (0..storm.doors.len()).for_each(|door| storm.roll_door(door));
        (0..AGENTS).for_each(|nth| storm.add_npc(nth % 6 == 0));
        storm
    }

    fn open_tile(&mut self) -> Pos {
        let tiles = std::iter::repeat_with(|| self.model.any_pos(&mut self.rng));
        { tiles }
            .find(|pos| self.model.costs.contains_key(pos))
            .unwrap()
    }

    fn paint(&mut self, pos: Pos, texture: u32) {
        self.game
            .edit(self.tiles[&pos])
            .insert(TileTextureIndex(texture));
        match texture {
            WALL => self.model.costs.remove(&pos),
            cost => self.model.costs.insert(pos, cost as f32),
        };
    }

    fn roll_door(&mut self, door: usize) {
        let texture = if self.rng.random_bool(0.75) { 1 } else { WALL };
        self.doors[door]
            .into_iter()
            .for_each(|pos| self.paint(pos, texture));
    }

    fn add_npc(&mut self, is_smoothed: bool) {
        let (start, speed) = (self.open_tile(), self.rng.random_range(3.0..8.0));
        let entity = self.game.agent(self.map, tile_of(start), tile_of(start));
        self.game.set_speed(entity, speed);
        self.npcs.push(Npc {
            entity,
            speed,
            is_smoothed,
            goal: start,
            last_move: Vec2::ZERO,
        });
        self.send(self.npcs.len() - 1);
    }

    fn send(&mut self, nth: usize) {
        self.npcs[nth].goal = self.open_tile();
        let npc = &self.npcs[nth];
        let to = Destination::from(tile_of(npc.goal));
        self.game
            .order(npc.entity, if npc.is_smoothed { to.smoothed() } else { to });
    }

    /// Returns the agent that was teleported, if one was.
    fn gust(&mut self, frame: usize) -> Option<usize> {
        let nth = self.rng.random_range(0..AGENTS);
        if frame % 450 == 225 {
            (0..AGENTS).for_each(|nth| self.send(nth));
        }
        match self.rng.random_range(0..100) {
            0..6 => self.send(nth),
            6..12 => {
                let door = self.rng.random_range(0..self.doors.len());
                self.roll_door(door);
            }
            // Most tiles are on nobody's way, so these edits are aimed.
            12..18 => {
                let ahead = self.game.get::<NavPath>(self.npcs[nth].entity).remaining();
                let pos = pos_of(*ahead[..ahead.len().min(6)].choose(&mut self.rng)?);
                let texture = *[WALL, 1, 6].choose(&mut self.rng).unwrap();
                self.paint(pos, texture);
            }
            18..20 => {
                let pos = self.open_tile();
                self.game
                    .teleport(self.npcs[nth].entity, self.centres[&pos]);
                return Some(nth);
            }
            _ => {}
        }
        None
    }

    /// Whether the next steps of an agent's path can be taken on the map as it is now.
    fn has_way_on(&self, npc: &Npc) -> bool {
        let path = self.game.get::<NavPath>(npc.entity);
        let tiles = path
            .current()
            .into_iter()
            .chain(path.remaining().iter().copied());
        let tiles = Vec::from_iter(tiles.take(3).map(pos_of));
        let is_legal =
            |&[from, to]: &[Pos; 2]| self.model.steps(from).iter().any(|step| step.0 == to);
        self.game.status(npc.entity) == NavStatus::Moving
            && tiles.len() == 3
            && tiles.array_windows().all(is_legal)
    }

    fn frame(&mut self, teleported: Option<usize>) {
        let state = |npc: &Npc| {
            (
                self.game.position(npc.entity),
                self.has_way_on(npc),
                *self.game.get::<NavMotion>(npc.entity),
                self.game.get::<NavPath>(npc.entity).goal(),
            )
        };
        let before = Vec::from_iter(self.npcs.iter().map(state));
        self.game.update();
        let map = self.map;
        let under = self.game.ask(|ask| {
            Vec::from_iter(
                before
                    .iter()
                    .map(|state| pos_of(ask.tile_at(map, state.0).unwrap())),
            )
        });
        for (nth, (from, had_way_on, motion, old_goal)) in before.into_iter().enumerate() {
            let (npc, stays) = (&self.npcs[nth], teleported != Some(nth));
            let (by, path) = (
                self.game.position(npc.entity) - from,
                self.game.get::<NavPath>(npc.entity),
            );
            assert!(by.length() <= 16.01 * npc.speed / 60.0, "a jump of {by}");
            let is_walking = self.game.status(npc.entity) == NavStatus::Moving;
            let has_failed = matches!(self.game.status(npc.entity), NavStatus::Failed(_));
            if (is_walking && path.remaining().len() > 1) || (had_way_on && stays && !has_failed) {
                assert_ne!(by, Vec2::ZERO, "it stands with a route in hand: {path:?}");
            }
            if is_walking && stays && !npc.is_smoothed && is_reversal(npc.last_move, by) {
                self.seen.reversals += 1;
                self.check_reversal(under[nth], from, npc.last_move, npc.goal);
            }
            let is_answered = path.goal() == Some(tile_of(npc.goal));
            let saved = motion.distance_left - self.game.get::<NavMotion>(npc.entity).distance_left;
            self.seen.moves_on_old_routes += usize::from(is_walking && !is_answered);
            self.seen.shortcuts +=
                usize::from(is_answered && stays && old_goal == path.goal() && saved > 5.0);
            self.npcs[nth].last_move = by;
        }
    }

    /// The step that an agent has turned back from must not begin a cheapest route to its goal.
    fn check_reversal(&self, under: Pos, position: Vec2, heading: Vec2, goal: Pos) {
        let around = |pos: Pos| {
            let near = |by: i32| (self.model).shift(pos, (by % 5 - 2, by / 5 - 2));
            (0..25)
                .filter_map(near)
                .filter(move |&other| other != pos)
                .collect::<Vec<_>>()
        };
        let towards = |heading: Vec2| {
            let offset = |pos: &Pos| self.centres[pos] - self.centres[&under];
            let along = around(under)
                .into_iter()
                .filter(|pos| is_reversal(offset(pos), -heading));
            along.min_by(|a, b| offset(a).length().total_cmp(&offset(b).length()))
        };
        let step = match (position - self.centres[&under]).dot(heading) > 0.0 {
            true => Some(under).zip(towards(heading)),
            false => towards(-heading).zip(Some(under)),
        };
        let Some((from, to)) = step.filter(|(from, _)| self.model.costs.contains_key(from)) else {
            return;
        };
        let cost = self.model.steps(from).into_iter().find(|step| step.0 == to);
        let onward = cost.and_then(|(_, cost)| Some(cost + self.model.cheapest(to, &[goal])?));
        if let Some((onward, best)) = onward.zip(self.model.cheapest(from, &[goal])) {
            assert!(
                onward > best + 1e-4,
                "a needless reversal between {from} and {to}, bound for {goal}"
            );
        }
    }

    /// Once the edits have stopped, each agent has a cheapest route, or there is none.
    fn check_routes(&mut self) {
        for npc in &self.npcs {
            self.game.set_speed(npc.entity, 0.0);
        }
        self.game.frames(CALM);
        for npc in self.npcs.iter().filter(|npc| !npc.is_smoothed) {
            let here = pos_of(self.game.standing_on(npc.entity).unwrap());
            let ahead = self.game.get::<NavPath>(npc.entity).remaining();
            let ahead = Vec::from_iter(ahead.iter().copied().map(pos_of));
            match self.game.status(npc.entity) {
                NavStatus::Moving => {
                    assert_eq!(ahead.last(), Some(&npc.goal));
                    assert_close(
                        self.model.walk(&ahead),
                        self.model.cheapest(ahead[0], &[npc.goal]).unwrap(),
                    );
                }
                NavStatus::Arrived => assert_eq!(
                    self.game.heard(npc.entity).last(),
                    Some(&Heard::Arrived(tile_of(npc.goal)))
                ),
                NavStatus::Failed(_) => assert_eq!(self.model.cheapest(here, &[npc.goal]), None),
                other => panic!("an agent is still {other:?}"),
            }
        }
    }
}

/// `TILENAV_SEED` picks another storm.
fn weather(map_type: TilemapType, diagonals: Diagonals) {
    let seed = std::env::var("TILENAV_SEED").map_or(1, |seed| seed.parse().unwrap());
    let mut storm = Storm::new(map_type, diagonals, seed);
    for frame in 0..3600 {
        let teleported = storm.gust(frame);
        storm.frame(teleported);
    }
    storm.check_routes();
    let seen = storm.seen;
    assert!(
        seen.reversals > 20 && seen.moves_on_old_routes > 100 && seen.shortcuts > 10,
        "{seen:?}"
    );
}

#[test]
fn on_squares() {
    weather(MAP_TYPES[0], Diagonals::Never);
}

#[test]
#[ignore = "soak"]
fn soak_on_diamonds_with_diagonals() {
    weather(MAP_TYPES[1], Diagonals::AvoidCorners);
}

#[test]
#[ignore = "soak"]
fn soak_on_hexes() {
    weather(MAP_TYPES[4], Diagonals::Never);
}
