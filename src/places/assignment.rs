//! Matching agents to places.

use glam::Vec2;
use pathfinding::matrix::Matrix;
use pathfinding::prelude::kuhn_munkres_min;

/// The price of having no place. It exceeds all other prices together, so as many agents as possible get a place.
const UNPLACED: i128 = 1 << 116;

/// Groups up to this size are matched exactly. The time for that grows with the cube of the size.
const MAX_EXACT: usize = 48;

/// The place of each agent, at the least total price, by the Hungarian method of Kuhn (1955) and Munkres (1957).
/// Each item of `prices` is an agent, a place that the agent may take, and the price of that pairing.
pub(crate) fn assign_exactly(
    (agents, places): (usize, usize),
    prices: impl IntoIterator<Item = (usize, usize, i128)>,
) -> Vec<Option<usize>> {
    let mut matrix = Matrix::new(agents, places.max(agents).max(1), UNPLACED);
    for (agent, place, price) in prices {
        matrix[(agent, place)] = price;
    }
    let (_, columns) = kuhn_munkres_min(&matrix);
    let columns = columns.into_iter().enumerate();
    Vec::from_iter(
        columns.map(|(row, column)| (matrix[(row, column)] != UNPLACED).then_some(column)),
    )
}

/// Reorders two lists of the same length so that each agent is at the index of its place, and the agents keep
/// their arrangement.
pub(crate) fn assign_by_position<A, P: Copy>(agents: &mut [(Vec2, A)], places: &mut [(Vec2, P)]) {
    debug_assert_eq!(agents.len(), places.len());
    let count = agents.len();
    if count > MAX_EXACT {
        let bounds = (Vec2::INFINITY, Vec2::NEG_INFINITY);
        let (low, high) =
            (places.iter()).fold(bounds, |(low, high), it| (low.min(it.0), high.max(it.0)));
        return bisect(agents, places, high - low);
    }
    // Least squares gives the same matching however far the agents are from the places, and gives paths that do not cross.
    let pairs = (0..count * count).map(|nth| (nth / count, nth % count));
    let price = |agent: usize, place: usize| {
        let by = (agents[agent].0 - agents[0].0) - (places[place].0 - places[0].0);
        i128::from((by.length_squared() * 1024.0) as u32)
    };
    let chosen = assign_exactly((count, count), pairs.map(|(a, p)| (a, p, price(a, p))));
    let ordered = Vec::from_iter(chosen.into_iter().flatten().map(|nth| places[nth]));
    places.copy_from_slice(&ordered);
}

/// Halves both lists across the longer side of the places' `extent`, again and again, as in a k-d tree.
fn bisect<A, P>(agents: &mut [(Vec2, A)], places: &mut [(Vec2, P)], mut extent: Vec2) {
    let (half, axis) = (agents.len() / 2, extent.max_position());
    if half == 0 {
        return;
    }
    // The slight slant puts the tiles of a row in order too.
    let along = if axis == 0 {
        Vec2::new(1.0, 1e-3)
    } else {
        Vec2::new(1e-3, 1.0)
    };
    agents.select_nth_unstable_by(half, |a, b| a.0.dot(along).total_cmp(&b.0.dot(along)));
    places.select_nth_unstable_by(half, |a, b| a.0.dot(along).total_cmp(&b.0.dot(along)));
    extent[axis] /= 2.0;
    bisect(&mut agents[..half], &mut places[..half], extent);
    bisect(&mut agents[half..], &mut places[half..], extent);
}
