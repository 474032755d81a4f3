//! The part of each stage that more threads do not shorten, by Amdahl's law.

use crate::{
    Options, Result,
    job::{Job, Measured, Program, Scratch},
};

pub fn run(options: &Options) -> Result<()> {
    let scratch = Scratch::new(options, 500_000, 3488, "--chromosomes 22")?;
    let threads = options.threads as f64;
    let both = |arguments| [Program::OneThread, Program::Run].map(|program| Job { program, ..Job::run("", arguments) });
    let genome = scratch.measure(&both("--order 1"))?;
    let chromosome = scratch.measure(&both("--chr 1"))?;
    println!("| Stage | One thread: seconds | {threads} threads | Serial part |\n|---|--:|--:|--:|");
    let row = |name: &str, runs: &[Measured], stage: fn(&Measured) -> f64| {
        let one = stage(&runs[0]);
        let all = stage(&runs[1]);
        println!("| {name} | {one:.3} | {all:.3} | {:.3} |", (threads * all - one) / (threads - 1.0));
    };
    row("Loading the genome", &genome, |run| run.timings.load);
    row("Scanning one chromosome", &chromosome, |run| run.timings.scan);
    row("Its results and report", &chromosome, |run| run.timings.finish + run.timings.follow_up + run.timings.report);
    Ok(())
}
