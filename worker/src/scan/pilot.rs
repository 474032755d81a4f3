//! Measures the checked screen's allowances before a scan, on the models of a seeded sample of the variants.
//!
//! The allowances are then a function of the job alone, so every part of a job array finds the same ones. The scan
//! checks them again on its own nominees.

use std::{cmp::Reverse, collections::BTreeSet, sync::Arc};

use methods::{analysis::Analysis, job::Job, score_test::SAFE_DEVIATIONS};
use rayon::prelude::*;
use shared::{
    cells::Labels,
    chunk::{CHUNK, Chunk},
    index::Place,
    margin::{Allowances, Grade, HEADROOM, PIVOT_ROOT},
    random::{self, Purpose},
    shard::Tile,
    space::ModelSpace,
};
use stats::{
    isa::Isa,
    regression::{LANES, Precision},
    rounded,
};

use super::{floor, tile::TileScan};
use crate::{
    ceilings::{InflatedTest, Scale},
    chunks::{CachedChunk, Chunks},
    evaluator::Genotyped,
    screen::{Graded, GradedList, Grader, RoughScreen, Screen, Search, Threshold},
};

// These sizes trade the pilot's time against the chance that a scan has to be repeated, and change no table. The
// largest of 2,048 normal errors is about 3.5 standard deviations, and so an allowance is about 7. The largest of a
// scan's million is about 4.9, which is under the 5.25 at which a margin is thin.

/// The heads that are counted against the pilot's chunk.
const HEADS: u64 = 256;
/// Each such group of them is one thread's task, and gives its share of the models below.
const HEADS_TOGETHER: u64 = 16;
/// Those models with the highest rough statistics that get a score test, as a scan's nominees do.
const BEST: usize = 1536;
/// And the number of others that get one, which shows if any model runs far above its rough statistic.
const OTHERS: usize = 512;
/// The number that are evaluated exactly for each of four reasons: a high score test, a large excess at either step, or none.
const EVALUATED: usize = 48;

/// A job with no more models than this is evaluated whole, which takes about as long as a pilot would.
const FEW_MODELS: u128 = (BEST + OTHERS) as u128;

/// The places of the variants that [`run_pilot`] needs, ascending. There are none unless the job's models are
/// to be nominated. The job's variants must still be in their first slots.
pub fn pilot_places(job: &Job) -> Vec<Place> {
    if job.options.no_screen || !job.method.has_checked_screen() || job.space.models() <= FEW_MODELS {
        return Vec::new();
    }
    let slots = job.space.draw_slots(&mut random::stream(job.options.seed, Purpose::Pilot, 0), CHUNK);
    let mut places: Vec<Place> = slots.iter().map(|&slot| job.space.place_in(slot)).collect();
    places.sort_unstable();
    places
}

#[derive(Clone, Copy, Debug)]
pub struct PilotResult {
    /// A method whose screen is a proved bound has none.
    pub allowances: Option<Allowances>,
    /// A score that the top list is expected to end above.
    pub floor: Option<f64>,
}

/// `chunk` holds the variants at the job's [`pilot_places`], if there are any.
pub fn run_pilot(isa: Isa, job: &Job, chunk: Option<Arc<Chunk>>) -> PilotResult {
    let Some(chunk) = chunk else {
        return PilotResult {
            allowances: job.method.has_checked_screen().then_some(Allowances::UNLIMITED),
            floor: None,
        };
    };
    let analysis = Analysis::new(isa, job);
    let Screen::Rough(screen) = Screen::new(job, &analysis) else {
        unreachable!("only the checked screen has a pilot")
    };
    let space = ModelSpace::all(chunk.variants().len() as u32, job.space.order());
    let pilot = Pilot {
        isa,
        job: &Job { space, loci: Vec::new(), ..job.clone() },
        analysis: &analysis,
        screen: &screen,
        chunks: &Chunks([(0, Arc::new(CachedChunk::new(chunk)))].into()),
    };
    let tested = pilot.tested();

    let mut allowances = least_allowances(&screen);
    for (model, exact) in tested.iter().zip(pilot.exact_chi_squares(&tested)) {
        // A model whose score test says nothing is evaluated in a scan, and shows an excess only if it was here.
        let says_nothing = Grade::of(model.unadjusted) == Grade::HIGHEST;
        let reached = exact.unwrap_or(if says_nothing { 0.0 } else { f64::INFINITY }).min(model.unadjusted);
        allowances.rough = allowances.rough.max(HEADROOM * model.graded.grade.excess(reached));
        if let Some(exact) = exact {
            allowances.score = allowances.score.max(HEADROOM * model.score_grade.excess(exact));
        }
    }
    let floor = if allowances.are_limited() { pilot.floor(job, &tested) } else { None };
    PilotResult { allowances: Some(allowances), floor }
}

/// What rounding and chance need, even where the pilot sees no excess.
fn least_allowances(screen: &RoughScreen) -> Allowances {
    let whole_sample = &screen.tests[screen.tests.len() - 1];
    let information = whole_sample.information();
    let by_rounding = SAFE_DEVIATIONS * screen.rounding_deviation / PIVOT_ROOT;
    // Leaving out samples, or refitting the covariates, moves a root by a share of about this.
    let by_refitting = information.sqrt().recip();
    let by_correlation = whole_sample.chance_correlation();
    // The score test allows for the covariates, but not for how their share changes without the samples that lack a call.
    // That is of the second order. A share s raises a root by 1 / sqrt(1 - s) - 1, of which s / 2 is of the first.
    let share = 1.0 - (1.0 + by_correlation).powi(-2);
    let beyond_first_order = by_correlation - share / 2.0;
    Allowances {
        rough: libm::hypot(by_rounding, by_refitting.max(by_correlation)),
        score: by_refitting.max(HEADROOM * beyond_first_order),
    }
}

struct Tested {
    graded: Graded,
    labels: Labels,
    unadjusted: f64,
    adjusted_grade: Grade,
    /// The lower of its two score tests' grades.
    score_grade: Grade,
}

struct Pilot<'a> {
    isa: Isa,
    /// The job of the pilot's variants alone.
    job: &'a Job,
    analysis: &'a Analysis,
    screen: &'a RoughScreen,
    chunks: &'a Chunks,
}

impl Pilot<'_> {
    /// The first heads' best models, and an even spread of their others, on the whole sample and on any last fold.
    fn tested(&self) -> Vec<Tested> {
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
    fn floor(&self, whole_job: &Job, tested: &[Tested]) -> Option<f64> {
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
            let test = &self.screen.tests[view];
            let inflation = self.chunks.inflation(self.screen, &self.job.space, graded.model);
            let test = InflatedTest { test, contrast: test.contrast(&cells, labels), inflation };
            let adjusted_grade = test.adjusted_grade();
            let unadjusted = test.unadjusted();
            let score_grade = adjusted_grade.min(test.unadjusted_grade(unadjusted));
            Some(Tested { graded: regraded[0], labels, unadjusted, adjusted_grade, score_grade })
        };
        models.iter().filter_map(test).collect()
    }

    /// For each model, its exact chi-square if it is one of those that are evaluated.
    fn exact_chi_squares(&self, tested: &[Tested]) -> Vec<Option<f64>> {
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
            Analysis::CrossValidated(validated) => {
                let score = |model: &&Tested| {
                    let value = validated.train(&genotyped(model).cells, model.graded.view.into(), model.labels);
                    Some(validated.point(value)?.0)
                };
                models.iter().map(score).collect()
            }
            Analysis::Unified(unified) => {
                let subject = |model: &&Tested| {
                    let Genotyped { variants, cells, .. } = genotyped(model);
                    unified.terms(&variants, &cells, model.labels)
                };
                let subjects: Vec<_> = models.iter().map(subject).collect();
                let tests = unified.regression().test(&subjects, false, Precision::Full);
                tests.into_iter().map(|test| Some(rounded(test?.statistic))).collect()
            }
        }
    }
}
