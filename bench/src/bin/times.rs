//! The tables of times. This program uses the system's allocator as it is.

use std::path::PathBuf;

use clap::{Parser, ValueEnum};
use tilenav_bench::cases::Selection;
use tilenav_bench::{Outcome, chart, edits, fields, growth, irregular, queries, sight};

/// Times bevy_tilenav against its peers, and prints Markdown tables.
#[derive(Parser)]
struct Args {
    #[command(flatten)]
    selection: Selection,
    #[cfg(feature = "bevy")]
    #[command(flatten)]
    crowds: tilenav_bench::crowds::Scenes,
    /// Only these tables. The default is all but `crowds`, `errands`, `throngs` and `battles`, which take most of an hour.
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
    Irregular,
    Edits,
    Fields,
    Growth,
    Sight,
    #[cfg(feature = "bevy")]
    Frames,
    #[cfg(feature = "bevy")]
    Bodies,
    #[cfg(feature = "bevy")]
    Colony,
    #[cfg(feature = "bevy")]
    Budget,
    #[cfg(feature = "bevy")]
    Questions,
    #[cfg(feature = "bevy")]
    Muster,
    #[cfg(feature = "bevy")]
    Strain,
    #[cfg(feature = "bevy")]
    Reading,
    #[cfg(feature = "bevy")]
    Chunks,
    #[cfg(feature = "bevy")]
    Floors,
    #[cfg(feature = "bevy")]
    SideView,
    #[cfg(feature = "bevy")]
    Crowds,
    #[cfg(feature = "bevy")]
    Errands,
    #[cfg(feature = "bevy")]
    Discs,
    #[cfg(feature = "bevy")]
    Throngs,
    #[cfg(feature = "bevy")]
    Battles,
    #[cfg(feature = "bevy")]
    Groups,
}

fn main() -> Outcome {
    let args = Args::parse();
    let cases = args.selection.cases()?;
    let wanted = |table: &&Table| args.tables.is_empty() || args.tables.contains(table);
    for table in Table::value_variants().iter().filter(wanted) {
        match table {
            Table::Queries => std::fs::write(&args.chart, chart::draw(&queries::run(&cases)?))?,
            Table::Short => queries::run_short(&cases),
            Table::Irregular => irregular::run(&cases)?,
            Table::Edits => edits::run(&cases)?,
            Table::Fields => fields::run(&cases)?,
            Table::Growth => growth::run()?,
            Table::Sight => sight::run()?,
            #[cfg(feature = "bevy")]
            Table::Frames => tilenav_bench::frames::run()?,
            #[cfg(feature = "bevy")]
            Table::Bodies => tilenav_bench::frames::run_bodies()?,
            #[cfg(feature = "bevy")]
            Table::Colony => tilenav_bench::colony::run()?,
            #[cfg(feature = "bevy")]
            Table::Budget => tilenav_bench::budget::run(&args.crowds.scene)?,
            #[cfg(feature = "bevy")]
            Table::Questions => tilenav_bench::questions::run()?,
            #[cfg(feature = "bevy")]
            Table::Muster => tilenav_bench::muster::run(&cases),
            #[cfg(feature = "bevy")]
            Table::Strain => tilenav_bench::strain::run()?,
            #[cfg(feature = "bevy")]
            Table::Reading => tilenav_bench::reading::run()?,
            #[cfg(feature = "bevy")]
            Table::Chunks => tilenav_bench::chunks::run(&cases)?,
            #[cfg(feature = "bevy")]
            Table::Floors => tilenav_bench::floors::run()?,
            #[cfg(feature = "bevy")]
            Table::SideView => tilenav_bench::side_view::run()?,
            #[cfg(feature = "bevy")]
            Table::Discs => tilenav_bench::discs::run()?,
            #[cfg(feature = "bevy")]
            Table::Crowds | Table::Errands | Table::Throngs | Table::Battles
                if args.tables.is_empty() => {}
            #[cfg(feature = "bevy")]
            Table::Crowds => tilenav_bench::crowds::run(&args.crowds),
            #[cfg(feature = "bevy")]
            Table::Errands => tilenav_bench::crowds::run_errands(&args.crowds),
            #[cfg(feature = "bevy")]
            Table::Throngs => tilenav_bench::throngs::run(&args.crowds),
            #[cfg(feature = "bevy")]
            Table::Battles => tilenav_bench::throngs::run_battles(&args.crowds)?,
            #[cfg(feature = "bevy")]
            Table::Groups => tilenav_bench::groups::run(&cases)?,
        }
    }
    Ok(())
}
