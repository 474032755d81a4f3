//! Carries out each command, and words its reply.

use std::{path::Path, sync::Arc, time::Duration};

use clap::CommandFactory;
use indicatif::{DecimalBytes, HumanDuration};
use mdrscan::{Error, ErrorKind, Estimate, Findings, Input, Part, Resources, Status};
use report::{
    compare::{self, Comparison},
    names,
    text::{count, number, printable},
};
use serde_json::json;

use crate::{
    cli::{Analysis, Cli, Command, CompareOptions},
    logging::{self, Terminal},
    signals::Signals,
    synthetic,
};

pub struct Reply {
    /// For standard output.
    pub text: String,
    pub exit_status: u8,
}

pub fn execute(command: Command) -> Result<Reply, Error> {
    let signals = Signals::new().map_err(Error::System)?;
    // A worker takes its leave before it ends.
    if !matches!(command, Command::Worker { .. }) {
        signals.exit_at_stop().map_err(Error::System)?;
    }
    let mut exit_status = 0;
    let text = match command {
        Command::Run { analysis, part } if analysis.dry_run => dry_run(&analysis, part)?,
        Command::Coordinator { analysis, .. } if analysis.dry_run => dry_run(&analysis, None)?,
        Command::Run { analysis: Analysis { genotypes, specification, output, resources, .. }, part } => {
            let input = Input::files(&genotypes)?;
            let resources = observed(resources);
            if let Some(part) = part {
                mdrscan::scan_part(&input, &specification, &output, &resources, part)?;
                format!("Part {part} is done. When all are, run: mdrscan merge {}\n", shown(&output.out))
            } else {
                results(&mdrscan::scan(&input, &specification, Some(&output), &resources)?, &output.out)
            }
        }
        Command::Coordinator { analysis: Analysis { genotypes, specification, output, resources, .. }, network } => {
            let input = Input::files(&genotypes)?;
            results(&mdrscan::coordinate(&input, &specification, &output, &observed(resources), &network)?, &output.out)
        }
        Command::Worker { options, resources } => {
            mdrscan::work(&options, &resources, signals.stop().map_err(Error::System)?)?;
            String::new()
        }
        Command::Keys { advertise, out } => {
            let files = mdrscan::write_keys(&advertise, &out)?;
            let [coordinator, workers] = [&files.coordinator, &files.workers].map(|path| shown(path));
            format!("Give the coordinator --keys {coordinator}, and each worker --access {workers}.\n")
        }
        Command::Merge { run, resources } => match mdrscan::merge(&run, &observed(resources))? {
            Some(findings) => results(&findings, &run),
            None => status_text(&Status::read(&run)?, &run),
        },
        Command::Report { run, resources } => {
            let findings = mdrscan::rewrite_report(&run, &observed(resources))?;
            format!("{}Report: {}\n", mdrscan::summary(&findings), shown(&run.join(names::PAGE)))
        }
        Command::Apply { run, options, genotypes, machine } => {
            let replication = mdrscan::apply(&run, &Input::files(&genotypes)?, &options, &machine)?;
            let table = options.out.unwrap_or_default().join(names::MODELS);
            format!("{}All applied models: {}\n", report::applied::summary(&replication), shown(&table))
        }
        Command::Status { run, json } => {
            let status = Status::read(&run)?;
            if !status.is_complete {
                exit_status = logging::exit_status(ErrorKind::Incomplete);
            }
            if json { status_json(&status) } else { status_text(&status, &run) }
        }
        Command::Simulate(options) => synthetic::simulate(&options)?,
        Command::Power(options) => synthetic::power(&options)?,
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "mdrscan", &mut script);
            String::from_utf8_lossy(&script).into()
        }
        Command::Compare(options) => compare(&options)?,
    };
    Ok(Reply { text, exit_status })
}

fn observed(resources: Resources) -> Resources {
    Resources { observer: Some(Arc::new(Terminal)), ..resources }
}

fn shown(path: &Path) -> String {
    printable(&path.display().to_string())
}

fn results(findings: &Findings, directory: &Path) -> String {
    let mut text = mdrscan::summary(findings);
    if findings.interaction_list().is_some() {
        text += &format!("Pairs by interaction: {}\n", shown(&directory.join(names::INTERACTIONS)));
    }
    if !findings.job.method.is_interaction() {
        text += &format!("All reported models: {}\n", shown(&directory.join(names::MODELS)));
    }
    text + &format!("Report: {}\n", shown(&directory.join(names::PAGE)))
}

fn dry_run(analysis: &Analysis, part: Option<Part>) -> Result<String, Error> {
    let input = Input::files(&analysis.genotypes)?;
    let estimate = mdrscan::estimate(&input, &analysis.specification, &analysis.resources, part)?;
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

fn status_text(status: &Status, directory: &Path) -> String {
    let name = shown(directory);
    let method = printable(&status.manifest.method);
    if status.is_complete {
        let models = count(status.manifest.models_scanned.unwrap_or(0));
        let permuted = match status.permutations {
            0 => String::new(),
            permutations => format!(" and {} permutations", count(permutations.into())),
        };
        return format!("{name}: complete. {method} scanned {models} models{permuted}.\n");
    }
    let mut text = format!("{name}: incomplete {method} run: {}.\n", status.shortfall());
    if let Some(idle) = status.idle {
        text += &format!("The journal was last written {} ago.\n", HumanDuration(idle));
    }
    text
}

fn status_json(status: &Status) -> String {
    let state = match (status.is_complete, status.is_scanned()) {
        (true, _) => "complete",
        (false, true) => "scanned",
        (false, false) => "incomplete",
    };
    let object = json!({
        "state": state,
        "method": status.manifest.method,
        "permutations": status.permutations,
        "share": status.share(),
        "shards_done": status.done.shards,
        "shards": status.total.shards,
        "parts": status.parts.as_ref().map(|parts| parts.count),
        "missing_parts": status.parts.as_ref().map(|parts| &parts.unfinished),
        "idle_seconds": status.idle.map(|idle| idle.as_secs()),
    });
    format!("{object}\n")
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
