//! Progress with its rate and the time left: a bar on a terminal, and otherwise a line every few seconds.

use std::{
    collections::VecDeque,
    convert::Infallible,
    io::IsTerminal,
    time::{Duration, Instant},
};

use coordinator::hub::{Hub, Progress};
use indicatif::{HumanDuration, ProgressBar, ProgressStyle};
use report::text::{count, number};
use shared::study::Study;
use tracing::info;

use crate::logging;

const TICK: Duration = Duration::from_millis(200);
const LINE_EVERY: Duration = Duration::from_secs(5);
/// The rate is that of this last stretch, so that it follows workers coming and going.
const WINDOW: Duration = Duration::from_secs(30);

struct Bar(ProgressBar);

impl Drop for Bar {
    fn drop(&mut self) {
        logging::make_way_for(None);
        self.0.finish_and_clear();
    }
}

pub struct Reporter<'a> {
    hub: &'a Hub,
    studies: &'a [Study],
    /// The work done at recent times.
    history: VecDeque<(Instant, f64)>,
}

impl<'a> Reporter<'a> {
    pub fn new(hub: &'a Hub, studies: &'a [Study]) -> Self {
        Self { hub, studies, history: VecDeque::from([(Instant::now(), hub.progress().done.work)]) }
    }

    /// The progress now, and the rate in models a second.
    fn measure(&mut self) -> (Progress, f64) {
        let (now, progress, history) = (Instant::now(), self.hub.progress(), &mut self.history);
        while history.len() > 1 && (now - history[0].0 > WINDOW || history[1].1 == history[0].1) {
            history.pop_front();
        }
        let rate = (progress.done.work - history[0].1) / (now - history[0].0).as_secs_f64();
        history.push_back((now, progress.done.work));
        (progress, rate)
    }

    pub fn log(&mut self) {
        let (progress, rate) = self.measure();
        let Progress { done, total, workers, best } = progress;
        let best_model = best.map(|(best, job)| self.studies[job].name_of(best.model));
        let leader = best_model
            .as_ref()
            .zip(best)
            .map(|(name, (best, _))| format!("; best so far {name} ({})", number(best.score, 4)));
        info!(
            event = "progress",
            share = share(progress),
            shards_done = done.shards,
            shards = total.shards,
            models_per_second = rate.round(),
            seconds_left = left(progress, rate).map(|left| left.as_secs()),
            workers,
            best_model,
            best_score = best.map(|(best, _)| best.score),
            "scanned {:.1}% ({} of {} shards), {}{}",
            100.0 * share(progress),
            count(done.shards),
            count(total.shards),
            pace(progress, rate),
            leader.unwrap_or_default()
        );
    }

    /// Reports until it is dropped.
    pub async fn report(&mut self) -> Infallible {
        let bar = (std::io::stderr().is_terminal() && logging::is_text()).then(|| {
            let style = ProgressStyle::with_template("{bar:20} {wide_msg}").expect("the template is valid");
            Bar(ProgressBar::new(1000).with_style(style))
        });
        logging::make_way_for(bar.as_ref().map(|bar| bar.0.clone()));
        let mut last_line = Instant::now();
        loop {
            tokio::time::sleep(TICK).await;
            if bar.is_none() && last_line.elapsed() >= LINE_EVERY {
                last_line = Instant::now();
                self.log();
                continue;
            }
            let (progress, rate) = self.measure();
            if let Some(Bar(bar)) = &bar {
                bar.set_position((1000.0 * share(progress)) as u64);
                bar.set_message(format!("{:.1}%, {}", 100.0 * share(progress), pace(progress, rate)));
            }
        }
    }
}

fn share(Progress { done, total, .. }: Progress) -> f64 {
    if done.shards == total.shards { 1.0 } else { (done.work / total.work.max(1.0)).min(1.0) }
}

fn left(progress: Progress, rate: f64) -> Option<Duration> {
    Duration::try_from_secs_f64(progress.total.work * (1.0 - share(progress)) / rate).ok()
}

fn pace(progress: Progress, rate: f64) -> String {
    match left(progress, rate) {
        _ if progress.workers == 0 => "waiting for workers".into(),
        Some(left) => format!("{} million models a second, {} left", number(rate / 1e6, 3), HumanDuration(left)),
        None => "no rate yet".into(),
    }
}
