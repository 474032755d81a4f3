//! Keeps the C library's allocator from holding on to freed memory under `--memory`.

use std::{env, os::unix::process::CommandExt, process};

use crate::program::cli::Command;

/// glibc gives a block of this size or more straight back to the system. Left to itself it raises that size, and the
/// gaps between its blocks then grow to several times the memory in use. It reads this only when a program starts.
const THRESHOLD: (&str, &str) = ("MALLOC_MMAP_THRESHOLD_", "65536");

/// Starts the program afresh in the same process, if the command has a ceiling. Where that fails, this one goes on.
pub fn restart_if_limited(command: &Command) {
    let ceiling = match command {
        Command::Run { analysis, .. } | Command::Coordinator { analysis, .. } => analysis.resources.memory,
        Command::Worker { resources, .. } | Command::Merge { resources, .. } | Command::Report { resources, .. } => {
            resources.memory
        }
        _ => None,
    };
    let (name, bytes) = THRESHOLD;
    if cfg!(target_env = "gnu")
        && ceiling.is_some()
        && env::var_os(name).is_none()
        && let Ok(program) = env::current_exe()
    {
        // Where Python runs the program, it finds its virtual environment by the first argument.
        let mut arguments = env::args_os();
        let Some(first) = arguments.next() else { return };
        let _failure = process::Command::new(program).arg0(first).args(arguments).env(name, bytes).exec();
    }
}
