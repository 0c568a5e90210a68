//! Where the tiles of a chunked world live in the dense arrays.
//!
//! The lattice is cut into square *pages*. A page that has a loaded tile gets a *slot*: a run of cells with padding round it,
//! in which a step adds a constant to the node. A step off a page needs a look-up, like a step over an edge that wraps. So
//! memory use depends only on the pages that are in use, wherever they lie.

use std::collections::BTreeSet;

use glam::{IVec2, ivec2};
use rustc_hash::FxHashMap;

use super::{Node, Revision};

/// The tiles along one side of a page.
pub(crate) const PAGE_SIDE: i32 = 32;

/// The cells from one line of a page to the next. Lines share their padding, and so do slots.
pub(super) const STRIDE: u32 = PAGE_SIDE as u32 + 1;
const CELLS_PER_SLOT: u32 = STRIDE * STRIDE;

#[derive(Clone, Debug)]
struct Page {
    /// The lattice coordinates of its first tile.
    corner: IVec2,
    /// The slots of the 3x3 pages round it, row by row. All are `None` once it is retired.
    around: [Option<u32>; 9],
    /// By line: a bit for each tile that is loaded.
    loaded: [u32; PAGE_SIDE as usize],
}

/// The index of a page itself in [`Page::around`].
const OWN: usize = 4;

#[derive(Clone, Debug)]
pub(crate) struct Pages {
    slots: Vec<Page>,
    by_corner: FxHashMap<IVec2, u32>,
    /// The slots that a new page may take.
    free: BTreeSet<u32>,
    /// No two connected tiles are further apart than this, along both axes together.
    span: u32,
    revision: Revision,
}

impl Default for Pages {
    fn default() -> Self {
        Self {
            slots: Vec::new(),
            by_corner: FxHashMap::default(),
            free: BTreeSet::new(),
            span: 0,
            revision: Revision::next(),
        }
    }
}

/// Two tables are equal if one is a copy of the other, or neither has held a page.
impl PartialEq for Pages {
    fn eq(&self, other: &Self) -> bool {
        self.revision == other.revision || (self.slots.is_empty() && other.slots.is_empty())
    }
}

impl Eq for Pages {}

/// The corner of the page that holds a tile.
#[inline]
pub(crate) fn page_corner(at: IVec2) -> IVec2 {
    at & !(PAGE_SIDE - 1)
}

/// A cell's slot, and its offset from the corner of its page.
#[inline]
fn split(node: Node) -> (usize, IVec2) {
    let cell = node % CELLS_PER_SLOT;
    let within = ivec2((cell % STRIDE) as i32, (cell / STRIDE) as i32) - 1;
    ((node / CELLS_PER_SLOT) as usize, within)
}

impl Pages {
    /// The cell of a tile of the page in `slot`.
    #[inline]
    pub(super) fn node_in(slot: u32, at: IVec2) -> Node {
        let within = (at & (PAGE_SIDE - 1)).as_uvec2();
        slot * CELLS_PER_SLOT + (within.y + 1) * STRIDE + within.x + 1
    }

    #[inline]
    pub(super) fn slot_of(node: Node) -> u32 {
        node / CELLS_PER_SLOT
    }

    /// The length of an array with one value for each cell, padding included. It never decreases.
    pub fn cells(&self) -> usize {
        (self.slots.len() as u32 * CELLS_PER_SLOT + STRIDE + 1) as usize
    }

    pub fn slots(&self) -> usize {
        self.slots.len()
    }

    pub fn slots_in_use(&self) -> usize {
        self.by_corner.len()
    }

    pub fn has_tiles(&self) -> bool {
        self.slots.iter().any(|page| page.loaded != [0; _])
    }

    /// It changes whenever a tile is loaded or unloaded.
    pub fn revision(&self) -> Revision {
        self.revision
    }

    pub fn span(&self) -> u32 {
        self.span
    }

    /// The slot of the page that holds a tile.
    #[inline]
    pub fn slot_at(&self, at: IVec2) -> Option<u32> {
        self.by_corner.get(&page_corner(at)).copied()
    }

    /// The corner of the page that has a slot, or that last had it.
    #[inline]
    pub fn corner(&self, slot: usize) -> IVec2 {
        self.slots[slot].corner
    }

    /// As [`corner`](Self::corner), if the slot is in use.
    pub fn corner_in_use(&self, slot: usize) -> Option<IVec2> {
        let page = self.slots.get(slot)?;
        page.around[OWN].map(|_| page.corner)
    }

    /// The slot of the page that lies -1, 0 or 1 pages from another along each axis.
    #[inline]
    pub fn beside(&self, slot: usize, by: IVec2) -> Option<u32> {
        self.slots[slot].around[(by.y * 3 + by.x + OWN as i32) as usize]
    }

    /// The cell of a tile that is loaded.
    #[inline]
    pub(super) fn node(&self, at: IVec2) -> Option<Node> {
        let (slot, within) = (self.slot_at(at)?, at & (PAGE_SIDE - 1));
        let line = self.slots[slot as usize].loaded[within.y as usize];
        (line >> within.x & 1 == 1).then(|| Self::node_in(slot, at))
    }

    /// A cell keeps its coordinates after it is unloaded, until its slot is released and reused.
    #[inline]
    pub(super) fn lattice(&self, node: Node) -> IVec2 {
        let (slot, within) = split(node);
        self.slots[slot].corner + within
    }

    /// The cell one step from `node`, if that is on another page which is in use.
    #[inline]
    pub(super) fn across_seam(&self, node: Node, step: IVec2) -> Option<Node> {
        let (slot, within) = split(node);
        let by = Some((within + step) >> PAGE_SIDE.ilog2()).filter(|&by| by != IVec2::ZERO)?;
        Some(Self::node_in(self.beside(slot, by)?, within + step))
    }

    /// Whether a cell is on the edge of its page.
    #[inline]
    pub(super) fn is_on_seam(node: Node) -> bool {
        let (_, within) = split(node);
        within.min_element() == 0 || within.max_element() == PAGE_SIDE - 1
    }

    /// The cells of the tiles that are loaded, in memory order.
    pub(super) fn nodes(&self) -> impl Iterator<Item = Node> {
        (0..).zip(&self.slots).flat_map(|(slot, page)| {
            (0..).zip(page.loaded).flat_map(move |(y, line)| {
                let loaded = (0..PAGE_SIDE).filter(move |x| line >> x & 1 == 1);
                loaded.map(move |x| Self::node_in(slot, ivec2(x, y)))
            })
        })
    }

    /// Loads or unloads a tile. Call [`settle`](Self::settle) after the last tile of a batch.
    pub fn set_loaded(&mut self, at: IVec2, is_loaded: bool) {
        let slot = match self.slot_at(at) {
            Some(slot) => slot,
            None if is_loaded => self.add(page_corner(at)),
            None => return,
        };
        let within = at & (PAGE_SIDE - 1);
        let line = &mut self.slots[slot as usize].loaded[within.y as usize];
        *line = *line & !(1 << within.x) | u32::from(is_loaded) << within.x;
    }

    /// Unloads every tile. Tiles that are loaded again before the pages settle keep their cells.
    pub fn unload_all(&mut self) {
        (self.slots.iter_mut()).for_each(|page| page.loaded.fill(0));
    }

    fn add(&mut self, corner: IVec2) -> u32 {
        let page = Page {
            corner,
            around: [None; 9],
            loaded: [0; _],
        };
        let slot = self.free.pop_first().unwrap_or(self.slots.len() as u32);
        match self.slots.get_mut(slot as usize) {
            Some(free) => *free = page,
            None => self.slots.push(page),
        }
        self.by_corner.insert(corner, slot);
        for nth in 0..9 {
            let by = ivec2(nth as i32 % 3, nth as i32 / 3) - 1;
            if let Some(other) = self.slot_at(corner + by * PAGE_SIDE) {
                self.slots[slot as usize].around[nth] = Some(other);
                self.slots[other as usize].around[8 - nth] = Some(slot);
            }
        }
        slot
    }

    /// Retires the pages that have no tile left, and returns their slots. A retired slot is not reused until it is
    /// [released](Self::release).
    pub fn settle(&mut self) -> Vec<u32> {
        let is_empty = |page: &Page| page.around[OWN].filter(|_| page.loaded == [0; _]);
        let retired = Vec::from_iter(self.slots.iter().filter_map(is_empty));
        for &slot in &retired {
            let page = &mut self.slots[slot as usize];
            self.by_corner.remove(&page.corner);
            for (nth, other) in std::mem::take(&mut page.around).into_iter().enumerate() {
                if let Some(other) = other {
                    self.slots[other as usize].around[8 - nth] = None;
                }
            }
        }
        let corners = || self.by_corner.keys().copied();
        let extent = (corners()
            .reduce(IVec2::max)
            .zip(corners().reduce(IVec2::min)))
        .map_or(0, |(max, min)| (max - min + PAGE_SIDE).element_sum());
        self.span = extent.min(2 * PAGE_SIDE * self.by_corner.len() as i32) as u32;
        self.revision = Revision::next();
        retired
    }

    /// The same tiles, in as few slots as they need.
    pub fn compacted(&self) -> Self {
        let mut compacted = Self::default();
        for page in self.slots.iter().filter(|page| page.around[OWN].is_some()) {
            let slot = compacted.add(page.corner);
            compacted.slots[slot as usize].loaded = page.loaded;
        }
        compacted.settle();
        compacted
    }

    /// Lets a new page reuse a retired slot. Nothing may still refer to the slot's cells as their old tiles.
    pub fn release(&mut self, slot: u32) {
        self.free.insert(slot);
    }
}
