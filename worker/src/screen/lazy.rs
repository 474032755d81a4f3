//! A candidate's cells, made only as far as they are needed.

use std::cell::OnceCell;

use shared::{
    bits,
    cells::{self, Cells},
    chunk::Calls,
};

/// They are numbered with the head's variants first.
pub struct LazyCells<'a> {
    samples: usize,
    variants: Vec<Calls<'a>>,
    one: Vec<u64>,
    all: OnceCell<Cells>,
}

impl<'a> LazyCells<'a> {
    pub fn new(samples: usize) -> Self {
        Self { samples, variants: Vec::new(), one: vec![0; bits::words(samples)], all: OnceCell::new() }
    }

    /// Moves to another model.
    pub fn set(&mut self, variants: impl Iterator<Item = Calls<'a>>) {
        self.variants.clear();
        self.variants.extend(variants);
        self.all.take();
    }

    pub fn one(&mut self, cell: usize) -> &[u64] {
        cells::fill_one(self.samples, &self.variants, cell, &mut self.one);
        &self.one
    }

    pub fn all(&self) -> &Cells {
        self.all.get_or_init(|| Cells::new(self.samples, &self.variants))
    }
}
