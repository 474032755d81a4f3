//! The `mdrscan` program: options, logging, and the wiring between the other crates.

mod analyse;
mod cli;
mod failure;
mod local;
mod logging;
mod progress;
mod synthetic;

use std::{io::Write, process::ExitCode, sync::Arc, time::Duration};

use clap::Parser;
use report::compare::Comparison;

use crate::{
    analyse::Workers,
    cli::{Cli, Command},
    failure::Failure,
};

fn main() -> ExitCode {
    let command = Cli::parse().command;
    logging::start();
    match execute(command) {
        Ok(summary) => {
            // A closed pipe loses only the summary; the results are on disk.
            std::io::stdout().write_all(summary.as_bytes()).ok();
            ExitCode::SUCCESS
        }
        Err(failure) => ExitCode::from(failure.report()),
    }
}

/// Returns the text for standard output.
fn execute(command: Command) -> Result<String, Failure> {
    let runtime =
        tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build().map_err(Failure::System)?;
    let _context = runtime.enter();
    failure::exit_on_signals().map_err(Failure::System)?;
    match command {
        Command::Run(options) => analyse::analyse(&runtime, &options, Workers::Local),
        Command::Coordinator { options, listen, advertise } => {
            analyse::analyse(&runtime, &options, Workers::Remote { listen, advertise })
        }
        Command::Worker { access, wait, machine } => {
            let (isa, pool, host) = (machine.isa()?, Arc::new(machine.pool()?), gethostname::gethostname());
            runtime.block_on(worker::remote::work(
                &access,
                &host.to_string_lossy(),
                Duration::from_secs(wait),
                isa,
                pool,
            ))?;
            Ok(String::new())
        }
        Command::Simulate(options) => synthetic::simulate(&options),
        Command::Power(options) => synthetic::power(&options),
        Command::Compare { runs, by, level, out } => {
            if by == report::compare::OPTIMAL && level.is_some() {
                return Err(Failure::Usage("--level applies to a p-value, not to --by optimal".into()));
            }
            let comparison = Comparison::new(&runs, &by, level.unwrap_or(report::summary::LEVEL))?;
            out.map_or(Ok(()), |path| comparison.write(&path))?;
            Ok(comparison.summary())
        }
    }
}
