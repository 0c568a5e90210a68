//! `tilenav`: checks a map, or reproduces a bug, without writing a game.

mod crowd;
mod generate;
mod input;
mod picture;
mod solve;

use std::io::{self, BufWriter, Write};
use std::process::ExitCode;

use clap::{Parser, Subcommand};

/// Finds paths on tile maps.
#[derive(Parser)]
#[command(name = "tilenav", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Finds a path on a map and draws it.
    Solve(solve::Args),
    /// Makes a maze. Its grade goes to standard error.
    Generate(generate::Args),
    /// Moves many agents at once, so that no two are ever on one tile.
    Crowd(crowd::Args),
}

#[derive(Debug, thiserror::Error)]
enum Failure {
    #[error("{0}")]
    Input(String),
    #[error("cannot write the output: {0}")]
    Output(#[from] io::Error),
}

fn main() -> ExitCode {
    let cli = Cli::parse();
    let mut out = BufWriter::new(io::stdout().lock());
    let result = match &cli.command {
        Command::Solve(args) => solve::run(args, &mut out),
        Command::Crowd(args) => crowd::run(args, &mut out),
        Command::Generate(args) => generate::run(args, &mut out),
    };
    match result.and_then(|()| Ok(out.flush()?)) {
        Ok(()) => ExitCode::SUCCESS,
        // The program that reads our output, such as `head`, has closed the pipe. That is not an error.
        Err(Failure::Output(error)) if error.kind() == io::ErrorKind::BrokenPipe => {
            ExitCode::SUCCESS
        }
        Err(failure) => {
            eprintln!("tilenav: {failure}");
            ExitCode::from(2)
        }
    }
}
