//! Times mdrscan beside PLINK 1.9's `--fast-epistasis`, whole process against whole process, on data made here.
//!
//! `cargo bench --bench speed -- [SUITE...]`. It needs `plink1.9` and GNU `time` on the path.

use std::{
    error::Error,
    fs,
    path::Path,
    process::{Child, Command, Stdio},
    time::{Instant, SystemTime},
};

use clap::{Parser, ValueEnum};
use shared::{
    isa::Isa,
    method::{Method, TraitKind},
    space::choose,
};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const SURVIVAL: &str = "--pheno data.pheno.tsv --time years --event died";
const SIMULATE: &str =
    "simulate --out data --model null --trait case-control,survival,quantitative --covariates age,sex --gamma 0.5";
const COVARIATES: &str = "--covar-name age,sex";

#[derive(Parser)]
struct Options {
    #[arg(default_values = ["main", "methods", "sizes"])]
    suites: Vec<Suite>,
    /// [default: from the clock]
    #[arg(long)]
    seed: Option<u64>,
    #[arg(long, default_value_t = 2)]
    threads: usize,
    /// Each job runs this often, in turn with the others, and its median time counts
    #[arg(long, default_value_t = 3)]
    rounds: usize,
    /// Passed by `cargo bench`
    #[arg(long, hide = true)]
    bench: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum Suite {
    /// MOMDR and Cox-UMMDR on 20,000 variants x 3,488 samples
    Main,
    /// Every method, on pairs and on triples
    Methods,
    /// Small, wide and linked cohorts
    Sizes,
    /// A job of half a minute or more through each interface
    Interfaces,
}

/// What `mdrscan simulate` is asked for.
struct Design {
    samples: usize,
    variants: u32,
    options: &'static str,
}

#[derive(Clone, Copy, PartialEq)]
enum Program {
    Plink,
    Run,
    /// A coordinator, and a worker process for each thread.
    Cluster,
    /// A part for each thread, side by side, and then the merge.
    Parts,
}

struct Job {
    name: String,
    program: Program,
    arguments: String,
    order: usize,
}

fn run(name: &str, arguments: &str) -> Job {
    Job { name: name.into(), program: Program::Run, arguments: arguments.into(), order: 2 }
}

fn cluster(name: &str, arguments: &str) -> Job {
    Job { program: Program::Cluster, ..run(&format!("{name}, coordinator and workers"), arguments) }
}

fn every_method(order: usize) -> Vec<Job> {
    let job = |method: Method, kind: TraitKind| {
        let target = match kind {
            TraitKind::Binary => "--pheno data.pheno.tsv --pheno-name disease",
            TraitKind::Quantitative => "--pheno data.pheno.tsv --pheno-name level",
            TraitKind::Survival => SURVIVAL,
        };
        let covariates = if method.takes_covariates() { COVARIATES } else { "" };
        let arguments = format!("--method {} --order {order} {target} {covariates}", method.name);
        Job { order, ..run(&format!("{}, {}", method.name, kind.name()), &arguments) }
    };
    Method::ALL.into_iter().flat_map(|method| method.traits.iter().map(move |&kind| job(method, kind))).collect()
}

impl Suite {
    /// No cohort has a planted pair, which would raise the cutoffs and make screening easier.
    fn cohorts(self) -> Vec<(Design, Vec<Job>)> {
        let design = |samples, variants, options| Design { samples, variants, options };
        let cox = format!("{SURVIVAL} {COVARIATES}");
        let both = || vec![run("momdr", ""), run("cox-ummdr", &cox)];
        match self {
            Self::Main => {
                let narrower = Isa::available().into_iter().skip(1).map(|isa| format!("--simd {}", isa.name()));
                let mut jobs = both();
                jobs.extend(narrower.map(|simd| run(&format!("momdr {simd}"), &simd)));
                jobs.extend([cluster("momdr", ""), cluster("cox-ummdr", &cox)]);
                vec![(design(3488, 20_000, ""), jobs), (design(3488, 20_000, "--missing 0.01"), both())]
            }
            Self::Methods => {
                let options = ["--adjust-main", "--regression aft", "--noncentrality per-model", "--marginal-pcs 2"];
                let mut pairs = every_method(2);
                pairs.extend(options.map(|option| run(&format!("cox-ummdr {option}"), &format!("{cox} {option}"))));
                vec![
                    (design(2000, 5000, "--missing 0.01"), pairs),
                    (design(2000, 300, "--missing 0.01"), every_method(3)),
                ]
            }
            Self::Interfaces => {
                let parts = Job { program: Program::Parts, ..run("momdr, parts and merge", "") };
                vec![(design(3488, 80_000, ""), vec![run("momdr", ""), cluster("momdr", ""), parts])]
            }
            Self::Sizes => vec![
                (design(800, 1000, ""), both()),
                (design(1000, 20_000, "--missing 0.01 --ld 0.9 --maf 0.01-0.5"), both()),
                (design(200_000, 2400, "--missing 0.01"), both()),
            ],
        }
    }
}

/// Starts a program under GNU time, which appends its peak memory to `peaks`.
fn start(directory: &Path, program: &str, arguments: &str) -> Result<Child> {
    let mut command = Command::new("time");
    command.args(["-f", "%M", "-a", "-o", "peaks", program]).args(arguments.split_whitespace());
    Ok(command.current_dir(directory).stdout(Stdio::null()).stderr(fs::File::create(directory.join("log"))?).spawn()?)
}

/// The seconds that a job takes, and the peak megabytes of its largest process.
fn measure(directory: &Path, job: &Job, threads: usize) -> Result<(f64, f64)> {
    fs::remove_dir_all(directory.join("out")).ok();
    fs::write(directory.join("peaks"), "")?;
    let mdrscan = |arguments: &str| start(directory, env!("CARGO_BIN_EXE_mdrscan"), arguments);
    let common = format!("--bfile data --out out {}", job.arguments);
    let wait_for = |children: Vec<Result<Child>>| {
        children.into_iter().try_for_each(|child| match child?.wait()?.success() {
            true => Ok::<_, Box<dyn Error>>(()),
            false => Err(format!("{} failed: {}", job.name, fs::read_to_string(directory.join("log"))?).into()),
        })
    };
    let started = Instant::now();
    match job.program {
        Program::Plink => wait_for(vec![start(
            directory,
            "plink1.9",
            &format!("{common} --threads {threads} --allow-no-sex --fast-epistasis"),
        )])?,
        Program::Run => wait_for(vec![mdrscan(&format!("run {common} --threads {threads}"))])?,
        Program::Cluster => {
            let coordinator = mdrscan(&format!("coordinator {common} --threads {threads} --listen 127.0.0.1:0"));
            let workers = (0..threads).map(|_| mdrscan("worker --access out/access.json --threads 1 --wait 60"));
            wait_for([coordinator].into_iter().chain(workers).collect())?;
        }
        Program::Parts => {
            wait_for(
                (1..=threads)
                    .map(|part| mdrscan(&format!("run {common} --threads 1 --part {part}/{threads}")))
                    .collect(),
            )?;
            wait_for(vec![mdrscan(&format!("merge out --threads {threads}"))])?;
        }
    }
    let seconds = started.elapsed().as_secs_f64();
    let peaks = fs::read_to_string(directory.join("peaks"))?;
    Ok((seconds, peaks.lines().filter_map(|kibibytes| kibibytes.parse().ok()).fold(0.0, f64::max) * 1024e-6))
}

fn main() -> Result<()> {
    let options = Options::parse();
    let seed = options.seed.unwrap_or(SystemTime::UNIX_EPOCH.elapsed()?.as_secs());
    println!(
        "Seed {seed}, {} threads, {} vectors, median of {} rounds.",
        options.threads,
        Isa::best().name(),
        options.rounds
    );
    for (design, mut jobs) in options.suites.iter().flat_map(|suite| suite.cohorts()) {
        let directory = tempfile::tempdir()?;
        let Design { variants, samples, options: more } = design;
        let simulate = format!("{SIMULATE} --seed {seed} --samples {samples} --variants {variants} {more}");
        if !start(directory.path(), env!("CARGO_BIN_EXE_mdrscan"), &simulate)?.wait()?.success() {
            return Err(format!("mdrscan {simulate} failed").into());
        }
        // PLINK would take a quarter of an hour over the interfaces' job.
        if jobs.iter().all(|job| job.program != Program::Parts) {
            jobs.insert(0, Job { program: Program::Plink, ..run("plink1.9 --fast-epistasis", "") });
        }
        let mut results = vec![(Vec::new(), 0.0f64); jobs.len()];
        for _ in 0..options.rounds {
            for (job, (times, peak)) in jobs.iter().zip(&mut results) {
                let (seconds, megabytes) = measure(directory.path(), job, options.threads)?;
                times.push(seconds);
                *peak = peak.max(megabytes);
            }
        }

        println!("\nmdrscan {simulate}\n");
        println!(
            "| Job | Order | Seconds | Million models a second | Times the first row's rate | Peak MB |\n|---|--:|--:|--:|--:|--:|"
        );
        let mut first_rate = None;
        for (job, (times, peak)) in jobs.iter().zip(results) {
            let seconds = shared::stats::median(times).ok_or("--rounds must be at least 1")?;
            let rate = choose(variants, job.order) as f64 / seconds / 1e6;
            let ratio = rate / *first_rate.get_or_insert(rate);
            println!("| {} | {} | {seconds:.2} | {rate:.1} | {ratio:.1} | {peak:.0} |", job.name, job.order);
        }
    }
    Ok(())
}
