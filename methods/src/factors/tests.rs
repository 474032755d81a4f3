use proptest::{collection::vec, prelude::*, sample::select, test_runner::RngSeed};
use shared::chunk::Chunk;

use super::*;

/// Each sample's codes at three variants, and the noise in its trait.
type Sample = (Vec<u8>, f64);

fn cells_of(samples: &[Sample], order: usize) -> Cells {
    let codes_at = |variant: usize| samples.iter().map(|(codes, _)| codes[variant]).collect();
    let chunk = Chunk::from_codes(samples.len(), &(0..order).map(codes_at).collect::<Vec<_>>());
    Cells::new(samples.len(), &chunk.variants().collect::<Vec<_>>())
}

/// A case-control and a quantitative trait, in which the first two variants interact.
fn outcomes_of(samples: &[Sample]) -> [Outcome; 2] {
    let values: Vec<f64> = samples.iter().map(|(codes, noise)| noise + f64::from(codes[0] * codes[1]) / 4.0).collect();
    let cases = values.iter().map(|&value| value > 0.4).collect();
    [Outcome::binary(cases), Outcome::Quantitative(values)]
}

/// Near 1, a p-value moves with the root of the likelihood's rounding, so those nearest to it count as equal.
fn comparable_log10(p: Option<PValue>) -> f64 {
    p.map_or(0.0, PValue::log10).min(-1e-3)
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 200, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    /// Small cohorts with rare genotypes have empty and separated cells.
    #[test]
    fn fits_to_the_cells_totals_agree_with_fits_to_the_samples(
        samples in vec((vec(select(vec![0, 0, 0, 1, 1, 2, 3]), 3), -1.0..1.0f64), 40..200),
        order in 1usize..4,
    ) {
        let cells = [cells_of(&samples, order)];
        for outcome in outcomes_of(&samples) {
            let by_totals = FactorTests::new(Isa::best(), &outcome, &[]).unwrap();
            let by_samples = FactorTests { by_totals: false, ..FactorTests::new(Isa::best(), &outcome, &[]).unwrap() };
            for smaller in [Factors::None, Factors::Variants, Factors::Subsets] {
                let found = by_totals.against(smaller, &cells)[0];
                let expected = by_samples.against(smaller, &cells)[0];
                prop_assert_eq!(found.is_some(), expected.is_some());
                let gap = comparable_log10(found.map(RatioTest::p)) - comparable_log10(expected.map(RatioTest::p));
                prop_assert!(gap.abs() < 1e-5, "{found:?} against {expected:?}");
            }
        }
    }
}
