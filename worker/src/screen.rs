//! Screens: bounds on a score, from the kernel's sums, that rule out nearly every model without evaluating it.
//!
//! A screen only chooses candidates. Every reported number comes from [`shared::analysis`].

mod quantise;
mod score;
mod table;

use std::ops::Range;

use shared::{
    analysis::{Analysis, Score},
    cells::{Cells, Labels},
    isa::Isa,
    job::{Job, Outcome},
    method::ScoreKind,
    pareto::Point,
    partial::Cutoffs,
    regression::{NullKind, NullModel},
    stats::survival::RiskSets,
};

use self::{score::ScoreScreen, table::TableScreen};
use crate::kernel::{Head, Sums, Tails, Weights};

/// Log-rank variance is taken only from times with this many at risk. Later, one group can be most of the risk set,
/// and then has far less variance than its expected events suggest.
const FEWEST_AT_RISK: f64 = 12.0;

/// A model that may reach a view's cutoff.
#[derive(Clone, Copy, Debug)]
pub struct Candidate {
    pub lane: usize,
    pub view: usize,
    /// The most by which the statistic can exceed its simple approximation; infinite where that is not known.
    pub allowance: f32,
}

/// One head's sums against one chunk.
pub struct Counted<'a> {
    pub head: &'a Head,
    pub sums: &'a Sums,
    pub tails: &'a Tails,
    /// The lanes that hold models.
    pub lanes: Range<usize>,
    pub views: Range<usize>,
}

impl Counted<'_> {
    /// The first lane of each vector that holds a model.
    fn vectors(&self, width: usize) -> impl Iterator<Item = usize> + use<> {
        (self.lanes.start / width * width..self.lanes.end).step_by(width)
    }

    /// The lanes that hold models, among those that `mask` picks from `first` on.
    fn picked(&self, first: usize, mask: u64) -> impl Iterator<Item = usize> {
        shared::bits::ones(mask).map(move |bit| first + bit).filter(|lane| self.lanes.contains(lane))
    }
}

#[derive(Debug)]
enum Bound {
    Table(TableScreen),
    Score(ScoreScreen),
}

#[derive(Debug)]
pub struct Screen {
    isa: Isa,
    kind: ScoreKind,
    pub weights: Weights,
    bound: Bound,
}

impl Screen {
    pub fn new(isa: Isa, job: &Job, analysis: &Analysis) -> Self {
        let by_table = |values: &[f64]| {
            let (screen, weights) = TableScreen::new(job, values);
            (Bound::Table(screen), weights)
        };
        let by_score = |models: Vec<NullModel>| {
            let (screen, weights) = ScoreScreen::new(job, models);
            (Bound::Score(screen), weights)
        };
        let (bound, weights) = match analysis {
            Analysis::Unified(unified) => by_score(vec![unified.regression().null_model()]),
            Analysis::Validated(validated) => match validated.score() {
                Score::Table(classes) => {
                    let sign = |sample| if shared::bits::contains(&classes.cases, sample) { 1.0 } else { -1.0 };
                    by_table(&(0..job.samples()).map(sign).collect::<Vec<_>>())
                }
                Score::WeightedAccuracy { residuals, .. } => by_table(residuals),
                Score::LogRank(_) | Score::T(_) => {
                    by_score(validated.rules().iter().map(|rule| null_model(&job.outcome, rule.training())).collect())
                }
            },
        };
        Self { isa, kind: job.method.score, weights, bound }
    }

    /// Adds to `found` each model that may reach a cutoff.
    pub fn candidates(&self, counted: &Counted, cutoffs: &Cutoffs, found: &mut Vec<Candidate>) {
        match &self.bound {
            Bound::Table(screen) => {
                screen.candidates(self.isa, counted, &|view| self.table_cutoff(cutoffs, view), found)
            }
            Bound::Score(screen) => {
                screen.candidates(self.isa, &self.weights, counted, &|view| self.score_cutoff(cutoffs, view), found);
            }
        }
    }

    /// Whether a candidate may still reach its cutoff, now that its labels are known.
    pub fn confirms(&self, candidate: &Candidate, cutoffs: &Cutoffs, cells: &Cells, labels: Labels) -> bool {
        match &self.bound {
            Bound::Table(_) => true,
            Bound::Score(screen) => {
                screen.confirms(self.isa, candidate, self.score_cutoff(cutoffs, candidate.view), cells, labels)
            }
        }
    }

    /// A CCR and an LR, at least one of which a model must reach.
    fn table_cutoff(&self, cutoffs: &Cutoffs, view: usize) -> Point {
        const NEVER: f64 = f64::INFINITY;
        match (self.kind, cutoffs.leaders.get(view), cutoffs.first_objective(view)) {
            (.., None) => Point(-1.0, NEVER),
            (ScoreKind::CcrAndLr, Some(&Some(leader)), _) => leader,
            (ScoreKind::CcrAndLr | ScoreKind::Lr, _, Some(lr)) => Point(NEVER, lr),
            (.., Some(ccr)) => Point(ccr, NEVER),
        }
    }

    /// The chi-square that a model must reach.
    fn score_cutoff(&self, cutoffs: &Cutoffs, view: usize) -> f64 {
        let cutoff = (cutoffs.first_objective(view).unwrap_or(0.0) - 1e-7).max(0.0);
        if self.kind == ScoreKind::T { cutoff * cutoff } else { cutoff }
    }
}

/// The pieces of the log-rank or t test on a view's training samples.
fn null_model(outcome: &Outcome, training: &[u64]) -> NullModel {
    match outcome {
        Outcome::Survival { times, events } => {
            let risk_sets = RiskSets::new(times, events, training.to_vec());
            let (residuals, weights) = (risk_sets.residuals(), risk_sets.variance_shares(FEWEST_AT_RISK));
            NullModel { residuals, weights, loadings: Vec::new(), kind: NullKind::LogRank }
        }
        Outcome::Quantitative(values) => NullModel::of_mean(values, |sample| shared::bits::contains(training, sample)),
        Outcome::Binary(_) => unreachable!("a case-control trait is scored by a table"),
    }
}
