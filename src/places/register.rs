//! The places that agents have taken at each site.

use glam::Vec2;
use rustc_hash::FxHashMap;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Booking<H> {
    pub holder: H,
    pub point: Vec2,
    pub radius: f32,
    /// Agents of one kind have the same size and reach, so they can change places.
    pub kind: u64,
}

impl<H> Booking<H> {
    /// Whether a disc on a point would overlap it by more than rounding.
    #[inline]
    pub fn overlaps(&self, point: Vec2, radius: f32) -> bool {
        self.point.distance_squared(point) < (0.97 * (self.radius + radius)).powi(2)
    }
}

#[derive(Debug)]
struct Entry<H> {
    /// The bearing at which the site's rings start.
    phase: Vec2,
    /// In the order in which they were made.
    bookings: Vec<Booking<H>>,
    departures: u32,
}

/// By a site's key. A site at which nobody has booked has no entry.
#[derive(Debug)]
pub(crate) struct Register<H>(FxHashMap<u32, Entry<H>>);

impl<H> Default for Register<H> {
    fn default() -> Self {
        Self(FxHashMap::default())
    }
}

impl<H: Copy + PartialEq> Register<H> {
    pub fn bookings(&self, site: u32) -> &[Booking<H>] {
        self.0.get(&site).map_or(&[], |it| &it.bookings)
    }

    /// `None` if nobody is at the site.
    pub fn phase(&self, site: u32) -> Option<Vec2> {
        Some(self.0.get(&site)?.phase)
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
        let entry = self.0.entry(site).or_insert(Entry {
            phase,
            bookings: Vec::new(),
            departures: 0,
        });
        entry.bookings.push(booking);
    }

    /// Gives each of two holders the other's place.
    pub fn swap(&mut self, site: u32, holders: [H; 2]) {
        for booking in self
            .0
            .get_mut(&site)
            .into_iter()
            .flat_map(|it| &mut it.bookings)
        {
            if let Some(nth) = holders.iter().position(|&it| it == booking.holder) {
                booking.holder = holders[1 - nth];
            }
        }
    }

    /// A number that changes whenever an agent leaves a site.
    pub fn departures(&self, site: u32) -> u32 {
        self.0.get(&site).map_or(u32::MAX, |it| it.departures)
    }

    /// Cancels a booking, for an agent that will not be back.
    pub fn leave(&mut self, site: u32, holder: H) {
        if let Some(entry) = self.0.get_mut(&site) {
            entry.departures = entry.departures.wrapping_add(1);
        }
        self.cancel(site, holder);
    }

    pub fn cancel(&mut self, site: u32, holder: H) {
        if let Some(Entry { bookings, .. }) = self.0.get_mut(&site) {
            bookings.retain(|it| it.holder != holder);
            if bookings.is_empty() {
                self.0.remove(&site);
            }
        }
    }

    /// Moves every place along with the whole plane.
    pub fn translate(&mut self, by: Vec2) {
        for booking in self.0.values_mut().flat_map(|it| &mut it.bookings) {
            booking.point += by;
        }
    }
}
