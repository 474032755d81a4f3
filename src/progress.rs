//! Progress with its rate and the time left: a bar on a terminal, and otherwise a line every few seconds.

use std::{
    collections::VecDeque,
    convert::Infallible,
    io::IsTerminal,
    time::{Duration, Instant},
};

use coordinator::hub::Hub;
use indicatif::{HumanDuration, ProgressBar, ProgressStyle};
use report::text::{count, number};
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

/// Reports until it is dropped.
pub async fn report(hub: &Hub) -> Infallible {
    let total = hub.job().space.models() as u64;
    let bar = std::io::stderr().is_terminal().then(|| {
        let style = ProgressStyle::with_template("{bar:20} {wide_msg}").expect("the template is valid");
        Bar(ProgressBar::new(total).with_style(style))
    });
    logging::make_way_for(bar.as_ref().map(|bar| bar.0.clone()));
    let (mut history, mut last_line) = (VecDeque::from([(Instant::now(), 0)]), Instant::now());
    loop {
        tokio::time::sleep(TICK).await;
        let (now, progress) = (Instant::now(), hub.progress());
        while history.len() > 1 && (now - history[0].0 > WINDOW || history[1].1 == 0) {
            history.pop_front();
        }
        let rate = (progress.models - history[0].1) as f64 / (now - history[0].0).as_secs_f64();
        history.push_back((now, progress.models));
        let pace = match Duration::try_from_secs_f64(total.saturating_sub(progress.models) as f64 / rate) {
            _ if progress.threads == 0 => "waiting for workers".into(),
            Ok(left) => format!("{} million a second, {} left", number(rate / 1e6, 3), HumanDuration(left)),
            Err(_) => "no rate yet".into(),
        };
        let percent = 100.0 * progress.models as f64 / total as f64;
        if let Some(Bar(bar)) = &bar {
            bar.set_position(progress.models);
            bar.set_message(format!("{percent:.1}% of the models, {pace}"));
        } else if now - last_line >= LINE_EVERY {
            last_line = now;
            info!(
                "scanned {percent:.1}% of {} models ({} of {} shards), {pace}",
                count(total),
                progress.shards_done,
                progress.shards
            );
        }
    }
}
