//! Runs and times the programs, in a scratch directory that holds a cohort as `data.*`.

use std::{
    fs,
    process::{Child, Command, Stdio},
    time::Instant,
};

use report::{Manifest, Timings};
use tempfile::TempDir;

use crate::{Options, Result};

const MDRSCAN: &str = env!("CARGO_BIN_EXE_mdrscan");
pub const COX: &str = "--pheno data.pheno.tsv --time years --event died --covar-name age,sex";

#[derive(Clone, Copy, PartialEq)]
pub enum Program {
    Other(&'static str),
    Run,
    OneThread,
    /// A coordinator, and a worker process for each thread.
    Cluster,
    /// A part for each thread, side by side, and then the merge.
    Parts,
}

pub struct Job {
    pub name: String,
    pub program: Program,
    pub arguments: String,
}

#[derive(Clone, Default)]
pub struct Measured {
    pub seconds: f64,
    /// The peak memory of the largest process.
    pub megabytes: f64,
    /// This and `models` come from `run.json`. PLINK has neither.
    pub timings: Timings,
    pub models: u64,
}

pub struct Scratch<'a> {
    directory: TempDir,
    options: &'a Options,
}

impl Job {
    /// `mdrscan run` on the cohort.
    pub fn run(name: &str, arguments: &str) -> Self {
        Self { name: name.into(), program: Program::Run, arguments: format!("--bfile data {arguments}") }
    }
}

impl<'a> Scratch<'a> {
    /// Prints the command that makes the cohort. Unless `more` has a model, nothing is planted, which would raise the
    /// cutoffs and make screening easier.
    pub fn new(options: &'a Options, variants: u32, samples: u32, more: &str) -> Result<Self> {
        let scratch = Self { directory: tempfile::tempdir()?, options };
        let model = if more.contains("--model") { "" } else { "--model null " };
        let design = format!("--variants {variants} --samples {samples} {model}{more}");
        println!("\nmdrscan simulate {design}\n");
        let common = format!("--trait case-control,survival,quantitative --seed {}", options.seed.unwrap_or(1));
        scratch.finish(MDRSCAN, &format!("simulate --out data {design} {common} --covariates age,sex --gamma 0.5"))?;
        let twelve = "--covariates age,sex,pc1,pc2,pc3,pc4,pc5,pc6,pc7,pc8,pc9,pc10 --gamma 0.2";
        scratch.finish(
            MDRSCAN,
            &format!("simulate --out twelve --variants 2 --samples {samples} --model null {common} {twelve}"),
        )?;
        Ok(scratch)
    }

    /// Starts a program under GNU time, which appends its peak memory to `peaks`.
    fn start(&self, program: &str, arguments: &str) -> Result<Child> {
        let mut command = Command::new("time");
        let log = fs::File::create(self.directory.path().join("log"))?;
        command.args(["-f", "%M", "-a", "-o", "peaks", program]).args(arguments.split_whitespace());
        Ok(command.current_dir(&self.directory).stdout(Stdio::null()).stderr(log).spawn()?)
    }

    fn wait_for(&self, children: Vec<Result<Child>>) -> Result<()> {
        for child in children {
            if !child?.wait()?.success() {
                return Err(fs::read_to_string(self.directory.path().join("log"))?.into());
            }
        }
        Ok(())
    }

    pub fn finish(&self, program: &str, arguments: &str) -> Result<()> {
        self.wait_for(vec![self.start(program, arguments)])
    }

    fn once(&self, job: &Job) -> Result<Measured> {
        let [out, peaks] = ["out", "peaks"].map(|name| self.directory.path().join(name));
        let threads = self.options.threads;
        fs::remove_dir_all(&out).ok();
        fs::write(&peaks, "")?;
        let common = format!("{} --out out", job.arguments);
        let started = Instant::now();
        match job.program {
            Program::Other(program) => self.finish(program, &format!("{common} --threads {threads}"))?,
            Program::Run => self.finish(MDRSCAN, &format!("run {common} --threads {threads}"))?,
            Program::OneThread => self.finish(MDRSCAN, &format!("run {common} --threads 1"))?,
            Program::Cluster => {
                let coordinator =
                    self.start(MDRSCAN, &format!("coordinator {common} --threads {threads} --listen 127.0.0.1:0"));
                let workers =
                    (0..threads).map(|_| self.start(MDRSCAN, "worker --access out/access.json --threads 1 --wait 60"));
                self.wait_for([coordinator].into_iter().chain(workers).collect())?;
            }
            Program::Parts => {
                let part = |part| self.start(MDRSCAN, &format!("run {common} --threads 1 --part {part}/{threads}"));
                self.wait_for((1..=threads).map(part).collect())?;
                self.finish(MDRSCAN, &format!("merge out --threads {threads}"))?;
            }
        }
        let seconds = started.elapsed().as_secs_f64();
        let kibibytes = fs::read_to_string(peaks)?.lines().filter_map(|line| line.parse().ok()).fold(0.0, f64::max);
        let recorded = Manifest::read(&out).ok().and_then(|manifest| manifest.timings.zip(manifest.models_scanned));
        let (timings, models) = recorded.unwrap_or_default();
        Ok(Measured { seconds, megabytes: kibibytes * 1024e-6, timings, models })
    }

    /// Returns each job's round of median time. Of two middle rounds, it takes the slower.
    pub fn measure(&self, jobs: &[Job]) -> Result<Vec<Measured>> {
        let mut rounds = vec![Vec::<Measured>::new(); jobs.len()];
        for _ in 0..self.options.rounds.max(1) {
            for (job, measurements) in jobs.iter().zip(&mut rounds) {
                if measurements.iter().map(|round| round.seconds).sum::<f64>() <= self.options.enough {
                    measurements.push(self.once(job).map_err(|error| format!("{} failed: {error}", job.name))?);
                }
            }
        }
        for measurements in &mut rounds {
            measurements.sort_by(|a, b| a.seconds.total_cmp(&b.seconds));
        }
        Ok(rounds.iter().map(|measurements| measurements[measurements.len() / 2].clone()).collect())
    }
}
