//! A head, as the lists of rows that the adder reads. They are built once and used against many blocks.

use std::{cmp::Ordering, ops::Range};

use fearless_simd::{dispatch, prelude::*};
use shared::{cells::Cells, chunk::Calls};
use stats::{bits, isa::Isa};

use super::{
    adder::{self, Effect, GROUP, Group, LONGEST_LIST, STRIDE},
    block::{Block, PAGE, PLANES, Row},
    counters::Counters,
    weights::{Step, Term, Weights},
};

/// One call of the adder.
#[derive(Clone, Copy, Debug)]
struct Run {
    groups: u16,
    effect: Effect,
    /// The counters of its row and tally in the first plane.
    target: u32,
}

/// What a list of a term's samples does to its tally.
fn effect(term: &Term, is_written: bool) -> Effect {
    match (term.second_amount, is_written) {
        (None, false) => Effect::Set(term.amount),
        (None, true) => Effect::Add(term.amount),
        (Some(second), false) => Effect::SetTwo([term.amount, second]),
        (Some(second), true) => Effect::AddTwo([term.amount, second]),
    }
}

/// A grid takes the base's cells in turn. In each it takes the cells of the head's own variants, with the largest last.
fn visits(own_cells: usize, largest: usize, base_cells: usize) -> Vec<u8> {
    let mut visits = Vec::with_capacity(3 * own_cells * base_cells);
    for own_cell in 0..own_cells {
        let turn = match own_cell.cmp(&largest) {
            Ordering::Less => own_cell,
            Ordering::Equal => own_cells - 1,
            Ordering::Greater => own_cell - 1,
        };
        for base_cell in 0..base_cells {
            let first = 3 * (base_cell * own_cells + turn) as u8;
            visits.extend(first..first + 3);
        }
    }
    visits
}

/// Where a step's runs and their lists are.
#[derive(Clone, Debug)]
struct StepRuns {
    page: usize,
    /// The rows that its lists can name.
    rows: Range<usize>,
    runs: Range<usize>,
    first_group: usize,
}

#[derive(Debug)]
pub struct Head {
    samples: usize,
    rows: usize,
    tallies: usize,
    has_missing: bool,
    /// Whether it leaves its sums as bytes.
    pub(super) has_bytes: bool,
    /// The number of its base's cells, each of which has the same rows.
    base_cells: usize,
    /// For each cell of a model, numbered with the head's variants first, where it comes among those that a grid
    /// visits.
    visits: Vec<u8>,
    /// For each row, each tally's sum over it.
    totals: Vec<i32>,
    steps: Vec<StepRuns>,
    runs: Vec<Run>,
    /// The runs' lists, end to end. An entry is [`STRIDE`] times the index of a row within its page.
    groups: Vec<Group>,
}

impl Head {
    /// `variants` are those that come before its base's. In each cell of the base, its rows are all their cells but the
    /// largest, and then the samples that lack a call, if any do.
    pub fn new(isa: Isa, weights: &Weights, variants: &[Calls], base: &Cells) -> Self {
        let cells = Cells::new(weights.samples, variants);
        let size = |set: &[u64]| bits::count_both(isa, set, set) as usize;
        let mut own: Vec<&[u64]> = cells.iter().collect();
        let largest = (0..own.len()).max_by_key(|&cell| size(own[cell])).expect("a head has a cell");
        own.remove(largest);
        let missing: Vec<u64> = cells.called().iter().map(|called| !called).collect();
        let has_missing = size(cells.called()) < weights.samples;
        if has_missing {
            own.push(&missing);
        }
        let mut rows = Vec::new();
        for base_cell in base.iter() {
            rows.extend(own.iter().map(|set| bits::intersection(set, base_cell)));
        }
        let rows: Vec<&[u64]> = rows.iter().map(Vec::as_slice).collect();
        let base_cells = base.iter().len();
        let visits = visits(cells.iter().len(), largest, base_cells);
        Self { has_missing, base_cells, visits, ..Self::of_rows(isa, weights, &rows) }
    }

    /// A row for each cell of a base.
    pub fn of_base(isa: Isa, weights: &Weights, base: &Cells) -> Self {
        Self::of_rows(isa, weights, &base.iter().collect::<Vec<_>>())
    }

    fn of_rows(isa: Isa, weights: &Weights, rows: &[&[u64]]) -> Self {
        let tallies = weights.shifts.len();
        let runs = rows.len() * weights.terms;
        // With a little to spare, the lists seldom outgrow this.
        let listed = rows.iter().map(|set| bits::count_both(isa, set, set) as f64).sum::<f64>();
        let entries = (1.05 * listed * weights.terms_per_sample) as usize;
        let mut head = Self {
            samples: weights.samples,
            rows: rows.len(),
            tallies,
            has_missing: false,
            has_bytes: false,
            base_cells: 1,
            visits: Vec::new(),
            totals: vec![0; tallies * rows.len()],
            steps: Vec::with_capacity(weights.steps.len()),
            runs: Vec::with_capacity(runs + entries / LONGEST_LIST),
            groups: Vec::with_capacity(runs + entries / GROUP),
        };
        let mut written = vec![false; head.totals.len()];
        let mut list = [0; PAGE + 64];
        dispatch!(isa.level(), simd => {
            for step in &weights.steps {
                head.push_step(simd, step, rows, &mut written, &mut list);
            }
        });
        head.has_bytes = weights.may_be_bytes && head.runs.iter().all(|run| run.effect == Effect::Set(1));
        if head.has_bytes {
            for run in &mut head.runs {
                run.effect = Effect::SetBytes;
            }
        }
        head
    }

    /// Lists the samples of each of a step's terms in each row. `written` says which of each row's tallies an earlier
    /// run has set, and `list` is a buffer.
    #[inline(always)]
    fn push_step<S: Simd>(
        &mut self,
        simd: S,
        step: &Step,
        rows: &[&[u64]],
        written: &mut [bool],
        list: &mut [u16; PAGE + 64],
    ) {
        let tallies = self.tallies;
        let first_run = self.runs.len();
        let first_group = self.groups.len();
        let first_row = 1 + 64 * step.words.start - PAGE * step.page;
        for (row, set) in rows.iter().enumerate() {
            let total = row * tallies + step.tally;
            let target = row * PLANES * tallies + step.tally;
            for term in &step.terms {
                let words = &set[step.words.start + term.first_word..];
                let both = words.iter().zip(&term.samples).map(|(a, b)| a & b);
                let first_entry = STRIDE * (first_row + 64 * term.first_word);
                let length = bits::list(simd, both, first_entry as u16, STRIDE as u16, list);
                self.totals[total] += i32::from(term.amount) * length as i32;
                if let Some(amount) = term.second_amount {
                    self.totals[total + 1] += i32::from(amount) * length as i32;
                }
                list[length..][..GROUP].fill(0);
                for groups in list.as_chunks().0[..length.div_ceil(GROUP)].chunks(LONGEST_LIST / GROUP) {
                    self.push(groups, effect(term, written[total]), target);
                    written[total] = true;
                }
            }
            if !written[total] {
                let has_two = step.terms.iter().any(|term| term.second_amount.is_some());
                self.push(&[], if has_two { Effect::SetTwo([1; 2]) } else { Effect::Set(1) }, target);
                written[total] = true;
            }
        }
        let rows = first_row..1 + self.samples.min(64 * step.words.end) - PAGE * step.page;
        self.steps.push(StepRuns { page: step.page, rows, runs: first_run..self.runs.len(), first_group });
    }

    #[inline(always)]
    fn push(&mut self, list: &[[u16; GROUP]], effect: Effect, target: usize) {
        self.groups.extend(list.iter().copied().map(Group::new));
        self.runs.push(Run { groups: list.len() as u16, effect, target: target as u32 });
    }

    pub fn rows(&self) -> usize {
        self.rows
    }

    pub fn base_cells(&self) -> usize {
        self.base_cells
    }

    /// The cells of its own variants that are counted.
    pub fn own_cells(&self) -> usize {
        self.rows / self.base_cells - usize::from(self.has_missing)
    }

    pub fn has_missing(&self) -> bool {
        self.has_missing
    }

    pub fn visits(&self) -> &[u8] {
        &self.visits
    }

    pub fn tallies(&self) -> usize {
        self.tallies
    }

    pub fn steps(&self) -> usize {
        self.steps.len()
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&self.groups[..]) + size_of_val(&self.runs[..])
    }

    #[inline(always)]
    pub fn totals(&self, row: usize) -> &[i32] {
        &self.totals[row * self.tallies..][..self.tallies]
    }

    /// The rows that a step may read. Past the last step there are none.
    #[inline(always)]
    pub fn stretch<'a>(&self, step: usize, plane: usize, block: &'a Block) -> &'a [Row] {
        self.steps.get(step).map_or(&[], |step| &block.rows(plane, step.page)[step.rows.clone()])
    }

    #[inline(always)]
    #[allow(unsafe_code)]
    pub fn add_step<S: Simd, const N: usize>(
        &self,
        simd: S,
        step: usize,
        plane: usize,
        block: &Block,
        counters: &mut [Counters],
    ) {
        let step = &self.steps[step];
        let rows: [_; N] = std::array::from_fn(|k| block.rows(plane + k, step.page));
        let length = 1 + PAGE.min(self.samples - PAGE * step.page);
        assert!(rows.iter().all(|rows| rows.len() == length), "one study's head and block");
        let mut groups = &self.groups[step.first_group..];
        for run in &self.runs[step.runs.clone()] {
            let (list, rest) = groups.split_at(run.groups.into());
            groups = rest;
            let counters = &mut counters[run.target as usize + plane * self.tallies..];
            // SAFETY: each entry is padding, which names row 0, or names a sample of one of the step's terms.
            // Those lie within the step's page, and the assertion above shows that `rows` holds that whole page.
            unsafe { adder::add(simd, rows, list, run.effect, counters, self.tallies) };
        }
    }
}
