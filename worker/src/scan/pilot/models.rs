//! Chooses the pilot's models, and takes them through each step of the checked screen.

use std::cmp::Reverse;

use methods::{analysis::Analysis, job::Job};
use rayon::prelude::*;
use shared::{cells::Labels, margin::Allowances, shard::Tile};
use stats::{isa::Isa, regression::LANES};

use super::allowances::{self, Grades};
use crate::{
    ceilings::Scale,
    chunks::Chunks,
    evaluator::Genotyped,
    scan::{floor, tile::TileScan},
    score_tests::InflatedTest,
    screen::{Graded, GradedList, Grader, RoughScreen, Search, Threshold},
};

// These sizes trade the pilot's time against the chance that a scan has to be repeated, and change no table. The
// largest of 2,048 normal errors is about 3.5 standard deviations, and so an allowance is about 7. The largest of a
// scan's million is about 4.9, which is under the 5.25 at which a margin is thin.

/// The heads that are counted against the pilot's chunk.
const HEADS: u64 = 256;
/// Each such group of them is one thread's task, and gives its share of the models below.
const HEADS_TOGETHER: u64 = 16;
/// Those models with the highest rough statistics that get a score test, as a scan's nominees do.
pub const BEST: usize = 1536;
/// And the number of others that get one, which shows if any model runs far above its rough statistic.
pub const OTHERS: usize = 512;

/// A model that has had its score tests.
pub struct Tested {
    graded: Graded,
    labels: Labels,
    grades: Grades,
}

/// The tiles of the pilot's first heads, each of which is one thread's task.
pub fn tiles(job: &Job) -> Vec<Tile> {
    let heads = job.space.heads().min(HEADS);
    let tile = |first: u64| Tile { heads: first..heads.min(first + HEADS_TOGETHER), tail_chunks: 0..1 };
    (0..heads).step_by(HEADS_TOGETHER as usize).map(tile).collect()
}

/// The number of models in those tiles.
pub fn model_count(job: &Job) -> u64 {
    let tails = |head| job.space.tail_lanes(&job.space.head(head), 0).len() as u64;
    (0..job.space.heads().min(HEADS)).map(tails).sum()
}

pub struct Pilot<'a> {
    pub isa: Isa,
    /// The job of the pilot's variants alone.
    pub job: &'a Job,
    pub analysis: &'a Analysis,
    pub screen: &'a RoughScreen,
    pub chunks: &'a Chunks,
}

impl Pilot<'_> {
    /// The first heads' best models, and an even spread of their others, on the whole sample and on any last fold.
    pub fn tested(&self) -> Vec<Tested> {
        let tiles = tiles(self.job);
        let best = BEST.div_ceil(tiles.len());
        let others = OTHERS.div_ceil(tiles.len());
        let tested_in = |tile: &Tile| {
            let mut list = self.graded_in(tile);
            list.models.sort_by_key(|model| (model.rests_on_weightless_cell(), Reverse(model.grade)));
            let rest = list.models.split_off(best.min(list.models.len()));
            list.models.extend(rest.iter().step_by(rest.len().div_ceil(others).max(1)));
            self.test(&list.models, &list)
        };
        tiles.par_iter().flat_map_iter(tested_in).collect()
    }

    /// The floor of `whole_job`, on the scale of its method's score.
    pub fn floor(&self, whole_job: &Job, tested: &[Tested]) -> Option<f64> {
        let whole = self.job.fold_count();
        let step = floor::step(whole_job, model_count(self.job), self.screen.tests[whole].information())?;
        let of_whole_sample = tested.iter().enumerate().filter(|(_, model)| usize::from(model.graded.view) == whole);
        let graded = of_whole_sample.map(|(index, model)| (index, model.graded.model, model.grades.adjusted));
        let chi_squares = self.exact_chi_squares(tested, &floor::best_candidates(graded));
        floor::forecast(chi_squares, step).map(|chi_square| Scale::of(self.job).score(chi_square))
    }

    pub fn allowances(&self, tested: &[Tested]) -> Allowances {
        let grades: Vec<Grades> = tested.iter().map(|model| model.grades).collect();
        allowances::measure(self.screen, &grades, |indexes| self.exact_chi_squares(tested, indexes))
    }

    fn graded_in(&self, tile: &Tile) -> GradedList {
        let whole = self.job.fold_count();
        let views = whole.saturating_sub(1)..whole + 1;
        let scan = TileScan { isa: self.isa, job: self.job, tile, views, chunks: self.chunks };
        let passes_all = vec![Threshold::default(); whole + 1];
        let mut grader = Grader::new(self.isa, self.screen, self.job.space.order());
        let mut search = Search::default();
        let mut list = GradedList::default();
        scan.for_each_batch(&self.screen.weights, |placed| {
            scan.search_roughly(self.screen, &placed, &passes_all, &mut search, |slots, view, inflation, cells| {
                if grader.push(&self.job.space.places_in(slots)[..slots.len()], view, inflation, cells) {
                    grader.grade_waiting(&mut list, |_| true);
                }
            });
        });
        grader.grade_waiting(&mut list, |_| true);
        list
    }

    fn genotyped(&self, graded: Graded) -> Option<Genotyped<'_>> {
        Genotyped::new(self.isa, self.job, self.chunks, graded.model)
    }

    fn test(&self, models: &[Graded], list: &GradedList) -> Vec<Tested> {
        let grader = Grader::new(self.isa, self.screen, self.job.space.order());
        let test = |&graded: &Graded| {
            let view = usize::from(graded.view);
            let cells = self.genotyped(graded)?.cells;
            let labels = self.analysis.rule(view).label(&cells);
            let mut regraded = [graded];
            grader.regrade(&mut regraded, list, Some(&[labels]));
            let inflation = self.chunks.inflation(self.screen, &self.job.space, graded.model);
            let test = InflatedTest::new(self.screen, view, &cells, labels, inflation);
            Some(Tested { graded: regraded[0], labels, grades: Grades::new(regraded[0].grade, &test) })
        };
        models.iter().filter_map(test).collect()
    }

    fn exact_chi_squares(&self, tested: &[Tested], indexes: &[usize]) -> Vec<f64> {
        let models: Vec<&Tested> = indexes.iter().map(|&index| &tested[index]).collect();
        let scores = models.par_chunks(2 * LANES).flat_map_iter(|models| self.scores(models));
        scores.map(|score| Scale::of(self.job).chi_square(score)).collect()
    }

    fn scores(&self, models: &[&Tested]) -> Vec<Option<f64>> {
        let genotyped = |model: &Tested| self.genotyped(model.graded).expect("a tested model is allowed");
        match self.analysis {
            Analysis::CrossValidated(cross_validated) => {
                let score = |model: &&Tested| {
                    let value = cross_validated.train(&genotyped(model).cells, model.graded.view.into(), model.labels);
                    Some(cross_validated.point(value)?.0)
                };
                models.iter().map(score).collect()
            }
            Analysis::Unified(unified) => {
                let terms_of = |model: &&Tested| {
                    let Genotyped { variants, cells, .. } = genotyped(model);
                    unified.terms(&variants, &cells, model.labels)
                };
                unified.scores(&models.iter().map(terms_of).collect::<Vec<_>>())
            }
            Analysis::Interaction(_) => unreachable!("the interaction list has a pilot of its own"),
        }
    }
}
