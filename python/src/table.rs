//! A stored table, in Arrow's memory.

use std::{path::PathBuf, sync::Arc};

use arrow_array::{
    ArrayRef, Float64Array, Int64Array, RecordBatch, RecordBatchIterator, StringArray,
    cast::AsArray,
    ffi_stream::FFI_ArrowArrayStream,
    types::{Float64Type, Int64Type},
};
use arrow_schema::DataType;
use pyo3::{
    exceptions::PyKeyError,
    prelude::*,
    types::{PyCapsule, PyList},
};
use report::stored::typed::{self, TypedColumn, Values};

use crate::error::{InputError, raised};

#[pyclass(frozen, module = "mdrscan._native")]
pub struct Columns(RecordBatch);

fn array(values: Values) -> ArrayRef {
    match values {
        Values::Texts(texts) => Arc::new(StringArray::from(texts)),
        Values::Integers(integers) => Arc::new(Int64Array::from(integers)),
        Values::Numbers(numbers) => Arc::new(Float64Array::from(numbers)),
    }
}

#[pymethods]
impl Columns {
    #[new]
    fn new(py: Python, directory: PathBuf, file: &str) -> PyResult<Self> {
        let columns = py.detach(|| typed::columns(&directory, file)).map_err(raised)?;
        let columns = columns.into_iter().map(|TypedColumn { name, values }| (name, array(values), true));
        let batch = RecordBatch::try_from_iter_with_nullable(columns);
        batch.map(Self).map_err(|error| InputError::new_err(format!("{}: {error}", directory.join(file).display())))
    }

    fn __len__(&self) -> usize {
        self.0.num_rows()
    }

    fn names(&self) -> Vec<String> {
        self.0.schema().fields().iter().map(|field| field.name().clone()).collect()
    }

    /// A column's first values, up to `rows` of them.
    fn values<'py>(&self, py: Python<'py>, name: &str, rows: usize) -> PyResult<Bound<'py, PyList>> {
        let column = self.0.column_by_name(name).ok_or_else(|| PyKeyError::new_err(name.to_owned()))?;
        let column = column.slice(0, rows.min(column.len()));
        match column.data_type() {
            DataType::Int64 => PyList::new(py, column.as_primitive::<Int64Type>()),
            DataType::Float64 => PyList::new(py, column.as_primitive::<Float64Type>()),
            _ => PyList::new(py, column.as_string::<i32>()),
        }
    }

    /// The capsule of Arrow's PyCapsule interface. Dropping it releases a stream that nobody has taken.
    fn stream<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyCapsule>> {
        let reader = RecordBatchIterator::new([Ok(self.0.clone())], self.0.schema());
        PyCapsule::new_with_value(py, FFI_ArrowArrayStream::new(Box::new(reader)), c"arrow_array_stream")
    }
}
