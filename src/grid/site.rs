//! All that a grid holds about one tile, as a value.

use smallvec::SmallVec;

use super::{Dir, Dirs, Edit, Grid, Pos, TileCost, Toll};

#[derive(Clone, Debug)]
pub(crate) struct Site {
    pub cost: TileCost,
    pub walls: Dirs,
    /// Each side once at most, and none that is free.
    pub tolls: SmallVec<[(Dir, Toll); 2]>,
}

impl From<(TileCost, Dirs)> for Site {
    fn from((cost, walls): (TileCost, Dirs)) -> Self {
        let tolls = SmallVec::new();
        Self { cost, walls, tolls }
    }
}

impl Site {
    /// Raises the toll on a side to at least `toll`.
    pub fn charge(&mut self, side: Dir, toll: Toll) {
        match self.tolls.iter_mut().find(|known| known.0 == side) {
            Some(known) => known.1 = known.1.max(toll),
            None if toll == Toll::Free => {}
            None => self.tolls.push((side, toll)),
        }
    }

    fn toll(&self, side: Dir) -> Toll {
        let found = self.tolls.iter().find(|known| known.0 == side);
        found.map_or(Toll::Free, |known| known.1)
    }
}

impl Grid {
    pub(crate) fn site(&self, pos: Pos) -> Site {
        let mut site = Site::from((self.cost(pos), self.walls(pos)));
        for side in self.layout().sides() {
            site.charge(side, self.toll(pos, side));
        }
        site
    }

    /// The edits that would make a tile into `site`.
    pub(crate) fn edits_towards(&self, pos: Pos, site: &Site) -> SmallVec<[Edit; 4]> {
        let mut edits = SmallVec::new();
        edits.extend((self.cost(pos) != site.cost).then_some(Edit::Cost(pos, site.cost)));
        edits.extend((self.walls(pos) != site.walls).then_some(Edit::Walls(pos, site.walls)));
        for side in self.layout().sides() {
            let toll = site.toll(side);
            edits.extend((self.toll(pos, side) != toll).then_some(Edit::Toll(pos, side, toll)));
        }
        edits
    }
}
