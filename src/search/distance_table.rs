//! The best known distance (g value) of each cell, in memory that grows with the search and not with
//! the map.

use crate::grid::{Cost, Node};

/// How many consecutive cells share a page.
const PAGE: usize = 16;

/// A cell holds `2 * distance`, plus one while it is still to be visited.
type Page = [u64; PAGE];

/// This value is even, so an unreached cell reads as visited.
const UNREACHED: u64 = u64::MAX - 1;

/// At least this many pages stay allocated, however few are used.
const LEAST_PAGES: usize = 1024;

/// At this many pages, a search reserves memory for the whole map, because copying the pages on each doubling would cause long
/// frames. Memory that the search never touches is never mapped.
const LARGE_SEARCH: usize = 8 * LEAST_PAGES;

/// Pages are handed out as cells are reached. Each search reuses the same pages, so they stay in the cache.
#[derive(Clone, Debug, Default)]
pub(crate) struct DistanceTable {
    /// The page for each run of cells. The first page is never written, and stands for every run that has not been reached.
    directory: Vec<u32>,
    pages: Vec<Page>,
    /// The entries of the directory that are in use.
    used: Vec<u32>,
    /// About the most pages that recent searches have used.
    recent_peak: usize,
}

impl DistanceTable {
    /// Forgets every distance, and makes room for `cells` cells.
    pub fn reset(&mut self, cells: usize) {
        self.recent_peak = self
            .pages
            .len()
            .max(self.recent_peak - self.recent_peak / 8);
        for run in self.used.drain(..) {
            self.directory[run as usize] = 0;
        }
        if self.directory.len() < cells.div_ceil(PAGE) {
            self.directory = vec![0; cells.div_ceil(PAGE)];
        }
        self.pages.clear();
        self.pages.push([UNREACHED; PAGE]);
        if self.pages.capacity() > 4 * self.recent_peak.max(LEAST_PAGES) {
            self.pages.shrink_to(2 * self.recent_peak.max(LEAST_PAGES));
        }
    }

    /// Makes room for `cells` cells, and keeps every distance.
    pub fn grow(&mut self, cells: usize) {
        let runs = self.directory.len().max(cells.div_ceil(PAGE));
        self.directory.resize(runs, 0);
    }

    #[inline(always)]
    fn value(&self, node: Node) -> u64 {
        self.pages[self.directory[node as usize / PAGE] as usize][node as usize % PAGE]
    }

    #[inline(always)]
    pub fn prefetch(&self, node: Node) {
        prefetch_index::prefetch_index(&self.directory, node as usize / PAGE);
    }

    #[inline(always)]
    pub fn get(&self, node: Node) -> Option<Cost> {
        let value = self.value(node);
        (value != UNREACHED).then_some(value >> 1)
    }

    /// As [`get`](Self::get), for a cell that has also been visited.
    #[inline(always)]
    pub fn get_visited(&self, node: Node) -> Option<Cost> {
        self.get(node).filter(|_| self.value(node) & 1 == 0)
    }

    #[inline(always)]
    pub fn would_improve(&self, node: Node, distance: Cost) -> bool {
        2 * distance + 1 < self.value(node)
    }

    /// Records `distance`, and marks the cell to be visited.
    #[inline(always)]
    pub fn set(&mut self, node: Node, distance: Cost) {
        let most_pages = self.directory.len() + 1;
        let page = &mut self.directory[node as usize / PAGE];
        if *page == 0 {
            if self.pages.len() == LARGE_SEARCH {
                self.pages.reserve_exact(most_pages - LARGE_SEARCH);
            }
            *page = self.pages.len() as u32;
            self.pages.push([UNREACHED; PAGE]);
            self.used.push(node / PAGE as u32);
        }
        self.pages[*page as usize][node as usize % PAGE] = 2 * distance + 1;
    }

    /// Marks a reached cell as visited (closed), and returns its distance. Returns `None` if it has
    /// already been visited at that distance.
    #[inline(always)]
    pub fn visit(&mut self, node: Node) -> Option<Cost> {
        let page = self.directory[node as usize / PAGE];
        let value = &mut self.pages[page as usize][node as usize % PAGE];
        let old = std::mem::replace(value, *value & !1);
        (old & 1 == 1).then_some(old >> 1)
    }
}
