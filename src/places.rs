//! Decides which agent stands where. Round agents, tile bodies and `spread` all allocate their places here.
//!
//! Every caller follows the same three steps. First it lists the candidate ground, best first: [`Rings`] of tiles around a
//! point, or the spots of a [`Site`]. Next it picks places that do not overlap, either all at once with [`pack`], or one by one
//! in a [`Register`] as agents come near. Then it matches agents to places, [exactly](assign_exactly) or [by
//! position](assign_by_position). Getting an agent to its place is the job of its kind of motion.

mod assignment;
mod formation;
mod register;
mod rings;
mod site;

use rustc_hash::FxHashSet;

pub(crate) use assignment::{assign_by_position, assign_exactly};
pub(crate) use formation::{Recruit, form_up};
pub(crate) use register::{Booking, Register};
pub(crate) use rings::Rings;
pub(crate) use site::{Outline, Shape as SiteShape, Site, Spot};

use crate::grid::Node;

/// Keeps the candidates that overlap neither `taken` nor an earlier candidate, and adds their cells to `taken`.
pub(crate) fn pack<T, C: AsRef<[Node]>>(
    candidates: impl Iterator<Item = T>,
    cover: impl Fn(&T) -> C,
    taken: &mut FxHashSet<Node>,
) -> impl Iterator<Item = T> {
    candidates.filter(move |candidate| {
        let cells = cover(candidate);
        let fits = !cells.as_ref().iter().any(|cell| taken.contains(cell));
        if fits {
            taken.extend(cells.as_ref());
        }
        fits
    })
}
