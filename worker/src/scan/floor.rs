//! Forecasts from the pilot a *floor*: a score that the top list will end above.
//!
//! A scan that knows no better evaluates about k ln(N / k) of its N models for a list of k, and each thread and each
//! part of a job array pays that again. With a floor as its first cutoff it evaluates a few times k in all. No result
//! rests on the forecast, since a scan whose list does not end above it is repeated without it.

use std::{cmp::Reverse, collections::BTreeMap};

use methods::{interaction, job::Job};
use shared::{index::Place, margin::Grade, model::Model};
use stats::tails::PValue;

/// The floor is forecast from the pilot's best so many models. The number of the job's models that beat the last of
/// them is then known to a standard deviation of 1 / sqrt(32), or 18%.
const LEADING_MODELS: usize = 32;
/// Those are found among this many with the highest score tests, since the exact statistic of a small group can be far
/// lower.
const CANDIDATES: usize = 2 * LEADING_MODELS;
/// A strong variant that the pilot happens to hold is in no more of them than this, which is within that deviation.
const MOST_USES: usize = 5;
/// The floor is forecast to be beaten by this many models for each place in the list. ln 3 is six of those deviations.
const MODELS_PER_PLACE: f64 = 3.0;
/// The forecast takes the tail to fall by a factor of e for every 2 of chi-square. Near 25, the tail of one contrast
/// falls 4% faster than that, so a step of this factor in the tail is out by a fifth.
const LONGEST_STEP: f64 = 100.0;
/// Wald's statistic W of a contrast with information V lags a chi-square by a share of about W / (12 V). With this much
/// information in all, a risk group of half the samples lags by 0.6 at a W of 30, and the list's 2 ln 3 allows for
/// that.
const LEAST_INFORMATION: f64 = 500.0;

/// The indexes of the candidates, which are the first of some models that do not use any variant too often.
fn candidates(models: impl Iterator<Item = Model>) -> Vec<usize> {
    let mut uses = BTreeMap::<Place, usize>::new();
    let mut indexes = Vec::new();
    for (index, model) in models.enumerate() {
        let is_overused = |place| uses.get(place) == Some(&MOST_USES);
        if indexes.len() < CANDIDATES && !model.variants().iter().any(is_overused) {
            for &place in model.variants() {
                *uses.entry(place).or_default() += 1;
            }
            indexes.push(index);
        }
    }
    indexes
}

/// The same, from models that each have an index and the grade of their score test beside the covariates.
pub fn best_candidates(models: impl Iterator<Item = (usize, Model, Grade)>) -> Vec<usize> {
    // A score test that says nothing has the highest grade.
    let mut best: Vec<_> = models.filter(|&(_, _, grade)| grade < Grade::HIGHEST).collect();
    best.sort_by_key(|&(_, _, grade)| Reverse(grade));
    candidates(best.iter().map(|&(_, model, _)| model)).into_iter().map(|place| best[place].0).collect()
}

/// The floor of an interaction list, if its p-values are uniform. That fails where few pairs can be tested, so it is
/// trusted only in a job that is soon scanned again, and too small for the pilot to forecast.
pub fn of_uniform_p_values(job: &Job) -> Option<f64> {
    const QUICKLY_SCANNED: u128 = 20_000_000;
    let share = MODELS_PER_PLACE * job.options.top as f64 / job.space.models() as f64;
    let is_trusted = job.options.top >= LEADING_MODELS && share < 1.0 && job.space.models() <= QUICKLY_SCANNED;
    is_trusted.then(|| interaction::score(PValue::new(share)))
}

/// The factor by which the floor's tail is thinner than that of the pilot's leading models, where a floor can be
/// forecast.
pub fn step(job: &Job, pilot_models: u64, information: f64) -> Option<f64> {
    // The pilot pairs all its variants, and so does not stand for a job that leaves many pairs out.
    let is_represented = job.space.head_slots() == job.space.tail_slots() && job.loci.is_empty();
    let leading_in_job = LEADING_MODELS as f64 * job.space.models() as f64 / pilot_models as f64;
    let step = leading_in_job / (MODELS_PER_PLACE * job.options.top as f64);
    // Real effects make a tail fall more slowly, which is safe only for a step upwards.
    (is_represented && information >= LEAST_INFORMATION && step >= 1.0).then(|| step.min(LONGEST_STEP))
}

/// The floor as a chi-square, from the exact ones of the candidates.
pub fn forecast(mut chi_squares: Vec<f64>, step: f64) -> Option<f64> {
    chi_squares.sort_by(|a, b| b.total_cmp(a));
    Some(chi_squares.get(LEADING_MODELS - 1)? + 2.0 * libm::log(step))
}

#[cfg(test)]
mod tests {
    use methods::method::Method;
    use shared::space::ModelSpace;
    use simulate::fixture::Design;
    use stats::outcome::TraitKind;

    use super::*;

    #[test]
    fn a_strong_variant_is_in_only_a_few_candidates() {
        let models = (1..10).map(|partner| [0, partner]).chain([[1, 2]]).map(|pair| Model::new(pair.map(Place)));
        assert_eq!(candidates(models), [0, 1, 2, 3, 4, 9]);
    }

    #[test]
    fn a_floor_is_forecast_only_upwards_and_only_for_a_job_like_the_pilots() {
        let (small, _) = Design::new(1, 30, 7).cohort().job(Method::ALL[0], TraitKind::Binary, 2);
        let of = |space| Job { space, ..small.clone() };
        let all = |variants| of(ModelSpace::all(variants, 2));
        // 20,001 variants have 200,010,000 pairs, of which 64,003.2 beat the pilot's 32nd in 100,000.
        assert!((step(&all(20_001), 100_000, 2000.0).unwrap() - 64_003.2 / 3000.0).abs() < 1e-9);
        assert_eq!(step(&all(500_000), 100_000, 2000.0), Some(100.0));
        assert_eq!(step(&all(4000), 100_000, 2000.0), None);
        assert_eq!(step(&all(20_001), 100_000, 400.0), None);
        assert_eq!(
            step(&of(ModelSpace::between(&[[true, false], [false, true]].repeat(20_000))), 100_000, 2000.0),
            None
        );

        assert_eq!(forecast((1..=50).map(f64::from).collect(), std::f64::consts::E), Some(19.0 + 2.0));
        assert_eq!(forecast(vec![20.0; LEADING_MODELS - 1], 2.0), None);
    }
}
