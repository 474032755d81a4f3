//! The `mdrscan` program. It turns options into calls of the library, and what those return into text.
//!
//! It is part of this crate so that the Python module can hold it too, and share its options and its log.

mod allocator;
mod cli;
mod commands;
pub mod log;
mod power_output;
mod reply;
mod signals;
mod status;
mod synthetic;
mod terminal;

use std::{
    ffi::OsString,
    io::{self, Write},
};

use clap::Parser;

use self::{cli::Cli, log::Log, reply::Reply, terminal::Terminal};
pub use self::{cli::SimulateOptions, synthetic::simulate};
use crate::Error;

/// Runs a command line, which starts with the program's name. Returns the exit status.
pub fn main(arguments: impl IntoIterator<Item = OsString>) -> u8 {
    let Cli { command, log_format } = Cli::parse_from(arguments);
    allocator::restart_if_limited(&command);
    let log = Log::new(log_format, Terminal::new(log_format));
    tracing::dispatcher::set_global_default(log.dispatch()).expect("a process runs one command");
    commands::execute(command, log).and_then(print).unwrap_or_else(|error| log::log_error(&error))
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
