//! Lee and Lee's adjustment for variants that have a main effect.

use rayon::prelude::*;
use shared::{
    cells::Cells,
    chunk::Calls,
    index::{Place, Row},
    quality::Reason,
    source::{GenotypeSource, Unreadable},
    study::{Covariate, Study},
};
use stats::{
    components::Wanted,
    isa::Isa,
    regression::{ModelTerms, PerfectFit, Precision, Regression, SurvivalModel},
};
use tracing::{info, warn};

use crate::components::{self, Scaling};

/// The number of variants that one thread tests at a time.
const TOGETHER: usize = 64;

/// Each variant's p-value, from its allele count beside the covariates.
pub fn p_values<E: From<PerfectFit> + From<Unreadable>>(
    isa: Isa,
    study: &Study,
    genotypes: &dyn GenotypeSource,
    survival_model: SurvivalModel,
) -> Result<Vec<Option<f64>>, E> {
    let samples = study.outcome.samples();
    let regression = Regression::fit(isa, &study.outcome, &study.covariates, survival_model)?;
    let allele_count = |&calls: &Calls| ModelTerms {
        included: Cells::new(samples, &[calls]).called().to_vec(),
        terms: vec![calls.planes().map(<[u64]>::to_vec)],
    };
    let test = |variants: &[Calls]| {
        let terms: Vec<ModelTerms> = variants.iter().map(allele_count).collect();
        regression.test(&terms, false, Precision::Full)
    };
    let mut p_values = Vec::new();
    genotypes.visit(&study.rows, &mut |variants| {
        let tests = variants.par_chunks(TOGETHER).flat_map_iter(test);
        p_values.par_extend(tests.map(|test| Some(test?.p())));
    })?;
    Ok(p_values)
}

/// The study without the variants whose p-values are at most `largest_p`, and with `count` principal components of
/// those variants among its covariates.
pub fn absorb(
    isa: Isa,
    study: &Study,
    genotypes: &dyn GenotypeSource,
    p_values: &[Option<f64>],
    largest_p: f64,
    count: usize,
) -> Result<Study, Unreadable> {
    let samples = study.outcome.samples();
    let small_p = |place: Place| p_values[place.index()].filter(|&p| p <= largest_p && Some(place) != study.exposure());
    let places = Place::all(study.variants.len()).filter(|&place| small_p(place).is_some());
    let rows: Vec<Row> = places.map(|place| study.row(place)).collect();
    let loaded = genotypes.hold(samples, &rows)?;
    let variants: Vec<Calls> = rows.iter().map(|&row| loaded.calls(row)).collect();
    let components = components::leading(isa, samples, &variants, Scaling::None, Wanted::first(count));

    // Adding zero turns the empty sum, which is -0, into 0.
    let explained = 100.0 * components.iter().map(|component| component.share).sum::<f64>() + 0.0;
    info!(
        "{} variants have a marginal p of at most {largest_p} and leave the scan; {} principal components of them, \
         with {explained:.1}% of their variance, join the covariates",
        variants.len(),
        components.len()
    );
    if components.len() < count {
        warn!("--marginal-pcs asks for {count} components, and those variants have only {}", components.len());
    }

    let reason = format!("its own effect has p at most --marginal-p {largest_p}");
    let mut rest = study.without(|place| {
        let p = small_p(place)?;
        Some(Reason { reason: reason.clone(), detail: Some(format!("{p:.7e}")) })
    });
    for (number, component) in (1..).zip(components) {
        rest.add_covariate(Covariate { name: format!("marginal_pc{number}"), values: component.scores });
    }
    Ok(rest)
}
