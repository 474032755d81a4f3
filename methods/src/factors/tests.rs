use proptest::{collection::vec, prelude::*, sample::select, test_runner::RngSeed};
use shared::chunk::Chunk;

use super::*;

proptest! {
    #![proptest_config(ProptestConfig { cases: 200, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    /// Small cohorts with rare genotypes have empty and separated cells.
    #[test]
    fn fits_to_the_cells_totals_agree_with_fits_to_the_samples(
        samples in vec((vec(select(vec![0, 0, 0, 1, 1, 2, 3]), 3), -1.0..1.0f64), 40..200),
        order in 1usize..4,
    ) {
        let chunk = Chunk::from_codes(samples.len(), &(0..order).map(|k| samples.iter().map(|own| own.0[k]).collect()).collect::<Vec<_>>());
        let cells = [Cells::new(samples.len(), &chunk.variants().collect::<Vec<_>>())];
        let values: Vec<f64> = samples.iter().map(|own| own.1 + f64::from(own.0[0] * own.0[1]) / 4.0).collect();
        for outcome in [Outcome::Binary(values.iter().map(|&value| value > 0.4).collect()), Outcome::Quantitative(values.clone())] {
            let quick = FactorTests::new(Isa::best(), &outcome, &[]).unwrap();
            let plain = FactorTests { by_totals: false, ..FactorTests::new(Isa::best(), &outcome, &[]).unwrap() };
            for smaller in [Factors::None, Factors::Variants, Factors::Subsets] {
                let [quick, plain] = [&quick, &plain].map(|examiner| examiner.against(smaller, &cells)[0].map(PValue::log10));
                // Near 1, a p-value moves with the root of the likelihood's rounding.
                let [a, b] = [quick, plain].map(|p| p.unwrap_or(0.0).min(-1e-3));
                prop_assert!(quick.is_some() == plain.is_some() && (a - b).abs() < 1e-5, "{quick:?} {plain:?}");
            }
        }
    }
}
