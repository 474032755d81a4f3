//! The unrounded loadings, with a sample's side by side, so that one pass over a set sums them all.

use fearless_simd::{dispatch, f32x16, prelude::*};
use shared::{bits, isa::Isa};

/// Samples that are summed apart from the rest, which keeps the rounding small.
const STRETCH: usize = 1024;

#[derive(Clone, Debug)]
#[repr(align(64))]
struct Row([f32; 16]);

#[derive(Debug)]
pub struct Loadings {
    /// For each 16 columns, each sample's.
    rows: Vec<Vec<Row>>,
    pub totals: Vec<f32>,
}

impl Loadings {
    pub fn new(columns: &[Vec<f64>]) -> Self {
        let rows = |columns: &[Vec<f64>]| {
            let row =
                |sample: usize| Row(std::array::from_fn(|k| columns.get(k).map_or(0.0, |own| own[sample] as f32)));
            (0..columns[0].len()).map(row).collect()
        };
        let totals = columns.iter().map(|column| column.iter().sum::<f64>() as f32).collect();
        Self { rows: columns.chunks(16).map(rows).collect(), totals }
    }

    /// Each column's sum over a set.
    pub fn sums(&self, isa: Isa, set: &[u64]) -> Vec<f32> {
        let (mut sums, mut list) = (Vec::with_capacity(16 * self.rows.len()), [0; STRETCH + 64]);
        dispatch!(isa.level(), simd => for rows in &self.rows {
            let mut sum = f32x16::splat(simd, 0.0);
            for (set, rows) in set.chunks(STRETCH / 64).zip(rows.chunks(STRETCH)) {
                let length = bits::list(simd, set.iter().copied(), 0, 1, &mut list);
                let mut own = f32x16::splat(simd, 0.0);
                for &sample in &list[..length] {
                    own += f32x16::load_array_ref(simd, &rows[usize::from(sample)].0);
                }
                sum += own;
            }
            sums.extend(sum.to_array());
        });
        sums.truncate(self.totals.len());
        sums
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sums_match_a_plain_loop() {
        let columns: Vec<Vec<f64>> =
            (0..19).map(|k| (0..1500).map(|sample| f64::from(sample * k % 7)).collect()).collect();
        let plain: Vec<f32> = columns.iter().map(|column| column.iter().step_by(3).sum::<f64>() as f32).collect();
        for isa in Isa::available() {
            assert_eq!(Loadings::new(&columns).sums(isa, &bits::set_of(1500, |sample| sample % 3 == 0)), plain);
        }
    }
}
