//! The options that say how to use this machine. None of them changes a result.

use std::{io, num::NonZero};

use clap::{Args, value_parser};
use rayon::{ThreadPool, ThreadPoolBuilder};
use shared::isa::Isa;

use crate::failure::Failure;

#[derive(Clone, Debug, Args)]
#[command(next_help_heading = "Running")]
pub struct Machine {
    /// [default: the CPUs that the scheduler or cgroup allows]
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
    /// The vector instructions to use
    #[arg(long, default_value = "auto", value_parser = ["auto", "avx512", "avx2", "portable"])]
    simd: String,
}

impl Machine {
    pub fn isa(&self) -> Result<Isa, Failure> {
        if self.simd == "auto" {
            return Ok(Isa::best());
        }
        let available = Isa::available();
        available.iter().copied().find(|isa| isa.name() == self.simd).ok_or_else(|| {
            let names: Vec<_> = available.iter().map(|isa| isa.name()).collect();
            Failure::Usage(format!("this CPU cannot run --simd {}; it offers {}", self.simd, names.join(", ")))
        })
    }

    pub fn pool(&self) -> Result<ThreadPool, Failure> {
        // The standard library honours CPU affinity and cgroup quotas. Slurm may set neither, and only say what it granted.
        let usable = std::thread::available_parallelism().map_or(1, NonZero::get);
        let granted = ["SLURM_CPUS_PER_TASK", "SLURM_CPUS_ON_NODE"]
            .iter()
            .find_map(|name| std::env::var(name).ok()?.parse::<NonZero<usize>>().ok());
        let threads = self.threads.map_or(granted.map_or(usable, |granted| granted.get().min(usable)), usize::from);
        // A panic has already been printed, and whoever waits for that work reports it.
        let builder = ThreadPoolBuilder::new().num_threads(threads).panic_handler(drop);
        builder.build().map_err(|error| Failure::System(io::Error::other(error)))
    }
}
