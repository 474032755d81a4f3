//! A genotype chunk as an Arrow IPC stream.
//!
//! It has one row for each variant, and one column, `calls`: a fixed-size list of 64-bit words that holds the low bit
//! of each sample's code and then the high bit, each run padded with ones to whole words.

use std::sync::Arc;

use arrow_array::{ArrayRef, FixedSizeListArray, RecordBatch, UInt64Array, cast::AsArray, types::UInt64Type};
use arrow_ipc::{reader::StreamReader, writer::StreamWriter};
use arrow_schema::{ArrowError, DataType, Field};
use shared::chunk::Chunk;
use stats::bits;

use crate::{Malformed, present, require};

const COLUMN: &str = "calls";

pub fn encode(chunk: &Chunk) -> Result<Vec<u8>, ArrowError> {
    let word = Arc::new(Field::new_list_field(DataType::UInt64, false));
    let words = Arc::new(UInt64Array::from(chunk.planes().to_vec()));
    let calls = FixedSizeListArray::try_new(word, 2 * bits::words(chunk.samples()) as i32, words, None)?;
    let batch = RecordBatch::try_from_iter([(COLUMN, Arc::new(calls) as ArrayRef)])?;
    let mut writer = StreamWriter::try_new(Vec::new(), &batch.schema())?;
    writer.write(&batch)?;
    writer.into_inner()
}

pub fn decode(stream: &[u8], samples: usize) -> Result<Chunk, Malformed> {
    let read = || StreamReader::try_new(stream, None)?.next().transpose();
    let batch = present(read().map_err(|error| Malformed(error.to_string()))?, "chunk")?;
    let calls = present(batch.column_by_name(COLUMN).and_then(|calls| calls.as_fixed_size_list_opt()), "chunk")?;
    require(calls.value_length() as usize == 2 * bits::words(samples), "number of samples in a chunk")?;
    let words = present(calls.values().as_primitive_opt::<UInt64Type>(), "chunk")?;
    Ok(Chunk::new(samples, words.values().to_vec()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_chunk_survives_the_wire_and_a_cut_one_is_refused() {
        let codes: Vec<Vec<u8>> = (0..5).map(|v| (0..70).map(|s| (s * v % 4) as u8).collect()).collect();
        let chunk = Chunk::from_codes(70, &codes);
        let stream = encode(&chunk).unwrap();
        assert_eq!(decode(&stream, 70), Ok(chunk));
        assert!(decode(&stream[..stream.len() - 100], 70).is_err());
        assert!(decode(&stream, 200).is_err());
    }
}
