//! All that a grid holds about one tile, as a value.

use smallvec::SmallVec;

use super::{Dir, Dirs, Edit, Grid, Pos, TileCost, Toll};

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct TileData {
    pub cost: TileCost,
    pub walls: Dirs,
    /// Each side once at most, and none that is free.
    pub tolls: SmallVec<[(Dir, Toll); 2]>,
}

impl From<(TileCost, Dirs)> for TileData {
    #[inline]
    fn from((cost, walls): (TileCost, Dirs)) -> Self {
        let tolls = SmallVec::new();
        Self { cost, walls, tolls }
    }
}

impl TileData {
    /// Raises the toll on a side to at least `toll`.
    pub fn charge(&mut self, side: Dir, toll: Toll) {
        match self.tolls.iter_mut().find(|(known, _)| *known == side) {
            Some((_, old)) => *old = toll.max(*old),
            None if toll == Toll::Free => {}
            None => self.tolls.push((side, toll)),
        }
    }

    fn toll(&self, side: Dir) -> Toll {
        let found = self.tolls.iter().find(|(known, _)| *known == side);
        found.map_or(Toll::Free, |&(_, toll)| toll)
    }
}

impl Grid {
    pub(crate) fn tile_data(&self, pos: Pos) -> TileData {
        let mut data = TileData::from((self.cost(pos), self.walls(pos)));
        if self.has_even_steps() {
            return data;
        }
        for side in self.layout().steps() {
            data.charge(side, self.toll(pos, side));
        }
        data
    }

    /// The edits that would make a tile into `data`.
    pub(crate) fn edits_towards(&self, pos: Pos, data: &TileData) -> SmallVec<[Edit; 4]> {
        let mut edits = SmallVec::new();
        edits.extend((self.cost(pos) != data.cost).then_some(Edit::Cost(pos, data.cost)));
        edits.extend((self.walls(pos) != data.walls).then_some(Edit::Walls(pos, data.walls)));
        for side in self.layout().steps() {
            let toll = data.toll(side);
            edits.extend((self.toll(pos, side) != toll).then_some(Edit::Toll(pos, side, toll)));
        }
        edits
    }
}
