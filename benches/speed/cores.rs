//! The part of each stage that more threads do not shorten, by Amdahl's law.

use crate::{
    Options, Result,
    job::{Job, Measured, Program, Scratch},
};

pub fn run(options: &Options) -> Result<()> {
    let (scratch, threads) = (Scratch::new(options, 500_000, 3488, "--chromosomes 22")?, options.threads as f64);
    let both = |arguments| [Program::OneThread, Program::Run].map(|program| Job { program, ..Job::run("", arguments) });
    let (genome, chromosome) = (scratch.measure(&both("--order 1"))?, scratch.measure(&both("--chr 1"))?);
    println!("| Stage | One thread: seconds | {threads} threads | Serial part |\n|---|--:|--:|--:|");
    let row = |name: &str, runs: &[Measured], stage: fn(&Measured) -> f64| {
        let [one, all] = [0, 1].map(|run| stage(&runs[run]));
        println!("| {name} | {one:.3} | {all:.3} | {:.3} |", (threads * all - one) / (threads - 1.0));
    };
    row("Loading the genome", &genome, |own| own.timings.load);
    row("Scanning one chromosome", &chromosome, |own| own.timings.scan);
    row("Its results and report", &chromosome, |own| own.timings.finish + own.timings.follow_up + own.timings.report);
    Ok(())
}
