//! The 2 x 2 table of risk group against case status.

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Counts {
    pub cases: u32,
    pub controls: u32,
}

impl Counts {
    pub fn total(self) -> u32 {
        self.cases + self.controls
    }
}

/// Cases and controls, split by predicted risk.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Confusion {
    pub high: Counts,
    pub low: Counts,
}

/// A table's entries by Yang's names: A and B are the high-risk cases and controls, and C and D the low-risk ones.
struct Entries {
    a: f64,
    b: f64,
    c: f64,
    d: f64,
}

impl Confusion {
    /// It is `None` when a class is absent.
    fn entries(&self) -> Option<Entries> {
        let a = f64::from(self.high.cases);
        let b = f64::from(self.high.controls);
        let c = f64::from(self.low.cases);
        let d = f64::from(self.low.controls);
        (a + c > 0.0 && b + d > 0.0).then_some(Entries { a, b, c, d })
    }

    /// Balanced accuracy (Yang 2017, eq. 3). With one division of exact integers, equal fractions give equal doubles.
    pub fn ccr(&self) -> Option<f64> {
        let Entries { a, b, c, d } = self.entries()?;
        Some((a * (b + d) + d * (a + c)) / (2.0 * (a + c) * (b + d)))
    }

    /// The likelihood-ratio statistic (Yang 2017, eq. 4). The terms are paired so that a table and its mirror
    /// images give the same bits.
    pub fn lr(&self) -> Option<f64> {
        let Entries { a, b, c, d } = self.entries()?;
        if a * d == b * c {
            return Some(0.0);
        }
        let x_ln_x = |x: f64| if x > 0.0 { x * libm::log(x) } else { 0.0 };
        let cells = (x_ln_x(a) + x_ln_x(d)) + (x_ln_x(b) + x_ln_x(c));
        let margins = (x_ln_x(a + b) + x_ln_x(c + d)) + (x_ln_x(a + c) + x_ln_x(b + d));
        Some((2.0 * (cells - margins + x_ln_x(a + b + c + d))).max(0.0))
    }

    /// Pearson's statistic without continuity correction, or `None` when a margin is empty.
    pub fn chisq(&self) -> Option<f64> {
        let Entries { a, b, c, d } = self.entries()?;
        let margins = (a + b) * (c + d) * (a + c) * (b + d);
        let cross = a * d - b * c;
        (margins > 0.0).then(|| (a + b + c + d) * cross * cross / margins)
    }

    /// Infinite when a group holds one class only, and `None` when there is one group.
    pub fn odds_ratio(&self) -> Option<f64> {
        let Entries { a, b, c, d } = self.entries()?;
        Some(a * d / (b * c)).filter(|ratio| !ratio.is_nan())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn table([a, b, c, d]: [u32; 4]) -> Confusion {
        Confusion { high: Counts { cases: a, controls: b }, low: Counts { cases: c, controls: d } }
    }

    #[test]
    fn matches_values_worked_by_hand() {
        // The expected counts are 20, 20, 30 and 30.
        let table = table([30, 10, 20, 40]);
        let lr =
            2.0 * (30.0 * 1.5f64.ln() + 10.0 * 0.5f64.ln() + 20.0 * (2.0f64 / 3.0).ln() + 40.0 * (4.0f64 / 3.0).ln());
        assert_eq!(table.ccr(), Some(0.7));
        assert_eq!(table.odds_ratio(), Some(6.0));
        assert!((table.lr().unwrap() - lr).abs() < 1e-12);
        assert!((table.chisq().unwrap() - 50.0 / 3.0).abs() < 1e-12);
    }

    #[test]
    fn mirror_images_tie_exactly() {
        let lr = table([70_001, 61_233, 30_017, 48_999]).lr();
        assert_eq!(table([48_999, 30_017, 61_233, 70_001]).lr(), lr);
        assert_eq!(table([70_001, 30_017, 61_233, 48_999]).lr(), lr);
    }

    #[test]
    fn an_absent_class_or_group_has_no_value() {
        let no_controls = table([3, 0, 4, 0]);
        assert_eq!(no_controls.ccr(), None);
        assert_eq!(no_controls.lr(), None);
        let one_group = table([3, 5, 0, 0]);
        assert_eq!(one_group.ccr(), Some(0.5));
        assert_eq!(one_group.lr(), Some(0.0));
        assert_eq!(one_group.chisq(), None);
        assert_eq!(one_group.odds_ratio(), None);
    }
}
