//! Genotype files. Each format has a reader, and every reader gives the same records.

mod alleles;
pub(crate) mod batches;
mod bcf;
mod bed;
mod bgen;
mod bytes;
pub(crate) mod codes;
mod dosages;
pub(crate) mod matrix;
mod ped;
mod ped_calls;
mod pgen;
mod plink;
mod plink2;
mod reader;
mod sample_file;
mod sample_list;
mod source;
mod text_table;
mod tped;
mod vcf;
mod vcf_field;
mod vcf_samples;

pub use codes::Imputation;
pub use codes::{HardCalls, Packed, code_of};
pub use dosages::Rounding;
pub use reader::{Content, GenotypeFile, Reader, Record, Sink, Wants};
pub use sample_list::{SampleList, UNKNOWN};
pub use source::{Format, Source};
