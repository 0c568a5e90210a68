//! Finding the few components that have been written to among very many.

use bevy::ecs::change_detection::Tick;
use bevy::prelude::*;
use fixedbitset::FixedBitSet;

/// The component `T`, on the entities that have a `Marker`.
pub(super) type Watched<'w, 's, T, Marker> = Query<'w, 's, (Entity, Ref<'static, T>), With<Marker>>;

/// Lists the same entities as a `Changed` filter, except those last written at the tick `ignored`. This is several times faster
/// than the filter, since it tests whole runs of ticks at once.
#[inline(always)]
pub(super) fn scan<T: Component, Marker: Component>(
    query: &Watched<T, Marker>,
    ignored: Option<Tick>,
    changed: &mut impl Extend<Entity>,
) {
    const RUN: usize = 256;
    let Ok(tables) = query.contiguous_iter() else {
        // The game has a default filter on a sparse component.
        let newer = query.iter().filter(|(_, component)| {
            component.is_changed() && Some(component.last_changed()) != ignored
        });
        return changed.extend(newer.map(|(entity, _)| entity));
    };
    for (entities, column) in tables {
        let (last_run, now) = (column.last_run_tick(), column.this_run_tick());
        let age = |tick: &Tick| now.get().wrapping_sub(tick.get());
        let since = age(&last_run);
        let is_newer = |tick: &Tick| (age(tick) < since) & (Some(*tick) != ignored);
        for (entities, ticks) in entities
            .chunks(RUN)
            .zip(column.changed_ticks_slice().chunks(RUN))
        {
            if ticks.iter().fold(false, |any, tick| any | is_newer(tick)) {
                let newer = entities
                    .iter()
                    .zip(ticks)
                    .filter(|(_, tick)| is_newer(tick));
                changed.extend(newer.map(|(&entity, _)| entity));
            }
        }
    }
}

/// Collects living entities, and keeps each once. A new entity turns up in the scan of each of its components.
#[derive(Default)]
pub(super) struct Distinct {
    entities: Vec<Entity>,
    /// By the entities' indices.
    seen: FixedBitSet,
}

impl Distinct {
    pub fn take(&mut self) -> Vec<Entity> {
        for entity in &self.entities {
            self.seen.remove(entity.index_u32() as usize);
        }
        std::mem::take(&mut self.entities)
    }
}

impl Extend<Entity> for Distinct {
    #[inline]
    fn extend<I: IntoIterator<Item = Entity>>(&mut self, entities: I) {
        for entity in entities {
            let index = entity.index_u32() as usize;
            if !self.seen.contains(index) {
                self.seen.grow((index + 1).next_power_of_two());
                self.seen.insert(index);
                self.entities.push(entity);
            }
        }
    }
}
