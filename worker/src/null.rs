//! The permutations behind the pooled non-centrality.

use std::ops::Range;

use rand::RngExt;
use shared::{
    analysis::Unified,
    chunk::Calls,
    job::{Job, Panel},
    partial::NullSum,
    random::{self, Purpose},
};

const MODELS_PER_PERMUTATION: usize = 20;

/// Fits freshly drawn models under each permutation. `calls` gives a variant of the panel by its slot there.
pub fn sum<'a>(job: &Job, unified: &Unified, permutations: Range<u32>, calls: impl Fn(u32) -> Calls<'a>) -> NullSum {
    let Some(panel) = job.panel else { return NullSum::default() };
    let order = job.space.order();
    unified.null_sum(permutations.flat_map(|permutation| {
        let mut random = random::stream(job.seed, Purpose::NullModels, permutation);
        let slots = (0..MODELS_PER_PERMUTATION).flat_map(|_| draw(&mut random, panel, order));
        unified.permuted_subjects(permutation, &slots.map(&calls).collect::<Vec<_>>(), order)
    }))
}

/// The slots of one model.
fn draw(random: &mut impl RngExt, panel: Panel, order: usize) -> Vec<u32> {
    loop {
        let mut slots = vec![random.random_range(0..panel.head_slots)];
        slots.extend((1..order).map(|_| random.random_range(panel.first_tail..panel.variants)));
        slots.sort_unstable();
        if slots.is_sorted_by(|a, b| a < b) {
            return slots;
        }
    }
}
