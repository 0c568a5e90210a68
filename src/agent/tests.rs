//! The phases of an agent, with no engine round the runtime.

use glam::{Affine2, UVec2, Vec2};

use super::{Budget, Engine, Event, Gait, Phase, Runtime, Settings, follow, plan};
use crate::grid::{Layout, Pos, Shape, TileCost};
use crate::planner::{AgentId, Host, Options, Order, Sighting, Tiles};
use crate::search::{Algorithm, NoPath};
use crate::steering::Disc;
use crate::world::{DiscSize, Executor, Geometry, Id, MapSpec, ProfileId, ProfileSpec, Tile};

const MAP: Id = Id(1);
const LENGTH: u32 = 100;

/// `AMPLE` is enough for any search here. With `SCANT`, a search along the whole map takes many frames.
const AMPLE: u64 = 10_000;
const SCANT: u64 = 8;

/// An engine in which everything exists, and nothing has a position.
struct NoEngine;

impl Host for NoEngine {
    fn warn_of_unknown_floor(&self) {}

    fn exists(&self, _: Id) -> bool {
        true
    }

    fn locate(&self, _: Id, _: &crate::world::World) -> Option<Sighting<'_>> {
        None
    }
}

impl Engine for Runtime {
    fn runtime(&mut self) -> &mut Runtime {
        self
    }

    fn exchange(&mut self) {}
}

fn in_order(tasks: &mut [&mut (dyn FnMut() + Send)]) {
    tasks.iter_mut().for_each(|task| task());
}

/// An open map with so many rows.
fn define_map(runtime: &mut Runtime, rows: u32) {
    let shape = Shape::new(Layout::SQUARE4, LENGTH, rows).unwrap();
    let tiles = shape.positions();
    let spec = MapSpec {
        shape,
        profiles: vec![ProfileSpec::default()],
        memory_cap: 0,
    };
    let (size, same) = (UVec2::new(LENGTH, rows), Affine2::IDENTITY);
    let geometry = Geometry::new(Layout::SQUARE4, size, same, same, 0.0);
    runtime.world.define(MAP, Ok((spec, geometry)));
    tiles.for_each(|tile| set_tile(runtime, tile, TileCost::ONE));
    runtime.world.commit(MAP, true);
}

fn set_tile(runtime: &mut Runtime, tile: Pos, cost: TileCost) {
    let profiles = [cost.into()].into_iter().collect();
    let terrain = Tile {
        profiles,
        ..Tile::default()
    };
    (runtime.world.map_mut(MAP).unwrap()).set_row(tile.into(), &[&terrain]);
}

/// One agent on a map that is one row of tiles. It walks half a tile in a frame.
struct Scene {
    runtime: Runtime,
    agent: AgentId,
    x: f32,
}

impl Scene {
    fn without_map() -> Self {
        let mut runtime = Runtime::default();
        let settings = Settings {
            map: MAP,
            profile: "".into(),
            gait: Gait::Stepped,
            is_first: false,
        };
        let agent = runtime.add(Id(2), settings);
        Self {
            runtime,
            agent,
            x: 0.0,
        }
    }

    fn new() -> Self {
        let mut scene = Self::without_map();
        scene.add_map();
        scene
    }

    fn add_map(&mut self) {
        define_map(&mut self.runtime, 1);
        let mut agent = self.runtime.agent(self.agent).unwrap();
        agent.set_speed(1.0);
        agent.set_method(Algorithm::Dijkstra, None);
        assert!(agent.place(Vec2::ZERO, true));
    }

    fn set_cost(&mut self, x: u32, cost: TileCost) {
        set_tile(&mut self.runtime, Pos::new(x, 0), cost);
        self.runtime.world.commit(MAP, true);
    }

    fn send_to(&mut self, x: u32) {
        let order = Order::new(Tiles([Pos::new(x, 0)].into()), Options::default());
        self.runtime
            .agent(self.agent)
            .unwrap()
            .give_order(order, false);
    }

    /// Runs frames, and returns the phase after the last and the events of them all.
    fn run(&mut self, frames: usize, work: u64) -> (Phase, Vec<Event>) {
        let (runtime, budget) = (&mut self.runtime, Budget { work, searches: 1 });
        for _ in 0..frames {
            plan(runtime, budget, &NoEngine, in_order);
            follow(runtime, 0.5, budget, in_order);
        }
        let outbox = std::mem::take(&mut runtime.shared.outbox);
        let moved_to = outbox.poses.iter().rev().find_map(|pose| pose.position);
        self.x = moved_to.map_or(self.x, |position| position.x);
        let events = outbox.events.into_iter().map(|(_, event)| event);
        (
            runtime.agent(self.agent).unwrap().report().phase,
            events.collect(),
        )
    }
}

fn entered(x: u32) -> Event {
    Event::Entered(Pos::new(x, 0))
}

#[test]
fn an_order_waits_for_its_map_and_is_then_walked() {
    let mut scene = Scene::without_map();
    assert_eq!(scene.run(1, AMPLE), (Phase::Idle, vec![]));
    scene.send_to(2);
    assert_eq!(scene.run(2, AMPLE), (Phase::Waiting, vec![]));
    scene.add_map();
    let (goal, target) = (Pos::new(2, 0), 0);
    let found = Event::Found {
        goal,
        cost: 2.0,
        target,
        chosen: None,
        partial: false,
    };
    assert_eq!(
        scene.run(3, AMPLE),
        (Phase::Moving, vec![found, entered(1)])
    );
    let arrived = Event::Arrived {
        tile: goal,
        target,
        chosen: None,
        crowded_out: false,
    };
    assert_eq!(
        scene.run(1, AMPLE),
        (Phase::Arrived, vec![entered(2), arrived])
    );
}

#[test]
fn an_old_route_is_walked_to_its_end_and_no_further_while_a_new_one_is_planned() {
    let mut scene = Scene::new();
    scene.send_to(2);
    scene.run(1, AMPLE);
    scene.send_to(LENGTH - 1);
    assert_eq!(scene.run(2, SCANT), (Phase::Replanning, vec![entered(1)]));
    assert_eq!(scene.run(4, SCANT), (Phase::Planning, vec![entered(2)]));
    assert_eq!(scene.x, 2.0);
    assert_eq!((scene.run(1, AMPLE).0, scene.x), (Phase::Moving, 2.5));
}

#[test]
fn a_failure_is_told_once_and_ends_when_the_way_opens() {
    let mut scene = Scene::new();
    scene.send_to(9);
    scene.run(2, AMPLE);
    scene.set_cost(5, TileCost::BLOCKED);
    let reason = NoPath::Unreachable.into();
    assert_eq!(
        scene.run(1, AMPLE),
        (Phase::Failed(reason), vec![Event::Failed(reason)])
    );
    scene.set_cost(50, TileCost::BLOCKED);
    scene.run(1, AMPLE);
    scene.set_cost(50, TileCost::ONE);
    assert_eq!(scene.run(3, AMPLE), (Phase::Failed(reason), vec![]));
    scene.set_cost(5, TileCost::ONE);
    assert_eq!(scene.run(1, AMPLE).0, Phase::Moving);
}

#[test]
fn an_agent_whose_order_is_withdrawn_comes_to_rest_on_a_centre() {
    let mut scene = Scene::new();
    scene.runtime.agent(scene.agent).unwrap().set_speed(0.8);
    scene.send_to(9);
    scene.run(3, AMPLE);
    scene.runtime.agent(scene.agent).unwrap().withdraw_order();
    assert_eq!((scene.run(2, AMPLE), scene.x), ((Phase::Idle, vec![]), 1.0));
}

/// The bits of every pose of 1,200 discs that meet head on, which are three tasks for `executor`.
fn clash(executor: Executor) -> Vec<[u32; 2]> {
    const ROWS: u32 = 30;
    let mut runtime = Runtime::default();
    define_map(&mut runtime, ROWS);
    let radius = 0.35;
    let profile = ProfileId {
        disc: Some(DiscSize::new(radius)),
        ..ProfileId::default()
    };
    for nth in 0..40 * ROWS {
        let (x, y) = (30 + nth / ROWS, nth % ROWS);
        let disc = Disc {
            radius,
            speed: 4.0,
            acceleration: 40.0,
            is_driven: true,
            layers: None,
            team: 0,
        };
        let settings = Settings {
            map: MAP,
            profile: profile.clone(),
            gait: Gait::Disc(disc),
            is_first: false,
        };
        let id = runtime.add(Id(2 + u64::from(nth)), settings);
        let mut agent = runtime.agent(id).unwrap();
        agent.set_speed(0.0);
        assert!(agent.place(UVec2::new(x, y).as_vec2(), true));
        let goal = Pos::new(if x < 50 { x + 40 } else { x - 40 }, y);
        agent.give_order(Order::new(Tiles([goal].into()), Options::default()), false);
    }
    let budget = Budget {
        work: 100 * AMPLE,
        searches: 4,
    };
    for _ in 0..120 {
        plan(&mut runtime, budget, &NoEngine, executor);
        follow(&mut runtime, 1.0 / 60.0, budget, executor);
    }
    let positions = runtime
        .shared
        .outbox
        .poses
        .iter()
        .filter_map(|it| it.position);
    positions
        .map(|it| it.to_array().map(f32::to_bits))
        .collect()
}

#[test]
fn discs_move_alike_in_any_order_and_on_any_threads() {
    let on_one_thread = clash(in_order);
    assert!(on_one_thread.len() > 100_000);
    assert!(on_one_thread == clash(|tasks| tasks.iter_mut().rev().for_each(|task| task())));
    let on_many = clash(|tasks| {
        std::thread::scope(|scope| tasks.iter_mut().for_each(|task| _ = scope.spawn(task)))
    });
    assert!(on_one_thread == on_many);
}
