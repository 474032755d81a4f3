//! The samples that the header of a VCF or a BCF names.

use super::sample_list::{SampleList, UNKNOWN};
use crate::{
    error::{Error, Location},
    lines::{Line, string},
};

/// The columns from `CHROM` to `FORMAT`, which come before the samples' columns.
pub const FIXED_COLUMNS: usize = 9;

/// Reads the `#CHROM` line.
pub fn parse(location: &Location, line: Line) -> Result<SampleList, Error> {
    if !line.text.starts_with(b"#CHROM\t") {
        return Err(location.line(line.number).error("is not a VCF's #CHROM line, with tabs between its columns"));
    }
    let mut sample_list = SampleList::new(location.clone());
    for name in line.text.trim_ascii_end().split(|&byte| byte == b'\t').skip(FIXED_COLUMNS) {
        sample_list.add(line.number, [UNKNOWN, &string(name)], [UNKNOWN; 2], None)?;
    }
    sample_list.finish()
}
