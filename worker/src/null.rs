//! The permutations behind the pooled non-centrality.

use std::ops::Range;

use methods::{
    job::{Job, Panel},
    unified::{Mean, PermutedModels},
};
use rand::RngExt;
use shared::{
    chunk::Calls,
    partial::NullSum,
    random::{self, Purpose},
};

const MODELS_PER_PERMUTATION: usize = 20;

/// Sums the statistics of freshly drawn models under each permutation. `calls` gives a variant by its index in the
/// panel.
pub fn sum<'a>(
    job: &Job,
    panel: Panel,
    models: &PermutedModels,
    permutations: Range<u32>,
    calls: impl Fn(u32) -> Calls<'a>,
) -> NullSum {
    let variants = |permutation| {
        let mut random = random::stream(job.options.seed, Purpose::NullModels, permutation);
        let indexes = (0..MODELS_PER_PERMUTATION).flat_map(|_| draw(&mut random, panel, job.space.order()));
        indexes.map(&calls).collect()
    };
    let mut sum = NullSum::default();
    for statistic in models.statistics(permutations, Mean::Pooled, variants).into_iter().flatten().flatten() {
        sum.add(statistic);
    }
    sum
}

/// The indexes in the panel of one model's variants.
fn draw(random: &mut impl RngExt, panel: Panel, order: usize) -> Vec<u32> {
    loop {
        let mut indexes = vec![random.random_range(0..panel.head_slots)];
        indexes.extend((1..order).map(|_| random.random_range(panel.first_tail..panel.variants)));
        indexes.sort_unstable();
        if indexes.is_sorted_by(|a, b| a < b) {
            return indexes;
        }
    }
}
