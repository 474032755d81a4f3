//! A head, as the lists of rows that the adder reads. They are built once and used against many blocks.

use std::{cmp::Ordering, ops::Range};

use fearless_simd::{dispatch, mask16x32, prelude::*, u16x32};
use shared::{bits, cells::Cells, chunk::Calls, isa::Isa};

use super::{
    Block, Counters, PAGE, PLANES, Weights,
    adder::{self, Effect, GROUP, LONGEST_LIST, STRIDE},
};

/// One call of the adder.
#[derive(Clone, Copy, Debug)]
struct Run {
    groups: u16,
    effect: Effect,
    /// The counters of its row and tally in the first plane.
    target: u32,
}

/// Where a step's runs and their lists are.
#[derive(Clone, Debug)]
struct StepRuns {
    page: usize,
    runs: Range<usize>,
    first_entry: usize,
}

#[derive(Debug)]
pub struct Head {
    samples: usize,
    rows: usize,
    tallies: usize,
    has_missing: bool,
    /// The cell that has no row.
    largest: usize,
    /// For each row, each tally's sum over it.
    totals: Vec<i32>,
    steps: Vec<StepRuns>,
    runs: Vec<Run>,
    /// The runs' lists, end to end. An entry is [`STRIDE`] times the index of a row within its page.
    entries: Vec<u16>,
}

impl Head {
    /// Its rows are all its cells but the largest, and then the samples that lack a call, if any do.
    pub fn new(isa: Isa, weights: &Weights, variants: &[Calls]) -> Self {
        let cells = Cells::new(weights.samples, variants);
        let size = |set: &[u64]| bits::count_both(isa, set, set) as usize;
        let mut rows: Vec<&[u64]> = cells.iter().collect();
        let largest = (0..rows.len()).max_by_key(|&cell| size(rows[cell])).expect("a head has a cell");
        rows.remove(largest);
        let missing: Vec<u64> = cells.called().iter().map(|called| !called).collect();
        let has_missing = size(cells.called()) < weights.samples;
        rows.extend(has_missing.then_some(&missing[..]));
        Self { has_missing, largest, ..Self::of_rows(isa, weights, &rows) }
    }

    /// One row that holds every sample.
    pub fn everyone(isa: Isa, weights: &Weights) -> Self {
        Self::of_rows(isa, weights, &[&vec![u64::MAX; bits::words(weights.samples)]])
    }

    fn of_rows(isa: Isa, weights: &Weights, rows: &[&[u64]]) -> Self {
        let tallies = weights.shifts.len();
        let mut head = Self {
            samples: weights.samples,
            rows: rows.len(),
            tallies,
            has_missing: false,
            largest: 0,
            totals: vec![0; tallies * rows.len()],
            steps: Vec::with_capacity(weights.steps.len()),
            runs: Vec::new(),
            entries: Vec::new(),
        };
        let mut written = vec![false; head.totals.len()];
        let mut list = [0; PAGE + 32];
        dispatch!(isa.level(), simd => {
            for step in &weights.steps {
                let (first_run, first_entry) = (head.runs.len(), head.entries.len());
                for (row, set) in rows.iter().enumerate() {
                    let (total, target) = (row * tallies + step.tally, row * PLANES * tallies + step.tally);
                    for term in &step.terms {
                        let first_row = 1 + 64 * step.words.start - PAGE * step.page;
                        let length = list_both(simd, &set[step.words.clone()], &term.samples, first_row, &mut list);
                        head.totals[total] += i32::from(term.amount) * length as i32;
                        for list in list[..length].chunks(LONGEST_LIST) {
                            let fresh = !std::mem::replace(&mut written[total], true);
                            head.push(list, Effect { amount: term.amount, fresh }, target);
                        }
                    }
                    if !std::mem::replace(&mut written[total], true) {
                        head.push(&[], Effect { amount: 1, fresh: true }, target);
                    }
                }
                head.steps.push(StepRuns { page: step.page, runs: first_run..head.runs.len(), first_entry });
            }
        });
        head
    }

    fn push(&mut self, list: &[u16], effect: Effect, target: usize) {
        self.entries.extend_from_slice(list);
        self.entries.resize(self.entries.len().next_multiple_of(GROUP), 0);
        self.runs.push(Run { groups: list.len().div_ceil(GROUP) as u16, effect, target: target as u32 });
    }

    pub fn rows(&self) -> usize {
        self.rows
    }

    pub fn has_missing(&self) -> bool {
        self.has_missing
    }

    /// Where a cell of a model, numbered with the head's variants first, comes among those that a grid visits.
    pub fn visit_of(&self, cell: usize) -> usize {
        match (cell / 3).cmp(&self.largest) {
            Ordering::Less => cell,
            Ordering::Equal => 3 * (self.rows - usize::from(self.has_missing)) + cell % 3,
            Ordering::Greater => cell - 3,
        }
    }

    pub fn tallies(&self) -> usize {
        self.tallies
    }

    pub fn steps(&self) -> usize {
        self.steps.len()
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&self.entries[..]) + size_of_val(&self.runs[..])
    }

    #[inline(always)]
    pub fn totals(&self, row: usize) -> &[i32] {
        &self.totals[row * self.tallies..][..self.tallies]
    }

    #[inline(always)]
    #[allow(unsafe_code)]
    pub fn add_step<S: Simd>(&self, simd: S, step: usize, plane: usize, block: &Block, counters: &mut [Counters]) {
        let step = &self.steps[step];
        let rows = block.rows(plane, step.page);
        assert_eq!(rows.len(), 1 + PAGE.min(self.samples - PAGE * step.page), "one study's head and block");
        let mut groups = self.entries[step.first_entry..].as_chunks::<GROUP>().0;
        for run in &self.runs[step.runs.clone()] {
            let list;
            (list, groups) = groups.split_at(run.groups.into());
            // SAFETY: each entry is padding, which names row 0, or names a sample of one of the step's terms.
            // Those lie within the step's page, and the assertion above shows that `rows` holds that whole page.
            unsafe {
                adder::add(simd, rows, list, run.effect, &mut counters[run.target as usize + plane * self.tallies])
            };
        }
    }
}

/// Lists the samples that are in both sets, as entries from `first_row` on, and returns their number.
#[inline(always)]
fn list_both<S: Simd>(simd: S, a: &[u64], b: &[u64], first_row: usize, list: &mut [u16; PAGE + 32]) -> usize {
    let mut entries = u16x32::from_fn(simd, |lane| (STRIDE * lane) as u16) + (STRIDE * first_row) as u16;
    let mut length = 0;
    for (a, b) in a.iter().zip(b) {
        for half in [(a & b) as u32, ((a & b) >> 32) as u32] {
            entries.compress(mask16x32::from_bitmask(simd, half.into())).store_slice(&mut list[length..length + 32]);
            length += half.count_ones() as usize;
            entries += (STRIDE * 32) as u16;
        }
    }
    length
}
