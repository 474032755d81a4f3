//! Writes the example cohort: `cargo run --example cohort -- examples/cohort`.

use std::{io, path::PathBuf};

use simulate::Design;

fn main() -> io::Result<()> {
    let prefix: PathBuf = std::env::args_os().nth(1).ok_or_else(|| io::Error::other("give the files' prefix"))?.into();
    Design { interaction: 1.1, missing: 0.01, resolution: 0.01, ..Design::new(1, 800, 280) }.cohort().write(&prefix)
}
