//! Packs an array of allele counts into two bits a call, on all threads and with no wider copy of it.

use std::fmt::Display;

use rayon::prelude::*;

use crate::{
    error::{Error, Location},
    genotypes::{
        codes::{self, HardCalls, Packed},
        matrix,
    },
};

/// The rows of samples are read this many variants at a time. That is long enough for the CPU to fetch ahead, and
/// short enough that a few thousand variants occupy several threads.
const STRIPE: usize = 1024;

/// A number that can stand for a call: 0, 1 or 2 copies of an allele, or -1 or NaN for none.
pub trait Call: Copy + Display + Sync {
    /// Appends the code of each call. Each -1 is marked as doubtful, so that packing counts them.
    #[doc(hidden)]
    fn encode(calls: &[Self], codes: &mut Vec<u8>);
}

/// A whole number's code, which is unusual unless the number is from -1 to 2.
#[inline(always)]
fn code_of(whole: i8) -> u8 {
    if (-1..=2).contains(&whole) { whole as u8 & codes::DOUBTFUL } else { codes::UNUSUAL }
}

macro_rules! calls_of_integers {
    ($($integer:ty),*) => {$(
        impl Call for $integer {
            fn encode(calls: &[Self], codes: &mut Vec<u8>) {
                codes.extend(calls.iter().map(|&call| i8::try_from(call).map_or(codes::UNUSUAL, code_of)));
            }
        }
    )*};
}

macro_rules! calls_of_floats {
    ($($float:ty),*) => {$(
        impl Call for $float {
            fn encode(calls: &[Self], codes: &mut Vec<u8>) {
                // Selecting among floats takes no branch, and is vectorised.
                let code = |&call: &Self| {
                    let mut code = if call.is_nan() { codes::MISSING as Self } else { codes::UNUSUAL as Self };
                    code = if call == -1.0 { codes::DOUBTFUL as Self } else { code };
                    code = if (call == 0.0) | (call == 1.0) | (call == 2.0) { call } else { code };
                    // Adding this leaves a small whole number in the lowest bits.
                    (code + 1.0 / Self::EPSILON).to_bits() as u8
                };
                codes.extend(calls.iter().map(code));
            }
        }
    )*};
}

calls_of_integers!(i8, u8, i16, i32, i64);
calls_of_floats!(f32, f64);

/// A call that is no allele count.
pub struct BadCall {
    pub sample: usize,
    pub variant: usize,
    value: String,
}

impl BadCall {
    pub fn error(self, earlier_variants: usize) -> Error {
        Location::arrays().line(self.sample as u64 + 1).error(format!(
            "variant {} has the call {}, and a call must be 0, 1 or 2, or -1 or NaN where it is missing",
            earlier_variants + self.variant + 1,
            self.value
        ))
    }
}

/// The calls of some variants.
#[derive(Default)]
pub struct PackedVariants {
    pub variants: Vec<Packed>,
    pub has_minus_one: bool,
}

impl PackedVariants {
    pub fn append(&mut self, other: Self) {
        self.variants.extend(other.variants);
        self.has_minus_one |= other.has_minus_one;
    }
}

/// The error is the index of the first bad call.
fn pack<T: Call>(calls: &[T], buffer: &mut Vec<u8>) -> Result<HardCalls, usize> {
    buffer.clear();
    T::encode(calls, buffer);
    if codes::are_all_usual(buffer) {
        return Ok(codes::pack(buffer));
    }
    Err(buffer.iter().take_while(|&&code| code < codes::UNUSUAL).count())
}

/// Of several bad calls, the same one is reported whatever the threads.
fn joined(pieces: Vec<Result<PackedVariants, BadCall>>) -> Result<PackedVariants, BadCall> {
    let mut all = PackedVariants::default();
    for piece in pieces {
        all.append(piece?);
    }
    Ok(all)
}

/// Takes a slice for each variant.
pub fn pack_columns<T: Call>(columns: &[&[T]]) -> Result<PackedVariants, BadCall> {
    let pack_variant = |buffer: &mut Vec<u8>, (variant, calls): (usize, &&[T])| {
        let packed =
            pack(calls, buffer).map_err(|sample| BadCall { sample, variant, value: calls[sample].to_string() })?;
        Ok(PackedVariants { variants: vec![packed.packed], has_minus_one: packed.doubtful > 0 })
    };
    joined(columns.par_iter().enumerate().map_init(Vec::new, pack_variant).collect())
}

/// Takes a slice for each sample. All must have the same length.
pub fn pack_rows<T: Call>(rows: &[&[T]]) -> Result<PackedVariants, BadCall> {
    let variants = rows.first().map_or(0, |row| row.len());
    let pack_stripe = |first: usize| {
        let stripe = first..variants.min(first + STRIPE);
        let mut columns: Vec<Packed> = stripe.clone().map(|_| Vec::with_capacity(rows.len().div_ceil(32))).collect();
        let mut has_minus_one = false;
        let mut buffer = Vec::new();
        for (block, rows) in rows.chunks(32).enumerate() {
            let mut packed_rows = Vec::with_capacity(32);
            for (sample, row) in (32 * block..).zip(rows) {
                let bad_call =
                    |index: usize| BadCall { sample, variant: first + index, value: row[first + index].to_string() };
                let calls = pack(&row[stripe.clone()], &mut buffer).map_err(bad_call)?;
                has_minus_one |= calls.doubtful > 0;
                packed_rows.push(calls.packed);
            }
            matrix::extend_columns(&mut columns, &packed_rows, 0);
        }
        Ok(PackedVariants { variants: columns, has_minus_one })
    };
    joined((0..variants).into_par_iter().step_by(STRIPE).map(pack_stripe).collect())
}

#[cfg(test)]
mod tests {
    use rand::prelude::*;

    use super::*;

    fn slices<T>(lines: &[Vec<T>]) -> Vec<&[T]> {
        lines.iter().map(Vec::as_slice).collect()
    }

    #[test]
    fn rows_of_integers_and_columns_of_floats_give_the_codes_of_a_plain_loop() {
        let mut random = StdRng::seed_from_u64(1);
        for (samples, variants) in [(1, 1), (33, 31), (70, STRIPE + 5)] {
            let mut draw = |_| (0..variants).map(|_| random.random_range(-1..=2)).collect();
            let rows: Vec<Vec<i64>> = (0..samples).map(&mut draw).collect();
            let as_float = |call: i64| if call < 0 { f32::NAN } else { call as f32 };
            let column = |variant: usize| rows.iter().map(|row| as_float(row[variant])).collect();
            let columns: Vec<Vec<f32>> = (0..variants).map(column).collect();
            for packed in [pack_rows(&slices(&rows)), pack_columns(&slices(&columns))] {
                let packed = packed.ok().unwrap().variants;
                for (sample, row) in rows.iter().enumerate() {
                    let found: Vec<u8> = packed.iter().map(|variant| codes::code_of(variant, sample)).collect();
                    assert_eq!(found, row.iter().map(|&call| call as u8 & 3).collect::<Vec<u8>>());
                }
            }
        }
    }

    #[test]
    fn only_whole_counts_are_calls() {
        for value in [3.0, -2.0, 0.5, 1.000_000_1, f64::INFINITY, 256.0] {
            assert_eq!(pack(&[-0.0, -1.0, f64::NAN, value], &mut Vec::new()), Err(3));
        }
        for value in [3, -2, -9, 257, i32::MIN] {
            assert_eq!(pack(&[2, -1, value], &mut Vec::new()), Err(2));
        }
        assert_eq!(pack(&[255u8], &mut Vec::new()), Err(0));
    }
}
