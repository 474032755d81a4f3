//! Chooses the pilot's pairs for the interaction list, and takes them through each step of its screen.

use std::cmp::Reverse;

use methods::{interaction::Interaction, job::Job};
use rayon::prelude::*;
use shared::{
    cells::Cells,
    margin::{Allowances, Grade},
    model::Model,
    shard::Tile,
};
use stats::{isa::Isa, regression::LANES, tails::PValue};

use super::{
    allowances::{self, Grades},
    models::{self, BEST, OTHERS},
};
use crate::{
    chunks::Chunks,
    evaluator::Genotyped,
    kernel::PairSource,
    scan::{floor, pair_nominees::PairSearch, tile::TileScan},
    score_tests::InflatedPair,
    screen::{GradedPair, PairScreen},
};

/// The pairs are chosen from those that chance would put among this many best. The others are not worth grading.
const GRADED: usize = 4 * (BEST + OTHERS);

/// A pair that has had its score tests.
pub struct Tested {
    model: Model,
    grades: Grades,
}

pub struct PairPilot<'a> {
    pub isa: Isa,
    /// The job of the pilot's variants alone.
    pub job: &'a Job,
    pub analysis: &'a Interaction,
    pub screen: &'a PairScreen,
    pub chunks: &'a Chunks,
}

impl PairPilot<'_> {
    /// The first heads' best pairs, and an even spread of their next best.
    pub fn tested(&self) -> Vec<Tested> {
        let tiles = models::tiles(self.job);
        let best = BEST.div_ceil(tiles.len());
        let others = OTHERS.div_ceil(tiles.len());
        let least = Grade::of(PValue::new(GRADED as f64 / models::model_count(self.job) as f64).as_chi_square());
        let tested_in = |tile: &Tile| {
            let scan = TileScan { isa: self.isa, job: self.job, tile, views: 0..1, chunks: self.chunks };
            let mut search = PairSearch::new(&scan, self.screen, PairSource::own(&self.screen.rough.weights), least);
            scan.for_each_batch(&self.screen.rough.weights, |placed| search.search(&placed));
            let mut pairs = search.take_found();
            pairs.sort_by_key(|pair| (pair.grade == Grade::HIGHEST, Reverse(pair.grade)));
            let rest = pairs.split_off(best.min(pairs.len()));
            pairs.extend(rest.iter().step_by(rest.len().div_ceil(others).max(1)));
            pairs.into_iter().filter_map(|pair| self.test(pair))
        };
        tiles.par_iter().flat_map_iter(tested_in).collect()
    }

    fn cells(&self, model: Model) -> Option<Cells> {
        Some(Genotyped::new(self.isa, self.job, self.chunks, model)?.cells)
    }

    fn test(&self, GradedPair { model, grade }: GradedPair) -> Option<Tested> {
        let cells = self.cells(model)?;
        let inflation = self.chunks.inflation(&self.screen.rough, &self.job.space, model);
        let tests = InflatedPair::new(&self.screen.rough, self.screen.test, &cells, inflation);
        Some(Tested { model, grades: Grades::new(grade, &tests) })
    }

    fn exact_scores(&self, tested: &[Tested], indexes: &[usize]) -> Vec<f64> {
        let scores = |indexes: &[usize]| {
            let cells = |&index: &usize| self.cells(tested[index].model).expect("a tested pair is allowed");
            self.analysis.scores(&indexes.iter().map(cells).collect::<Vec<_>>())
        };
        indexes.par_chunks(2 * LANES).flat_map_iter(scores).map(|score| score.unwrap_or(0.0)).collect()
    }

    pub fn allowances(&self, tested: &[Tested]) -> Allowances {
        let grades: Vec<Grades> = tested.iter().map(|pair| pair.grades).collect();
        allowances::measure(&self.screen.rough, &grades, |indexes| self.exact_scores(tested, indexes))
    }

    /// The floor of `whole_job`. A list that has a threshold needs none.
    pub fn floor(&self, whole_job: &Job, tested: &[Tested]) -> Option<f64> {
        if whole_job.least_score().is_some() {
            return None;
        }
        let information = self.screen.rough.tests[0].information();
        let Some(step) = floor::step(whole_job, models::model_count(self.job), information) else {
            return floor::of_uniform_p_values(whole_job);
        };
        let graded = tested.iter().enumerate().map(|(index, pair)| (index, pair.model, pair.grades.adjusted));
        floor::forecast(self.exact_scores(tested, &floor::best_candidates(graded)), step).map(stats::rounded)
    }
}
