//! Errors that say where, what, and what to do.

use std::{fmt, io, path::Path};

/// Input that cannot be analysed as it is.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{location}: {problem}")]
pub struct Error {
    pub location: Location,
    pub problem: String,
}

/// What is wrong with part of a file. The caller adds the file's name, and the line or the variant's number.
pub type Problem = String;

#[derive(Clone, Debug, PartialEq, Eq)]
enum Origin {
    File(String),
    /// A table in memory. Its rows are counted from the one below its header.
    Frame(String),
    /// Arrays, whose lines are their samples.
    Arrays,
}

/// A file, and perhaps a line and a column in it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Location {
    origin: Origin,
    line: Option<u64>,
    column: Option<String>,
}

impl Location {
    pub fn file(path: &Path) -> Self {
        Self { origin: Origin::File(path.display().to_string()), line: None, column: None }
    }

    pub fn frame(name: &Path) -> Self {
        Self { origin: Origin::Frame(name.display().to_string()), line: None, column: None }
    }

    pub fn arrays() -> Self {
        Self { origin: Origin::Arrays, line: None, column: None }
    }

    /// What a message calls one of its lines, as in "line 48".
    pub fn name_of_line(&self, line: u64) -> String {
        match self.origin {
            Origin::File(_) => format!("line {line}"),
            Origin::Frame(_) => format!("row {}", line - 1),
            Origin::Arrays => format!("sample {line}"),
        }
    }

    pub fn line(&self, line: u64) -> Self {
        Self { line: Some(line), ..self.clone() }
    }

    pub fn column(&self, name: &str) -> Self {
        Self { column: Some(name.into()), ..self.clone() }
    }

    pub fn error(&self, problem: impl Into<String>) -> Error {
        Error { location: self.clone(), problem: problem.into() }
    }

    pub fn unreadable(&self, error: io::Error) -> Error {
        match error.kind() {
            io::ErrorKind::UnexpectedEof => self.error("is truncated"),
            _ => self.error(format!("cannot be read: {error}")),
        }
    }
}

impl fmt::Display for Location {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match &self.origin {
            Origin::File(name) | Origin::Frame(name) => formatter.write_str(name)?,
            Origin::Arrays => formatter.write_str("the input in memory")?,
        }
        if let Some(line) = self.line {
            write!(formatter, ", {}", self.name_of_line(line))?;
        }
        if let Some(column) = &self.column {
            write!(formatter, ", column {}", quoted(column))?;
        }
        Ok(())
    }
}

/// Quotes a value from a file, cut to a length that suits a message.
pub fn quoted(value: &str) -> String {
    match value.char_indices().nth(60) {
        Some((end, _)) => format!("{:?}...", &value[..end]),
        None => format!("{value:?}"),
    }
}

/// Quotes at most `limit` of the values, and says how many more there are.
pub fn listed<'a>(values: impl IntoIterator<Item = &'a str>, limit: usize) -> String {
    let mut values = values.into_iter();
    let shown = values.by_ref().take(limit).map(quoted).collect::<Vec<_>>().join(", ");
    match values.count() {
        0 if shown.is_empty() => "none".into(),
        0 => shown,
        more => format!("{shown} and {more} more"),
    }
}
