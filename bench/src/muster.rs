//! A thousand agents, sent to one goal from all over a map.

use bevy_ecs_tilemap::prelude::*;
use bevy_tilenav::grid::Layout;
use bevy_tilenav::prelude::*;
use bevy_tilenav::search::Navigator;

use crate::cases::{Case, random_pairs};
use crate::frames::Scene;
use crate::measure::heading;

const AGENTS: usize = 1000;

/// Only square maps are taken.
pub fn run(cases: &[Case]) {
    heading(&[
        "Frames until 1,000 have set off for one goal on",
        "From the first frame",
        "With the indexes built",
    ]);
    for case in cases
        .iter()
        .filter(|case| matches!(case.grid.layout(), Layout::Square(_)))
    {
        let [cold, warm] = [false, true].map(|is_indexed| frames(case, is_indexed));
        println!("| {} | {cold} | {warm} |", case.name);
    }
}

fn frames(case: &Case, is_indexed: bool) -> usize {
    let mut scene = Scene::of(case.grid.clone());
    if !is_indexed {
        scene.app.insert_resource(NavBudget::default());
    }
    scene.app.update();
    let (_, goal) = case.queries[case.queries.len() / 2];
    let regions = Navigator::new(case.grid.clone());
    let starts = random_pairs(&case.grid).map(|(start, _)| start);
    for start in starts
        .filter(|&start| regions.region(start) == regions.region(goal))
        .take(AGENTS)
    {
        let agent = (NavAgent(scene.map), FollowPath::tiles_per_second(4.0));
        let (place, order) = (scene.place(start), Destination::from(TilePos::from(goal)));
        scene.app.world_mut().spawn((place, agent, order));
    }
    scene.drain(NavBudget::default()).len()
}
