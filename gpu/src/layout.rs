//! The order of the samples on the GPU: class by class, each padded to a whole number of steps.

use std::sync::Arc;

use shared::chunk::CHUNK;

use crate::{
    device::{Buffer, Gpu},
    error::Error,
    task::{self, Amounts, MAX_VIEWS, SPARE_BYTES, STEP, STEP_BYTES, Segment},
};

/// The source of a position that pads a segment.
const NO_SAMPLE: u32 = u32::MAX;

/// Segments of more steps than this on average suit the kernels of `cuda/long.cuh`. On an H100 the two kinds of
/// kernel take the same time at between 4 and 11 steps, by the number of classes. It changes no result.
const LONG_SEGMENT: usize = 8;
/// Those kernels count a segment in 16 bits, so a class with more samples than this is several segments.
const LONGEST_SEGMENT: usize = u16::MAX as usize / STEP * STEP;

/// Some samples of one part that each add the same amounts. A sample may be in several classes.
#[derive(Clone, Debug)]
pub struct Class {
    pub part: usize,
    /// The lower one is not negative.
    pub amounts: Amounts,
    pub samples: Vec<u32>,
}

/// What decides, besides the models, which kernel scans a tile.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sums {
    /// Those of short segments, in halves of 16 bits.
    Packed,
    /// The same, in halves of 32 bits.
    Wide,
    /// Those of pairs over long segments, in halves of 32 bits.
    Long,
}

#[derive(Debug)]
pub struct Layout {
    pub(crate) gpu: Arc<Gpu>,
    pub(crate) order: usize,
    pub(crate) sums: Sums,
    pub(crate) for_kernels: task::Layout,
    /// The sample at each position, here and on the GPU.
    positions: Vec<u32>,
    pub(crate) sources: Buffer,
    /// `for_kernels` has its address.
    segments: Arc<Buffer>,
}

/// What each of a class's samples adds to a sum.
fn as_sum(amounts: Amounts, sums: Sums) -> u64 {
    let half_bits = if sums == Sums::Packed { 16 } else { 32 };
    ((i64::from(amounts.upper) << half_bits) + i64::from(amounts.lower)).cast_unsigned()
}

/// A layout as the host works it out.
#[derive(Default)]
struct Placement {
    segments: Vec<Segment>,
    segments_of: [task::Range; MAX_VIEWS],
    positions: Vec<u32>,
    totals: [u64; MAX_VIEWS],
}

impl Placement {
    fn new(classes: &[Class], folds: usize, sums: Sums) -> Self {
        let mut placement = Self::default();
        for part in 0..folds.max(1) {
            let first = placement.segments.len();
            for class in classes.iter().filter(|class| class.part == part) {
                let amounts = as_sum(class.amounts, sums);
                let total = amounts.wrapping_mul(class.samples.len() as u64);
                for view in (0..=folds).filter(|&view| view == folds || view != part) {
                    placement.totals[view] = placement.totals[view].wrapping_add(total);
                }
                for samples in class.samples.chunks(LONGEST_SEGMENT) {
                    placement.append(amounts, samples);
                }
            }
            if placement.segments.len() == first {
                placement.append(0, &[]);
            }
            placement.segments_of[part] = (first as u32..placement.segments.len() as u32).into();
        }
        placement.segments_of[folds] = (0..placement.segments.len() as u32).into();
        placement
    }

    /// Appends a segment, and pads it.
    fn append(&mut self, amounts: u64, samples: &[u32]) {
        let start = self.positions.len() / STEP;
        let end = start + samples.len().div_ceil(STEP).max(1);
        self.positions.extend(samples);
        self.positions.resize(end * STEP, NO_SAMPLE);
        self.segments.push(Segment { amounts, steps: (start as u32..end as u32).into() });
    }
}

impl Layout {
    /// The models' `order` is 2 or 3. The classes `can_be_packed` if every sum of them fits halves of 16 bits.
    pub fn new(
        gpu: &Arc<Gpu>,
        order: usize,
        classes: &[Class],
        folds: usize,
        can_be_packed: bool,
    ) -> Result<Self, Error> {
        assert!(folds < MAX_VIEWS && classes.iter().all(|class| class.part < folds.max(1)));
        let samples: usize = classes.iter().map(|class| class.samples.len()).sum();
        let short_sums = if can_be_packed { Sums::Packed } else { Sums::Wide };
        let is_long = order == 2 && samples > LONG_SEGMENT * STEP * classes.len();
        let sums = if is_long { Sums::Long } else { short_sums };

        let Placement { segments, segments_of, positions, totals } = Placement::new(classes, folds, sums);
        let stream = gpu.stream();
        let segments = Arc::new(Buffer::of(stream, &segments)?);
        let sources = Buffer::of(stream, &positions)?;
        stream.synchronize()?;
        let for_kernels = task::Layout {
            segments: segments.address(),
            steps: (positions.len() / STEP) as u32,
            folds: folds as u32,
            segments_of,
            totals,
        };
        Ok(Self { gpu: gpu.clone(), order, sums, for_kernels, positions, sources, segments })
    }

    /// The same layout, in which sample `k` has the calls of sample `sources[k]`.
    pub fn permuted(&self, sources: &[u32]) -> Result<Self, Error> {
        let source_of = |&sample: &u32| if sample == NO_SAMPLE { NO_SAMPLE } else { sources[sample as usize] };
        let positions: Vec<u32> = self.positions.iter().map(source_of).collect();
        let stream = self.gpu.stream();
        let sources = Buffer::of(stream, &positions)?;
        stream.synchronize()?;
        Ok(Self { gpu: self.gpu.clone(), positions, sources, segments: self.segments.clone(), ..*self })
    }

    pub fn gpu(&self) -> &Gpu {
        &self.gpu
    }

    /// The bytes of an arranged chunk's calls, without the spare ones that follow.
    pub(crate) fn bytes_of_calls(&self) -> usize {
        CHUNK * self.for_kernels.steps as usize * STEP_BYTES
    }

    /// The number of chunks that the GPU has room for, each as it was uploaded, as it is arranged, and permuted.
    pub fn most_chunks(&self) -> usize {
        self.gpu.room() / (3 * (self.bytes_of_calls() + SPARE_BYTES))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_large_class_is_split_and_an_empty_fold_gets_a_step() {
        const CASE: u64 = 1 << 32;
        let cases = Class { part: 0, amounts: Amounts { upper: 1, lower: 0 }, samples: (0..65_281).collect() };
        let controls = Class { part: 2, amounts: Amounts { upper: 0, lower: 1 }, samples: vec![65_281, 65_282] };
        let placement = Placement::new(&[cases, controls], 3, Sums::Long);

        let segment = |amounts, steps: std::ops::Range<u32>| Segment { amounts, steps: steps.into() };
        let segments = [segment(CASE, 0..255), segment(CASE, 255..256), segment(0, 256..257), segment(1, 257..258)];
        assert_eq!(placement.segments, segments);
        assert_eq!(placement.segments_of[..4], [0..2, 2..3, 3..4, 0..4].map(task::Range::from));
        assert_eq!(placement.totals[..4], [2, 65_281 * CASE + 2, 65_281 * CASE, 65_281 * CASE + 2]);
        assert_eq!(placement.positions[255 * STEP..][..2], [65_280, NO_SAMPLE]);
        assert_eq!(placement.positions[257 * STEP..][..3], [65_281, 65_282, NO_SAMPLE]);
    }
}
