//! The table screen must pass every model when the cutoff is that model's own exact score, which is far stricter than
//! comparing result tables. The rough statistic must be the one that a plain loop gives.

use std::sync::Arc;

use methods::{
    interaction::{CellSums, CellTable, InteractionScale, InteractionTest},
    method::{Family, Method},
    score_test::LEAST_SHARE,
    unified::StepTwoRegression,
};
use rayon::prelude::*;
use shared::{
    cells::{self, Cells},
    chunk::{Calls, Genotypes},
    index::{Place, Slot},
    margin::Grade,
    pareto::Point,
    partial::Cutoffs,
};
use simulate::fixture::{Cohort, Design};
use stats::{isa::Isa, ldl::Ldl, outcome::TraitKind, tails::PValue};

use super::{rough::LEAST_WEIGHT, *};
use crate::kernel::{self, Amounts, Counted, Head, PairSource, Sums, Tails, Weights};

/// One model of a job of one chunk, as a batch of its own on one view.
struct Single<'a> {
    batch: Batch<'a>,
    slots: Vec<Slot>,
    cells: &'a Cells,
}

fn for_each_model(isa: Isa, job: &Job, genotypes: &Genotypes, weights: &Weights, mut visit: impl FnMut(Single)) {
    let block = Arc::new(kernel::Block::new(&genotypes.0[0]));
    let calls = |slots: &[Slot]| slots.iter().map(|&slot| genotypes.calls(slot.0)).collect::<Vec<Calls>>();
    for number in 0..job.space.heads() {
        let head = job.space.head(number);
        let (own, of_base) = head.split_at(head.len().min(1));
        let base = Cells::new(job.samples(), &calls(of_base));
        let tails = Tails::new(isa, &Head::of_base(isa, weights, &base), block.clone());
        let heads = [Head::new(isa, weights, &calls(own), &base)];
        let mut sums = [Sums::default()];
        kernel::count(isa, &tails.block, &heads, &mut sums);
        for tail in job.space.tails_of(&head, 0..job.space.chunks()) {
            let slots = [&head[..], &[tail]].concat();
            let cells = Cells::new(job.samples(), &calls(&slots));
            let counted = Counted { head: &heads[0], sums: &sums[0], tails: &tails };
            for view in 0..=job.fold_count() {
                let batch = Batch { counted, lanes: tail.lane()..tail.lane() + 1, views: view..view + 1 };
                visit(Single { batch, slots: slots.clone(), cells: &cells });
            }
        }
    }
}

/// Each method on each of its traits, the unified ones with each of their options, and the others without folds too.
fn jobs(cohort: &Cohort, order: usize) -> Vec<(Job, Genotypes)> {
    let mut jobs = Vec::new();
    for method in Method::joint() {
        for &kind in method.traits {
            let (job, genotypes) = cohort.job(method, kind, order);
            let other = match method.family {
                Family::CrossValidated(_) | Family::Interaction => job.for_permutations(),
                Family::Unified(_) => {
                    let mut adjusted = job.clone();
                    adjusted.options.unified.adjust_main = true;
                    adjusted.options.unified.regression =
                        (kind == TraitKind::Survival).then_some(StepTwoRegression::Aft);
                    adjusted
                }
            };
            jobs.extend([(job, genotypes.clone()), (other, genotypes)]);
        }
    }
    jobs
}

fn awkward_jobs(seed: u64) -> (Isa, Vec<(Job, Genotypes)>) {
    let (order, variants) = [(2, 20), (2, 20), (2, 20), (1, 40), (2, 20), (3, 14)][seed as usize % 6];
    let isa = Isa::available()[seed as usize / 6 % Isa::available().len()];
    (isa, jobs(&Cohort::awkward(seed, variants), order))
}

#[derive(Debug, Default, PartialEq)]
struct Screened {
    checked: usize,
    rejected: usize,
}

/// Screens each model by its table, at `factor` times its own score.
fn screen_tables(isa: Isa, job: &Job, genotypes: &Genotypes, factor: f64) -> Screened {
    let mut screened = Screened::default();
    let Ok(job) = &job.clone().with_null_fits(isa) else { return screened };
    let analysis = Analysis::new(isa, job);
    let Screen::Table(screen) = Screen::new(job, &analysis) else { return screened };
    let Analysis::CrossValidated(cross_validated) = &analysis else { return screened };
    let mut search = Search::default();
    for_each_model(isa, job, genotypes, &screen.weights, |Single { batch, cells, .. }| {
        let view = batch.views.start;
        let Some(point) = cross_validated.point(cross_validated.train(cells, view, analysis.rule(view).label(cells)))
        else {
            return;
        };
        let cutoffs = Cutoffs {
            leaders: vec![Some(Point(point.0 * factor, point.1 * factor)); job.fold_count()],
            top: Some(cross_validated.ranking(point) * factor),
            ..Cutoffs::default()
        };
        screen.search(isa, &batch, &cutoffs, &mut search);
        screened.checked += 1;
        screened.rejected += usize::from(search.found.candidates.is_empty());
    });
    screened
}

#[test]
fn the_table_screen_passes_every_model_at_its_own_score() {
    let check = |seed: u64| {
        let (isa, jobs) = awkward_jobs(seed);
        let mut checked = 0;
        for (job, genotypes) in &jobs {
            let screened = screen_tables(isa, job, genotypes, 1.0);
            assert_eq!(screened.rejected, 0, "seed {seed}, {}", job.method.name);
            checked += screened.checked;
        }
        checked
    };
    assert!((0..40u64).into_par_iter().map(check).sum::<usize>() > 200_000);
}

#[test]
fn counts_beyond_sixteen_bits_are_screened_exactly() {
    let design = Design { missing: 0.01, baseline: -0.4, frequencies: 0.02..0.2, ..Design::new(1, 180_000, 8) };
    let (job, genotypes) = design.cohort().job(Method::ALL[0], TraitKind::Binary, 2);
    for isa in Isa::available() {
        assert_eq!(screen_tables(isa, &job, &genotypes, 1.0), Screened { checked: 28 * 6, rejected: 0 });
    }
}

#[test]
fn the_table_screen_rules_out_most_models_far_above_their_score() {
    let cohort = Design { missing: 0.01, frequencies: 0.3..0.5, ..Design::new(1, 2000, 14) }.cohort();
    for (job, genotypes) in jobs(&cohort, 2).iter().filter(|(job, _)| !job.method.has_checked_screen()) {
        let screened = screen_tables(Isa::best(), job, genotypes, 4.0);
        assert!(2 * screened.rejected > screened.checked, "{}: {screened:?}", job.method.name);
    }
}

/// The rough statistic from its definition, in double precision.
fn plain_rough_statistic(screen: &RoughScreen, view: usize, sums: &[Amounts], order: usize) -> f64 {
    let real = |cells: &[usize]| Amounts::<f64> {
        residual: cells.iter().map(|&cell| f64::from(sums[cell].residual)).sum(),
        weight: cells.iter().map(|&cell| f64::from(sums[cell].weight)).sum(),
    };
    let rate = |sums: Amounts<f64>| sums.residual / sums.weight.max(LEAST_WEIGHT.into());
    let mut ordered: Vec<usize> = (0..sums.len()).collect();
    ordered.sort_by(|&a, &b| rate(real(&[a])).total_cmp(&rate(real(&[b]))));
    let term = |cells: &[usize]| {
        let Amounts { residual, weight } = real(cells);
        let centred = residual - rate(real(&ordered)) * weight;
        let separation = screen.separation.unwrap_or_default();
        let scale = if centred > 0.0 { separation.upward } else { separation.downward };
        let centred_rate = rate(Amounts { residual: centred, weight });
        centred * centred_rate * (1.0 + (centred_rate * f64::from(scale)).min(1.0).powi(4))
    };
    let all_cells: f64 = ordered.iter().map(|&cell| term(&[cell])).sum();
    let statistic = if screen.adjust_main {
        let design =
            |cell, term: usize| [1].into_iter().chain(cells::genotypes_of(cell, order)).nth(term).unwrap() as f64;
        let product = |a, b| (0..sums.len()).map(|cell| real(&[cell]).weight * design(cell, a) * design(cell, b)).sum();
        let score = |term| (0..sums.len()).map(|cell| real(&[cell]).residual * design(cell, term)).sum();
        let whitened = Ldl::new(order + 1, 0.01, product).whiten((0..=order).map(score).collect());
        all_cells - whitened[1..].iter().map(|z| z * z).sum::<f64>()
    } else {
        let is_boundary = |&boundary: &usize| {
            rate(real(&ordered[boundary - 1..boundary])) < rate(real(&ordered[boundary..=boundary]))
        };
        let splits =
            (1..sums.len()).filter(is_boundary).map(|boundary| term(&ordered[..boundary]) + term(&ordered[boundary..]));
        splits.fold(0.0, f64::max).min(all_cells)
    };
    let scale = screen.scales[view];
    statistic * scale.factor
        / (1.0 - all_cells * scale.factor * scale.variance_per_unit / real(&ordered).weight.max(1.0)).max(LEAST_SHARE)
}

fn grade(isa: Isa, screen: &RoughScreen, slots: &[Slot], view: usize, sums: &[Amounts]) -> Grade {
    let mut grader = Grader::new(isa, screen, slots.len());
    let mut list = GradedList::default();
    let places: Vec<Place> = slots.iter().map(|slot| Place(slot.0)).collect();
    grader.push(&places, view, 0.0, sums);
    grader.grade_waiting(&mut list, |_| true);
    list.models[0].grade
}

#[derive(Default)]
struct Agreement {
    /// The number of models whose grade is close to the plain statistic's.
    close: usize,
    all: usize,
}

fn check_rough_screen(isa: Isa, job: &Job, genotypes: &Genotypes) -> Agreement {
    let Ok(job) = &job.clone().with_null_fits(isa) else { return Agreement::default() };
    let analysis = Analysis::new(isa, job);
    let Screen::Rough(screen) = Screen::new(job, &analysis) else { return Agreement::default() };
    let order = job.space.order();
    let mut search = Search::default();
    let mut close = 0;
    let mut all = 0;
    for_each_model(isa, job, genotypes, &screen.weights, |Single { batch, slots, cells }| {
        let view = batch.views.start;
        let sum = |cell: &[u64]| {
            let members = stats::bits::intersection(cell, analysis.rule(view).training());
            let mut sums = Amounts::ZERO;
            for sample in stats::bits::members(&members) {
                sums += screen.classes.amounts[sample];
            }
            sums
        };
        let sums: Vec<Amounts> = cells.iter().map(sum).collect();
        let found = grade(isa, &screen, &slots, view, &sums);

        let just_below = if found == Grade::LOWEST { 0.0 } else { Grade(found.0 - 1).chi_square() };
        let thresholds = vec![screen.threshold(view, just_below); view + 1];
        screen.search(isa, &batch, LaneInflations { head: 0.0, tails: &[0.0; _] }, &thresholds, &mut search);
        assert_eq!(search.found.cells, sums, "{} {slots:?} must pass at its own grade", job.method.name);

        let reversed_slots: Vec<Slot> = slots.iter().rev().copied().collect();
        let reversed =
            |cell| cells::genotypes_of(cell, order).zip([1, 3, 9]).map(|(count, digit)| count * digit).sum::<usize>();
        let reversed_sums: Vec<_> = (0..sums.len()).map(|cell| sums[reversed(cell)]).collect();
        assert_eq!(grade(Isa::portable(), &screen, &reversed_slots, view, &reversed_sums), found);

        close += usize::from(Grade::of(plain_rough_statistic(&screen, view, &sums, order)).0.abs_diff(found.0) <= 1);
        all += 1;
    });
    Agreement { close, all }
}

#[test]
fn a_rough_grade_is_the_plain_one_in_any_order_and_on_any_instruction_set() {
    let check = |seed: u64| {
        let (isa, jobs) = awkward_jobs(seed);
        jobs.iter().map(|(job, genotypes)| check_rough_screen(isa, job, genotypes)).collect::<Vec<_>>()
    };
    let counts: Vec<Agreement> = (0..18u64).into_par_iter().flat_map_iter(check).collect();
    let close: usize = counts.iter().map(|agreement| agreement.close).sum();
    let all: usize = counts.iter().map(|agreement| agreement.all).sum();
    // Single precision may order two cells' rates the other way where they all but tie.
    assert!(all > 50_000 && all - close < all / 1000, "{close} of {all}");
}

#[test]
fn a_rough_grade_is_the_plain_one_where_the_sums_need_many_tallies() {
    let cohort = Design { missing: 0.01, resolution: 0.01, ..Design::new(1, 30_000, 7) }.cohort();
    for (job, genotypes) in jobs(&cohort, 2).iter().filter(|(job, _)| job.method.has_checked_screen()) {
        let Agreement { close, all } = check_rough_screen(Isa::best(), job, genotypes);
        assert!(close == all && all >= 21, "{}: {close} of {all}", job.method.name);
    }
}

const PAIR_INFLATION: f32 = 0.25;

fn pair_grade(isa: Isa, screen: &PairScreen, places: [u32; 2], sums: &[Amounts; 9]) -> Grade {
    let mut grader = PairGrader::new(isa, screen, Grade::LOWEST);
    grader.push(places.map(Place), PAIR_INFLATION, sums);
    grader.grade_waiting();
    grader.found[0].grade
}

/// The score of the same sums, from a fit in double precision that goes on to its end.
fn plain_pair_score(screen: &PairScreen, rounded: &[Amounts; 9]) -> f64 {
    let mut sums = CellSums::default();
    for (cell, rounded) in rounded.iter().enumerate() {
        let residual = f64::from(rounded.residual) * screen.units.residual;
        let weight = f64::from(rounded.weight) * screen.units.weight;
        let repairs = screen.repairs;
        let least = residual.abs() * f64::from(repairs.least_weight_per_residual);
        sums.residuals[cell] = if *rounded == Amounts::ZERO { -f64::from(repairs.negligible_weight) } else { residual };
        sums.weights[cell] = if residual > 0.0 {
            least.max(weight - residual * f64::from(repairs.added_per_event))
        } else {
            least.max(weight).max((-sums.residuals[cell]).min(repairs.light_weight.into()))
        };
    }
    let table = CellTable::new(screen.test, screen.link, sums);
    let likelihood_ratio = table.scale(f64::from(1.0 + PAIR_INFLATION)) * table.deviance(table.main_effects());
    PValue::chi_square(likelihood_ratio, screen.test.freedom(|cell| rounded[cell] != Amounts::ZERO)).as_chi_square()
}

fn check_pair_screen(isa: Isa, job: &Job, genotypes: &Genotypes) -> Agreement {
    let mut agreement = Agreement::default();
    let Ok(list) = &job.for_interactions().with_null_fits(isa) else { return agreement };
    let Screen::Pairs(screen) = Screen::new(list, &Analysis::new(isa, list)) else { unreachable!("it is a list") };
    let table = job.counts_cases().then(|| Screen::new(job, &Analysis::new(isa, job)));
    let mut sources = vec![PairSource::own(&screen.rough.weights)];
    if let Some(Screen::Table(table)) = &table {
        let statuses = screen.amounts_by_status(table.are_cases.as_ref().unwrap());
        assert!(statuses.is_some());
        sources.push(PairSource { weights: &table.weights, statuses });
    }
    let mut search = Search::default();
    for source in sources {
        for_each_model(isa, list, genotypes, source.weights, |Single { batch, slots, cells }| {
            let context = || format!("{:?}, {:?}, {slots:?}", screen.link, screen.test);
            let mut sums = [Amounts::ZERO; 9];
            for (sum, cell) in sums.iter_mut().zip(cells.iter()) {
                for sample in stats::bits::members(cell) {
                    *sum += screen.rough.classes.amounts[sample];
                }
            }
            let grade = pair_grade(isa, &screen, [0, 1], &sums);
            let inflations = LaneInflations { head: PAIR_INFLATION, tails: &[0.0; _] };
            screen.search(isa, source, &batch, inflations, screen.thresholds(grade), &mut search);
            assert_eq!(search.found.cells, sums, "{} must pass at its own grade", context());

            let transposed = std::array::from_fn(|cell| sums[3 * (cell % 3) + cell / 3]);
            assert_eq!(pair_grade(Isa::portable(), &screen, [1, 0], &transposed), grade, "{}", context());

            let plain = plain_pair_score(&screen, &sums);
            assert!(grade.excess(plain) < 0.01, "{}: {} for {plain}, {sums:?}", context(), grade.chi_square());
            agreement.close += usize::from(grade.excess(plain.max(1.0)) > -0.05);
            agreement.all += 1;
        });
    }
    agreement
}

/// The job on each trait under each test of interaction, and on the risk scale.
fn jobs_with_lists(cohort: &Cohort) -> Vec<(Job, Genotypes)> {
    let mut jobs = Vec::new();
    for kind in [TraitKind::Binary, TraitKind::Quantitative, TraitKind::Survival] {
        for has_covariates in [false, true] {
            let (job, genotypes) = cohort.job(Method::default_for(kind, has_covariates), kind, 2);
            let mut other = job.clone();
            if kind == TraitKind::Binary && has_covariates {
                other.options.interaction.scale = Some(InteractionScale::Risk);
            } else {
                other.options.interaction.test = Some(InteractionTest::Product);
            }
            jobs.extend([(job, genotypes.clone()), (other, genotypes)]);
        }
    }
    jobs
}

#[test]
fn a_pairs_grade_is_never_below_the_plain_one_and_passes_from_its_own_counts_and_from_those_of_cases() {
    let check = |seed: u64| {
        let isa = Isa::available()[seed as usize % Isa::available().len()];
        // The last cohort's counts pass 15 bits.
        let cohort = match seed {
            12 => Design { missing: 0.01, resolution: 0.05, ..Design::new(1, 70_000, 7) }.cohort(),
            _ => Cohort::awkward(seed, 16),
        };
        let mut jobs = jobs_with_lists(&cohort);
        jobs.truncate(if seed == 12 { 1 } else { jobs.len() });
        jobs.iter().map(|(job, genotypes)| check_pair_screen(isa, job, genotypes).all).sum::<usize>()
    };
    assert!((0..=12u64).into_par_iter().map(check).sum::<usize>() > 10_000);
}

/// It is higher only where linked variants' effects have not converged, or where a product's projection is of no use.
#[test]
fn a_pairs_grade_is_close_to_the_plain_one_for_common_variants_in_equilibrium() {
    let design = Design { missing: 0.01, main_effect: 0.5, frequencies: 0.2..0.5, ..Design::new(1, 1500, 20) };
    for (job, genotypes) in jobs_with_lists(&design.cohort()) {
        let Agreement { close, all } = check_pair_screen(Isa::best(), &job, &genotypes);
        assert!(close == all && all >= 190, "{:?}: {close} of {all}", job.options.interaction);
    }
}

#[test]
fn a_unified_method_has_the_classes_of_its_list() {
    let isa = Isa::best();
    let cohort = Design { missing: 0.01, ..Design::new(1, 900, 60) }.cohort();
    let amounts = |job: &Job| {
        let job = job.clone().with_null_fits(isa).unwrap();
        match Screen::new(&job, &Analysis::new(isa, &job)) {
            Screen::Rough(screen) => screen.classes.amounts,
            Screen::Pairs(screen) => screen.rough.classes.amounts,
            Screen::Table(_) => unreachable!("the method is unified"),
        }
    };
    for kind in [TraitKind::Binary, TraitKind::Quantitative, TraitKind::Survival] {
        let (job, _) = cohort.job(Method::default_for(kind, true), kind, 2);
        assert!(job.counts_for_list());
        assert_eq!(amounts(&job), amounts(&job.for_interactions()), "{kind:?}");
    }
}
