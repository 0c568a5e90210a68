//! The places that agents have taken at each site.

use glam::Vec2;
use rustc_hash::FxHashMap;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Booking<H> {
    pub holder: H,
    pub point: Vec2,
    pub radius: f32,
}

impl<H> Booking<H> {
    /// Whether a disc on a point would overlap it by more than rounding.
    #[inline]
    pub fn overlaps(&self, point: Vec2, radius: f32) -> bool {
        self.point.distance_squared(point) < (0.97 * (self.radius + radius)).powi(2)
    }
}

/// By a site's key: the bearing at which its rings start, and its bookings in the order in which they were made.
#[derive(Debug)]
pub(crate) struct Register<H>(FxHashMap<u32, (Vec2, Vec<Booking<H>>)>);

impl<H> Default for Register<H> {
    fn default() -> Self {
        Self(FxHashMap::default())
    }
}

impl<H: Copy + PartialEq> Register<H> {
    pub fn bookings(&self, site: u32) -> &[Booking<H>] {
        self.0.get(&site).map_or(&[], |it| &it.1)
    }

    /// `None` if nobody is at the site.
    pub fn phase(&self, site: u32) -> Option<Vec2> {
        Some(self.0.get(&site)?.0)
    }

    pub fn place_of(&self, site: u32, holder: H) -> Option<Vec2> {
        Some(
            self.bookings(site)
                .iter()
                .find(|it| it.holder == holder)?
                .point,
        )
    }

    /// The first booking of a site sets its phase.
    pub fn book(&mut self, site: u32, phase: Vec2, booking: Booking<H>) {
        self.0
            .entry(site)
            .or_insert((phase, Vec::new()))
            .1
            .push(booking);
    }

    pub fn cancel(&mut self, site: u32, holder: H) {
        if let Some((_, bookings)) = self.0.get_mut(&site) {
            bookings.retain(|it| it.holder != holder);
            if bookings.is_empty() {
                self.0.remove(&site);
            }
        }
    }

    /// Moves every place along with the whole plane.
    pub fn translate(&mut self, by: Vec2) {
        for booking in self.0.values_mut().flat_map(|it| &mut it.1) {
            booking.point += by;
        }
    }
}
