//! Dijkstra's search outwards from an agent, over all the maps that links lead to.

use crate::grid::{Cost, Node};
use crate::planner::{Query, Terrain};
use crate::search::Wave;
use crate::world::{GraphView, Id, NavError, Place};

/// A link that leaves a map.
#[derive(Debug)]
struct Exit {
    block: u32,
    from: Node,
    to: Place,
    cost: Cost,
}

#[derive(Debug, Default)]
struct MapWave {
    map: Id,
    wave: Wave,
    /// Sorted by block.
    exits: Vec<Exit>,
}

#[derive(Debug, Default)]
pub(super) struct Waves {
    /// The first `count` are in use, and the others keep their memory.
    maps: Vec<MapWave>,
    count: usize,
    /// Whether the route that follows the survey may take links to other maps.
    takes_exits: bool,
}

impl Waves {
    /// Starts from some cells of the terrain's map. The last of them is the agent's own.
    pub fn begin(
        &mut self,
        terrain: Terrain,
        query: &Query,
        starts: impl Iterator<Item = Node>,
        work: &mut u64,
    ) -> Result<(), NavError> {
        self.count = 0;
        self.takes_exits = terrain.may_leave_map(query);
        let wave = self.enter(terrain, query, work)?;
        starts.for_each(|node| wave.start_on(terrain.graph.grid(), node));
        self.enter(terrain.on(query.map)?, query, work).map(drop)
    }

    /// The wave on the terrain's map, which is begun if there is none.
    fn enter(
        &mut self,
        terrain: Terrain,
        query: &Query,
        work: &mut u64,
    ) -> Result<&mut Wave, NavError> {
        let (map, grid) = (terrain.graph.map, terrain.graph.grid());
        if let Some(nth) = self.maps[..self.count].iter().position(|it| it.map == map) {
            return Ok(&mut self.maps[nth].wave);
        }
        if self.count == self.maps.len() {
            self.maps.push(MapWave::default());
        }
        let own = &mut self.maps[self.count];
        own.map = map;
        own.wave.reset(grid, query.terms_on(map))?;
        let exits = terrain
            .world
            .exits(map, terrain.profile)
            .filter_map(|link| {
                let from = grid.shape().node(link.from.tile)?;
                Some(Exit {
                    block: grid.block_cell(from).block,
                    from,
                    to: link.to,
                    cost: link.cost.units(),
                })
            });
        own.exits.clear();
        if self.takes_exits {
            own.exits.extend(exits);
        }
        own.exits.sort_by_key(|it| it.block);
        *work += (own.exits.len() + query.terms_on(map).len()) as u64;
        self.count += 1;
        Ok(&mut own.wave)
    }

    /// The wave on a map that the search has entered, as it has the query's.
    pub fn on(&self, map: Id) -> Option<&Wave> {
        let own = self.maps[..self.count].iter().find(|it| it.map == map)?;
        Some(&own.wave)
    }

    /// Lets the waves go on after their maps have been edited.
    pub fn catch_up(&mut self, terrain: Terrain) {
        for own in &mut self.maps[..self.count] {
            if let Ok(Terrain { graph, .. }) = terrain.on(own.map) {
                own.wave.catch_up(graph.grid());
            }
        }
    }

    /// The distance below which all are final, and the index of the wave that has come least far.
    fn least_front(&mut self) -> Option<(Cost, usize)> {
        let waves = self.maps[..self.count].iter_mut().enumerate();
        waves
            .filter_map(|(nth, it)| Some((it.wave.front()?, nth)))
            .min()
    }

    /// No distance below this can still change. `None` once the waves have covered all that they can.
    pub fn front(&mut self) -> Option<Cost> {
        self.least_front().map(|(front, _)| front)
    }

    /// Visits the nearest block, and returns its graph and its number.
    pub fn advance<'a>(
        &mut self,
        terrain: Terrain<'a>,
        query: &Query,
        work: &mut u64,
    ) -> Result<Option<(GraphView<'a>, u32)>, NavError> {
        let Some((_, nth)) = self.least_front() else {
            return Ok(None);
        };
        let MapWave { map, wave, exits } = &mut self.maps[nth];
        let graph = terrain.on(*map)?.graph;
        let Some((block, visit)) = wave.advance(graph.grid()) else {
            return Ok(None);
        };
        let exits = exits[exits.partition_point(|it| it.block < block)..].iter();
        let landings = exits.take_while(|it| it.block == block).filter_map(|exit| {
            let may_leave = exit.from == wave.filter.start || !wave.filter.ends_move(exit.from);
            let distance = wave.distance(graph.grid(), exit.from)?;
            may_leave.then_some((exit.to, distance + exit.cost))
        });
        for (to, cost) in Vec::from_iter(landings) {
            *work += 1;
            if let Ok(far) = terrain.on(to.map)
                && let Some(node) = far.graph.shape().node(to.tile)
            {
                (self.enter(far, query, work)?).land_on(far.graph.grid(), node, cost);
            }
        }
        *work += visit + self.count as u64 / 8;
        Ok(Some((graph, block)))
    }
}
