//! BCF's typed vectors, and the calls that they hold.

use crate::{
    error::Problem,
    genotypes::{
        bytes::{Bytes, number_in},
        codes::{self, HardCalls, MISSING, UNUSUAL},
        dosages::{Remainders, Rounding},
        vcf_field::Field,
    },
};

// The codes of the value types.
const NO_TYPE: u8 = 0;
const INT8: u8 = 1;
const INT16: u8 = 2;
const INT32: u8 = 3;
const FLOAT: u8 = 5;
const CHARACTER: u8 = 7;

/// A descriptor with this length is followed by the real length, as a typed integer.
const LONG_VECTOR: usize = 15;
const MISSING_FLOAT: u64 = 0x7f80_0001;

/// Some vectors of one type and length, such as a FORMAT field's vector for each sample.
pub struct Vectors<'a> {
    value_type: u8,
    value_bytes: usize,
    vector_bytes: usize,
    pub bytes: &'a [u8],
}

fn size_of_type(value_type: u8) -> Result<usize, Problem> {
    match value_type {
        NO_TYPE | INT8 | CHARACTER => Ok(1),
        INT16 => Ok(2),
        INT32 | FLOAT => Ok(4),
        _ => Err(format!("is damaged: it has values of type {value_type}")),
    }
}

impl<'a> Vectors<'a> {
    /// Reads a descriptor, which has the type in its low four bits and the length in its high four, and then `count`
    /// vectors.
    pub fn read(bytes: &mut Bytes<'a>, count: usize) -> Result<Self, Problem> {
        let descriptor = bytes.number(1)?;
        let value_type = descriptor as u8 & 15;
        let mut length = descriptor >> 4;
        if length == LONG_VECTOR {
            let length_type = bytes.number(1)? as u8 & 15;
            length = bytes.number(size_of_type(length_type)?)?;
        }
        let value_bytes = size_of_type(value_type)?;
        let vector_bytes = value_bytes * length;
        Ok(Self { value_type, value_bytes, vector_bytes, bytes: bytes.take(vector_bytes * count)? })
    }

    pub fn have_values(&self) -> bool {
        self.vector_bytes > 0
    }

    /// The calls, given that these are the samples' values of `field`.
    pub fn calls(&self, field: Field, rounding: Rounding) -> Result<HardCalls, Problem> {
        if field == Field::Genotype && self.value_type == INT8 && self.vector_bytes == 2 {
            let (genotypes, _) = self.bytes.as_chunks::<2>();
            let codes: Vec<u8> = genotypes.iter().map(fast_code).collect();
            if codes::are_all_usual(&codes) {
                return Ok(codes::pack(&codes));
            }
        }
        let unusable = || format!("has a call that is not {}", field.expected());
        if field == Field::Genotype && self.value_type == FLOAT {
            return Err(unusable());
        }
        let mut codes = Vec::with_capacity(self.bytes.len() / self.vector_bytes);
        let mut values = Vec::new();
        let mut remainders = Remainders::default();
        for vector in self.bytes.chunks(self.vector_bytes) {
            self.read_values(vector, field, &mut values);
            codes.push(field.code(&values, rounding, &mut remainders).ok_or_else(unusable)?);
        }
        Ok(remainders.measure(codes::pack(&codes), codes.len()))
    }

    /// Replaces `values` with one sample's. The values of a genotype become allele numbers.
    fn read_values(&self, vector: &[u8], field: Field, values: &mut Vec<Option<f64>>) {
        let is_float = self.value_type == FLOAT;
        let missing = if is_float { MISSING_FLOAT } else { 1 << (8 * self.value_bytes - 1) };
        let end_of_vector = missing + 1;
        values.clear();
        for bits in vector.chunks(self.value_bytes).map(number_in) {
            // BCF 2.1 has no mark for the end of a short vector, and pads it with missing values.
            if bits == end_of_vector || bits == missing && !values.is_empty() {
                break;
            }
            let value = if bits == missing {
                None
            } else if is_float {
                Some(f32::from_bits(bits as u32).into())
            } else if field == Field::Genotype {
                (bits >> 1).checked_sub(1).map(|allele| allele as f64)
            } else {
                Some(bits as f64)
            };
            values.push(value);
        }
    }
}

/// The code of a diploid call that is wholly missing or has only the first two alleles. Any other call has [`UNUSUAL`]
/// or a higher bit set. There is no early return, so that the caller's loop is vectorised.
#[inline(always)]
fn fast_code(call: &[u8; 2]) -> u8 {
    // Without the lowest bit, which is the phase, an allele is 0 if missing, 1 if the reference and 2 if the alternate.
    let a = call[0] >> 1;
    let b = call[1] >> 1;
    let is_missing = (a == 0) & (b == 0);
    let is_unusual = (a.wrapping_sub(1) > 1) | (b.wrapping_sub(1) > 1);
    let code = (a + b).wrapping_sub(2) | (UNUSUAL * u8::from(is_unusual));
    if is_missing { MISSING } else { code }
}
