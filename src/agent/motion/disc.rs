//! Round agents, which a swarm moves. Each agent only tells its mover which point of the path to head for.

mod closing;
mod leading;
mod marks;
mod obstruction;
mod pilot;
mod post;
mod sizing;
mod spots;
mod target;

use glam::{Affine2, Vec2};

use super::{Locomotion, Progress, Stance, cost_walked};
use crate::agent::ground::Ground;
use crate::agent::journey::Phase;
use crate::agent::outbox::Pose;
use crate::agent::position::{Position, TELEPORT};
use crate::agent::replan::Reason;
use crate::agent::settings::Gait;
use crate::agent::shared::Shared;
use crate::agent::swarms::Berth;
use crate::agent::task::Task;
use crate::grid::{Node, Pos};
use crate::planner::{Asker, Fields, Host, Method, Query, User, start_node};
use crate::steering::{Disc, Mover};
use crate::world::{Path, Stride};
use closing::Approach;
use leading::Leader;
use pilot::{Bypass, Pilot, Purpose};
use target::Target;

#[derive(Debug)]
pub(in crate::agent) struct Round {
    disc: Disc,
    path: Path,
    /// `None` until the agent has been placed.
    berth: Option<Berth>,
    /// How far the mover's point is from the agent's, whose graph may be for a wide footprint.
    middle: Vec2,
    /// A velocity in the world that the mover has yet to be given.
    blow: Option<Vec2>,
    target: Target,
    tactics: Box<Tactics>,
}

/// What an agent has worked out about the other discs.
#[derive(Debug, Default)]
struct Tactics {
    bypass: Bypass,
    approach: Approach,
    /// Whether the agent was last found on ground that it does not fit.
    is_wedged: bool,
}

impl Round {
    pub fn new(disc: Disc) -> Self {
        Self {
            disc,
            path: Path::default(),
            berth: None,
            middle: Vec2::ZERO,
            blow: None,
            target: Target::default(),
            tactics: Box::default(),
        }
    }

    fn mover<'a>(&self, shared: &'a mut Shared) -> Option<&'a mut Mover> {
        Some(&mut shared.swarms[self.berth?])
    }

    /// Puts the mover where the agent is, and makes a mover if it has none.
    fn put_mover<'a>(&mut self, ground: &'a mut Ground) -> &'a mut Mover {
        let (graph, swarms) = (ground.graph, &mut ground.shared.swarms);
        self.middle = graph.middle();
        let point = ground.position.point + self.middle;
        let berth = *self.berth.get_or_insert_with(|| {
            let mut mover = Mover::new(
                ground.signals.name,
                self.disc,
                (graph.narrow_profile(), graph.is_flying()),
                point,
            );
            mover.own_site = closing::site_key(ground.signals.name);
            swarms.join(graph.map, ground.signals.id, mover)
        });
        let mover = &mut swarms[berth];
        mover.place(point);
        mover.has_changed |= self.disc.is_driven;
        mover
    }

    /// Gives the mover a velocity in the world, now or once the agent has been placed.
    pub fn push(&mut self, velocity: Vec2, to_plane: Option<Affine2>, shared: &mut Shared) {
        let velocity = if velocity.is_finite() {
            velocity
        } else {
            Vec2::ZERO
        };
        let Some((mover, to_plane)) = self.mover(shared).zip(to_plane) else {
            self.blow = Some(velocity);
            return;
        };
        mover.push(to_plane.transform_vector2(velocity));
    }

    /// Sets the velocity in the world that the game wants.
    pub fn drive(&self, velocity: Vec2, to_plane: Option<Affine2>, shared: &mut Shared) {
        let velocity = if velocity.is_finite() {
            velocity
        } else {
            Vec2::ZERO
        };
        if let Some((mover, to_plane)) = self.mover(shared).zip(to_plane) {
            mover.drive(to_plane.transform_vector2(velocity));
        }
    }
}

impl Locomotion for Round {
    #[inline]
    fn path<'a>(&'a self, _: &'a Shared) -> &'a Path {
        &self.path
    }

    fn edit_path<T>(&mut self, _: &mut Shared, edit: impl FnOnce(&mut Path) -> T) -> T {
        edit(&mut self.path)
    }

    fn follow(&mut self, ground: &mut Ground, path: Path, _: Option<Stride>) {
        let has_other_end = self.path.end() != path.end();
        self.path = path;
        if let Some(mover) = self.mover(ground.shared) {
            mover.stop_resting();
            if has_other_end {
                mover.forget_goal();
            }
        }
        let bypass = &mut self.tactics.bypass;
        bypass.forget_route();
        if ground.shared.clock.now > bypass.listed_at + obstruction::MEMORY {
            bypass.obstructions.clear();
        }
    }

    fn advance(&mut self, ground: &mut Ground) -> Progress {
        let Some(berth) = self.berth else {
            return Progress::Underway;
        };
        let own = start_node(ground.graph.grid(), ground.position.point);
        let mut pilot = Pilot {
            ground,
            berth,
            bypass: &mut self.tactics.bypass,
            quarry: (Vec2::ZERO, 0.0),
        };
        if let Phase::Failed(_) = pilot.ground.journey.phase {
            self.tactics.approach.leave(&mut pilot);
            let was_wedged = std::mem::replace(
                &mut self.tactics.is_wedged,
                sizing::leave_tight_spot(&mut pilot),
            );
            // The agent asks for a route again once it is on ground where it fits.
            return if was_wedged && !self.tactics.is_wedged {
                Progress::Replan(Reason::Displaced)
            } else {
                Progress::Underway
            };
        }
        Leader {
            path: &mut self.path,
            target: self.target,
            approach: &mut self.tactics.approach,
            pilot,
        }
        .lead(own)
    }

    fn place(&mut self, ground: &mut Ground, point: Vec2, is_moved: bool) -> bool {
        if let (Some(mover), true) = (self.mover(ground.shared), self.disc.is_driven && !is_moved) {
            // The agent rides along with its map.
            mover.has_changed = true;
            return true;
        }
        let (moved, seconds) = (point - ground.position.point, ground.shared.clock.seconds);
        let is_shove = moved.length() <= TELEPORT;
        ground.position.jump_to(point);
        let mover = self.put_mover(ground);
        if mover.disc.speed == 0.0 && !mover.disc.is_driven {
            mover.velocity = if is_shove && seconds > 0.0 {
                moved / seconds
            } else {
                Vec2::ZERO
            };
        }
        if let Some(velocity) = self.blow.take() {
            self.push(
                velocity,
                Some(ground.graph.geometry.to_plane),
                ground.shared,
            );
        }
        is_shove
    }

    /// Returns `None`, because the swarm reports its movers' poses itself.
    #[inline]
    fn stance(&mut self, _: &Ground, _: bool) -> Option<Stance> {
        None
    }

    #[inline]
    fn catch_up(&mut self, position: &mut Position, _: f32, shared: &Shared) {
        if let Some(berth) = self.berth {
            let mover = &shared.swarms[berth];
            position.follow(mover.point - self.middle, mover.velocity);
        }
    }

    fn halt(&mut self, _: &mut Position, shared: &mut Shared) {
        self.path = Path::default();
        if let Some(mover) = self.mover(shared) {
            mover.stop_resting();
        }
    }

    fn settle(&mut self, ground: &mut Ground) {
        (self.mover(ground.shared).into_iter()).for_each(|mover| mover.set_lead(None));
    }

    fn leave(&mut self, shared: &mut Shared) {
        if let Some(berth) = self.berth.take() {
            let Tactics { mut approach, .. } = std::mem::take(&mut *self.tactics);
            (approach.post).release(&mut shared.swarms.maps[&berth.map], berth.mover);
            let name = shared.swarms.leave(berth).map(|it| it.name);
            shared
                .outbox
                .poses
                .extend(name.map(|it| Pose::standing(it, None)));
        }
    }

    fn translate(&mut self, by: Vec2) {
        self.path.translate(by);
        self.target.point += by;
        self.tactics.bypass.translate(by);
        self.tactics.approach.forget_tiles();
    }

    fn tune(&mut self, gait: Gait, _: f32, shared: &mut Shared) {
        if let Gait::Disc(disc) = gait
            && std::mem::replace(&mut self.disc, disc) != disc
            && let Some(mover) = self.mover(shared)
        {
            mover.disc = disc;
            mover.forget_tile();
        }
    }

    /// The agent's `Transform` is written at once, even if the game moves it at all other times.
    fn land(&mut self, ground: &mut Ground, node: Node) -> Option<bool> {
        self.leave(ground.shared);
        ground.position.land_on(ground.graph, node);
        self.put_mover(ground);
        let position = ground
            .graph
            .geometry
            .to_world
            .transform_point2(ground.position.point);
        (ground.shared.outbox.poses).push(Pose::standing(ground.signals.name, Some(position)));
        Some(true)
    }

    fn time_for_link(&self, ground: &Ground) -> f32 {
        ground
            .turn()
            .map_or(*ground.time, |turn| turn.time_left.clamp(0.0, *ground.time))
    }

    fn cost_to_cursor(&self, ground: &Ground) -> f32 {
        cost_walked(&self.path, ground)
    }

    fn note_order(&mut self, shared: &mut Shared) {
        self.tactics.bypass.note_order();
        self.tactics.approach.post.note_order();
        self.tactics.approach.returns = 0;
        if let Some(mover) = self.mover(shared) {
            mover.start_afresh();
            mover.forget_goal();
        }
    }

    fn fit(
        &self,
        query: &mut Query,
        task: &Task,
        asker: Asker,
        fields: &Fields,
        _: bool,
    ) -> Option<User> {
        sizing::fit(query, task.order.as_ref()?, asker, fields);
        query.read_whole_field();
        query.smooth |= matches!(query.method, Method::Search(_));
        None
    }

    fn watch_target(&mut self, ground: &mut Ground, query: &Query, host: &dyn Host) {
        if self.target.watch(ground, query, host) == Some(true) {
            ground.signals.alert(ground.shared);
        }
    }

    fn obstructions(&self) -> &[Pos] {
        &self.tactics.bypass.obstructions
    }

    fn has_place(&self, _: &Shared) -> bool {
        self.tactics.approach.post.is_booked()
    }

    fn is_crowded_out(&self, ground: &Ground) -> bool {
        let Tactics {
            bypass, approach, ..
        } = &*self.tactics;
        if approach.post.is_booked() {
            return approach.post.is_spare;
        }
        let mover = self.berth.map(|it| &ground.shared.swarms[it]);
        approach.post.is_full
            || bypass.end(Purpose::Substitute).is_some()
            || mover.is_some_and(|it| it.keeps_vigil() || it.is_crowded_out())
    }
}
