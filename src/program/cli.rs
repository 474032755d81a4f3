//! The command line. The options of an analysis are declared where the library uses them, and are only gathered here.

mod confounders;
mod disease;
mod parsers;
mod simulation;

use std::path::PathBuf;

use crate::{
    ApplyOptions, GenotypeFiles, Machine, NetworkOptions, Output, Part, Resources, Specification, WorkerOptions,
};
use clap::{Args, Parser, Subcommand};
use report::compare::CRITERIA;

pub use self::simulation::{PowerOptions, SimulateOptions};
use crate::program::log::LogFormat;

const EXAMPLES: &str = "Examples:
  A case-control study, with the status in the .fam:
    mdrscan run --bfile cohort --out results
  Survival, with covariates:
    mdrscan run --vcf cohort.vcf.gz --pheno p.xlsx --time months --event died --covar-name age,sex --out results
  Each chromosome by itself, with family-wise p-values:
    mdrscan run --pfile 'chr{chr}' --by-chr --permutations 999 --out results
  On other machines:
    mdrscan coordinator --bfile cohort --out results
    mdrscan worker --access results/access.json
  As a job array:
    mdrscan run --bfile cohort --out results --part 3/100
    mdrscan merge results";

/// Finds SNP-SNP interactions by scoring every pair, or larger set, of variants with the MDR family of methods.
#[derive(Parser)]
#[command(version, after_help = EXAMPLES)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
    /// Write the log as lines of text, or as one JSON object for each event
    #[arg(long, global = true, value_name = "FORMAT", default_value = "text", help_heading = "Running")]
    pub log_format: LogFormat,
}

#[derive(Subcommand)]
pub enum Command {
    /// Scan on this machine. The same command resumes a run that was interrupted
    #[command(after_help = EXAMPLES)]
    Run {
        #[command(flatten)]
        analysis: Analysis,
        /// Scan only this share of the run, as one task of a job array. `mdrscan merge` then finishes the run
        #[arg(long, value_name = "i/N", help_heading = "Running")]
        part: Option<Part>,
    },
    /// Scan on workers that connect over the network
    Coordinator {
        #[command(flatten)]
        analysis: Analysis,
        #[command(flatten)]
        network: NetworkOptions,
    },
    /// Work for a coordinator until its job is done
    Worker {
        #[command(flatten)]
        options: WorkerOptions,
        #[command(flatten)]
        resources: Resources,
    },
    /// Make keys in advance, for workers that share no files with their coordinator
    Keys {
        /// The address at which the workers will find the coordinator
        #[arg(long, value_name = "HOST:PORT")]
        advertise: String,
        /// The directory for the keys: coordinator.json for `coordinator --keys`, and access.json for the workers
        #[arg(long, value_name = "DIRECTORY")]
        out: PathBuf,
    },
    /// Finish a job array, or list the parts that are missing
    Merge {
        /// The parts' output directory
        run: PathBuf,
        #[command(flatten)]
        resources: Resources,
    },
    /// Say how far a run has got. The exit status is 3 until it is complete
    Status {
        /// The run's output directory
        run: PathBuf,
        /// Print one JSON object
        #[arg(long)]
        json: bool,
    },
    /// Write a finished run's report.html again, from its journal and its inputs
    Report {
        /// The run's output directory
        run: PathBuf,
        #[command(flatten)]
        resources: Resources,
    },
    /// Test whether a run's models replicate in another cohort, keeping their high-risk cells as they are
    #[command(after_help = "Example:\n  mdrscan apply results --bfile other --top 10 --out replication")]
    Apply {
        /// The output directory of the run that found the models
        run: PathBuf,
        #[command(flatten)]
        options: ApplyOptions,
        #[command(flatten)]
        genotypes: GenotypeFiles,
        #[command(flatten)]
        machine: Machine,
    },
    /// Write a simulated cohort, with variants planted in it
    #[command(
        after_help = "Example:\n  mdrscan simulate --model velez-26 --samples 800 --variants 200 --seed 5 --out sim"
    )]
    Simulate(SimulateOptions),
    /// Estimate how often methods find a planted model
    #[command(after_help = "Example:\n  \
        mdrscan power --model velez-16,velez-41 --samples 400,800,1600 --method momdr,mdr --out study")]
    Power(PowerOptions),
    /// Print a script that completes commands and options in a shell
    #[command(after_help = "Example:\n  source <(mdrscan completions bash)")]
    Completions { shell: clap_complete::Shell },
    /// Show which significant models several runs share
    Compare(CompareOptions),
}

/// What `run` and `coordinator` have in common.
#[derive(Args)]
pub struct Analysis {
    #[command(flatten)]
    pub output: Output,
    /// Say how many models and shards there are, and how much memory and time they need. Nothing is written
    #[arg(long)]
    pub dry_run: bool,
    #[command(flatten)]
    pub genotypes: GenotypeFiles,
    #[command(flatten)]
    pub specification: Specification,
    #[command(flatten)]
    pub resources: Resources,
}

#[derive(Args)]
pub struct CompareOptions {
    /// Two or more run directories
    #[arg(required = true, num_args = 2..)]
    pub runs: Vec<PathBuf>,
    /// The column that decides which models count
    #[arg(long, default_value = CRITERIA[0], value_parser = CRITERIA)]
    pub by: String,
    /// The largest p-value that counts. The default is 0.05
    #[arg(long, value_parser = parsers::share)]
    pub level: Option<f64>,
    /// A new file for the table of all models that count in any run
    #[arg(long, value_name = "FILE")]
    pub out: Option<PathBuf>,
}
