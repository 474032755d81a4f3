//! Lee and Lee's adjustment for variants with an effect of their own.

use rayon::prelude::*;
use shared::{
    cells::Cells,
    chunk::Calls,
    isa::Isa,
    library::Library,
    regression::{Precision, Regression, Subject},
    study::{Covariate, Study},
};
use tracing::{info, warn};

use crate::{
    components,
    prepare::{Error, Marginal, Settings},
};

/// Moves the variants with a marginal effect out of the scan, and their principal components into the covariates.
pub fn absorb(
    isa: Isa,
    study: &mut Study,
    library: &dyn Library,
    settings: &Settings,
    marginal: Marginal,
) -> Result<(), Error> {
    let samples = study.outcome.samples();
    let covariates = study.covariate_values();
    let regression = Regression::for_step_two(isa, &study.outcome, &covariates, settings.aft)?;
    let subject = |calls: Calls| Subject {
        included: Cells::new(samples, &[calls]).called().to_vec(),
        terms: vec![calls.planes().map(<[u64]>::to_vec)],
    };
    let mut p_values: Vec<Option<f64>> = Vec::new();
    library.visit(&study.rows, &mut |variants| {
        let tests = variants.par_chunks(64).flat_map_iter(|calls| {
            regression.test(&calls.iter().copied().map(subject).collect::<Vec<_>>(), false, Precision::Full)
        });
        p_values.par_extend(tests.map(|test| test.map(|test| test.p()).filter(|&p| p <= marginal.p)));
    })?;

    let rows: Vec<u32> = study.rows.iter().zip(&p_values).filter_map(|(&row, p)| p.map(|_| row)).collect();
    let held = library.hold(samples, &rows)?;
    let chosen: Vec<Calls> = rows.iter().map(|&row| held.calls(row)).collect();
    let components = components::leading(isa, samples, &chosen, marginal.components);
    // Adding zero turns the empty sum, which is -0, into 0.
    let explained = 100.0 * components.iter().map(|component| component.share).sum::<f64>() + 0.0;
    info!(
        "{} variants have a marginal p of at most {} and leave the scan; {} principal components of them, with {explained:.1}% of their variance, join the covariates",
        chosen.len(),
        marginal.p,
        components.len()
    );
    if components.len() < marginal.components {
        warn!(
            "--marginal-pcs asks for {} components, and those variants have only {}",
            marginal.components,
            components.len()
        );
    }
    let covariate = |(number, component): (usize, components::Component)| Covariate {
        name: format!("marginal_pc{number}"),
        values: component.scores,
    };
    study.covariates.extend((1..).zip(components).map(covariate));
    let reason = format!("its own effect has p at most --marginal-p {}", marginal.p);
    study.exclude_variants(|place| p_values[place].map(|p| (reason.clone(), Some(format!("{p:.7e}")))));
    Ok(())
}
