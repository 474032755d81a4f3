//! The `mdrscan` program. It turns options into calls of the library, and what those return into text.

mod allocator;
mod cli;
mod commands;
mod logging;
mod power_output;
mod reply;
mod signals;
mod status;
mod synthetic;

use std::{
    io::{self, Write},
    process::ExitCode,
};

use clap::Parser;
use mdrscan::Error;

use crate::{cli::Cli, reply::Reply};

fn main() -> ExitCode {
    let Cli { command, log_format } = Cli::parse();
    allocator::restart_if_limited(&command);
    logging::start(log_format);
    match commands::execute(command).and_then(print) {
        Ok(status) => ExitCode::from(status),
        Err(error) => ExitCode::from(logging::log_error(&error)),
    }
}

/// Returns the exit status.
fn print(reply: Reply) -> Result<u8, Error> {
    let mut output = io::stdout();
    match output.write_all(reply.text.as_bytes()).and_then(|()| output.flush()) {
        // A reader that closes its pipe, as `head` does, has had all that it wants.
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Error::System(io::Error::other(format!("cannot write to standard output: {error}"))))
        }
        _ => Ok(reply.exit_status),
    }
}
