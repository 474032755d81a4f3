//! A scan's progress, with its rate and the time left.

use std::{
    collections::VecDeque,
    convert::Infallible,
    time::{Duration, Instant},
};

use coordinator::dispatcher::{Dispatcher, Progress};
use indicatif::HumanDuration;
use methods::prepare::PreparedJob;
use report::text::{count, number};
use shared::stage::LINE_EVERY;
use tracing::info;

use crate::resources::Observer;

const TICK: Duration = Duration::from_millis(200);
/// The rate is that of this last stretch, so that it follows workers coming and going.
const WINDOW: Duration = Duration::from_secs(30);

/// The work that had been done at one moment, in models.
#[derive(Clone, Copy)]
struct Sample {
    time: Instant,
    work: f64,
}

/// The progress at one moment.
struct Measurement {
    progress: Progress,
    models_per_second: f64,
}

impl Measurement {
    fn share(&self) -> f64 {
        let Progress { done, total, .. } = self.progress;
        if done.shards == total.shards { 1.0 } else { (done.work / total.work.max(1.0)).min(1.0) }
    }

    fn time_left(&self) -> Option<Duration> {
        Duration::try_from_secs_f64(self.progress.total.work * (1.0 - self.share()) / self.models_per_second).ok()
    }

    fn pace(&self) -> String {
        let millions = number(self.models_per_second / 1e6, 3);
        match self.time_left() {
            _ if self.progress.workers == 0 => "waiting for workers".into(),
            Some(left) => format!("{millions} million models a second, {} left", HumanDuration(left)),
            None => "no rate yet".into(),
        }
    }
}

pub struct ProgressLog<'a> {
    dispatcher: &'a Dispatcher,
    jobs: &'a [PreparedJob],
    history: VecDeque<Sample>,
}

impl<'a> ProgressLog<'a> {
    pub fn new(dispatcher: &'a Dispatcher, jobs: &'a [PreparedJob]) -> Self {
        let first = Sample { time: Instant::now(), work: dispatcher.progress().done.work };
        Self { dispatcher, jobs, history: VecDeque::from([first]) }
    }

    fn measure(&mut self) -> Measurement {
        let progress = self.dispatcher.progress();
        let now = Sample { time: Instant::now(), work: progress.done.work };
        let history = &mut self.history;
        // The time before the first result, in which workers were awaited, does not count against the rate.
        while history.len() > 1 && (now.time - history[0].time > WINDOW || history[1].work == history[0].work) {
            history.pop_front();
        }
        let models_per_second = (now.work - history[0].work) / (now.time - history[0].time).as_secs_f64();
        history.push_back(now);
        Measurement { progress, models_per_second }
    }

    pub fn log(&mut self) {
        let now = self.measure();
        self.log_measurement(&now);
    }

    fn log_measurement(&self, now: &Measurement) {
        let Progress { done, total, workers, best } = now.progress;
        let best_model = best.map(|(best, job)| self.jobs[job].study.name_of(best.model));
        let best_score = best.map(|(best, _)| best.score);
        let leader = match (&best_model, best_score) {
            (Some(name), Some(score)) => format!("; best so far {name} ({})", number(score, 4)),
            _ => String::new(),
        };
        info!(
            event = "progress",
            share = now.share(),
            shards_done = done.shards,
            shards = total.shards,
            models_per_second = now.models_per_second.round(),
            seconds_left = now.time_left().map(|left| left.as_secs()),
            workers,
            best_model,
            best_score,
            "scanned {:.1}% ({} of {} shards), {}{leader}",
            100.0 * now.share(),
            count(done.shards),
            count(total.shards),
            now.pace()
        );
    }

    /// Tells the observer of the progress, or else logs it every few seconds, until this future is dropped.
    pub async fn keep_up(&mut self, observer: Option<&dyn Observer>) -> Infallible {
        let mut last_line = Instant::now();
        loop {
            tokio::time::sleep(TICK).await;
            shared::caller::stop_if_requested();
            let now = self.measure();
            let is_shown = observer.is_some_and(|observer| observer.show_progress(now.share(), &now.pace()));
            if !is_shown && last_line.elapsed() >= LINE_EVERY {
                last_line = Instant::now();
                self.log_measurement(&now);
            }
        }
    }
}
