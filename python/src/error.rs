//! The library's errors as Python's exceptions, with the program's messages.

use mdrscan::ErrorKind;
use pyo3::{PyErr, import_exception};
use report::text::printable;

import_exception!(mdrscan._errors, Error);
import_exception!(mdrscan._errors, IncompleteError);
import_exception!(mdrscan._errors, InputError);

pub fn raised(error: impl Into<mdrscan::Error>) -> PyErr {
    let error = error.into();
    let message = printable(&error.to_string());
    match error.kind() {
        ErrorKind::BadInput => InputError::new_err(message),
        ErrorKind::Incomplete => IncompleteError::new_err(message),
        ErrorKind::Other => Error::new_err(message),
    }
}
