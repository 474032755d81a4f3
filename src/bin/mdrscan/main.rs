//! The `mdrscan` program. It turns options into calls of the library, and what those return into text.

mod cli;
mod commands;
mod logging;
mod power_output;
mod signals;
mod synthetic;

use std::{io::Write, process::ExitCode};

use clap::Parser;

use crate::cli::Cli;

fn main() -> ExitCode {
    let Cli { command, log_format } = Cli::parse();
    logging::start(log_format);
    match commands::execute(command) {
        Ok(reply) => {
            // A closed pipe loses only the summary, as the results are on disk.
            std::io::stdout().write_all(reply.text.as_bytes()).ok();
            ExitCode::from(reply.exit_status)
        }
        Err(error) => ExitCode::from(logging::log_error(&error)),
    }
}
