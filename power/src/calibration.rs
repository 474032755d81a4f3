//! How often each kind of p-value rejects in cohorts where no variant has an effect.

use coordinator::prepare::Settings;
use rayon::prelude::*;
use shared::{
    analysis::Analysis, findings::Reported, isa::Isa, job::Outcome, model::Model, partial::Partial, quality,
    regression::Precision, shard::Shard, stats::tails::PValue,
};
use simulate::{Error, Simulation};

use crate::trial::{self, Trial};

pub const LEVELS: [f64; 5] = [0.05, 0.01, 1e-3, 1e-4, 1e-5];
/// A model's band is the last of these that its rarest allele's frequency reaches.
pub const BANDS: [f64; 3] = [0.01, 0.05, 0.2];

type Column = (&'static str, fn(&Reported) -> Option<PValue>);
pub const COLUMNS: [Column; 3] =
    [("p", |row| row.p), ("p_unadjusted", Reported::p_unadjusted), ("p_noncentral", Reported::p_noncentral)];

/// What one cohort gave.
#[derive(Clone, Debug, Default)]
pub struct Rejections {
    /// In each band.
    pub models: [u64; BANDS.len()],
    /// By column, band and level.
    pub rejected: [[[u64; LEVELS.len()]; BANDS.len()]; COLUMNS.len()],
    /// Whether the first model in model order has the highest statistic of a unified method.
    pub first_is_best: bool,
}

/// A rate with its standard error. The models of a cohort share variants, so the error comes from how the cohorts
/// differ, and is no less than if every model were independent.
pub fn rate(cohorts: impl Iterator<Item = [u64; 2]> + Clone) -> (f64, f64) {
    let [hits, total] =
        cohorts.clone().fold([0.0; 2], |[hits, total], own| [hits + own[0] as f64, total + own[1] as f64]);
    let rate = hits / total;
    let squares: f64 = cohorts.map(|[hits, total]| (hits as f64 - rate * total as f64).powi(2)).sum();
    (rate, squares.max(hits * (1.0 - rate)).sqrt() / total)
}

/// Drops the models of a quantity that reject at no level even under normal theory. Allowing for outliers only raises
/// a p-value, and would take most of the time.
fn contenders(Trial { prepared, genotypes, .. }: &Trial, merged: &Partial, models: &[Model]) -> Vec<Model> {
    let (Analysis::Unified(unified), Outcome::Quantitative(_)) = (&prepared.analysis, &prepared.job.outcome) else {
        return models.to_vec();
    };
    let ncp = merged.null.noncentrality().unwrap_or(0.0);
    let subject = |&model: &Model| {
        let variants = prepared.calls(genotypes, model);
        let (cells, labels) = unified.label(&variants);
        (unified.subject(&variants, &cells, labels), cells.occupied())
    };
    let (subjects, occupied): (Vec<_>, Vec<_>) = models.iter().map(subject).unzip();
    let tests = unified.regression().test(&subjects, true, Precision::Full);
    let may_reject = |&k: &usize| {
        let p_values = tests[k].and_then(|test| {
            Some([PValue::over_labellings(test.lr?, occupied[k]), PValue::noncentral(test.statistic, ncp)])
        });
        p_values.into_iter().flatten().any(|p| p.value() <= LEVELS[0])
    };
    (0..models.len()).filter(may_reject).map(|k| models[k]).collect()
}

fn count(trial: &Trial) -> Rejections {
    let (prepared, mut counts) = (&trial.prepared, Rejections::default());
    let space = &prepared.job.space;
    let heads = (0..space.heads_below(space.variants())).map(|number| space.head(number));
    let models: Vec<Model> = heads
        .flat_map(|head| space.tails_of(&head, space.tail_slots()).map(move |tail| space.model(&head, tail)))
        .collect();
    let band = |place| {
        let frequency = quality::minor_frequency(trial.genotypes.calls(prepared.rows[place as usize]).counts());
        BANDS.iter().rposition(|&least| frequency >= least).unwrap_or(0)
    };
    let bands: Vec<usize> = (0..space.variants()).map(band).collect();
    let band = |model: Model| model.variants().iter().map(|&place| bands[place as usize]).min().unwrap_or(0);
    models.iter().for_each(|&model| counts.models[band(model)] += 1);

    let merged = trial.work(|shard| matches!(shard, Shard::Null(_)));
    let contenders = contenders(trial, &merged, &models);
    let rows = trial.finish(merged, &contenders).models;
    for row in &rows {
        for ((_, column), rejected) in COLUMNS.iter().zip(&mut counts.rejected) {
            let p = column(row).map_or(1.0, PValue::value);
            rejected[band(row.model)].iter_mut().zip(LEVELS).for_each(|(count, level)| *count += u64::from(p <= level));
        }
    }
    let statistic = |row: &Reported| row.evidence.regression().map_or(0.0, |test| test.statistic);
    counts.first_is_best = rows.iter().skip(1).all(|row| statistic(row) < statistic(&rows[0]));
    counts
}

/// Judges every model of each replicate. A cohort that the method refuses is left out.
pub fn rejections(
    isa: Isa,
    simulation: &Simulation,
    settings: &Settings,
    replicates: u32,
) -> Result<Vec<Rejections>, Error> {
    let one = |k| {
        let simulation = trial::replicate(simulation, k);
        let cohort = simulation.cohort()?;
        Ok(Trial::new(isa, &cohort, &cohort.genotypes(), settings, 0).map(|trial| count(&trial)))
    };
    (0..replicates).into_par_iter().map(one).filter_map(Result::transpose).collect()
}

#[cfg(test)]
mod tests {
    use coordinator::prepare::Noncentrality;
    use shared::method::{Method, TraitKind};
    use simulate::catalogue;

    use super::*;

    #[test]
    fn the_error_grows_where_cohorts_differ() {
        assert_eq!(rate([[10, 100], [10, 100]].into_iter()), (0.1, 18f64.sqrt() / 200.0));
        assert_eq!(rate([[0, 100], [20, 100]].into_iter()), (0.1, 200f64.sqrt() / 200.0));
    }

    #[test]
    fn p_keeps_its_level_and_the_unadjusted_one_does_not() {
        for (name, kind) in
            [("momdr", TraitKind::Binary), ("cox-ummdr", TraitKind::Survival), ("ummdr", TraitKind::Quantitative)]
        {
            let mut simulation = Simulation::new(catalogue::null(), kind, 300, 30);
            (simulation.background.frequencies, simulation.traits.skew) = ([0.02, 0.3], 1.0);
            let noncentrality = (name != "momdr").then_some(Noncentrality { per_model: false, permutations: 2 });
            let settings = Settings { noncentrality, ..Settings::new(Method::named(name).unwrap(), 2) };
            let cohorts = rejections(Isa::best(), &simulation, &settings, 100).unwrap();
            let share = |column: usize, level: usize| {
                let own = |cohort: &Rejections| {
                    [cohort.rejected[column].iter().map(|band| band[level]).sum(), cohort.models.iter().sum()]
                };
                rate(cohorts.iter().map(own)).0 / LEVELS[level]
            };
            assert!((0..3).all(|level| share(0, level) < 1.0) && share(0, 0) > 0.03, "{name}: {}", share(0, 0));
            assert_eq!(share(1, 0) > 3.0, name == "momdr");
        }
    }
}
