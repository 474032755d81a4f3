//! Divides sorted values into the few runs whose means stand for them best.

use std::ops::Range;

/// With this many, a class has about as many samples in a page as ending its list costs the kernel.
const MOST_CLASSES: usize = 32;

/// Where to split a run in two.
struct Split {
    boundary: usize,
    /// The squared error that it saves.
    gain: f64,
}

/// Runs of sorted values, chosen so that the values lie close to their runs' means.
pub struct Runs {
    /// The sum of the values before each index.
    sums: Vec<f64>,
    values: Vec<f64>,
    pub classes: Vec<Range<usize>>,
}

impl Runs {
    pub fn new(values: impl Iterator<Item = f64>) -> Self {
        let values: Vec<f64> = values.collect();
        let mut sums = vec![0.0];
        for value in &values {
            sums.push(sums[sums.len() - 1] + value);
        }
        Self { sums, values, classes: Vec::new() }
    }

    fn mean(&self, run: Range<usize>) -> f64 {
        (self.sums[run.end] - self.sums[run.start]) / run.len() as f64
    }

    /// The index in a run of the first value above a level.
    fn first_above(&self, run: Range<usize>, level: f64) -> usize {
        run.start + self.values[run].partition_point(|&value| value <= level)
    }

    fn split_at_mean(&self, run: Range<usize>) -> Split {
        let mean = self.mean(run.clone());
        let boundary = self.first_above(run.clone(), mean);
        if boundary == run.start || boundary == run.end {
            return Split { boundary, gain: 0.0 };
        }
        let saved =
            |part: Range<usize>| part.len() as f64 * (self.mean(part.clone()) - mean) * (self.mean(part) - mean);
        Split { boundary, gain: saved(run.start..boundary) + saved(boundary..run.end) }
    }

    /// The share of the runs' sum of squares that their means do not account for.
    fn loss(&self) -> f64 {
        let mut total = 0.0;
        let mut kept = 0.0;
        for class in &self.classes {
            total += self.values[class.clone()].iter().map(|value| value * value).sum::<f64>();
            kept += class.len() as f64 * self.mean(class.clone()).powi(2);
        }
        1.0 - kept / total
    }

    /// Splits the run that gains most until the loss is tolerated, and after each split settles them by Lloyd's method.
    /// `may_meet` says whether the values at two indexes may be in one run.
    pub fn divide(&mut self, tolerated_loss: f64, may_meet: impl Fn(usize, usize) -> bool) {
        while self.classes.len() < MOST_CLASSES && self.loss() > tolerated_loss {
            let splits = self.classes.iter().map(|class| self.split_at_mean(class.clone())).enumerate();
            let Some((index, Split { boundary, gain })) = splits.max_by(|(_, a), (_, b)| a.gain.total_cmp(&b.gain))
            else {
                return;
            };
            if gain <= 0.0 {
                return;
            }
            let whole = self.classes[index].clone();
            self.classes.splice(index..=index, [whole.start..boundary, boundary..whole.end]);
            // Each round lowers the error, and the last few change it by very little.
            for _ in 0..MOST_CLASSES {
                self.move_boundaries(&may_meet);
            }
        }
    }

    /// Moves each boundary to halfway between the means on either side of it.
    fn move_boundaries(&mut self, may_meet: impl Fn(usize, usize) -> bool) {
        for index in 1..self.classes.len() {
            let lower = self.classes[index - 1].clone();
            let upper = self.classes[index].clone();
            if may_meet(lower.start, upper.start) {
                let level = f64::midpoint(self.mean(lower.clone()), self.mean(upper.clone()));
                let boundary = self.first_above(lower.start..upper.end, level).clamp(lower.start + 1, upper.end - 1);
                self.classes[index - 1].end = boundary;
                self.classes[index].start = boundary;
            }
        }
    }
}
