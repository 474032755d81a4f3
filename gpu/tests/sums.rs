//! Every kernel's sums against a loop over the samples.

use std::sync::Arc;

use mdrscan_gpu::{Amounts, Class, Gpu, Head, Layout, Models, Passes, RoughPass, Tail, Tile, Uploaded};
use rand::{RngExt, seq::SliceRandom};
use shared::{
    chunk::{CHUNK, Chunk, MISSING},
    random::{Purpose, stream},
};

#[derive(Clone, Copy, Debug)]
struct Case {
    order: usize,
    samples: usize,
    folds: usize,
    can_be_packed: bool,
    missing: f64,
}

/// Neither fills a block, and the tails run into a second chunk.
const HEADS: u32 = 67;
const VARIANTS: usize = CHUNK + 21;

fn plain_sums(classes: &[Class], left_out: Option<usize>, variants: &[&[u8]], sources: &[u32]) -> Vec<Amounts> {
    let mut cells = vec![Amounts::default(); 3usize.pow(variants.len() as u32)];
    for class in classes.iter().filter(|class| Some(class.part) != left_out) {
        for &sample in &class.samples {
            let mut codes = variants.iter().map(|codes| usize::from(codes[sources[sample as usize] as usize]));
            if let Some(cell) = codes.try_fold(0, |cell, code| (code != MISSING).then_some(3 * cell + code)) {
                cells[cell].upper += class.amounts.upper;
                cells[cell].lower += class.amounts.lower;
            }
        }
    }
    cells
}

fn check(gpu: &Arc<Gpu>, seed: u64, case: Case) {
    let Case { order, samples, folds, can_be_packed, missing } = case;
    let mut random = stream(seed, Purpose::Fixture, 0);
    let mut code = || if random.random_bool(missing) { MISSING as u8 } else { random.random_range(0..3) };
    let codes: Vec<Vec<u8>> = (0..VARIANTS).map(|_| (0..samples).map(|_| code()).collect()).collect();
    let largest = if can_be_packed { 20 } else { 30_000 };
    let mut classes = Vec::new();
    for index in 0..2 * folds.max(1) {
        let amounts = Amounts { upper: random.random_range(-largest..largest), lower: random.random_range(0..largest) };
        classes.push(Class { part: index / 2, amounts, samples: Vec::new() });
    }
    for sample in 0..samples as u32 {
        let class = random.random_range(0..classes.len());
        classes[class].samples.push(sample);
    }
    // A fold may have no sample that adds anything.
    classes.retain(|class| class.part != 7);
    let mut sources: Vec<u32> = (0..samples as u32).collect();
    sources.shuffle(&mut random);

    let layout = Layout::new(gpu, &classes, folds, can_be_packed).unwrap().permuted(&sources).unwrap();
    let arrange = |codes| Uploaded::new(gpu, &Chunk::from_codes(samples, codes)).unwrap().arranged(&layout).unwrap();
    let chunks: Vec<_> = codes.chunks(CHUNK).map(arrange).collect();
    let head =
        |number: u32| Head { base: number / 2, variant: 440 + number, first_tail: 441 + number, ..Head::default() };
    let models = Models {
        order,
        chunks: chunks.iter().collect(),
        heads: (0..HEADS).map(head).collect(),
        tails: vec![Tail::default(); 2 * CHUNK],
        tail_range: 0..VARIANTS as u32,
        views: 0..folds as u32 + 1,
    };
    // With bars of zero, every model passes.
    let passes = Passes { rough: RoughPass { is_on: 1, ..RoughPass::default() }, ..Passes::default() };
    let mut tile = Tile::new(&layout, &models, 3000).unwrap();
    let mut candidates = Vec::new();
    while let Some(found) = tile.search(passes).unwrap() {
        for (candidate, cells) in found.candidates.iter().zip(found.cells.chunks(3usize.pow(order as u32))) {
            let Head { base, variant, .. } = head(candidate.head);
            let variants = [base, variant, candidate.tail].map(|variant| &codes[variant as usize][..]);
            let left_out = Some(candidate.view as usize).filter(|&view| view < folds);
            assert_eq!(
                cells,
                plain_sums(&classes, left_out, &variants[3 - order..], &sources),
                "{case:?}: {candidate:?}"
            );
            candidates.push([candidate.head, candidate.tail, candidate.view]);
        }
    }
    candidates.sort_unstable();
    let mut expected = Vec::new();
    for number in 0..HEADS {
        for tail in head(number).first_tail..VARIANTS as u32 {
            expected.extend(models.views.clone().map(|view| [number, tail, view]));
        }
    }
    assert!(candidates == expected, "{case:?}");
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn on_a_gpu_every_model_is_found_once_with_the_sums_of_a_plain_loop() {
    let gpu = Arc::new(Gpu::open().unwrap());
    let mut seed = 0;
    // The last has long segments.
    for (samples, folds, can_be_packed) in [(77, 20, true), (1301, 0, true), (1500, 5, false), (17_001, 2, false)] {
        for (order, missing) in [(2, 0.0), (2, 0.05), (3, 0.05)] {
            seed += 1;
            check(&gpu, seed, Case { order, samples, folds, can_be_packed, missing });
        }
    }
}
