//! Scenes in which round agents go round each other, take places and fight. Each notes its faults in its arena.

mod marching;
mod mishaps;
mod places;
mod standers;

use bevy::prelude::*;
use bevy_tilenav::prelude::*;

use super::arena::{Arena, SPEED};

/// Whether the map has hexes, the seed and the frame rate.
pub type Run = (bool, (u64, f32));

/// A scene's name, what its figure is, and how it is run.
pub type Scene = (&'static str, &'static str, fn(Run) -> Arena);

pub const SCENES: [&[Scene]; 4] = [
    standers::SCENES,
    places::SCENES,
    marching::SCENES,
    mishaps::SCENES,
];

fn walled(
    (is_hex, run): Run,
    (width, height): (u32, u32),
    is_wall: impl Fn(IVec2) -> bool,
) -> Arena {
    Arena::new(is_hex, uvec2(width, height), run, |it| {
        is_wall(it.as_ivec2())
    })
}

fn open(run: Run, size: (u32, u32)) -> Arena {
    walled(run, size, |_| false)
}

impl Arena {
    fn at(&self, x: i32, y: i32) -> Vec2 {
        self.centre(ivec2(x, y))
    }

    /// Discs of the usual size on the tiles of a rectangle, row by row.
    fn block(&mut self, corner: (i32, i32), (width, height): (i32, i32)) -> Vec<Entity> {
        let tiles =
            (0..width * height).map(|nth| ivec2(corner.0 + nth % width, corner.1 + nth / width));
        tiles.map(|tile| self.spawn(tile)).collect()
    }

    fn order(&mut self, agents: &[Entity], to: impl Into<Destination>) {
        let to = to.into();
        for &agent in agents {
            self.edit(agent).insert(to.clone());
        }
    }

    fn send(&mut self, agents: &[Entity], to: impl Into<Destination>) {
        self.app
            .world_mut()
            .commands()
            .send_group(agents.to_vec(), to);
        self.app.world_mut().flush();
    }

    fn tune(&mut self, agents: &[Entity], change: impl Fn(Steering) -> Steering) {
        for &agent in agents {
            let steering = change(*self.get(agent));
            self.edit(agent).insert(steering);
        }
    }

    /// A disc at speed zero.
    fn stander(&mut self, at: Vec2, radius: f32) -> Entity {
        let agent = self.spawn_sized(at, radius);
        self.edit(agent).get_mut::<Steering>().unwrap().speed = 0.0;
        agent
    }

    fn body(&mut self, at: Vec2, body: NavBody) -> Entity {
        let walker = (
            NavAgent(self.map),
            FollowPath::tiles_per_second(SPEED),
            body,
        );
        let place = Transform::from_translation(at.extend(0.0));
        self.app.world_mut().spawn((walker, place)).id()
    }

    fn status(&self, agent: Entity) -> NavStatus {
        *self.get(agent)
    }

    fn have_stopped(&self, agents: &[Entity]) -> bool {
        let is_still = |agent| self.get::<NavMotion>(agent).velocity == Vec2::ZERO;
        agents
            .iter()
            .all(|&it| self.status(it) == NavStatus::Arrived && is_still(it))
    }

    /// Runs until some agents have arrived and stopped, which must be by the time `limit`. Returns the time.
    fn settle(&mut self, agents: &[Entity], limit: f32) -> f32 {
        let time = self.until(limit + 10.0 - self.time, |it| it.have_stopped(agents));
        self.expect(
            time <= limit,
            format!("they stopped after {time:.1} s, not {limit:.1}"),
        );
        time
    }

    /// Runs for so many seconds, and returns the length of all that some agents walk.
    fn walked(&mut self, agents: &[Entity], seconds: f32) -> f32 {
        let (end, mut length) = (self.time + seconds, 0.0);
        while self.time < end {
            let before = Vec::from_iter(agents.iter().map(|&it| self.position(it)));
            self.step();
            length += agents
                .iter()
                .zip(before)
                .map(|(&it, was)| self.position(it).distance(was))
                .sum::<f32>();
        }
        length
    }

    fn count(&self, agents: &[Entity], test: impl Fn(Vec2) -> bool) -> usize {
        agents.iter().filter(|&&it| test(self.position(it))).count()
    }

    /// Ends a scene.
    fn scoring(mut self, figure: f32) -> Self {
        let fault = format!(
            "walls {}, overlap {}",
            self.nearest_wall, self.deepest_overlap
        );
        self.expect(self.has_kept_its_distances(), fault);
        self.figure = figure;
        self
    }
}
