//! The interaction list's nominees, from the pass over a tile to their exact evaluation.

use std::cmp::Reverse;

use methods::interaction::CELLS;
use shared::{
    cells::Labels,
    index::Slot,
    margin::{Allowances, Grade},
    model::Model,
    partial::Partial,
};

use super::{on_cpu::PlacedBatch, tile::TileScan};
use crate::{
    ceilings::{Ceilings, Nomination, Scale},
    evaluator::{Evaluator, Genotyped},
    kernel::{Amounts, PairSource},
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
    source: PairSource<'a>,
    least: Grade,
    thresholds: PairThresholds,
    search: Search,
    pub found: Vec<GradedPair>,
}

impl<'a> PairSearch<'a> {
    pub fn new(scan: &'a TileScan, screen: &'a PairScreen, source: PairSource<'a>, least: Grade) -> Self {
        Self {
            scan,
            screen,
            source,
            least,
            thresholds: screen.thresholds(least),
            search: Search::default(),
            found: Vec::new(),
        }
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
        self.screen.search(isa, self.source, &placed.batch, inflations, self.thresholds, &mut self.search);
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

/// Takes a tile's batches in turn, and evaluates the pairs that they nominate.
pub struct PairNominees<'a> {
    search: PairSearch<'a>,
    ceilings: Ceilings,
    last_cutoff: Option<f64>,
    evaluator: Evaluator<'a>,
}

impl<'a> PairNominees<'a> {
    pub fn new(
        scan: &'a TileScan,
        screen: &'a PairScreen,
        source: PairSource<'a>,
        allowances: Allowances,
        evaluator: Evaluator<'a>,
    ) -> Self {
        let ceilings = Ceilings { allowances, scale: Scale::ChiSquare };
        Self { search: PairSearch::new(scan, screen, source, Grade::LOWEST), ceilings, last_cutoff: None, evaluator }
    }

    pub fn take(&mut self, placed: &PlacedBatch) {
        let cutoff = self.evaluator.cutoffs().top;
        if cutoff != self.last_cutoff {
            self.last_cutoff = cutoff;
            self.search.set_least(self.ceilings.least_rough_grade(cutoff));
        }
        self.search.search(placed);
        if self.search.found.len() >= GATHERED {
            self.evaluate();
        }
    }

    pub fn finish(mut self) -> Partial {
        self.evaluate();
        self.evaluator.finish()
    }

    fn evaluate(&mut self) {
        let Self { search: PairSearch { scan, screen, found, .. }, ceilings, evaluator, .. } = self;
        found.sort_unstable_by_key(|nominee| Reverse(nominee.grade));
        for GradedPair { model, grade } in found.drain(..) {
            if evaluator.admits(0, ceilings.after_rough(grade))
                && let Some(pair) = Genotyped::new(scan.isa, scan.job, scan.chunks, model)
            {
                let inflation = scan.chunks.inflation(&screen.rough, &scan.job.space, model);
                let tests = InflatedPair::new(&screen.rough, screen.test, &pair.cells, inflation);
                evaluator.consider(&pair, Labels::default(), Nomination::new(*ceilings, 0, grade, &tests), &tests);
            }
        }
        evaluator.fit_waiting();
    }
}
