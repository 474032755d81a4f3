//! The options that say how to use this machine. None of them changes a result.

use std::num::NonZero;

use clap::{Args, value_parser};
use rayon::ThreadPool;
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

#[derive(Clone, Debug, Args)]
pub struct Ceiling {
    /// The most memory to use, as in 500M or 4G; a bare number is in M. Genotypes that do not fit stay on disk
    #[arg(long, value_name = "SIZE", value_parser = bytes)]
    pub memory: Option<usize>,
}

/// `M` and `Mi` are 2^20, as in Slurm, and `MB` is 10^6.
fn bytes(text: &str) -> Result<usize, &'static str> {
    let text = text.to_lowercase();
    let (number, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
    let power = ["k", "m", "g", "t"].iter().position(|own| unit.starts_with(own) || unit.is_empty() && *own == "m");
    let base = match unit.get(1..).unwrap_or_default() {
        "" | "i" | "ib" => Some(1024f64),
        "b" => Some(1000.0),
        _ => None,
    };
    let bytes = number
        .trim()
        .parse::<f64>()
        .ok()
        .zip(base.zip(power))
        .map(|(own, (base, power))| own * base.powi(power as i32 + 1));
    bytes
        .filter(|bytes| (1.0..1e17).contains(bytes))
        .map(|bytes| bytes as usize)
        .ok_or("it must be a size, as in 500M or 4G")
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
        worker::pool::new(threads).map_err(Failure::System)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_are_read_as_schedulers_write_them() {
        let sizes = ["500", "500M", "500 MiB", "1.5Gi", "2GB"].map(bytes);
        assert_eq!(sizes, [500 << 20, 500 << 20, 500 << 20, 3 << 29, 2_000_000_000].map(Ok));
        assert!(["", "G", "0", "-1G", "4X", "4Gx", "4\u{e9}"].iter().all(|text| bytes(text).is_err()));
    }
}
