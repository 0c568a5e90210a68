//! Playing solvers and generators step by step.

use bevy_tilenav::grid::{Edit, Layout, Pos, TileCost};
use bevy_tilenav::maze::{Generator, MazePlan, NotPlayable, Playback};
use bevy_tilenav::search::{Algorithm, Step};

use crate::support::{LAYOUTS, picture, solve};

#[test]
fn every_named_solver_plays_to_its_own_answer_and_back() {
    for layout in LAYOUTS {
        let maze = MazePlan::new(layout, 5, 4).loops(0.2).generate().unwrap();
        let (grid, start) = (&maze.grid, maze.start.unwrap());
        assert!(matches!(
            Playback::solver(grid, Algorithm::Auto, start, &maze.goals),
            Err(NotPlayable)
        ));
        for algorithm in Algorithm::ALL.into_iter().filter(|&a| a != Algorithm::Auto) {
            let mut playback = Playback::solver(grid, algorithm, start, &maze.goals).unwrap();
            assert!(playback.solution().is_none() && playback.back(grid).is_none());
            let mut steps: Vec<Step> = std::iter::from_fn(|| playback.next(grid)).collect();
            let unwatched = solve(&maze, algorithm);
            assert_eq!(playback.solution(), Some(&unwatched));
            let counted = steps.iter().filter(|step| match step {
                Step::Visited(_) | Step::Filled(_) => true,
                Step::Depth(..) => algorithm == Algorithm::Flood,
                _ => false,
            });
            assert_eq!(counted.count() as u64, unwatched.visited, "{algorithm}");

            assert_eq!(playback.back(grid), steps.pop());
            assert_eq!(playback.played(), steps);
            playback.reset(grid);
            assert_eq!(
                (playback.played().len(), playback.remaining()),
                (0, steps.len() + 1)
            );
            playback.finish(grid);
            assert_eq!(playback.solution(), Some(&unwatched));
        }
    }
}

#[test]
fn the_carved_steps_lead_from_the_uncarved_maze_to_the_maze() {
    for (layout, generator) in LAYOUTS
        .into_iter()
        .flat_map(|l| Generator::ALL.map(|g| (l, g)))
    {
        let plan = MazePlan::new(layout, 5, 4).generator(generator).loops(0.3);
        for plan in [plan.clone(), plan.wall_tiles()] {
            let (maze, mut playback) = Playback::generator(&plan).unwrap();
            assert_eq!(maze, plan.generate().unwrap());
            let mut dug = plan.uncarved().unwrap();
            while let Some(step) = playback.next(&maze.grid) {
                if let Step::Carved { from, to } = step {
                    let wall = Edit::RemoveWall(from, layout.direction(from, to).unwrap());
                    dug.grid
                        .apply_all(&[wall, Edit::Cost(to, TileCost::ONE)])
                        .unwrap();
                }
            }
            assert_eq!(dug, maze);
        }
    }
}

#[test]
fn an_edit_ends_a_playback() {
    let mut maze = picture("S..G", Layout::SQUARE4);
    let mut playback =
        Playback::solver(&maze.grid, Algorithm::Dfs, Pos::new(0, 0), &maze.goals).unwrap();
    playback.next(&maze.grid).unwrap();
    maze.grid
        .apply(Edit::Cost(Pos::new(2, 0), TileCost::BLOCKED))
        .unwrap();
    assert_eq!(playback.next(&maze.grid), None);
    playback.finish(&maze.grid);
    assert!(playback.has_ended() && playback.played().is_empty() && playback.solution().is_none());
}
