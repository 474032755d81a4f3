use fearless_simd::{dispatch, i32x16, prelude::*};
use proptest::{prelude::*, test_runner::RngSeed};
use rand::RngExt;
use shared::{
    cells::Cells,
    chunk::{CHUNK, Chunk},
    random::{Purpose, stream},
};
use stats::isa::Isa;

use super::*;

/// Checks every cell of every lane against a loop over the samples.
fn check(seed: u64, samples: usize, variants: usize, order: usize, missing: f64, largest_weight: i32) {
    let mut random = stream(seed, Purpose::Fixture, 0);
    let mut call = |_| if random.random_bool(missing) { 3 } else { [0, 0, 0, 1, 1, 2][random.random_range(0..6)] };
    let codes: Vec<Vec<u8>> = (0..variants).map(|_| (0..samples).map(&mut call).collect()).collect();
    let signed: Vec<i32> = (0..samples).map(|_| random.random_range(-largest_weight..=largest_weight)).collect();
    let columns = [signed, (0..samples).map(|s| i32::from(s > samples / 3)).collect(), vec![0; samples]];
    let chunk = Chunk::from_codes(samples, &codes);
    let weights = Weights::new(samples, &columns);
    let head_calls: Vec<_> = chunk.variants().take(order - 1).collect();
    let (own, of_base) = head_calls.split_at(random.random_range(0..order));
    let base = Cells::new(samples, of_base);

    for isa in Isa::available() {
        let tails = Tails::new(isa, &Head::of_base(isa, &weights, &base), Block::new(&chunk).into());
        let heads = [Head::new(isa, &weights, own, &base)];
        let mut sums = [Sums::default()];
        // The second count must owe nothing to the first.
        for _ in 0..2 {
            count(isa, &tails.block, &heads, &mut sums);
        }
        let counted = Counted { head: &heads[0], sums: &sums[0], tails: &tails };
        for (tail, (weight, column)) in (0..variants).flat_map(|t| columns.iter().enumerate().map(move |w| (t, w))) {
            let mut buffer = TableBuffer::default();
            let mut found = Vec::new();
            let shape = counted.shape(1);
            let called = dispatch!(isa.level(), simd => {
                let total = |totals: &[i32], _| i32x16::splat(simd, weights.total(weight, totals));
                let mut table = buffer.begin(simd, shape, counted, total);
                table.load(counted, |tallies, _| weights.sums::<_, _, 16>(simd, weight, tallies, tail));
                let grid = table.grid(tail / 16 % VECTORS, None);
                grid.for_each_cell(|sums| found.push(sums[tail % 16]));
                grid.called()[tail % 16]
            });
            let mut expected = vec![0; 3usize.pow(order as u32)];
            for sample in 0..samples {
                let calls: Vec<usize> = (0..order - 1).chain([tail]).map(|v| codes[v][sample].into()).collect();
                if !calls.contains(&3) {
                    expected[calls.iter().fold(0, |cell, call| 3 * cell + call)] += column[sample];
                }
            }
            assert_eq!(called, expected.iter().sum::<i32>());
            let found: Vec<i32> = heads[0].visits().iter().map(|&visit| found[usize::from(visit)]).collect();
            assert_eq!(found, expected, "{} tail {tail} weight {weight}", isa.name());
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 24, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn cell_sums_match_a_plain_loop(
        seed: u64, samples in 1usize..4500, variants in 3usize..=CHUNK, order in 1usize..=4,
        missing in prop::sample::select(vec![0.0, 0.0002, 0.2]), largest_weight in 1..3000,
    ) {
        check(seed, samples, variants, order, missing, largest_weight);
    }
}

#[test]
fn cells_may_hold_more_than_sixteen_bits_of_samples() {
    check(1, 450_000, 3, 2, 0.01, 100);
}

#[test]
fn pairs_of_counts_match_a_plain_loop_as_bytes_and_as_words() {
    for (samples, has_bytes) in [(300, true), (3000, false)] {
        let mut random = stream(2, Purpose::Fixture, 0);
        let codes: Vec<Vec<u8>> =
            (0..CHUNK).map(|_| (0..samples).map(|_| random.random_range(0..4)).collect()).collect();
        let class = |sample: usize| usize::from(sample.is_multiple_of(3));
        let columns = [0, 1].map(|wanted| (0..samples).map(|sample| i32::from(class(sample) == wanted)).collect());
        let chunk = Chunk::from_codes(samples, &codes);
        let mut weights = Weights::new(samples, &columns);
        weights = weights.of_small_counts();
        for isa in Isa::available() {
            let tails = Tails::of_everyone(isa, &weights, Block::new(&chunk).into());
            let heads = [Head::new(isa, &weights, &[chunk.calls(0)], &Cells::new(samples, &[]))];
            let mut sums = [Sums::default()];
            let mut buffer = TableBuffer::default();
            count(isa, &tails.block, &heads, &mut sums);
            assert_eq!((heads[0].has_bytes, tails.has_bytes), (has_bytes, has_bytes));
            let counted = Counted { head: &heads[0], sums: &sums[0], tails: &tails };
            for tail in 0..CHUNK {
                let mut found = Vec::new();
                let mut expected = [0; 9];
                dispatch!(isa.level(), simd => {
                    let total = |totals: &[i32], _| i32x16::splat(simd, totals[1] << 16 | totals[0]);
                    let mut table = buffer.begin(simd, counted.shape(1), counted, total);
                    table.load(counted, |tallies, _| tallies.pairs(simd, 0, tail));
                    table.grid(tail / 16, None).for_each_cell(|sums| found.push(sums[tail % 16]));
                });
                for sample in (0..samples).filter(|&sample| codes[0][sample] < 3 && codes[tail][sample] < 3) {
                    let cell = usize::from(3 * codes[0][sample] + codes[tail][sample]);
                    expected[usize::from(heads[0].visits()[cell])] += 1 << (16 * class(sample));
                }
                assert_eq!(found, expected, "{} tail {tail}", isa.name());
            }
        }
    }
}
