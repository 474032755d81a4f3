//! The interaction list's nominees, from the pass over a tile to their exact evaluation.

use std::cmp::Reverse;

use methods::interaction::CELLS;
use shared::{
    cells::Labels,
    index::Slot,
    margin::{Allowances, Grade},
    model::Model,
};

use super::{on_cpu::PlacedBatch, tile::TileScan};
use crate::{
    ceilings::{Ceilings, Nomination, Scale},
    evaluator::{Evaluator, Genotyped},
    kernel::Amounts,
    score_tests::InflatedPair,
    screen::{PairScreen, PairThresholds, Search},
};

/// So many nominees are gathered, and then taken best first. That raises the cutoff at once, and spares the others.
const GATHERED: usize = 8192;

#[derive(Clone, Copy, Debug)]
pub struct GradedPair {
    pub model: Model,
    pub grade: Grade,
}

/// Finds the pairs of a tile that reach a grade.
pub struct PairSearch<'a> {
    scan: &'a TileScan<'a>,
    screen: &'a PairScreen,
    least: Grade,
    thresholds: PairThresholds,
    search: Search,
    pub found: Vec<GradedPair>,
}

impl<'a> PairSearch<'a> {
    pub fn new(scan: &'a TileScan, screen: &'a PairScreen, least: Grade) -> Self {
        Self { scan, screen, least, thresholds: screen.thresholds(least), search: Search::default(), found: Vec::new() }
    }

    fn set_least(&mut self, least: Grade) {
        if least != self.least {
            self.least = least;
            self.thresholds = self.screen.thresholds(least);
        }
    }

    pub fn search(&mut self, placed: &PlacedBatch) {
        let TileScan { isa, job, .. } = *self.scan;
        let inflations = self.scan.lane_inflations(&self.screen.rough, placed);
        self.screen.search(isa, &placed.batch, inflations, self.thresholds, &mut self.search);
        let (tables, _) = self.search.cells.as_chunks::<CELLS>();
        for (candidate, cells) in self.search.found.iter().zip(tables) {
            let tail = Slot::at(placed.tail_chunk, candidate.lane);
            let is_in_model_order = job.space.place_in(placed.head[0]) < job.space.place_in(tail);
            let cells: [Amounts; CELLS] =
                if is_in_model_order { *cells } else { std::array::from_fn(|cell| cells[3 * (cell % 3) + cell / 3]) };
            let inflation = inflations.head + inflations.tails[candidate.lane];
            if let Some(grade) = self.screen.grade(isa, &cells, inflation, self.thresholds)
                && grade >= self.least
            {
                self.found.push(GradedPair { model: job.space.model(placed.head, tail), grade });
            }
        }
    }
}

impl TileScan<'_> {
    /// Returns the number of pairs.
    pub fn by_interaction(&self, screen: &PairScreen, allowances: Allowances, evaluator: &mut Evaluator) -> u64 {
        let ceilings = Ceilings { allowances, scale: Scale::ChiSquare };
        let mut search = PairSearch::new(self, screen, Grade::LOWEST);
        let mut last_cutoff = None;
        let pairs = self.for_each_batch(&screen.rough.weights, |placed| {
            let cutoff = evaluator.cutoffs().top;
            if cutoff != last_cutoff {
                last_cutoff = cutoff;
                search.set_least(ceilings.least_rough_grade(cutoff));
            }
            search.search(&placed);
            if search.found.len() >= GATHERED {
                self.evaluate_pairs(screen, ceilings, &mut search.found, evaluator);
            }
        });
        self.evaluate_pairs(screen, ceilings, &mut search.found, evaluator);
        pairs
    }

    fn evaluate_pairs(
        &self,
        screen: &PairScreen,
        ceilings: Ceilings,
        nominees: &mut Vec<GradedPair>,
        evaluator: &mut Evaluator,
    ) {
        nominees.sort_unstable_by_key(|nominee| Reverse(nominee.grade));
        for GradedPair { model, grade } in nominees.drain(..) {
            if evaluator.admits(0, ceilings.after_rough(grade))
                && let Some(pair) = Genotyped::new(self.isa, self.job, self.chunks, model)
            {
                let inflation = self.chunks.inflation(&screen.rough, &self.job.space, model);
                let tests = InflatedPair::new(&screen.rough, screen.test, &pair.cells, inflation);
                evaluator.consider(&pair, Labels::default(), Nomination::new(ceilings, 0, grade, &tests), &tests);
            }
        }
        evaluator.fit_waiting();
    }
}
