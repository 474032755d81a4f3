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
    classes_per_fold: usize,
    first_view: u32,
    can_be_packed: bool,
    missing: f64,
    /// The share of the calls that are set to genotype 1, besides those that have it by chance.
    ones: f64,
}

const PLAIN: Case = Case {
    order: 2,
    samples: 1500,
    folds: 5,
    classes_per_fold: 2,
    first_view: 0,
    can_be_packed: false,
    missing: 0.0,
    ones: 0.0,
};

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
    let Case { order, samples, folds, classes_per_fold, first_view, can_be_packed, missing, ones } = case;
    let mut random = stream(seed, Purpose::Fixture, 0);
    let mut code = || match random.random::<f64>() {
        share if share < missing => MISSING as u8,
        share if share < missing + ones => 1,
        _ => random.random_range(0..3),
    };
    let codes: Vec<Vec<u8>> = (0..VARIANTS).map(|_| (0..samples).map(|_| code()).collect()).collect();
    let largest = if can_be_packed { 20 } else { 15_000 };
    let mut classes = Vec::new();
    for index in 0..classes_per_fold * folds.max(1) {
        let amounts = Amounts { upper: random.random_range(-largest..largest), lower: random.random_range(0..largest) };
        classes.push(Class { part: index / classes_per_fold, amounts, samples: Vec::new() });
    }
    for sample in 0..samples as u32 {
        let class = random.random_range(0..classes.len());
        classes[class].samples.push(sample);
    }
    // A fold may have no sample that adds anything.
    classes.retain(|class| class.part != 7);
    let mut sources: Vec<u32> = (0..samples as u32).collect();
    sources.shuffle(&mut random);

    let layout = Layout::new(gpu, order, &classes, folds, can_be_packed).unwrap().permuted(&sources).unwrap();
    let arrange = |codes| Uploaded::new(gpu, &Chunk::from_codes(samples, codes)).unwrap().arranged(&layout).unwrap();
    let chunks: Vec<_> = codes.chunks(CHUNK).map(arrange).collect();
    let head =
        |number: u32| Head { base: number / 2, variant: 440 + number, first_tail: 441 + number, ..Head::default() };
    let models = Models {
        chunks: chunks.iter().collect(),
        heads: (0..HEADS).map(head).collect(),
        tails: vec![Tail::default(); 2 * CHUNK],
        tail_range: 0..VARIANTS as u32,
        views: first_view..folds as u32 + 1,
    };
    // With bars of zero, every model passes.
    let passes = Passes { rough: RoughPass { is_on: 1, ..RoughPass::default() }, ..Passes::default() };
    let mut tile = Tile::new(&layout, &models).unwrap();
    let mut candidates = Vec::new();
    while let Some(found) = tile.search(passes, 3000).unwrap() {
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
    for layout in [
        Case { samples: 77, folds: 20, can_be_packed: true, ..PLAIN },
        Case { samples: 1301, folds: 0, can_be_packed: true, ..PLAIN },
        Case { first_view: 3, ..PLAIN },
        PLAIN,
        // This has long segments.
        Case { samples: 17_001, folds: 2, ..PLAIN },
    ] {
        for (order, missing) in [(2, 0.0), (2, 0.05), (3, 0.05)] {
            seed += 1;
            check(&gpu, seed, Case { order, missing, ..layout });
        }
    }
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn on_a_gpu_long_segments_may_be_odd_in_number_or_outgrow_16_bits() {
    let gpu = Arc::new(Gpu::open().unwrap());
    for missing in [0.0, 0.001] {
        check(&gpu, 1, Case { samples: 140_001, folds: 0, missing, ones: 0.99, ..PLAIN });
        check(&gpu, 2, Case { samples: 140_001, folds: 20, classes_per_fold: 3, first_view: 19, missing, ..PLAIN });
    }
}
