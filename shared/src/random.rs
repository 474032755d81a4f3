//! Every random choice, as a function of the seed alone, so that any process can repeat any of them.

use rand::{SeedableRng, seq::SliceRandom};
use rand_chacha::ChaCha8Rng;

/// What a stream of random numbers is for. Streams are independent of each other.
#[derive(Clone, Copy, Debug)]
pub enum Purpose {
    Folds = 1,
    Panel = 2,
    Permutation = 3,
    NullModels = 4,
    Components = 5,
    Fixture = 6,
    /// The variants of a simulated population.
    Population = 7,
    /// The seed of each cohort that is drawn from it.
    Draw = 8,
    People = 9,
    Calls = 10,
    Penetrance = 11,
    /// The samples that stand for a very large cohort in the non-centrality.
    NullSamples = 12,
    /// The variants on which the screen's allowances are measured.
    Pilot = 13,
    /// The variants that stand for the genome in the principal components of ancestry, and in the audit.
    Ancestry = 14,
    /// The vectors that estimate a trace in the polygenic fit.
    Polygenic = 15,
    /// The pairs that stand for all pairs in the QQ plot.
    SampledPairs = 16,
}

pub fn stream(seed: u64, purpose: Purpose, index: u32) -> ChaCha8Rng {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    random.set_stream((purpose as u64) << 32 | u64::from(index));
    random
}

/// For each sample, the sample of its stratum whose genotypes it gets in a permutation. Where `strata` is empty, all
/// samples are in one.
pub fn permutation(seed: u64, index: u32, samples: usize, strata: &[u32]) -> Vec<u32> {
    let mut deck: Vec<u32> = (0..samples as u32).collect();
    deck.shuffle(&mut stream(seed, Purpose::Permutation, index));
    if strata.is_empty() {
        return deck;
    }
    let mut takers = (0..samples).collect::<Vec<_>>();
    let mut sources = vec![0; samples];
    deck.sort_by_key(|&sample| strata[sample as usize]);
    takers.sort_by_key(|&sample| strata[sample]);
    for (taker, source) in takers.into_iter().zip(deck) {
        sources[taker] = source;
    }
    sources
}

/// Deals the shuffled samples of each status round the folds, so that folds differ by at most one in size and in
/// their number of each status.
pub fn folds(seed: u64, samples: usize, status: Option<&[bool]>, count: usize) -> Vec<u8> {
    let mut deck: Vec<usize> = (0..samples).collect();
    deck.shuffle(&mut stream(seed, Purpose::Folds, 0));
    deck.sort_by_key(|&sample| status.map(|status| status[sample]));
    let mut folds = vec![0; samples];
    for (turn, sample) in deck.into_iter().enumerate() {
        folds[sample] = (turn % count) as u8;
    }
    folds
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_permutation_keeps_to_the_strata_and_is_uniform_within_them() {
        let strata = [7, 0, 7, 0, 7];
        let mut counts = std::collections::BTreeMap::new();
        for index in 0..6000 {
            *counts.entry(permutation(1, index, 5, &strata)).or_insert(0) += 1;
        }
        assert!(counts.keys().all(|sources| stats::select(&strata, sources) == strata));
        assert!(counts.len() == 12 && counts.values().all(|count| (420..580).contains(count)), "{counts:?}");
    }

    #[test]
    fn folds_are_stratified_and_follow_the_seed() {
        let status: Vec<bool> = (0..103).map(|sample| sample % 9 == 0).collect();
        let drawn = folds(1, 103, Some(&status), 5);
        for fold in 0..5 {
            let count = |class| (0..103).filter(|&s| drawn[s] == fold && status[s] == class).count();
            assert!((2..=3).contains(&count(true)) && (20..=21).contains(&(count(true) + count(false))));
        }
        assert_eq!(drawn, folds(1, 103, Some(&status), 5));
        assert_ne!(drawn, folds(2, 103, Some(&status), 5));
    }
}
