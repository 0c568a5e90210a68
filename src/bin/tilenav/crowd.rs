//! `tilenav crowd`.

use std::io::Write;
use std::path::PathBuf;

use bevy_tilenav::crowd::{Build, Crowd, Order};
use bevy_tilenav::grid::Pos;
use bevy_tilenav::search::{Algorithm, Navigator, Searcher};

use crate::Failure;
use crate::input::{self, MapArgs, file_error};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    map: MapArgs,
    /// A scenario file, whose rows give the agents' starts and goals.
    #[arg(long, value_name = "FILE")]
    scen: PathBuf,
    /// How many rows of the scenario file to use, from the top. Each row is one agent.
    #[arg(long, value_name = "N")]
    agents: usize,
    /// Stops after this many steps, if the agents have not all come to rest.
    #[arg(long, value_name = "N", default_value_t = 10_000)]
    max_steps: usize,
    /// Prints one line of JSON for each agent.
    #[arg(long)]
    json: bool,
}

#[derive(serde::Serialize)]
struct Trip {
    arrived: bool,
    path: Vec<[u32; 2]>,
}

pub fn run(args: &Args, out: &mut impl Write) -> Result<(), Failure> {
    let mut map = Navigator::new(args.map.read()?.grid);
    let rows = input::read_scenarios(&args.scen, map.grid())?;
    let too_few = || {
        file_error(
            &args.scen,
            format!(
                "{} agents were asked for, but it has {} rows",
                args.agents,
                rows.len()
            ),
        )
    };
    let rows = rows.get(..args.agents).ok_or_else(too_few)?;
    map.prepare();

    let (maps, mut crowd, mut searcher) = ([&map], Crowd::new(map.grid()), Searcher::default());
    let (mut members, mut lone_steps) = (Vec::new(), 0);
    for (nth, row) in rows.iter().enumerate() {
        let member = crowd.join(&maps, row.start, Build::default());
        let shared = || {
            file_error(
                &args.scen,
                format!(
                    "row {}: another agent already starts on {}",
                    nth + 1,
                    row.start
                ),
            )
        };
        let member = member
            .filter(|&member| crowd.tile(member) == row.start)
            .ok_or_else(shared)?;
        let path = searcher
            .solve(&map, Algorithm::Auto, row.start, &[row.goal])
            .path;
        lone_steps += path.len().saturating_sub(1);
        crowd.send(&maps, member, Order::along(path));
        members.push(member);
    }

    let mut paths: Vec<Vec<Pos>> = rows.iter().map(|row| vec![row.start]).collect();
    for step in 1..=args.max_steps {
        if members.iter().all(|&member| crowd.is_resting(member)) {
            break;
        }
        crowd.step(&maps, u64::MAX);
        for (path, &member) in paths.iter_mut().zip(&members) {
            // An agent stays where its list of tiles ends, so its waits are written only when it moves on.
            let (last, tile) = (path[path.len() - 1], crowd.tile(member));
            if tile != last {
                path.resize(step, last);
                path.push(tile);
            }
        }
    }

    let trips = paths.iter().zip(rows).map(|(path, row)| Trip {
        arrived: path.last() == Some(&row.goal),
        path: path.iter().map(|pos| [pos.x, pos.y]).collect(),
    });
    if args.json {
        for trip in trips {
            serde_json::to_writer(&mut *out, &trip).map_err(std::io::Error::from)?;
            writeln!(out)?;
        }
        return Ok(());
    }
    let arrived = trips.filter(|trip| trip.arrived).count();
    let times = paths.iter().map(|path| path.len() - 1);
    let (last, total) = (times.clone().max().unwrap_or(0), times.sum::<usize>());
    writeln!(
        out,
        "{arrived} of {} agents are on their goals, and the last move was at step {last}",
        rows.len()
    )?;
    Ok(writeln!(
        out,
        "their times add up to {total} steps, and their lone paths to {lone_steps}"
    )?)
}
