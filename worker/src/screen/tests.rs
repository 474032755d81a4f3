//! A screen must pass every model when the cutoff is that model's own exact score. This is far stricter than
//! comparing result tables, in which only the models near one cutoff are at stake.

use rayon::prelude::*;
use shared::{
    cells::Cells,
    chunk::{Calls, Genotypes},
    method::{Method, TraitKind},
    regression::Precision,
    stats::rounded,
};
use simulate::fixture::{Cohort, Design};

use super::*;
use crate::kernel::{self, Head, Sums, Tails};

/// A model's exact score on a view, as the cutoffs that it just reaches.
fn own_cutoffs(job: &Job, analysis: &Analysis, variants: &[Calls], cells: &Cells, view: usize) -> Option<Cutoffs> {
    let labels = analysis.rule(view).label(cells);
    Some(match analysis {
        Analysis::Validated(validated) => {
            let point = validated.point(validated.train(cells, view, labels))?;
            Cutoffs {
                leaders: vec![Some(point); job.fold_count()],
                top: Some(validated.ranking(point)),
                ..Cutoffs::default()
            }
        }
        Analysis::Unified(unified) => {
            let test =
                unified.regression().test(&[unified.subject(variants, cells, labels)], false, Precision::Full)[0]?;
            Cutoffs { leaders: Vec::new(), top: Some(rounded(test.statistic)), ..Cutoffs::default() }
        }
    })
}

#[derive(Debug, Default)]
struct Verdicts {
    checked: usize,
    lost: Vec<String>,
}

/// Screens each model of a one-chunk job at `factor` times its own score.
fn screen_each(isa: Isa, job: &Job, genotypes: &Genotypes, factor: f64) -> Verdicts {
    let mut outcome = Verdicts::default();
    let Ok(analysis) = Analysis::new(isa, job) else { return outcome };
    let screen = Screen::new(isa, job, &analysis);
    let tails = Tails::new(isa, screen.weights(), &genotypes.0[0]);
    let (tail_gaps, mut search) = (&screen.gaps(&analysis, &genotypes.0[0]), Search::default());
    for slots in (0..job.space.heads_below(job.space.variants())).map(|number| job.space.head(number)) {
        let calls =
            |tail: Option<u32>| slots.iter().copied().chain(tail).map(|slot| genotypes.calls(slot)).collect::<Vec<_>>();
        let (heads, mut sums) = ([Head::new(isa, screen.weights(), &calls(None))], [Sums::default()]);
        kernel::count(isa, &tails.block, &heads, &mut sums);
        let head_gap = slots.iter().fold(Gap::default(), |gap, &slot| gap + tail_gaps.of(slot as usize));
        for tail in job.space.tails_of(&slots, job.space.tail_slots()) {
            let (variants, lane) = (calls(Some(tail)), tail as usize);
            let cells = Cells::new(job.samples(), &variants);
            let mut lazy = LazyCells::new(job.samples());
            lazy.set(variants.iter().copied());
            for view in 0..=job.fold_count() {
                let Some(own) = own_cutoffs(job, &analysis, &variants, &cells, view) else { continue };
                let leaders =
                    own.leaders.iter().map(|point| point.map(|Point(a, b)| Point(a * factor, b * factor))).collect();
                let cutoffs = Cutoffs { leaders, top: own.top.map(|top| top * factor), ..Cutoffs::default() };
                let counted = Counted { head: &heads[0], sums: &sums[0], tails: &tails };
                let batch = Batch { counted, head_gap, tail_gaps, lanes: lane..lane + 1, views: view..view + 1 };
                screen.search(&batch, &cutoffs, &mut search);
                let found = &search.found;
                outcome.checked += 1;
                if !found.iter().any(|found| {
                    screen.label(&search, found, analysis.rule(view), &mut lazy)
                        == Some(analysis.rule(view).label(&cells))
                }) {
                    outcome.lost.push(format!("{slots:?} + {tail}, view {view}, score {:?}, {found:?}", own.top));
                }
            }
        }
    }
    outcome
}

/// Each method on each of its traits, the unified ones with each of their options, and the others without folds.
fn jobs(cohort: &Cohort, order: usize) -> Vec<(Job, Genotypes)> {
    let mut jobs = Vec::new();
    for (method, kind) in
        Method::ALL.into_iter().flat_map(|method| method.traits.iter().map(move |&kind| (method, kind)))
    {
        let (job, genotypes) = cohort.job(method, kind, order);
        jobs.extend((!method.is_unified()).then(|| (job.for_permutations(), genotypes.clone())));
        for (adjust_main, aft) in [(false, false), (true, false), (false, true), (true, true)] {
            if (method.is_unified() || !adjust_main) && (method.is_unified() && kind == TraitKind::Survival || !aft) {
                jobs.push((Job { adjust_main, aft, ..job.clone() }, genotypes.clone()));
            }
        }
    }
    jobs
}

fn assert_nothing_is_lost(seeds: &[u64]) {
    let check = |seed: u64| {
        let (order, variants) = [(2, 20), (2, 20), (2, 20), (1, 40), (2, 20), (3, 14)][seed as usize % 6];
        let isa = Isa::available()[seed as usize / 6 % Isa::available().len()];
        let outcome = |(job, genotypes): &(Job, Genotypes)| {
            let Verdicts { checked, lost } = screen_each(isa, job, genotypes, 1.0);
            let name = format!(
                "seed {seed}, {} {:?} n {}, adjust {} aft {}",
                job.method.name,
                job.outcome.kind(),
                job.samples(),
                job.adjust_main,
                job.aft
            );
            (checked, lost.first().map(|first| format!("{name}: {} lost, first {first}", lost.len())))
        };
        jobs(&Cohort::awkward(seed, variants), order).iter().map(outcome).collect::<Vec<_>>()
    };
    let (checked, lost): (Vec<usize>, Vec<_>) = seeds.par_iter().copied().flat_map_iter(check).unzip();
    let (checked, lost) = (checked.iter().sum::<usize>(), lost.into_iter().flatten().collect::<Vec<_>>());
    println!("{checked} scores checked");
    assert!(lost.is_empty(), "{}", lost.join("\n"));
    assert!(checked > 5000 * seeds.len(), "most jobs should run");
}

#[test]
fn no_model_is_lost_at_its_own_score() {
    // The last three have cells that a fit along S alone, or a Poisson model of a collapsed cell, would understate.
    assert_nothing_is_lost(&Vec::from_iter((0..40).chain([102, 888, 1068])));
}

#[test]
#[ignore = "takes about a quarter of an hour; run it with --release after any change to a screen"]
fn no_model_is_lost_in_many_more_cohorts() {
    assert_nothing_is_lost(&Vec::from_iter(40..2000));
}

/// The awkward cohorts are seldom large enough for the main effects to be pinned while the rarest cells are tiny.
#[test]
fn no_model_is_lost_beside_well_known_main_effects() {
    let check = |seed: u64| {
        let design = Design {
            frequencies: 0.02..0.25,
            missing: [0.0, 0.02][seed as usize % 2],
            covariates: [0, 2, 8][seed as usize % 3],
            main_effect: [0.0, 0.2][seed as usize / 6 % 2],
            ..Design::new(seed, 2500, 36)
        };
        // The earliest events get the rarest genotypes, or no call.
        let (mut cohort, mut samples) = (design.cohort(), Vec::from_iter(0..design.samples));
        samples.sort_by(|&a, &b| cohort.times[a].total_cmp(&cohort.times[b]));
        for (variant, codes) in cohort.codes.iter_mut().enumerate() {
            samples[variant % 5..][..variant % 4].iter().for_each(|&sample| codes[sample] = [2, 2, 3][variant % 3]);
        }
        let (job, genotypes) = cohort.job(Method::named("cox-ummdr").unwrap(), TraitKind::Survival, 2);
        let Verdicts { checked, lost } = screen_each(Isa::best(), &Job { adjust_main: true, ..job }, &genotypes, 1.0);
        assert!(checked > 400 && lost.is_empty(), "seed {seed}: {checked} checked, {lost:?}");
    };
    (0..12).into_par_iter().for_each(check);
}

#[test]
fn counts_beyond_sixteen_bits_are_screened_exactly() {
    let cohort =
        Design { missing: 0.01, baseline: -0.4, frequencies: 0.02..0.2, ..Design::new(1, 180_000, 8) }.cohort();
    let (job, genotypes) = cohort.job(Method::ALL[0], TraitKind::Binary, 2);
    for isa in Isa::available() {
        let Verdicts { checked, lost } = screen_each(isa, &job, &genotypes, 1.0);
        assert_eq!((checked, lost), (28 * 6, Vec::new()));
    }
}

#[test]
fn most_models_are_ruled_out_far_above_their_score() {
    let cohort = Design { missing: 0.01, frequencies: 0.3..0.5, ..Design::new(1, 2000, 14) }.cohort();
    for (job, genotypes) in jobs(&cohort, 2).iter().filter(|(job, _)| !job.adjust_main) {
        let Verdicts { checked, lost } = screen_each(Isa::best(), job, genotypes, 4.0);
        assert!(2 * lost.len() > checked, "{} ruled out {} of {checked}", job.method.name, lost.len());
    }
}
