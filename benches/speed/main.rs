//! Times mdrscan beside PLINK, whole process against whole process, on data made here.
//!
//! `cargo bench --bench speed -- [SUITE...]`. It needs `plink1.9`, `plink2` and GNU `time` on the path.

mod cores;
mod formats;
mod job;
mod scans;
mod significance;

use std::{error::Error, time::SystemTime};

use clap::{Parser, ValueEnum};
use stats::isa::Isa;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

#[derive(Parser)]
struct Options {
    /// The suites to run
    #[arg(default_values = ["main", "methods", "shapes"])]
    suites: Vec<Suite>,
    /// The seed of the cohorts. The default is taken from the clock
    #[arg(long)]
    seed: Option<u64>,
    /// The number of threads that each program may use
    #[arg(long, default_value_t = 2)]
    threads: usize,
    /// Each job runs this often, in turn with the others, and its median time counts
    #[arg(long, default_value_t = 3)]
    rounds: usize,
    /// A job that has had this many seconds sits out the remaining rounds
    #[arg(long, default_value_t = 60.0)]
    enough: f64,
    /// Passed by `cargo bench`
    #[arg(long, hide = true)]
    bench: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum Suite {
    /// MOMDR and Cox-UMMDR on 20,000 variants x 3,488 samples, and the unified methods with twelve covariates
    Main,
    /// Every other method, on that cohort
    Methods,
    /// The interaction list, beside PLINK's `--fast-epistasis boost` and its `--epistasis`
    Interactions,
    /// Small, wide, linked and tied cohorts, and triples
    Shapes,
    /// A job of half a minute or more through each interface
    Interfaces,
    /// Permutations, the follow-up and the report
    Significance,
    /// Loading each genotype format, beside `plink2 --make-bed`
    Formats,
    /// All pairs of 500,000 variants, with missing calls
    Genome,
    /// The serial part of each stage
    Cores,
}

fn main() -> Result<()> {
    let mut options = Options::parse();
    let seed = *options.seed.get_or_insert(SystemTime::UNIX_EPOCH.elapsed()?.as_secs());
    println!(
        "Seed {seed}, {} threads, {} vectors, median of up to {} rounds.",
        options.threads,
        Isa::best().name(),
        options.rounds
    );
    scans::run(&options)?;
    for suite in &options.suites {
        match suite {
            Suite::Significance => significance::run(&options)?,
            Suite::Formats => formats::run(&options)?,
            Suite::Cores => cores::run(&options)?,
            _ => {}
        }
    }
    Ok(())
}
