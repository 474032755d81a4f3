//! Evaluates a shard's candidates exactly, and keeps its partial result and its cutoffs up to date.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use methods::{analysis::Analysis, cross_validated::CrossValidated, job::Job};
use shared::{
    cells::{Cells, Labels},
    chunk::Calls,
    model::Model,
    pareto::Point,
    partial::{Cutoffs, Partial},
    top::Scored,
};
use stats::{
    isa::Isa,
    regression::{LANES, ModelTerms},
};

use crate::{ceilings::Nomination, chunks::Chunks, score_tests::ScoreTests};

/// Enough regressions to keep the lanes busy beside a slow one, and few enough to keep the cutoff fresh.
const WAITING: usize = 4 * LANES;

/// The highest cutoff for the top list that any of a worker's threads has reached.
#[derive(Debug, Default)]
pub struct SharedCutoff(AtomicU64);

/// A model with its genotypes, all in model order.
pub struct Genotyped<'a> {
    pub model: Model,
    pub variants: Vec<Calls<'a>>,
    pub cells: Cells,
}

impl<'a> Genotyped<'a> {
    /// `None` where the job keeps the model's variants apart.
    pub fn new(isa: Isa, job: &Job, chunks: &'a Chunks, model: Model) -> Option<Self> {
        Self::of_calls(isa, job, model, chunks.calls_of(&job.space, model))
    }

    pub fn of_calls(isa: Isa, job: &Job, model: Model, variants: Vec<Calls<'a>>) -> Option<Self> {
        if !job.separation().allows(isa, model, &variants) {
            return None;
        }
        Some(Self { model, cells: Cells::new(job.samples(), &variants), variants })
    }
}

pub struct Evaluator<'a> {
    analysis: &'a Analysis,
    partial: Partial,
    cutoffs: Cutoffs,
    shared: &'a SharedCutoff,
    /// The models that wait for a full batch of regressions.
    waiting: Vec<(Model, Option<Nomination>)>,
    /// What is fitted for each of them: its terms under a unified method, and its cells in the interaction list.
    waiting_terms: Vec<ModelTerms>,
    waiting_cells: Vec<Cells>,
}

impl<'a> Evaluator<'a> {
    pub fn new(job: &Job, analysis: &'a Analysis, cutoffs: Cutoffs, shared: &'a SharedCutoff) -> Self {
        let partial = job.empty_result();
        Self {
            analysis,
            partial,
            cutoffs,
            shared,
            waiting: Vec::new(),
            waiting_terms: Vec::new(),
            waiting_cells: Vec::new(),
        }
    }

    /// The cutoffs, once the top list's has been exchanged with the other threads.
    pub fn cutoffs(&mut self) -> &Cutoffs {
        // Positive doubles are ordered as their bits are.
        let ours = self.cutoffs.top.filter(|&top| top > 0.0).map_or(0, f64::to_bits);
        let theirs = self.shared.0.load(Relaxed);
        if theirs > ours {
            self.cutoffs.top = Some(f64::from_bits(theirs));
        } else if theirs < ours {
            self.shared.0.fetch_max(ours, Relaxed);
        }
        &self.cutoffs
    }

    /// Whether a score is enough for a view's ranking, as that now stands.
    pub fn admits(&mut self, view: usize, score: f64) -> bool {
        self.cutoffs().first_objective(view).is_none_or(|cutoff| score >= cutoff)
    }

    pub fn label(&self, model: &Genotyped, view: usize) -> Labels {
        self.analysis.rule(view).label(&model.cells)
    }

    /// Labels one cell, under a rule that needs no other.
    pub fn is_high_risk(&self, cell: &[u64], view: usize) -> bool {
        let rule = self.analysis.rule(view);
        rule.for_model(&|| rule.training())(cell)
    }

    /// Takes a nominee through its score tests, and evaluates it if they leave it a chance.
    pub fn consider(&mut self, model: &Genotyped, labels: Labels, nomination: Nomination, tests: &impl ScoreTests) {
        nomination.record_score_test(&mut self.partial.excesses);
        if !self.has_chance(nomination) {
            return;
        }
        let nomination = nomination.adjusted(tests);
        if self.has_chance(nomination) {
            self.evaluate(model, nomination.view(), labels, Some(nomination));
        }
    }

    fn has_chance(&mut self, nomination: Nomination) -> bool {
        nomination.is_alarming() || self.admits(nomination.view(), nomination.ceiling())
    }

    /// Scores a labelled model on a view. A nominee of the checked screen is ranked at no more than its ceiling.
    pub fn evaluate(&mut self, model: &Genotyped, view: usize, labels: Labels, nomination: Option<Nomination>) {
        self.partial.scored += 1;
        match self.analysis {
            Analysis::CrossValidated(cross_validated) => {
                let point = cross_validated.point(cross_validated.train(&model.cells, view, labels));
                let first = self.limited(point.map(|point| point.0), nomination);
                if let Some(first) = first
                    && let Some(Point(_, second)) = point
                {
                    self.enter(cross_validated, model.model, view, Point(first, second));
                }
            }
            Analysis::Unified(unified) => {
                self.waiting.push((model.model, nomination));
                self.waiting_terms.push(unified.terms(&model.variants, &model.cells, labels));
            }
            Analysis::Interaction(_) => {
                self.waiting.push((model.model, nomination));
                self.waiting_cells.push(model.cells.clone());
            }
        }
        if self.waiting.len() == WAITING {
            self.fit_waiting();
        }
    }

    /// The score at which a model is ranked.
    fn limited(&mut self, score: Option<f64>, nomination: Option<Nomination>) -> Option<f64> {
        let Some(nomination) = nomination else { return score };
        nomination.record_exact(score, &mut self.partial.excesses);
        Some(score?.min(nomination.ceiling()))
    }

    fn enter(&mut self, cross_validated: &CrossValidated, model: Model, view: usize, point: Point) {
        let Some(leader) = self.cutoffs.leaders.get_mut(view) else {
            return self.rank(model, cross_validated.ranking(point));
        };
        if leader.is_some_and(|leader| leader.beats(point)) {
            return;
        }
        self.partial.fronts[view].insert(point, model);
        if leader.is_none_or(|leader| point.0 >= leader.0) {
            *leader = Some(point);
        }
    }

    pub fn fit_waiting(&mut self) {
        if self.waiting.is_empty() {
            return;
        }
        let scores = match self.analysis {
            Analysis::CrossValidated(_) => unreachable!("its models need no fit"),
            Analysis::Unified(unified) => unified.scores(&self.waiting_terms),
            Analysis::Interaction(interaction) => interaction.scores(&self.waiting_cells),
        };
        self.waiting_terms.clear();
        self.waiting_cells.clear();
        for ((model, nomination), score) in std::mem::take(&mut self.waiting).into_iter().zip(scores) {
            if let Some(score) = self.limited(score, nomination) {
                self.rank(model, score);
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
        self.fit_waiting();
        self.partial
    }
}
