//! Carries out each command, and words its reply.

use std::{path::Path, sync::Arc, time::Duration};

use crate::{Error, Estimate, Findings, Input, Part, Resources, Specification, Status, TraitResults, Traits};
use clap::CommandFactory;
use indicatif::{DecimalBytes, HumanDuration};
use report::{
    compare::{self, Comparison},
    names,
    text::{count, number},
    traits::TraitsRecord,
};

use crate::program::{
    cli::{Analysis, Cli, Command, CompareOptions},
    log::Log,
    reply::{Reply, shown},
    signals::Signals,
    status, synthetic,
};

pub fn execute(command: Command, log: Arc<Log>) -> Result<Reply, Error> {
    let observed = |resources| Resources { observer: Some(log.clone()), ..resources };
    let signals = Signals::new().map_err(Error::System)?;
    // A worker takes its leave before it ends.
    if !matches!(command, Command::Worker { .. }) {
        signals.exit_at_stop().map_err(Error::System)?;
    }
    if let Some(reply) = of_many_traits(&command, observed)? {
        return Ok(reply);
    }
    let text = match command {
        Command::Run { analysis, part } if analysis.dry_run => dry_run(&analysis, &analysis.specification, part)?,
        Command::Coordinator { analysis, .. } if analysis.dry_run => dry_run(&analysis, &analysis.specification, None)?,
        Command::Run { analysis: Analysis { genotypes, specification, output, resources, .. }, part } => {
            let input = Input::files(&genotypes)?;
            let resources = observed(resources);
            if let Some(part) = part {
                crate::scan_part(&input, &specification, &output, &resources, part)?;
                part_done(part, &output.out)
            } else {
                results(&crate::scan(&input, &specification, Some(&output), &resources)?, &output.out)
            }
        }
        Command::Coordinator { analysis: Analysis { genotypes, specification, output, resources, .. }, network } => {
            let input = Input::files(&genotypes)?;
            results(&crate::coordinate(&input, &specification, &output, &observed(resources), &network)?, &output.out)
        }
        Command::Worker { options, resources } => {
            crate::work(&options, &resources, signals.stop().map_err(Error::System)?)?;
            String::new()
        }
        Command::Keys { advertise, out } => {
            let files = crate::write_keys(&advertise, &out)?;
            let [coordinator, workers] = [&files.coordinator, &files.workers].map(|path| shown(path));
            format!("Give the coordinator --keys {coordinator}, and each worker --access {workers}.\n")
        }
        Command::Merge { run, resources } => match crate::merge(&run, &observed(resources))? {
            Some(findings) => results(&findings, &run),
            None => status::text(&Status::read(&run)?, &run),
        },
        Command::Report { run, resources } => {
            let findings = crate::rewrite_report(&run, &observed(resources))?;
            format!("{}Report: {}\n", crate::summary(&findings), shown(&run.join(names::PAGE)))
        }
        Command::Apply { run, options, genotypes, machine } => {
            let replication = crate::apply(&run, &Input::files(&genotypes)?, &options, &machine)?;
            let table = options.out.unwrap_or_default().join(names::MODELS);
            format!("{}All applied models: {}\n", report::applied::summary(&replication), shown(&table))
        }
        Command::Status { run, json } => return status::of_run(&run, json),
        Command::Simulate(options) => synthetic::simulate(&options)?,
        Command::Power(options) => synthetic::power(&options)?,
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "mdrscan", &mut script);
            String::from_utf8_lossy(&script).into()
        }
        Command::Compare(options) => compare(&options)?,
    };
    Ok(Reply { text, exit_status: 0 })
}

/// Carries out a command if it concerns many traits.
fn of_many_traits(command: &Command, observed: impl Fn(Resources) -> Resources) -> Result<Option<Reply>, Error> {
    let text = match command {
        Command::Run { analysis, .. } | Command::Coordinator { analysis, .. } => {
            let Analysis { genotypes, specification, output, resources, .. } = analysis;
            let Some(traits) = Traits::of(&Input::files(genotypes)?, specification)? else { return Ok(None) };
            let resources = observed(resources.clone());
            match command {
                _ if analysis.dry_run => {
                    let first = traits.specification_of(&traits.names()[0]);
                    let part = if let Command::Run { part, .. } = command { *part } else { None };
                    format!(
                        "For the first of {} traits, which are scanned in turn:\n{}",
                        traits.names().len(),
                        dry_run(analysis, &first, part)?
                    )
                }
                Command::Coordinator { network, .. } => {
                    trait_results(&traits.coordinate(output, &resources, network)?, &output.out)
                }
                Command::Run { part: Some(part), .. } => {
                    traits.scan_part(output, &resources, *part)?;
                    part_done(*part, &output.out)
                }
                _ => trait_results(&traits.scan(output, &resources)?, &output.out),
            }
        }
        Command::Merge { run, resources } if TraitsRecord::read(run).is_some() => {
            trait_results(&Traits::merge(run, &observed(resources.clone()))?, run)
        }
        Command::Report { run, resources } if TraitsRecord::read(run).is_some() => {
            trait_results(&Traits::rewrite_report(run, &observed(resources.clone()))?, run)
        }
        Command::Status { run, json } if let Some(record) = TraitsRecord::read(run) => {
            return status::of_traits(&record, run, *json).map(Some);
        }
        _ => return Ok(None),
    };
    Ok(Some(Reply { text, exit_status: 0 }))
}

fn trait_results(results: &TraitResults, directory: &Path) -> String {
    let [table, page] = [names::TRAITS, names::PAGE].map(|name| shown(&directory.join(name)));
    format!("{}The best models of all traits: {table}\nReport: {page}\n", results.summary())
}

fn part_done(part: Part, directory: &Path) -> String {
    format!("Part {part} is done. When all are, run: mdrscan merge {}\n", shown(directory))
}

fn results(findings: &Findings, directory: &Path) -> String {
    let mut text = crate::summary(findings);
    if findings.interaction_list().is_some() {
        text += &format!("Pairs by interaction: {}\n", shown(&directory.join(names::INTERACTIONS)));
    }
    if !findings.job.method.is_interaction() {
        text += &format!("All reported models: {}\n", shown(&directory.join(names::MODELS)));
    }
    text + &format!("Report: {}\n", shown(&directory.join(names::PAGE)))
}

fn dry_run(analysis: &Analysis, specification: &Specification, part: Option<Part>) -> Result<String, Error> {
    let input = Input::files(&analysis.genotypes)?;
    let estimate = crate::estimate(&input, specification, &analysis.resources, part)?;
    let Estimate { models, shards, run_bytes, coordinator_bytes, worker_bytes, thread_seconds, threads, .. } = estimate;
    let size = |bytes: usize| DecimalBytes(bytes as u64);
    let memory = match part {
        Some(part) => format!("{} for part {part}", size(run_bytes)),
        None => format!(
            "{} for run; {} for a coordinator and up to {} for each worker",
            size(run_bytes),
            size(coordinator_bytes),
            size(worker_bytes)
        ),
    };
    let time = |seconds: f64| match seconds {
        ..90.0 => format!("{} s", number(seconds, 2)),
        _ => HumanDuration(Duration::from_secs(seconds as u64)).to_string(),
    };
    Ok(format!(
        "Models: {}\nShards: {}\nMemory: about {memory}\n\
         Time:   about {} on {threads} threads here, with {} of loading and {} of finishing\n\
         Scan:   about {} on one thread\n",
        count(models),
        count(shards),
        time(estimate.seconds()),
        time(estimate.load_seconds),
        time(estimate.finish_seconds),
        time(thread_seconds)
    ))
}

fn compare(options: &CompareOptions) -> Result<String, Error> {
    if options.by == compare::OPTIMAL && options.level.is_some() {
        return Err(Error::options("--level applies to a p-value, not to --by optimal"));
    }
    let comparison = Comparison::new(&options.runs, &options.by, options.level.unwrap_or(findings::LEVEL))?;
    if let Some(path) = &options.out {
        comparison.write(path)?;
    }
    Ok(comparison.summary())
}
