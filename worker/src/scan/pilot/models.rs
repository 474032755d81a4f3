//! Chooses the pilot's models, and takes them through each step of the checked screen.

use std::{cmp::Reverse, collections::BTreeSet};

use methods::{analysis::Analysis, job::Job};
use rayon::prelude::*;
use shared::{cells::Labels, margin::Grade, shard::Tile};
use stats::{
    isa::Isa,
    regression::{LANES, Precision},
    rounded,
};

use crate::{
    ceilings::{InflatedTest, Scale},
    chunks::Chunks,
    evaluator::Genotyped,
    scan::{floor, tile::TileScan},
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
/// The number that are evaluated exactly for each of four reasons: a high score test, a large excess at either step, or
/// none.
const EVALUATED: usize = 48;

/// A model that has had its score tests.
pub struct Tested {
    pub graded: Graded,
    labels: Labels,
    pub unadjusted: f64,
    adjusted_grade: Grade,
    /// The lower of its two score tests' grades.
    pub score_grade: Grade,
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
        let heads = self.heads();
        let tile = |first: u64| Tile { heads: first..heads.min(first + HEADS_TOGETHER), tail_chunks: 0..1 };
        let tiles: Vec<Tile> = (0..heads).step_by(HEADS_TOGETHER as usize).map(tile).collect();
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
        let space = &self.job.space;
        let tails = |head| space.tail_lanes(&space.head(head), 0).len() as u64;
        let whole = self.job.fold_count();
        let step = floor::step(whole_job, (0..self.heads()).map(tails).sum(), self.screen.tests[whole].information())?;

        // A score test that says nothing has the highest grade.
        let is_telling =
            |model: &&Tested| usize::from(model.graded.view) == whole && model.adjusted_grade < Grade::HIGHEST;
        let mut best: Vec<&Tested> = tested.iter().filter(is_telling).collect();
        best.sort_by_key(|model| Reverse(model.adjusted_grade));
        let indexes = floor::candidates(best.iter().map(|model| model.graded.model));
        let candidates: Vec<&Tested> = indexes.into_iter().map(|index| best[index]).collect();
        let scale = Scale::of(self.job);
        let scores = candidates.par_chunks(2 * LANES).flat_map_iter(|models| self.scores(models));
        let chi_squares: Vec<f64> = scores.map(|score| scale.chi_square(score)).collect();
        floor::forecast(chi_squares, step).map(|chi_square| scale.score(chi_square))
    }

    fn heads(&self) -> u64 {
        self.job.space.heads().min(HEADS)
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
            let adjusted_grade = test.adjusted_grade();
            let unadjusted = test.unadjusted();
            let score_grade = adjusted_grade.min(test.unadjusted_grade(unadjusted));
            Some(Tested { graded: regraded[0], labels, unadjusted, adjusted_grade, score_grade })
        };
        models.iter().filter_map(test).collect()
    }

    /// For each model, its exact chi-square if it is one of those that are evaluated.
    pub fn exact_chi_squares(&self, tested: &[Tested]) -> Vec<Option<f64>> {
        let highest = |key: fn(&Tested) -> f64| {
            let mut indexes: Vec<usize> = (0..tested.len()).collect();
            indexes.sort_by(|&a, &b| key(&tested[b]).total_cmp(&key(&tested[a])));
            indexes.into_iter().take(EVALUATED)
        };
        let mut evaluated: BTreeSet<usize> = highest(|model| model.adjusted_grade.chi_square()).collect();
        evaluated.extend(highest(|model| model.graded.grade.excess(model.unadjusted)));
        evaluated.extend(highest(|model| model.score_grade.excess(model.adjusted_grade.chi_square())));
        evaluated.extend((0..tested.len()).step_by(tested.len().div_ceil(EVALUATED).max(1)));
        let evaluated: Vec<usize> = evaluated.into_iter().collect();

        let evaluate =
            |indexes: &[usize]| self.scores(&indexes.iter().map(|&index| &tested[index]).collect::<Vec<_>>());
        let scores: Vec<Option<f64>> = evaluated.par_chunks(2 * LANES).flat_map_iter(evaluate).collect();
        let mut chi_squares = vec![None; tested.len()];
        for (index, score) in evaluated.into_iter().zip(scores) {
            chi_squares[index] = Some(Scale::of(self.job).chi_square(score));
        }
        chi_squares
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
                let terms: Vec<_> = models.iter().map(terms_of).collect();
                let tests = unified.regression().test(&terms, false, Precision::Full);
                tests.into_iter().map(|test| Some(rounded(test?.statistic))).collect()
            }
        }
    }
}
