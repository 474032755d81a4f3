//! The columns of a table of results. Their values keep their types, and the report turns them into text.

use stats::tails::PValue;

/// One cell of a table.
#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    Missing,
    Integer(i64),
    Number(f64),
    /// A p-value, which may be far smaller than any double.
    P(PValue),
    Text(String),
}

/// The most prominent place in which a column is shown. It is shown in the less prominent ones too.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Shown {
    InFile,
    InReport,
    InSummary,
}

/// A column's name without the number of its variant, as `snp` is for `snp2`.
pub fn stem(name: &str) -> &str {
    name.trim_end_matches(|c: char| c.is_ascii_digit())
}

pub struct Column<'a, Record> {
    pub name: String,
    pub shown: Shown,
    value: Box<dyn Fn(&Record) -> Value + 'a>,
}

impl<'a, Record> Column<'a, Record> {
    pub fn new<T: Into<Value>>(name: impl Into<String>, shown: Shown, value: impl Fn(&Record) -> T + 'a) -> Self {
        Self { name: name.into(), shown, value: Box::new(move |record| value(record).into()) }
    }

    pub fn stem(&self) -> &str {
        stem(&self.name)
    }

    pub fn value(&self, record: &Record) -> Value {
        (self.value)(record)
    }

    /// The same column, in a table whose records contain this one's. A record that has no such part has no value.
    pub fn within<Whole: 'a>(self, part: fn(&Whole) -> Option<&Record>) -> Column<'a, Whole>
    where
        Record: 'a,
    {
        let Self { name, shown, value } = self;
        Column::new(name, shown, move |whole| part(whole).map(&value))
    }
}

impl<T: Into<Value>> From<Option<T>> for Value {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Missing, T::into)
    }
}

impl From<bool> for Value {
    fn from(flag: bool) -> Self {
        Self::Integer(flag.into())
    }
}

impl From<u32> for Value {
    fn from(count: u32) -> Self {
        Self::Integer(count.into())
    }
}

impl From<usize> for Value {
    fn from(count: usize) -> Self {
        Self::Integer(count as i64)
    }
}

impl From<i64> for Value {
    fn from(integer: i64) -> Self {
        Self::Integer(integer)
    }
}

impl From<f64> for Value {
    fn from(number: f64) -> Self {
        Self::Number(number)
    }
}

impl From<PValue> for Value {
    fn from(p: PValue) -> Self {
        Self::P(p)
    }
}

impl From<String> for Value {
    fn from(text: String) -> Self {
        Self::Text(text)
    }
}
