//! A chunk transposed, so that one sample's calls at all its variants are one row of bits.

use shared::{
    bits,
    chunk::{CHUNK, Chunk, MISSING},
};

use super::{PAGE, PLANES};

/// Bit `b` of word `w` belongs to variant `32 b + w`, which is where the adder leaves its count.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C, align(64))]
pub struct Row(pub [u16; 32]);

#[derive(Debug)]
pub struct Block {
    /// For each plane and page, a row of zeros that pads lists, and then the page's samples. A chunk without missing
    /// calls has no plane for them.
    planes: Vec<Vec<Vec<Row>>>,
}

impl Block {
    pub fn new(chunk: &Chunk) -> Self {
        let (samples, words) = (chunk.samples(), bits::words(chunk.samples()));
        let padding = (64 * words - samples) as u32;
        let complete =
            chunk.variants().all(|calls| calls.with_code(MISSING).map(u64::count_ones).sum::<u32>() == padding);
        let plane = |code: usize| {
            let mut sets: Vec<u64> = chunk.variants().flat_map(|calls| calls.with_code(code)).collect();
            sets.resize(CHUNK * words, 0);
            (0..samples).step_by(PAGE).map(|first| page(&sets, words, first, PAGE.min(samples - first))).collect()
        };
        Self { planes: (1..=PLANES - usize::from(complete)).map(plane).collect() }
    }

    pub fn has_missing(&self) -> bool {
        self.planes.len() == PLANES
    }

    /// A page's rows in each plane.
    #[inline(always)]
    pub fn page(&self, page: usize) -> impl Iterator<Item = &[Row]> {
        self.planes.iter().map(move |pages| &pages[page][..])
    }
}

fn page(sets: &[u64], words: usize, first: usize, samples: usize) -> Vec<Row> {
    let mut rows = vec![Row::default(); 1 + samples];
    for (word, rows) in (first / 64..).zip(rows[1..].chunks_mut(64)) {
        for quad in 0..8 {
            let mut matrix = std::array::from_fn(|bit| sets[(32 * (bit % 16) + 4 * quad + bit / 16) * words + word]);
            bits::transpose(&mut matrix);
            for (row, bits) in rows.iter_mut().zip(matrix) {
                row.0[4 * quad..][..4].copy_from_slice(&[0, 16, 32, 48].map(|shift| (bits >> shift) as u16));
            }
        }
    }
    rows
}
