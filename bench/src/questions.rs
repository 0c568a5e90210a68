//! Every question of `Pathfinder`, and every kind of destination through that and through an agent.

use std::hint::black_box;

use bevy::ecs::system::SystemState;
use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use bevy_tilenav::grid::Pos;
use bevy_tilenav::prelude::*;

use crate::Outcome;
use crate::measure::{heading, median, micros};
use crate::stage::Stage;

/// No other table uses these sizes.
const SIDES: [u32; 2] = [80, 1200];
/// Each figure is the median of so many questions, each from another tile to another goal.
const TRIALS: usize = 15;

/// What one trial may ask about.
#[derive(Clone)]
struct Trial {
    map: Entity,
    side: u32,
    from: TilePos,
    /// A tile anywhere, its world position, and an entity on it.
    to: TilePos,
    point: Vec2,
    entity: Entity,
    /// A cheapest path there, and a field that leads there.
    path: NavPath,
    field: Entity,
    /// One tile in 400, and a tagged entity on each.
    tiles: Vec<TilePos>,
    items: Vec<Entity>,
}

struct Asking {
    stage: Stage,
    pathfinder: SystemState<Pathfinder<'static, 'static>>,
    trials: Vec<Trial>,
}

impl Asking {
    fn new(side: u32) -> Outcome<Self> {
        let mut stage = Stage::hills(side, &[("scout".into(), Profile::default().fog("fog", 8))])?;
        let tiles = Vec::from_iter((0..side * side / 400).map(|_| stage.anywhere()));
        let items = Vec::from_iter(tiles.iter().map(|&at| stage.spawn(at, NavTag::new("item"))));
        let (map, tiles) = (
            stage.scene.map,
            Vec::from_iter(tiles.into_iter().map(TilePos::from)),
        );
        // The western two thirds have been explored.
        let known = stage
            .scene
            .grid
            .positions()
            .filter(|it| 3 * it.x < 2 * side);
        let mut fog = stage
            .world()
            .get_mut::<NavFog>(map)
            .ok_or("the map has no fog")?;
        fog.reveal("fog", known.map(TilePos::from));
        let mut pathfinder = SystemState::<Pathfinder>::new(stage.world());
        let mut trials = Vec::new();
        for _ in 0..TRIALS {
            let (from, to) = (stage.near(Pos::default(), side / 2), stage.anywhere());
            let entity = stage.spawn(to, ());
            let field = stage
                .world()
                .spawn(NavField::new(map, TilePos::from(to)))
                .id();
            let point = stage.scene.place(to).translation.xy();
            let (from, to, tiles, items) = (from.into(), to.into(), tiles.clone(), items.clone());
            let path = pathfinder.get_mut(stage.world())?.path(map, from, to)?;
            trials.push(Trial {
                map,
                side,
                from,
                to,
                point,
                entity,
                path,
                field,
                tiles,
                items,
            });
        }
        stage.settle();
        Ok(Self {
            stage,
            pathfinder,
            trials,
        })
    }

    fn time(&mut self, question: &dyn Fn(&mut Pathfinder, &Trial)) -> Outcome<f64> {
        let mut pathfinder = self.pathfinder.get_mut(self.stage.world())?;
        let times = self
            .trials
            .iter()
            .map(|it| micros(|| question(&mut pathfinder, it)).0);
        Ok(median(times.collect()))
    }

    /// The time of the frames from a new agent's order until it has its answer, less that of as many idle frames. Also returns
    /// the most frames that this has taken.
    fn time_agent(
        &mut self,
        profile: &'static str,
        order: &dyn Fn(&Trial) -> Destination,
    ) -> (f64, usize) {
        let (stage, mut times, mut most_frames) = (&mut self.stage, Vec::new(), 0);
        // It keeps the profile's indexes in use.
        let resident = stage.spawn(
            self.trials[0].from.into(),
            (stage.walker(0.0), NavProfile::new(profile)),
        );
        for trial in &self.trials {
            let agent = stage.spawn(
                trial.from.into(),
                (stage.walker(0.0), NavProfile::new(profile)),
            );
            stage.settle();
            let idle = median((0..9).map(|_| stage.frame().micros).collect());
            stage.begin();
            stage.world().entity_mut(agent).insert(order(trial));
            while stage.status(agent) == NavStatus::Planning {
                stage.frame();
            }
            times.push(
                stage
                    .frames
                    .iter()
                    .map(|it| (it.micros - idle).max(0.0))
                    .sum(),
            );
            most_frames = most_frames.max(stage.frames.len());
            stage.world().despawn(agent);
        }
        stage.world().despawn(resident);
        (median(times), most_frames)
    }
}

type Question<'a> = (&'a str, &'a dyn Fn(&mut Pathfinder, &Trial));
type Order<'a> = (&'a str, &'a dyn Fn(&Trial) -> Destination);

fn keep<T>(answer: T) {
    black_box(answer);
}

fn questions(maps: &mut [Asking; 2]) -> Outcome {
    let far = |it: &Trial| it.side as f32;
    let questions: [Question; 16] = [
        ("`path`", &|ask, it| keep(ask.path(it.map, it.from, it.to))),
        ("`path_with` A*", &|ask, it| {
            keep(ask.path_with(it.map, it.from, it.to, Algorithm::AStar))
        }),
        ("`route`", &|ask, it| {
            keep(ask.route(it.map, it.from, it.to))
        }),
        ("`reaches`", &|ask, it| {
            keep(ask.reaches(it.map, it.from, it.to))
        }),
        ("`sees`", &|ask, it| keep(ask.sees(it.map, it.from, it.to))),
        ("`sees_point`", &|ask, it| {
            keep(ask.sees_point(it.map, Vec2::ZERO, it.point))
        }),
        ("`field_of_view`, a tenth of the side", &|ask, it| {
            keep(ask.field_of_view(it.map, it.from, it.side / 10))
        }),
        ("`claimant`", &|ask, it| keep(ask.claimant(it.entity))),
        ("`range`, for the side's length", &|ask, it| {
            keep(ask.range(it.map, it.from, far(it), &Terms::NONE))
        }),
        ("`march`, 20 points a turn", &|ask, it| {
            keep(ask.march(it.map, it.from, it.to, 20.0, &Terms::NONE))
        }),
        ("`turns`", &|ask, it| {
            keep(ask.turns(it.map, &it.path, 20.0, &Terms::NONE))
        }),
        ("`seals`", &|ask, it| {
            keep(ask.seals(it.map, it.from, it.to))
        }),
        ("`spread` of 16", &|ask, it| {
            keep(ask.spread(
                it.map,
                it.tiles[..16].iter().copied(),
                Destination::from(it.to).within(3),
            ))
        }),
        ("`distance`", &|ask, it| {
            keep(ask.distance(it.field, it.from))
        }),
        ("`tile_at`", &|ask, it| keep(ask.tile_at(it.map, it.point))),
        ("`position_of`", &|ask, it| {
            keep(ask.position_of(it.map, it.to))
        }),
    ];
    heading(&["Question", "80x80", "1200x1200"]);
    for (name, question) in questions {
        let [small, large] = [maps[0].time(question)?, maps[1].time(question)?];
        println!("| {name} | {small:.1} µs | {large:.1} µs |");
    }
    Ok(())
}

fn destinations(maps: &mut [Asking; 2]) -> Outcome {
    let to = |it: &Trial| Destination::from(it.to);
    let orders: [Order; 21] = [
        ("`tile`", &to),
        ("`point`", &|it| Destination::point(it.point)),
        ("`entity`", &|it| Destination::entity(it.entity)),
        ("`nearest`", &|it| Destination::nearest(it.tiles.clone())),
        ("`nearest_entity`", &|it| {
            Destination::nearest_entity(it.items.clone())
        }),
        ("`nearest_tagged`", &|_| Destination::nearest_tagged("item")),
        ("`nearest_tagged`, `beside`, `claim`", &|_| {
            Destination::nearest_tagged("item").beside().claim()
        }),
        ("`nearest_tagged`, `in_sight`", &|_| {
            Destination::nearest_tagged("item").in_sight(2..=8)
        }),
        ("`explore`", &|_| Destination::explore()),
        ("`waypoints`, 4", &|it| {
            Destination::waypoints([it.to, it.tiles[0], it.tiles[1], it.tiles[2]])
        }),
        ("`along`", &|it| Destination::along(&it.path)),
        ("`field`", &|it| Destination::field(it.field)),
        ("`flee`", &|it| Destination::flee(it.field)),
        ("`beside`", &|it| to(it).beside()),
        ("`within(20)`", &|it| to(it).within(20)),
        ("`in_sight(2..=20)`", &|it| to(it).in_sight(2..=20)),
        ("`reach(5.0)`", &|it| {
            Destination::entity(it.entity).reach(5.0)
        }),
        ("`or_closest`, off the map", &|it| {
            Destination::tile(it.side + 9, it.to.y).or_closest()
        }),
        ("`limit`, half the cost", &|it| {
            to(it).limit(it.path.cost() / 2.0)
        }),
        ("`under`, one tile in 400 dearer", &|it| {
            to(it).under(Terms::default().dearer(it.tiles.clone(), 3.0))
        }),
        ("`smoothed`", &|it| to(it).smoothed()),
    ];
    heading(&[
        "Destination",
        "`path`, 80x80",
        "An agent",
        "`path`, 1200x1200",
        "An agent",
        "Most frames",
    ]);
    for (name, order) in orders {
        let profile = if name == "`explore`" { "scout" } else { "" };
        print!("| {name} |");
        let mut most_frames = 0;
        for map in &mut *maps {
            let by_agent;
            (by_agent, most_frames) = map.time_agent(profile, order);
            let at_once =
                map.time(&|ask, it| keep(ask.path((it.map, profile), it.from, order(it))))?;
            print!(" {at_once:.0} µs | {by_agent:.0} µs |");
        }
        println!(" {most_frames} |");
    }
    Ok(())
}

/// The questions that have bars of their own, on weighted terrain of 1024x1024.
fn large_questions() -> Outcome {
    let mut map = Asking::new(1024)?;
    let (middle, terms) = (
        TilePos::from(map.stage.near(Pos::new(512, 512), 8)),
        Terms::NONE,
    );
    let mut ask = map.pathfinder.get_mut(map.stage.world())?;
    let mut costs = Vec::from_iter(
        ask.range(map.trials[0].map, middle, 1e4, &terms)?
            .tiles()
            .map(|it| it.1),
    );
    costs.sort_by(f32::total_cmp);
    let questions: [Question; 4] = [
        ("`seals`, on a path of 7 tiles", &|ask, it| {
            keep(ask.seals(
                it.map,
                it.from,
                it.path.tiles()[6.min(it.path.tiles().len() - 1)],
            ))
        }),
        (
            "`spread` of 100 from all over, within 6 of a goal",
            &|ask, it| {
                keep(ask.spread(
                    it.map,
                    it.tiles[..100].iter().copied(),
                    Destination::from(it.to).within(6),
                ))
            },
        ),
        (
            "`spread` of 100 in a file, within 6 of a goal",
            &|ask, it| {
                let file = it.path.tiles().iter().copied().cycle().take(100);
                keep(ask.spread(it.map, file, Destination::from(it.tiles[0]).within(6)))
            },
        ),
        ("`range` of 321,000 tiles", &|ask, it| {
            keep(ask.range(it.map, middle, costs[321_000], &terms))
        }),
    ];
    heading(&["On 1024x1024", "Time"]);
    for (name, question) in questions {
        println!("| {name} | {:.0} µs |", map.time(question)?);
    }
    Ok(())
}

pub fn run() -> Outcome {
    large_questions()?;
    let mut maps = [Asking::new(SIDES[0])?, Asking::new(SIDES[1])?];
    questions(&mut maps)?;
    destinations(&mut maps)
}
