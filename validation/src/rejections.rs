//! How often each kind of p-value rejects in cohorts where no variant has an effect.

use findings::Reported;
use mdrscan::{
    Noncentrality,
    power::{self, Trial},
};
use methods::{analysis::Analysis, method::Family, options::MethodOptions};
use rayon::prelude::*;
use shared::{index::Place, model::Model, partial::Partial, quality};
use simulate::{Error, Simulation};
use stats::{isa::Isa, outcome::Outcome, regression::Precision, tails::PValue};

/// The significance levels at which rejections are counted, from the highest to the lowest.
pub const LEVELS: [f64; 5] = [0.05, 0.01, 1e-3, 1e-4, 1e-5];
/// The lower bounds of the bands of minor allele frequency. A model is in the band of its rarest variant.
pub const BANDS: [f64; 3] = [0.01, 0.05, 0.2];

/// The name of a column of p-values, and the function that gives its value for a model.
type Column = (&'static str, fn(&Reported) -> Option<PValue>);
pub const COLUMNS: [Column; 3] = [
    ("p", |row| row.p),
    ("p_unadjusted", |row| row.evidence.cross_validated()?.p_unadjusted()),
    ("p_noncentral", |row| row.evidence.unified()?.p_noncentral()),
];

/// The counts from one cohort.
#[derive(Clone, Debug, Default)]
pub struct Rejections {
    /// The number of models that were tested in each band.
    pub models: [u64; BANDS.len()],
    /// The number of models that were rejected, indexed by column, then band, then level.
    pub rejected: [[[u64; LEVELS.len()]; BANDS.len()]; COLUMNS.len()],
    /// Whether the first model in model order has the highest statistic of a unified method.
    pub first_is_best: bool,
}

impl Rejections {
    /// Counts a model at each level that each of its p-values reaches.
    fn record(&mut self, row: &Reported, band: usize) {
        for ((_, p_value_of), by_band) in COLUMNS.iter().zip(&mut self.rejected) {
            let p = p_value_of(row).map_or(1.0, PValue::value);
            for (rejected, level) in by_band[band].iter_mut().zip(LEVELS) {
                *rejected += u64::from(p <= level);
            }
        }
    }
}

/// Takes each cohort's `[rejected, tested]`, and returns the overall rate of rejection and its standard error.
///
/// The models of a cohort share variants, so they are not independent. The standard error therefore comes from the
/// differences between cohorts, but it is never less than it would be for independent models.
pub fn rate(cohorts: impl Iterator<Item = [u64; 2]> + Clone) -> (f64, f64) {
    let mut all_rejected = 0.0;
    let mut all_tested = 0.0;
    for [rejected, tested] in cohorts.clone() {
        all_rejected += rejected as f64;
        all_tested += tested as f64;
    }
    let rate = all_rejected / all_tested;
    let cohort_variance: f64 = cohorts.map(|[rejected, tested]| (rejected as f64 - rate * tested as f64).powi(2)).sum();
    let binomial_variance = all_rejected * (1.0 - rate);
    (rate, cohort_variance.max(binomial_variance).sqrt() / all_tested)
}

/// The same options, with a unified method's non-centrality pooled over this many permutations.
pub fn with_pooled_noncentrality(mut options: MethodOptions, permutations: u32) -> MethodOptions {
    if let Some(Family::Unified(_)) = options.method.map(|method| method.family) {
        options.unified.noncentrality = Some(Noncentrality::Pooled);
        options.unified.null_permutations = Some(permutations);
    }
    options
}

/// Tests every model of each replicate. A cohort that the method refuses is left out.
pub fn count(
    isa: Isa,
    simulation: &Simulation,
    settings: &MethodOptions,
    replicates: u32,
) -> Result<Vec<Rejections>, Error> {
    let test_replicate = |replicate| {
        let simulation = power::replicate(simulation, replicate);
        let cohort = simulation.cohort()?;
        let trial = Trial::new(isa, &cohort, &cohort.genotypes(), settings);
        Ok(trial.as_ref().map(count_rejections))
    };
    (0..replicates).into_par_iter().map(test_replicate).filter_map(Result::transpose).collect()
}

fn count_rejections(trial: &Trial) -> Rejections {
    let models = trial.prepared.job.space.all_models();
    let variant_bands = variant_bands(trial);
    let band_of = |model: Model| model.variants().iter().map(|&place| variant_bands[place.index()]).min().unwrap_or(0);

    // Every model is reported, so no scan is needed. The only shards to run are those for the non-centrality.
    let merged = trial.permute_for_noncentrality();
    let candidates = possibly_rejected(trial, &merged, &models);
    let rows = trial.finish(merged, &candidates).models;

    let mut counts = Rejections { first_is_best: first_is_best(&rows), ..Rejections::default() };
    for &model in &models {
        counts.models[band_of(model)] += 1;
    }
    for row in &rows {
        counts.record(row, band_of(row.model));
    }
    counts
}

/// The band of each variant's minor allele frequency.
fn variant_bands(trial: &Trial) -> Vec<usize> {
    let band = |place: Place| {
        let calls = trial.genotypes.calls(trial.prepared.study.row(place));
        let frequency = quality::minor_frequency(calls.counts());
        BANDS.iter().rposition(|&lowest| frequency >= lowest).unwrap_or(0)
    };
    Place::all(trial.prepared.study.variants.len()).map(band).collect()
}

/// For a quantitative trait, keeps only the models that reach the highest level if the residuals are taken to be
/// normal. The correction for outliers can only raise a p-value, and making it for every model would take most of the
/// time.
fn possibly_rejected(trial: &Trial, merged: &Partial, models: &[Model]) -> Vec<Model> {
    let prepared = &trial.prepared;
    let Analysis::Unified(unified) = Analysis::new(Isa::best(), &prepared.job) else { return models.to_vec() };
    if !matches!(*prepared.job.outcome, Outcome::Quantitative(_)) {
        return models.to_vec();
    }
    let mut subjects = Vec::with_capacity(models.len());
    let mut cells_of_models = Vec::with_capacity(models.len());
    for &model in models {
        let variants = prepared.study.calls(&trial.genotypes, model);
        let (cells, labels) = unified.label(&variants);
        subjects.push(unified.terms(&variants, &cells, labels));
        cells_of_models.push(cells);
    }
    let tests = unified.regression().test(&subjects, true, Precision::Full);

    let ncp = merged.null.noncentrality().unwrap_or(0.0);
    let mut kept = Vec::new();
    for (index, &model) in models.iter().enumerate() {
        let Some(test) = tests[index] else { continue };
        let Some(lr) = test.lr else { continue };
        let p = unified.p(lr, &cells_of_models[index]);
        let p_noncentral = PValue::noncentral(test.statistic, ncp);
        if p.value() <= LEVELS[0] || p_noncentral.value() <= LEVELS[0] {
            kept.push(model);
        }
    }
    kept
}

fn first_is_best(rows: &[Reported]) -> bool {
    let statistic = |row: &Reported| row.evidence.unified().map_or(0.0, |test| test.statistic);
    rows.iter().skip(1).all(|row| statistic(row) < statistic(&rows[0]))
}

#[cfg(test)]
mod tests {
    use methods::method::Method;
    use simulate::catalogue;
    use stats::outcome::TraitKind;

    use super::*;

    const P: usize = 0;
    const P_UNADJUSTED: usize = 1;

    /// The rate of rejection over all the bands, as a multiple of the level.
    fn multiple_of_level(cohorts: &[Rejections], column: usize, level: usize) -> f64 {
        let counts = |cohort: &Rejections| {
            let rejected = cohort.rejected[column].iter().map(|band| band[level]).sum();
            let tested = cohort.models.iter().sum();
            [rejected, tested]
        };
        let (rate, _) = rate(cohorts.iter().map(counts));
        rate / LEVELS[level]
    }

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
            simulation.background.frequencies = [0.02, 0.3];
            simulation.traits.skew = 1.0;
            let settings =
                with_pooled_noncentrality(MethodOptions { method: Method::named(name), ..MethodOptions::default() }, 2);
            let cohorts = count(Isa::best(), &simulation, &settings, 100).unwrap();
            for level in 0..3 {
                let multiple = multiple_of_level(&cohorts, P, level);
                assert!(multiple < 1.0, "{name} rejects at {multiple} times the level");
            }
            assert!(multiple_of_level(&cohorts, P, 0) > 0.03, "{name} hardly ever rejects");
            assert_eq!(multiple_of_level(&cohorts, P_UNADJUSTED, 0) > 3.0, name == "momdr");
        }
    }
}
