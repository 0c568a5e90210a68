//! All the round agents of one map, and the steps by which they move.

use glam::Vec2;
use rustc_hash::FxHashSet;

use super::arrival::Gatherings;
use super::mover::Mover;
use super::neighbours::Neighbourhood;
use super::orca::RANGE;
use super::presence::Presence;
use super::standers::Standers;
use super::step::{Batch, Shown, Stage};
use super::walls::REACH;
use crate::grid::Node;
use crate::world::{Executor, Map};

/// A frame is split into steps, at a rate of at least `LEAST_RATE` per second, but into no more than `MAX_STEPS`.
const LEAST_RATE: f32 = 50.0;
const MAX_STEPS: f32 = 16.0;

/// The movers in one task. Fewer would not pay for waking a thread.
const BATCH: usize = 512;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct MoverId(u32);

impl MoverId {
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Debug, Default)]
pub(crate) struct Swarm {
    /// Indexed by key. This is not a `Slab`, because the tasks need slices.
    movers: Vec<Option<Mover>>,
    vacant: Vec<MoverId>,
    /// The presence of each mover, indexed by key, followed by the presence of each body.
    presences: Vec<Presence>,
    /// The movers that have been written to since their last step, so that their presences are out of date.
    written: Vec<MoverId>,
    discs: Neighbourhood,
    /// The discs that stand, and might not give way: as a list, and by where they are.
    standing: Vec<Presence>,
    standers: Neighbourhood,
    gatherings: Gatherings,
    batches: Vec<Batch>,
    top_speed: f32,
    /// The tiles, by profile, that have been blocked since the last frame in which no mover was on a blocked tile.
    built: FxHashSet<(usize, Node)>,
    /// Where movers have left since the last frame, and so made room for others.
    departed: Vec<Presence>,
}

impl std::ops::Index<MoverId> for Swarm {
    type Output = Mover;
    #[inline]
    fn index(&self, id: MoverId) -> &Mover {
        self.movers[id.index()].as_ref().expect("it has left")
    }
}

impl std::ops::IndexMut<MoverId> for Swarm {
    #[inline]
    fn index_mut(&mut self, id: MoverId) -> &mut Mover {
        let mover = self.movers[id.index()].as_mut().expect("it has left");
        if !std::mem::replace(&mut mover.is_written, true) {
            self.written.push(id);
        }
        mover
    }
}

impl Swarm {
    pub fn join(&mut self, mover: Mover) -> MoverId {
        let id = self.vacant.pop().unwrap_or_else(|| {
            self.movers.push(None);
            MoverId(self.movers.len() as u32 - 1)
        });
        self.movers[id.index()] = Some(mover);
        self.written.push(id);
        id
    }

    pub fn leave(&mut self, id: MoverId) -> Option<Mover> {
        let mover = self.movers[id.index()].take()?;
        self.departed.push(mover.presence(id.0));
        self.vacant.push(id);
        self.written.push(id);
        Some(mover)
    }

    pub fn is_empty(&self) -> bool {
        self.movers.len() == self.vacant.len()
    }

    pub fn movers(&self) -> impl Iterator<Item = &Mover> {
        self.movers.iter().flatten()
    }

    /// What others saw of each mover after the last step.
    pub fn presences(&self) -> impl Iterator<Item = (MoverId, &Presence)> {
        let movers = (0..self.movers.len() as u32).map(MoverId);
        movers.zip(&self.presences)
    }

    /// The discs that a mover must go round.
    #[inline]
    pub fn standers(&self, id: MoverId) -> Standers<'_> {
        Standers {
            all: &self.standers,
            own: self[id].presence(id.0),
            quarry: None,
        }
    }

    /// The sum of the squares of the radii of the fellows within `range` of a mover.
    pub fn throng_round(&self, id: MoverId, range: f32) -> f32 {
        let (own, mut squares) = (&self[id], 0.0);
        self.discs.all_near(own.point, range, |it| {
            if it.site == own.errand.site && it.key != id.0 {
                squares += it.radius * it.radius;
            }
            true
        });
        squares
    }

    #[inline]
    pub fn has_standers(&self) -> bool {
        !self.standers.is_empty()
    }

    /// Shifts everything along with the whole plane, and makes all movers find their tiles again.
    pub fn reshape(&mut self, by: Vec2) {
        for (key, mover) in (0..).zip(&mut self.movers) {
            if let Some(mover) = mover {
                mover.translate(by);
                self.written.push(MoverId(key));
            }
        }
    }

    /// Notes a tile that has just been blocked.
    pub fn note_built(&mut self, profile: usize, node: Node) {
        self.built.insert((profile, node));
    }

    /// Moves on by a frame of this length, among some tile bodies.
    pub fn run(
        &mut self,
        map: &Map,
        bodies: impl Iterator<Item = Presence>,
        seconds: f32,
        executor: Executor,
    ) {
        self.refresh_presences();
        let bodies = bodies.zip(self.movers.len() as u32..);
        self.presences
            .extend(bodies.map(|(it, key)| Presence { key, ..it }));
        let grids = Vec::from_iter(map.navigators().map(|it| it.grid()));
        let rate = LEAST_RATE.max(self.top_speed / REACH);
        let steps = (seconds * rate).ceil().min(MAX_STEPS) as u32;
        for nth in 0..steps {
            self.discs.rebuild(&self.presences, RANGE);
            self.wake_the_disturbed();
            let stage = Stage {
                map,
                grids: &grids,
                discs: &self.discs,
                gatherings: &self.gatherings,
                built: &self.built,
                frame: seconds,
                steps,
                nth,
            };
            let parts = (self.movers.chunks_mut(BATCH)).zip(self.presences.chunks_mut(BATCH));
            let batches = (0..).step_by(BATCH).zip(&mut self.batches).zip(parts);
            let mut tasks = Vec::from_iter(batches.map(|((first, batch), (movers, presences))| {
                let stage = &stage;
                move || batch.run(stage, first, movers, presences)
            }));
            let tasks = tasks.iter_mut().map(|it| it as &mut (dyn FnMut() + Send));
            executor(&mut Vec::from_iter(tasks));
        }
        self.top_speed = (self.batches.iter().map(|it| it.top_speed)).fold(0.0, f32::max);
        if !self.batches.iter().any(|it| it.has_buried) {
            self.built.clear();
        }
        self.file_standers();
    }

    /// Lets a frame go by in which nothing moves. With `halts`, the movers lose their velocities.
    pub fn pause(&mut self, halts: bool) {
        self.refresh_presences();
        for (key, mover) in (0..).zip(&mut self.movers) {
            if let Some(mover) = mover {
                if halts {
                    mover.halt();
                    self.presences[key as usize] = mover.presence(key);
                }
                self.batches[0].report(key, mover);
            }
        }
    }

    /// The movers whose agents need to check them.
    pub fn take_due(&mut self) -> impl Iterator<Item = MoverId> {
        (self.batches.iter_mut()).flat_map(|it| it.due.drain(..).map(MoverId))
    }

    /// The movers that have changed, in batches.
    pub fn take_shown(&mut self) -> impl Iterator<Item = impl Iterator<Item = Shown>> {
        self.batches.iter_mut().map(|it| it.shown.drain(..))
    }

    fn refresh_presences(&mut self) {
        self.presences.resize(self.movers.len(), Presence::NOWHERE);
        (self.batches).resize_with(self.movers.len().div_ceil(BATCH), Batch::default);
        for id in self.written.drain(..) {
            self.presences[id.index()] = match &mut self.movers[id.index()] {
                Some(mover) => {
                    mover.is_written = false;
                    self.top_speed = self.top_speed.max(mover.disc.speed);
                    mover.presence(id.0)
                }
                None => Presence::NOWHERE,
            };
        }
    }

    fn file_standers(&mut self) {
        self.standing.clear();
        self.gatherings.clear();
        for presence in self.presences.iter().filter(|it| it.heading == Vec2::ZERO) {
            self.gatherings.count(presence);
            if presence.stands() && presence.may_hold() && presence.point.is_finite() {
                self.standing.push(*presence);
            }
        }
        self.standers.rebuild(&self.standing, RANGE);
    }

    /// Wakes the movers that another mover or a body is about to touch, and the movers beside room that has been left.
    fn wake_the_disturbed(&mut self) {
        let bodies = self.presences[self.movers.len()..].iter();
        let mut wake = |key: u32| {
            if let Some(Some(mover)) = self.movers.get_mut(key as usize) {
                mover.is_awake = true;
            }
            true
        };
        for key in self
            .batches
            .iter_mut()
            .flat_map(|it| it.disturbed.drain(..))
        {
            wake(key);
        }
        for it in (bodies.filter(|it| it.velocity != Vec2::ZERO)).chain(&self.departed) {
            (self.discs).all_near(it.point, it.radius + REACH, |other| wake(other.key));
        }
        self.departed.clear();
    }
}
