//! The samples and the terms of up to eight models, side by side.

use super::{block::BLOCK, lanes::LANES};

/// One model's part of a regression.
#[derive(Clone, Debug)]
pub struct ModelTerms {
    /// The samples to fit.
    pub included: Vec<u64>,
    /// The terms that it adds to the shared ones, each as the low and high bits of a count. The last one is tested.
    pub terms: Vec<[Vec<u64>; 2]>,
}

impl ModelTerms {
    /// A term that is 1 in a set of samples, and 0 outside it.
    pub fn indicator(set: Vec<u64>) -> [Vec<u64>; 2] {
        let zeros = vec![0; set.len()];
        [set, zeros]
    }

    /// The model against which the last term is tested.
    pub(super) fn without_last(&self) -> Self {
        Self { included: self.included.clone(), terms: self.terms[..self.terms.len() - 1].to_vec() }
    }
}

/// For each sample of a block, a byte with a bit for each lane.
pub type LaneBits = [u8; BLOCK];

/// Models side by side, block by block. No lane includes a sample past the last.
#[derive(Clone, Debug)]
pub struct Batch {
    pub included: Vec<LaneBits>,
    pub terms: Vec<TermBits>,
}

/// The bits of a term's counts.
#[derive(Clone, Debug)]
pub struct TermBits {
    pub low: Vec<LaneBits>,
    /// `None` where no count is 2.
    pub high: Option<Vec<LaneBits>>,
}

/// Each bit of a byte, moved to the foot of a byte of its own.
const SPREAD: [u64; 256] = {
    let mut table = [0; 256];
    let mut byte = 1;
    while byte < 256 {
        table[byte] = table[byte / 2] << 8 | (byte % 2) as u64;
        byte += 1;
    }
    table
};

/// Gives each of some sets of samples a lane.
fn side_by_side<'a>(samples: usize, sets: impl Iterator<Item = &'a Vec<u64>>) -> Vec<LaneBits> {
    let mut spread = vec![[0u64; 8]; samples.div_ceil(64)];
    for (lane, set) in sets.enumerate() {
        for (spread, word) in spread.iter_mut().zip(set) {
            for (spread, byte) in spread.iter_mut().zip(word.to_le_bytes()) {
                *spread |= SPREAD[usize::from(byte)] << lane;
            }
        }
    }
    let bytes: Vec<[u8; 8]> = spread.into_flattened().into_iter().map(u64::to_le_bytes).collect();
    bytes.as_flattened().as_chunks().0[..samples.div_ceil(BLOCK)].to_vec()
}

impl Batch {
    pub fn new(samples: usize, models: &[&ModelTerms]) -> Self {
        assert!(models.len() <= LANES);
        let term = |term: usize| {
            let plane = |bit: usize| models.iter().map(move |model| &model.terms[term][bit]);
            let has_twos = plane(1).flatten().any(|&word| word != 0);
            TermBits { low: side_by_side(samples, plane(0)), high: has_twos.then(|| side_by_side(samples, plane(1))) }
        };
        Self {
            included: side_by_side(samples, models.iter().map(|model| &model.included)),
            terms: (0..models[0].terms.len()).map(term).collect(),
        }
    }
}
