//! Where a study's genotypes are kept.

use std::sync::Arc;

use crate::{
    chunk::{Builder, CHUNK, Calls, Chunk, Genotypes},
    index::Row,
};

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Unreadable(pub String);

/// Memory, or files that are read again when some variants are wanted. Rows are always given in ascending order.
pub trait GenotypeSource: Send + Sync {
    /// Shows the variants' calls, some at a time.
    fn visit(&self, rows: &[Row], visit: &mut (dyn FnMut(&[Calls]) + Send)) -> Result<(), Unreadable>;

    /// The genotypes, if they are all in memory.
    fn in_memory(&self) -> Option<&LoadedGenotypes>;

    /// Where the genotypes are in memory, puts these variants first and in this order, so that their chunks need no
    /// copy.
    fn arrange(&mut self, _rows: &[Row]) {}

    /// Loads at least these variants into memory.
    fn hold(&self, samples: usize, rows: &[Row]) -> Result<LoadedGenotypes, Unreadable> {
        if let Some(loaded) = self.in_memory() {
            return Ok(loaded.clone());
        }
        let mut builder = Builder::new(samples);
        self.visit(rows, &mut |variants| {
            for &calls in variants {
                builder.push(calls);
            }
        })?;
        Ok(LoadedGenotypes::new(rows, builder.finish()))
    }
}

/// Genotypes of which any few can be had quickly.
pub trait ChunkSource: Send + Sync + std::fmt::Debug {
    /// A chunk of these variants, in any order.
    fn fetch(&self, rows: &[Row]) -> Result<Arc<Chunk>, Unreadable>;
}

/// Variants in memory. Clones share them.
#[derive(Clone, Debug)]
pub struct LoadedGenotypes {
    /// Ascending.
    rows: Arc<[Row]>,
    /// The slot of each of those rows.
    slots: Arc<[u32]>,
    genotypes: Genotypes,
}

impl LoadedGenotypes {
    pub fn new(rows: &[Row], genotypes: Genotypes) -> Self {
        Self { rows: rows.into(), slots: (0..rows.len() as u32).collect(), genotypes }
    }

    fn index(&self, row: Row) -> usize {
        self.rows.binary_search(&row).expect("only variants that are loaded are asked for")
    }

    fn slot(&self, row: Row) -> u32 {
        self.slots[self.index(row)]
    }

    pub fn calls(&self, row: Row) -> Calls<'_> {
        self.genotypes.calls(self.slot(row))
    }

    /// A chunk of these variants, in any order. It is a copy unless they are loaded as one already.
    pub fn chunk(&self, rows: &[Row]) -> Arc<Chunk> {
        let number = self.slot(rows[0]) as usize / CHUNK;
        let loaded = &self.genotypes.0[number];
        let loaded_slots = (number * CHUNK..).take(loaded.variants().len());
        if rows.iter().map(|&row| self.slot(row) as usize).eq(loaded_slots) {
            return loaded.clone();
        }
        let mut builder = Builder::new(self.genotypes.0[0].samples());
        for &row in rows {
            builder.push(self.calls(row));
        }
        builder.finish().0.remove(0)
    }
}

impl ChunkSource for LoadedGenotypes {
    fn fetch(&self, rows: &[Row]) -> Result<Arc<Chunk>, Unreadable> {
        Ok(self.chunk(rows))
    }
}

impl GenotypeSource for LoadedGenotypes {
    fn visit(&self, rows: &[Row], visit: &mut (dyn FnMut(&[Calls]) + Send)) -> Result<(), Unreadable> {
        visit(&rows.iter().map(|&row| self.calls(row)).collect::<Vec<_>>());
        Ok(())
    }

    fn in_memory(&self) -> Option<&LoadedGenotypes> {
        Some(self)
    }

    fn arrange(&mut self, rows: &[Row]) {
        let mut slots = self.slots.to_vec();
        let mut indexes = vec![0; slots.len()];
        for (index, &slot) in slots.iter().enumerate() {
            indexes[slot as usize] = index;
        }
        for (wanted_slot, &row) in rows.iter().enumerate() {
            let index = self.index(row);
            let slot = slots[index] as usize;
            if slot != wanted_slot {
                self.genotypes.swap(slot, wanted_slot);
                slots.swap(index, indexes[wanted_slot]);
                indexes.swap(slot, wanted_slot);
            }
        }
        self.slots = slots.into();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn arranged_variants_keep_their_calls_and_are_one_chunk_without_a_copy() {
        let codes = |row: Row| (0..6).map(|digit| (row.0 >> (2 * digit) & 3) as u8).collect();
        let chunk_of = |rows: &[Row]| Chunk::from_codes(6, &rows.iter().copied().map(codes).collect::<Vec<_>>());
        let rows: Vec<Row> = (0..1100).map(|index| Row(3 * index)).collect();
        let mut loaded =
            LoadedGenotypes::new(&rows, Genotypes(rows.chunks(CHUNK).map(chunk_of).map(Arc::new).collect()));
        let wanted: Vec<Row> = (0..1100).map(|index| rows[index * 7 % 1100]).collect();
        loaded.arrange(&wanted);
        for (number, rows) in wanted.chunks(CHUNK).enumerate() {
            assert!(Arc::ptr_eq(&loaded.chunk(rows), &loaded.genotypes.0[number]));
            assert!(*loaded.chunk(rows) == chunk_of(rows));
        }
        assert!(*loaded.chunk(&rows[..9]) == chunk_of(&rows[..9]));
    }
}
