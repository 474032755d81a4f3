//! Where a study's genotypes are kept. A variant is known by its *row*: its number in the genotype files.

use std::sync::Arc;

use crate::chunk::{Builder, CHUNK, Calls, Chunk, Genotypes};

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Unreadable(pub String);

/// Memory, or files that are read again when some variants are wanted. Rows are always given in ascending order.
pub trait Library: Send + Sync {
    /// Shows the variants' calls, some at a time.
    fn visit(&self, rows: &[u32], visit: &mut (dyn FnMut(&[Calls]) + Send)) -> Result<(), Unreadable>;

    /// The genotypes, if they are all in memory.
    fn in_memory(&self) -> Option<&Holding>;

    /// Has at least these variants in memory.
    fn hold(&self, samples: usize, rows: &[u32]) -> Result<Holding, Unreadable> {
        if let Some(holding) = self.in_memory() {
            return Ok(holding.clone());
        }
        let mut builder = Builder::new(samples);
        self.visit(rows, &mut |variants| variants.iter().for_each(|&calls| builder.push(calls)))?;
        Ok(Holding::new(rows, builder.finish()))
    }
}

/// Genotypes of which any few can be had quickly.
pub trait Store: Send + Sync + std::fmt::Debug {
    /// A chunk of these variants, in any order.
    fn fetch(&self, rows: &[u32]) -> Result<Arc<Chunk>, Unreadable>;
}

/// Variants in memory. Clones share them.
#[derive(Clone, Debug)]
pub struct Holding {
    rows: Arc<[u32]>,
    genotypes: Genotypes,
}

impl Holding {
    pub fn new(rows: &[u32], genotypes: Genotypes) -> Self {
        Self { rows: rows.into(), genotypes }
    }

    fn slot(&self, row: u32) -> u32 {
        self.rows.binary_search(&row).expect("only variants that are held are asked for") as u32
    }

    pub fn calls(&self, row: u32) -> Calls<'_> {
        self.genotypes.calls(self.slot(row))
    }

    /// A chunk of these variants, in any order. It is a copy unless they are held as one already.
    pub fn chunk(&self, rows: &[u32]) -> Arc<Chunk> {
        let number = self.slot(rows[0]) as usize / CHUNK;
        if self.rows.chunks(CHUNK).nth(number) == Some(rows) {
            return self.genotypes.0[number].clone();
        }
        let mut builder = Builder::new(self.genotypes.0[0].samples());
        rows.iter().for_each(|&row| builder.push(self.calls(row)));
        builder.finish().0.remove(0)
    }
}

impl Store for Holding {
    fn fetch(&self, rows: &[u32]) -> Result<Arc<Chunk>, Unreadable> {
        Ok(self.chunk(rows))
    }
}

impl Library for Holding {
    fn visit(&self, rows: &[u32], visit: &mut (dyn FnMut(&[Calls]) + Send)) -> Result<(), Unreadable> {
        visit(&rows.iter().map(|&row| self.calls(row)).collect::<Vec<_>>());
        Ok(())
    }

    fn in_memory(&self) -> Option<&Holding> {
        Some(self)
    }
}
