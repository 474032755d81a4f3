//! Screens: bounds on a score, from the kernel's sums, that rule out nearly every model without evaluating it.
//!
//! A screen only chooses candidates. Every reported number comes from [`shared::analysis`].

mod lazy;
mod quantise;
mod score;
mod table;
#[cfg(test)]
mod tests;

use std::ops::Range;

pub use lazy::LazyCells;
pub use score::{Gap, Gaps};
use shared::{
    analysis::{Analysis, Rule, Score},
    bits,
    cells::Labels,
    chunk::Chunk,
    isa::Isa,
    job::Job,
    method::ScoreKind,
    pareto::Point,
    partial::Cutoffs,
};

use self::{
    score::{Cell, Need, ScoreScreen},
    table::TableScreen,
};
use crate::kernel::{Counted, Room, Weights};

/// A model that may reach a view's cutoff.
#[derive(Clone, Copy, Debug)]
pub struct Candidate {
    pub lane: usize,
    pub view: usize,
    need: Need,
}

impl Candidate {
    fn new(lane: usize, view: usize) -> Self {
        Self { lane, view, need: Need::default() }
    }
}

/// The models of one head and one chunk.
pub struct Batch<'a> {
    pub counted: Counted<'a>,
    /// The sum over the head's variants.
    pub head_gap: Gap,
    pub tail_gaps: &'a Gaps,
    /// The lanes that hold models.
    pub lanes: Range<usize>,
    pub views: Range<usize>,
}

impl Batch<'_> {
    /// The first lane of each stretch of `width` lanes that holds a model.
    fn stretches(&self, width: usize) -> impl Iterator<Item = usize> + use<> {
        (self.lanes.start / width * width..self.lanes.end).step_by(width)
    }

    /// The lanes that hold models, among those that `mask` picks from `first` on.
    fn picked(&self, first: usize, mask: u64) -> impl Iterator<Item = usize> {
        bits::ones(mask).map(move |bit| first + bit).filter(|lane| self.lanes.contains(lane))
    }
}

/// What a search reuses from one batch to the next.
#[derive(Debug, Default)]
pub struct Search {
    rooms: Vec<Room>,
    cells: Vec<Cell>,
    /// The last batch's candidates.
    pub found: Vec<Candidate>,
}

#[derive(Debug)]
enum Bound {
    Table(TableScreen),
    Score(Box<ScoreScreen>),
}

#[derive(Debug)]
pub struct Screen {
    isa: Isa,
    kind: ScoreKind,
    bound: Bound,
}

/// One column of weights for each fold and each of `columns`, zero outside the fold.
fn by_fold(job: &Job, columns: &[Vec<i32>]) -> Weights {
    let in_fold = |fold: usize, column: &Vec<i32>| {
        let keep = |sample: usize| job.folds.get(sample).is_none_or(|&own| usize::from(own) == fold);
        column.iter().enumerate().map(|(sample, &weight)| if keep(sample) { weight } else { 0 }).collect()
    };
    let folds = 0..job.fold_count().max(1);
    Weights::new(
        job.samples(),
        &folds.flat_map(|fold| columns.iter().map(move |column| in_fold(fold, column))).collect::<Vec<_>>(),
    )
}

impl Screen {
    pub fn new(isa: Isa, job: &Job, analysis: &Analysis) -> Self {
        let score = if let Analysis::Validated(validated) = analysis { Some(validated.score()) } else { None };
        let bound = match score {
            Some(Score::Table(classes)) => {
                let sign = |sample| if bits::contains(&classes.cases, sample) { 1.0 } else { -1.0 };
                Bound::Table(TableScreen::new(job, &(0..job.samples()).map(sign).collect::<Vec<_>>()))
            }
            Some(Score::WeightedAccuracy { residuals, .. }) => Bound::Table(TableScreen::new(job, residuals)),
            Some(Score::LogRank(_) | Score::T(_)) | None => Bound::Score(Box::new(ScoreScreen::new(job, analysis))),
        };
        Self { isa, kind: job.method.score, bound }
    }

    /// What the kernel must sum.
    pub fn weights(&self) -> &Weights {
        match &self.bound {
            Bound::Table(screen) => &screen.weights,
            Bound::Score(screen) => screen.weights(),
        }
    }

    pub fn gaps(&self, analysis: &Analysis, chunk: &Chunk) -> Gaps {
        match &self.bound {
            Bound::Table(_) => Gaps::default(),
            Bound::Score(screen) => screen.gaps(self.isa, analysis, chunk),
        }
    }

    /// Finds the batch's models that may reach a cutoff, in order of their lanes.
    pub fn search(&self, batch: &Batch, cutoffs: &Cutoffs, search: &mut Search) {
        search.found.clear();
        search.cells.clear();
        match &self.bound {
            Bound::Table(screen) => screen.search(self.isa, batch, &|view| self.table_cutoff(cutoffs, view), search),
            Bound::Score(screen) => screen.search(self.isa, batch, &|view| self.score_cutoff(cutoffs, view), search),
        }
        search.found.sort_by_key(|candidate| candidate.lane);
    }

    /// A candidate's labels, unless they rule it out. Most are ruled out before all their cells are made.
    pub fn label(&self, search: &Search, candidate: &Candidate, rule: &Rule, cells: &mut LazyCells) -> Option<Labels> {
        let Bound::Score(screen) = &self.bound else { return Some(rule.label(cells.all())) };
        let is_high = rule.for_model(&|| cells.all().called());
        let labels = screen.label(self.isa, candidate, &search.cells, &mut |cell| is_high(cells.one(cell)))?;
        screen.confirms(self.isa, candidate, &search.cells, cells, labels).then_some(labels)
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
