//! Evaluates a shard's candidates exactly, and keeps its partial result and cutoffs up to date.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use shared::{
    analysis::{Analysis, Unified},
    cells::{Cells, Labels},
    chunk::Calls,
    job::Job,
    model::Model,
    partial::{Cutoffs, Partial},
    regression::{LANES, Precision, Subject},
    stats::rounded,
    top::Scored,
};

/// Enough regressions to keep the lanes busy beside a slow one, and few enough to keep the cutoff fresh.
const WAITING: usize = 6 * LANES;

/// The highest cutoff for the top list that any of a worker's threads has reached.
#[derive(Debug, Default)]
pub struct SharedCutoff(AtomicU64);

pub struct Judge<'a> {
    analysis: &'a Analysis,
    partial: Partial,
    cutoffs: Cutoffs,
    shared: &'a SharedCutoff,
    /// Models that wait for a full batch of regressions.
    waiting: (Vec<Model>, Vec<Subject>),
}

impl<'a> Judge<'a> {
    pub fn new(job: &Job, analysis: &'a Analysis, cutoffs: Cutoffs, shared: &'a SharedCutoff) -> Self {
        Self { analysis, partial: Partial::new(job), cutoffs, shared, waiting: Default::default() }
    }

    /// The cutoffs, after trading with the other threads.
    pub fn cutoffs(&mut self) -> &Cutoffs {
        // Positive doubles are ordered as their bits are.
        let own = self.cutoffs.top.filter(|&top| top > 0.0).map_or(0, f64::to_bits);
        match self.shared.0.load(Relaxed) {
            shared if shared > own => self.cutoffs.top = Some(f64::from_bits(shared)),
            shared if shared < own => _ = self.shared.0.fetch_max(own, Relaxed),
            _ => {}
        }
        &self.cutoffs
    }

    /// Scores a labelled model on a view. `variants` are its calls, in model order.
    pub fn score(&mut self, model: Model, variants: &[Calls], view: usize, cells: &Cells, labels: Labels) {
        self.partial.scored += 1;
        match self.analysis {
            Analysis::Validated(validated) => {
                let Some(point) = validated.point(validated.train(cells, view, labels)) else { return };
                match self.cutoffs.leaders.get_mut(view) {
                    None => self.rank(model, validated.ranking(point)),
                    Some(Some(leader)) if leader.beats(point) => {}
                    Some(leader) => {
                        self.partial.fronts[view].insert(point, model);
                        *leader = leader.filter(|leader| leader.0 > point.0).or(Some(point));
                    }
                }
            }
            Analysis::Unified(unified) => {
                self.waiting.0.push(model);
                self.waiting.1.push(unified.subject(variants, cells, labels));
                if self.waiting.0.len() == WAITING {
                    self.fit_waiting(unified);
                }
            }
        }
    }

    fn fit_waiting(&mut self, unified: &Unified) {
        let (models, subjects) = std::mem::take(&mut self.waiting);
        for (model, test) in models.into_iter().zip(unified.regression().test(&subjects, false, Precision::Full)) {
            if let Some(test) = test {
                self.rank(model, rounded(test.statistic));
            }
        }
    }

    fn rank(&mut self, model: Model, score: f64) {
        if self.cutoffs.top.is_none_or(|cutoff| score >= cutoff) {
            self.partial.top.insert(Scored { score, model });
            self.cutoffs.top = self.partial.top.cutoff().into_iter().chain(self.cutoffs.top).reduce(f64::max);
        }
    }

    pub fn finish(mut self) -> Partial {
        if let Analysis::Unified(unified) = self.analysis {
            self.fit_waiting(unified);
        }
        self.partial
    }
}
