//! Times this crate against its peers, and checks its answers as it goes.

mod baseline;
mod cases;
mod chart;
mod edits;
mod engines;
mod fields;
#[cfg(feature = "bevy")]
mod frames;
mod growth;
mod measure;
mod queries;

use std::error::Error;
use std::path::PathBuf;

use clap::{Parser, ValueEnum};

type Outcome<T = ()> = Result<T, Box<dyn Error>>;

/// Times bevy_tilenav against its peers, and prints Markdown tables.
#[derive(Parser)]
struct Args {
    /// A folder of maps laid out as docs/development.md says. Without it, maps are generated.
    maps: Option<PathBuf>,
    /// Only the maps whose names hold this text.
    #[arg(long, default_value = "")]
    only: String,
    /// Only these tables.
    #[arg(long, value_delimiter = ',')]
    tables: Vec<Table>,
    /// Where to write the chart of query speeds.
    #[arg(long, default_value = "speed.svg")]
    chart: PathBuf,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Table {
    Queries,
    Short,
    Edits,
    Fields,
    Growth,
    #[cfg(feature = "bevy")]
    Frames,
}

fn main() -> Outcome {
    let args = Args::parse();
    let mut cases = match &args.maps {
        Some(folder) => cases::from_folder(folder)?,
        None => cases::generated()?,
    };
    cases.push(cases::hex_maze()?);
    cases.retain(|case| case.name.contains(&args.only));
    let wanted = |table: &&Table| args.tables.is_empty() || args.tables.contains(table);
    for table in Table::value_variants().iter().filter(wanted) {
        match table {
            Table::Queries => std::fs::write(&args.chart, chart::draw(&queries::run(&cases)?))?,
            Table::Short => queries::run_short(&cases),
            Table::Edits => edits::run(&cases)?,
            Table::Fields => fields::run(&cases)?,
            Table::Growth => growth::run()?,
            #[cfg(feature = "bevy")]
            Table::Frames => frames::run()?,
        }
    }
    Ok(())
}
