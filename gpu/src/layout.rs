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

/// Segments of this many steps on average leave the counting most of the work, and so suit the kernels that count the
/// most models at once. Those keep their sums in memory, which is slow to add to at the end of each segment.
const LONG_SEGMENT: usize = 16;

/// Some samples of one part that each add the same amounts. A sample may be in several classes.
#[derive(Clone, Debug)]
pub struct Class {
    pub part: usize,
    /// The lower one is not negative.
    pub amounts: Amounts,
    pub samples: Vec<u32>,
}

/// How the kernels hold their sums.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sums {
    /// In halves of 16 bits.
    Packed,
    /// In halves of 32 bits.
    Wide,
    /// The same, for long segments.
    Long,
}

#[derive(Debug)]
pub struct Layout {
    pub(crate) gpu: Arc<Gpu>,
    pub(crate) sums: Sums,
    pub(crate) for_kernels: task::Layout,
    /// The sample at each position, here and on the GPU.
    order: Vec<u32>,
    pub(crate) sources: Buffer,
    /// `for_kernels` has its address.
    segments: Arc<Buffer>,
}

/// What each of a class's samples adds to a sum.
fn as_sum(amounts: Amounts, sums: Sums) -> u64 {
    let half_bits = if sums == Sums::Packed { 16 } else { 32 };
    ((i64::from(amounts.upper) << half_bits) + i64::from(amounts.lower)).cast_unsigned()
}

/// Appends a segment's samples and its padding to an order, and returns its steps.
fn append(order: &mut Vec<u32>, samples: &[u32]) -> task::Range {
    let start = order.len() / STEP;
    let end = start + samples.len().div_ceil(STEP).max(1);
    order.extend(samples);
    order.resize(end * STEP, NO_SAMPLE);
    (start as u32..end as u32).into()
}

impl Layout {
    /// The classes `can_be_packed` if every sum of them fits halves of 16 bits.
    pub fn new(gpu: &Arc<Gpu>, classes: &[Class], folds: usize, can_be_packed: bool) -> Result<Self, Error> {
        assert!(folds < MAX_VIEWS && classes.iter().all(|class| class.part < folds.max(1)));
        let samples: usize = classes.iter().map(|class| class.samples.len()).sum();
        let short_sums = if can_be_packed { Sums::Packed } else { Sums::Wide };
        let sums = if samples > LONG_SEGMENT * STEP * classes.len() { Sums::Long } else { short_sums };

        let mut segments = Vec::new();
        let mut segments_of = [task::Range::default(); MAX_VIEWS];
        let mut order = Vec::new();
        let mut totals = [0u64; MAX_VIEWS];
        for part in 0..folds.max(1) {
            let first = segments.len();
            for class in classes.iter().filter(|class| class.part == part) {
                let amounts = as_sum(class.amounts, sums);
                for view in (0..=folds).filter(|&view| view == folds || view != part) {
                    totals[view] = totals[view].wrapping_add(amounts.wrapping_mul(class.samples.len() as u64));
                }
                segments.push(Segment { amounts, steps: append(&mut order, &class.samples) });
            }
            if segments.len() == first {
                segments.push(Segment { amounts: 0, steps: append(&mut order, &[]) });
            }
            segments_of[part] = (first as u32..segments.len() as u32).into();
        }
        segments_of[folds] = (0..segments.len() as u32).into();

        let stream = gpu.stream();
        let segments = Arc::new(Buffer::of(stream, &segments)?);
        let sources = Buffer::of(stream, &order)?;
        stream.synchronize()?;
        let for_kernels = task::Layout {
            segments: segments.address(),
            steps: (order.len() / STEP) as u32,
            folds: folds as u32,
            segments_of,
            totals,
        };
        Ok(Self { gpu: gpu.clone(), sums, for_kernels, order, sources, segments })
    }

    /// The same layout, in which sample `k` has the calls of sample `sources[k]`.
    pub fn permuted(&self, sources: &[u32]) -> Result<Self, Error> {
        let source_of = |&sample: &u32| if sample == NO_SAMPLE { NO_SAMPLE } else { sources[sample as usize] };
        let order: Vec<u32> = self.order.iter().map(source_of).collect();
        let stream = self.gpu.stream();
        let sources = Buffer::of(stream, &order)?;
        stream.synchronize()?;
        Ok(Self { gpu: self.gpu.clone(), order, sources, segments: self.segments.clone(), ..*self })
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
