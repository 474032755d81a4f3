//! One analysis from files to tables. `run` and `coordinator` differ only in where the workers are.

use std::{path::Path, sync::Arc, time::Instant};

use coordinator::{
    finish::finish,
    hub::Hub,
    plan::Plan,
    prepare::{Prepared, prepare},
    server::Server,
};
use formats::Cohort;
use proto::access::{self, Access};
use report::{
    Identity, Manifest, Report, RunDirectory, Timings,
    text::{count, number, printable},
};
use tokio::{net::TcpListener, runtime::Runtime};
use tracing::info;

use crate::{cli::Options, failure::Failure, local::Local, logging, progress};

pub enum Workers {
    Local,
    Remote { listen: String, advertise: Option<String> },
}

/// The directory of a finished job whose access file is out of the way. Loading may take a while, and meanwhile the
/// new job's workers must not be told that it is over. If the new job is refused, the file comes back.
struct Hidden<'a>(Option<&'a Path>);

impl<'a> Hidden<'a> {
    fn new(directory: &'a Path) -> Self {
        let file = directory.join(access::FILE_NAME);
        let is_finished = matches!(Access::read(&file), Ok(Some(Access::Finished)));
        Self((is_finished && std::fs::remove_file(file).is_ok()).then_some(directory))
    }
}

impl Drop for Hidden<'_> {
    fn drop(&mut self) {
        self.0.map(|directory| Access::Finished.write(directory));
    }
}

/// Returns the summary.
pub fn analyse(runtime: &Runtime, options: &Options, workers: Workers) -> Result<String, Failure> {
    let started = Instant::now();
    let (isa, pool) = (options.machine.isa()?, Arc::new(options.machine.pool()?));
    info!("mdrscan {}, with {} threads and {} vectors", proto::VERSION, pool.current_num_threads(), isa.name());
    let remote = match workers {
        Workers::Local => None,
        Workers::Remote { listen, advertise } => {
            let unusable = |error| {
                Failure::Usage(format!(
                    "cannot listen on {listen}: {error}; --listen takes HOST:PORT, with port 0 for any"
                ))
            };
            let listener = runtime.block_on(TcpListener::bind(&listen)).map_err(unusable)?;
            Some((listener, advertise))
        }
    };

    let mut hidden = remote.as_ref().map(|_| Hidden::new(&options.out));
    let cohort = Cohort::read(&options.request()?)?;
    let settings = options.settings(cohort.kind())?;
    let mut study = pool.install(|| cohort.into_study(options.folds(&settings), &options.selection()))?;
    let Prepared { job, analysis, genotypes } = pool.install(|| prepare(isa, &mut study, &settings))?;
    let mut manifest = Manifest::new(Identity::new(options.identity(&settings), &study), &study, &job);
    let directory = RunDirectory::claim(&options.out, &manifest, &study, options.overwrite)?;
    hidden.iter_mut().for_each(|hidden| hidden.0 = None);
    logging::copy_to(directory.log()?);

    let (loaded, plan, job) = (Instant::now(), Plan::new(&job, options.folds_per_shard()), Arc::new(job));
    info!(
        "scanning {} models with {}, in {} shards",
        count(job.space.models() as u64),
        job.method.name,
        count(plan.shards())
    );
    let hub = Hub::new(job.clone(), genotypes, plan);
    let server =
        remote.map(|(listener, advertise)| Server::start(hub.clone(), listener, advertise.as_deref(), &options.out));
    let server = server.transpose().map_err(Failure::System)?;
    let scan = async {
        if server.is_none() {
            worker::pull::work(Local(hub.clone()), job.clone(), isa, pool.clone()).await?;
        }
        Ok::<_, Failure>(hub.result().await)
    };
    let merged = runtime.block_on(async {
        tokio::select! {
            merged = scan => merged,
            never = progress::report(&hub) => match never {},
        }
    })?;
    let scanned = Instant::now();
    let share = number(100.0 * merged.scored as f64 / merged.scanned as f64, 2);
    info!(
        "scanned in {} s, with {share}% of the scores worked out exactly",
        number((scanned - loaded).as_secs_f64(), 3)
    );

    let findings = pool.install(|| finish(&job, &analysis, hub.genotypes(), &merged));
    let [load, scan, finish] =
        [loaded - started, scanned - loaded, scanned.elapsed()].map(|time| time.as_micros() as f64 / 1e6);
    (manifest.models_scanned, manifest.ncp, manifest.timings) =
        (Some(findings.models_scanned), findings.ncp, Some(Timings { load, scan, finish }));
    let report = Report { study: &study, job: &job, findings: &findings };
    let models = directory.complete(&manifest, report)?;
    info!("wrote {} models to {}", count(findings.models.len() as u64), models.display());
    if let Some(server) = server {
        runtime.block_on(server.finish()).map_err(Failure::System)?;
    }
    Ok(format!("{}All reported models: {}\n", report::summary::of(report), printable(&models.display().to_string())))
}
