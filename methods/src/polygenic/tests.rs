//! The polygenic fit against dense computations on the matrix of samples.

use nalgebra::{DMatrix, DVector};
use rand::prelude::*;
use shared::chunk::Chunk;
use stats::survival::Lifetimes;

use super::*;

const SAMPLES: usize = 150;
const VARIANTS: usize = 60;

struct Families {
    chunk: Chunk,
    /// Their mean product of standardised counts, in which a missing call is 0.
    kinship: DMatrix<f64>,
    age: Vec<f64>,
    liabilities: Vec<f64>,
}

fn families() -> Families {
    let mut random = StdRng::seed_from_u64(1);
    let mut codes = vec![Vec::new(); VARIANTS];
    for calls in &mut codes {
        for _ in 0..SAMPLES / 10 {
            let parents: [u8; 4] = std::array::from_fn(|_| random.random_bool(0.4).into());
            for _ in 0..10 {
                let count = parents[random.random_range(0..2)] + parents[random.random_range(2..4)];
                calls.push(if random.random_bool(0.02) { 3 } else { count });
            }
        }
    }
    let mut counts = DMatrix::zeros(SAMPLES, VARIANTS);
    for (mut column, calls) in counts.column_iter_mut().zip(&codes) {
        let mean =
            stats::mean(&calls.iter().filter(|&&code| code < 3).map(|&code| f64::from(code)).collect::<Vec<_>>());
        let centred = DVector::from_fn(
            SAMPLES,
            |sample, _| if calls[sample] < 3 { f64::from(calls[sample]) - mean } else { 0.0 },
        );
        column.copy_from(&(centred.normalize() * (SAMPLES as f64 / VARIANTS as f64).sqrt()));
    }
    let genetic = &counts * DVector::from_fn(VARIANTS, |_, _| random.random_range(-2.0..2.0));
    let age: Vec<f64> = (0..SAMPLES).map(|_| random.random_range(-1.0..1.0)).collect();
    let liabilities =
        (0..SAMPLES).map(|sample| genetic[sample] + age[sample] + random.random_range(-2.0..2.0)).collect();
    Families { chunk: Chunk::from_codes(SAMPLES, &codes), kinship: &counts * counts.transpose(), age, liabilities }
}

/// With a probe for each variant, the trace has no random error.
fn fitted(families: &Families, outcome: &Outcome) -> PolygenicFit {
    let unit = |own| (0..VARIANTS).map(|other| f64::from(own == other) * (VARIANTS as f64).sqrt()).collect();
    let phenotypes = Phenotypes { outcome, covariates: std::slice::from_ref(&families.age) };
    let variants: Vec<Calls> = families.chunk.variants().collect();
    let exact =
        fit_with_probes(Isa::best(), phenotypes, &variants, &(0..VARIANTS).map(unit).collect::<Vec<_>>()).unwrap();
    let usual = fit(Isa::best(), phenotypes, &variants, 1).unwrap();
    assert!((usual.variance / exact.variance - 1.0).abs() < 0.15, "{} {}", usual.variance, exact.variance);
    exact
}

#[test]
fn a_quantitative_trait_gets_the_restricted_maximum_and_its_best_linear_prediction() {
    let families = families();
    let found = fitted(&families, &Outcome::Quantitative(families.liabilities.clone()));
    let values = DVector::from_vec(families.liabilities.clone());
    let fixed = DMatrix::from_fn(SAMPLES, 2, |sample, term| [1.0, families.age[sample]][term]);
    let dense = |ratio: f64| {
        let covariance = DMatrix::identity(SAMPLES, SAMPLES) + &families.kinship * ratio;
        let inverse = covariance.clone().try_inverse().unwrap();
        let information = fixed.transpose() * &inverse * &fixed;
        let effects = information.clone().try_inverse().unwrap() * fixed.transpose() * (&inverse * &values);
        let projected = &inverse * (&values - &fixed * effects);
        let deviance = (SAMPLES - 2) as f64 * values.dot(&projected).ln()
            + covariance.determinant().ln()
            + information.determinant().ln();
        (deviance, &families.kinship * projected * ratio)
    };
    let (least, predictions) = dense(found.variance);
    assert!([0.99, 1.01].iter().all(|factor| dense(factor * found.variance).0 > least));
    assert!((predictions - DVector::from_vec(found.predictions)).amax() < 1e-4);
}

#[test]
fn other_traits_get_the_maximum_of_the_penalised_likelihood() {
    let families = families();
    let cases: Vec<bool> = families.liabilities.iter().map(|&liability| liability > 0.0).collect();
    // The order of the samples is that of their times, and so follows their families.
    let times = (0..SAMPLES).map(|sample| (SAMPLES - sample) as f64).collect();
    for mut outcome in [Outcome::binary(cases.clone()), Outcome::Survival(Lifetimes::new(times, cases))] {
        let found = fitted(&families, &outcome);
        assert!(found.variance > 0.1);
        // There the predictions are the variance times the kinship times the residuals that they leave.
        outcome.add_offsets(&found.predictions);
        let residuals =
            Regression::new(Isa::best(), &outcome, std::slice::from_ref(&families.age)).unwrap().residuals();
        let expected = &families.kinship * DVector::from_vec(residuals) * found.variance;
        assert!((expected - DVector::from_vec(found.predictions)).amax() < 0.02);
    }
}
