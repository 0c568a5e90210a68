//! Crowd members that stand in for round agents, so that tile bodies go around round agents and make way for them.

use std::collections::BTreeMap;

use glam::ivec2;

use crate::crowd::{Build, Crowd, MemberId, Order};
use crate::grid::{Grid, Node, Pos};
use crate::planner::AgentId;
use crate::steering::{Layers, Presence};
use crate::world::{Id, Path};

/// An agent, and the engine's name for it.
pub(super) type Named = (AgentId, Id);

/// In steps: a disc takes up the tiles whose centres are this near to its rim. A body there would overlap it by a
/// tenth of a tile.
const BODY_REACH: f32 = 0.35;

/// In seconds: how long an usher waits at the end of its path, for its agent to come through.
const USHER_WAIT: f64 = 1.0;

/// The agent of each member of a crowd, by the member's index. Places that members have left hold stale names.
#[derive(Debug, Default)]
pub(super) struct Roll(Vec<(Named, bool)>);

impl Roll {
    pub fn enter(&mut self, member: MemberId, agent: Named, is_stand_in: bool) {
        let entry = (agent, is_stand_in);
        self.0.resize(self.0.len().max(member.index() + 1), entry);
        self.0[member.index()] = entry;
    }

    #[inline]
    pub fn agent(&self, member: MemberId) -> Named {
        self.0[member.index()].0
    }

    #[inline]
    pub fn is_stand_in(&self, member: MemberId) -> bool {
        self.0[member.index()].1
    }
}

#[derive(Debug, Default)]
pub(super) struct StandIns {
    /// An immovable member on each tile that a disc takes up.
    posts: BTreeMap<Node, MemberId>,
    /// Members that walk ahead of a disc and push the bodies aside, each with the time at which it leaves.
    ushers: Vec<(MemberId, f64)>,
}

impl StandIns {
    pub fn clear(&mut self, crowd: &mut Crowd) {
        let ushers = self.ushers.drain(..).map(|it| it.0);
        let posts = std::mem::take(&mut self.posts).into_values();
        ushers.chain(posts).for_each(|member| crowd.leave(member));
    }

    /// Occupies the free tiles under `discs`, and releases all other tiles that stand-ins hold.
    pub fn update<'a>(
        &mut self,
        (crowd, roll): (&mut Crowd, &mut Roll),
        (grid, profile): (&Grid, usize),
        discs: impl Iterator<Item = (Named, &'a Presence)>,
        now: f64,
    ) {
        for (member, _) in self.ushers.extract_if(.., |it| it.1 <= now) {
            crowd.leave(member);
        }
        let (shape, mut wanted) = (grid.shape(), BTreeMap::new());
        for (agent, disc) in discs.filter(|it| it.1.layers.meet(Layers::GROUND)) {
            let Some(under) = shape.node_under(disc.point).map(|it| shape.pos(it)) else {
                continue;
            };
            let rings = (disc.radius + BODY_REACH).ceil() as i32;
            let around = (-rings..=rings).flat_map(|v| (-rings..=rings).map(move |u| ivec2(u, v)));
            for tile in around.filter_map(|by| shape.shift(under, by)) {
                if tile == under
                    || shape.centre_of(tile).distance(disc.point) < disc.radius + BODY_REACH
                {
                    wanted.insert(shape.node_inside(tile), agent);
                }
            }
        }
        for (_, member) in self
            .posts
            .extract_if(.., |node, _| !wanted.contains_key(node))
        {
            crowd.leave(member);
        }
        for (node, agent) in wanted {
            if !self.posts.contains_key(&node) && crowd.has_room(grid, node) {
                let member = crowd.join_on(
                    grid,
                    node,
                    Build {
                        profile,
                        immovable: true,
                    },
                );
                crowd.set_speed(member, 0.0);
                self.posts.insert(node, member);
            }
            if let Some(&member) = self.posts.get(&node) {
                roll.enter(member, agent, true);
            }
        }
    }

    /// Sends an usher along `tiles`. It starts on the last free tile before a body that would make way.
    pub fn usher(
        &mut self,
        (crowd, roll): (&mut Crowd, &mut Roll),
        (grid, profile): (&Grid, usize),
        (agent, speed): (Named, f32),
        tiles: &[Pos],
        now: f64,
    ) {
        let is_in_the_way = |&tile: &Pos| {
            (crowd.holder(tile)).is_some_and(|it| !roll.is_stand_in(it) && crowd.is_idling(it))
        };
        let before = tiles
            .iter()
            .position(is_in_the_way)
            .and_then(|it| it.checked_sub(1));
        let (Some(first), true) = (before, speed > 0.0) else {
            return;
        };
        let (tiles, start) = (&tiles[first..], grid.shape().node_inside(tiles[first]));
        // The usher needs a tile beyond the body's tile, to push the body off.
        if tiles.len() < 3 || !crowd.has_room(grid, start) {
            return;
        }
        let member = crowd.join_on(
            grid,
            start,
            Build {
                profile,
                immovable: false,
            },
        );
        roll.enter(member, agent, true);
        crowd.set_speed(member, speed);
        let order = Order {
            exits: true,
            ..Order::default()
        };
        crowd.follow(member, Path::along(grid, tiles), order, true);
        self.ushers.push((
            member,
            now + tiles.len() as f64 / f64::from(speed) + USHER_WAIT,
        ));
    }
}
