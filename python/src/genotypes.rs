//! Genotypes that come from arrays.

use mdrscan::{Arrays, Call, GenotypeFiles, Input, Machine, Variant};
use numpy::{
    Element, PyReadonlyArray2,
    ndarray::{ArrayView2, Axis},
};
use pyo3::prelude::*;
use rayon::ThreadPool;

use crate::error::{InputError, raised};

/// Gathers blocks of variants, at two bits a call.
#[pyclass(module = "mdrscan._native")]
pub struct Genotypes {
    arrays: Arrays,
    pool: ThreadPool,
}

/// Samples x variants. Either its rows or its columns must be contiguous.
#[derive(FromPyObject)]
enum Block<'py> {
    I8(PyReadonlyArray2<'py, i8>),
    U8(PyReadonlyArray2<'py, u8>),
    I16(PyReadonlyArray2<'py, i16>),
    I32(PyReadonlyArray2<'py, i32>),
    I64(PyReadonlyArray2<'py, i64>),
    F32(PyReadonlyArray2<'py, f32>),
    F64(PyReadonlyArray2<'py, f64>),
}

#[derive(FromPyObject)]
struct NamedVariant {
    id: String,
    chromosome: String,
    position: i64,
    counted_allele: String,
    other_allele: String,
}

/// The slices along an axis, if each is contiguous.
fn slices<T>(block: ArrayView2<'_, T>, axis: usize) -> Option<Vec<&[T]>> {
    (0..block.len_of(Axis(axis))).map(|index| block.index_axis_move(Axis(axis), index).to_slice()).collect()
}

impl Genotypes {
    fn add_block<T: Call + Element>(&mut self, py: Python, block: &PyReadonlyArray2<T>) -> PyResult<()> {
        let Self { arrays, pool } = self;
        let added = if let Some(columns) = slices(block.as_array(), 1) {
            py.detach(|| pool.install(|| arrays.add_columns(&columns)))
        } else {
            let rows = slices(block.as_array(), 0).ok_or_else(|| InputError::new_err("the block is not contiguous"))?;
            py.detach(|| pool.install(|| arrays.add_rows(&rows)))
        };
        added.map_err(raised)
    }

    fn take(&mut self) -> Arrays {
        std::mem::replace(&mut self.arrays, Arrays::of_samples(0))
    }
}

#[pymethods]
impl Genotypes {
    #[new]
    fn new(samples: Vec<String>, threads: Option<usize>) -> PyResult<Self> {
        let arrays = Arrays::of_samples(samples.len()).with_sample_ids(samples).map_err(raised)?;
        Ok(Self { arrays, pool: Machine { threads, ..Machine::default() }.pool().map_err(raised)? })
    }

    fn add(&mut self, py: Python, block: Block) -> PyResult<()> {
        match &block {
            Block::I8(block) => self.add_block(py, block),
            Block::U8(block) => self.add_block(py, block),
            Block::I16(block) => self.add_block(py, block),
            Block::I32(block) => self.add_block(py, block),
            Block::I64(block) => self.add_block(py, block),
            Block::F32(block) => self.add_block(py, block),
            Block::F64(block) => self.add_block(py, block),
        }
    }

    fn name_variants(&mut self, variants: Vec<NamedVariant>) -> PyResult<()> {
        let variant = |named: NamedVariant| Variant {
            id: named.id.into(),
            chromosome: named.chromosome.into(),
            position: named.position,
            alleles: [named.counted_allele.into(), named.other_allele.into()],
            levels: None,
        };
        self.arrays = self.take().with_variants(variants.into_iter().map(variant).collect()).map_err(raised)?;
        Ok(())
    }
}

/// The arrays, which this takes, or else the files.
pub fn input(files: &GenotypeFiles, genotypes: Option<PyRefMut<Genotypes>>) -> PyResult<Input> {
    match genotypes {
        None => Input::files(files).map_err(raised),
        Some(mut genotypes) if *files == GenotypeFiles::default() => Ok(genotypes.take().into()),
        Some(_) => Err(InputError::new_err("genotypes cannot be used with a file of genotypes; give one of them")),
    }
}
