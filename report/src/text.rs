//! Numbers as text, and users' text made safe for a terminal or a spreadsheet.

use stats::tails::PValue;

pub const NA: &str = "NA";
/// Significant digits in the tables.
pub const DIGITS: usize = 10;

fn without_trailing_zeros(decimal: &str) -> &str {
    if decimal.contains('.') { decimal.trim_end_matches('0').trim_end_matches('.') } else { decimal }
}

/// The mantissa and the exponent of a number in scientific notation.
fn split_exponent(number: &str) -> Option<(&str, i64)> {
    let (mantissa, exponent) = number.split_once('e')?;
    Some((mantissa, exponent.parse().ok()?))
}

/// A number to `digits` significant digits, with an exponent only when it is very small or large.
pub fn number(value: f64, digits: usize) -> String {
    // Adding zero turns -0 into 0.
    let value = value + 0.0;
    let scientific = format!("{value:.*e}", digits - 1);
    let Some((mantissa, exponent)) = split_exponent(&scientific) else {
        return scientific.replace("inf", "Inf").replace("NaN", NA);
    };
    if (-4..15).contains(&exponent) {
        let decimals = (digits as i64 - 1 - exponent).max(0) as usize;
        without_trailing_zeros(&format!("{value:.decimals$}")).into()
    } else {
        format!("{}e{exponent}", without_trailing_zeros(mantissa))
    }
}

/// A p-value, which may be far smaller than any double.
pub fn p_value(p: PValue, digits: usize) -> String {
    // Lifting it by a whole power of ten leaves its digits alone.
    let lift = (-300.0 - p.log10()).ceil().max(0.0);
    let lifted = number(p.times_ten_to(lift).value(), digits);
    match split_exponent(&lifted) {
        Some((mantissa, exponent)) => format!("{mantissa}e{}", exponent - lift as i64),
        None => lifted,
    }
}

/// A count with its thousands separated.
pub fn count(value: u64) -> String {
    if value < 1000 { value.to_string() } else { format!("{},{:03}", count(value / 1000), value % 1000) }
}

/// What the models of an order are called.
pub fn noun(order: usize) -> &'static str {
    ["variants", "pairs", "triples", "quadruples"][order - 1]
}

/// Ascending numbers with their runs joined, as in `3,7-9`.
pub fn ranges(numbers: &[u32]) -> String {
    let run = |run: &[u32]| if let [first, .., last] = run { format!("{first}-{last}") } else { run[0].to_string() };
    numbers.chunk_by(|a, b| a + 1 == *b).map(run).collect::<Vec<_>>().join(",")
}

/// Spells out the characters that could move a terminal's cursor, reverse its text or start a new line, and
/// those that XML forbids.
pub fn printable(text: &str) -> String {
    let mut printable = String::with_capacity(text.len());
    for c in text.chars() {
        if c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}') {
            printable.extend(c.escape_default());
        } else {
            printable.push(c);
        }
    }
    printable
}

/// Cuts a name that would not fit.
pub fn fitted(name: &str, characters: usize) -> String {
    let name = printable(name);
    if name.chars().count() <= characters {
        name
    } else {
        name.chars().take(characters - 1).chain(['\u{2026}']).collect()
    }
}

/// A user's text for a table. A leading apostrophe keeps a spreadsheet from running it as a formula.
pub fn cell(text: &str) -> String {
    let is_formula = text.starts_with(['=', '+', '-', '@']) && text != "-" && text.parse::<i64>().is_err();
    if is_formula { format!("'{}", printable(text)) } else { printable(text) }
}

/// Takes off the apostrophe that [`cell`] may have added.
pub fn uncell(text: &str) -> &str {
    text.strip_prefix('\'').filter(|rest| cell(rest) == text).unwrap_or(text)
}

/// A count with its noun, as in `1 model` or `2 models`.
pub fn counted(value: usize, noun: &str) -> String {
    format!("{} {noun}{}", count(value as u64), if value == 1 { "" } else { "s" })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_keep_their_digits_and_lose_their_padding() {
        let written = [0.793125, 46.127_812_345_67, -0.0, 1200.0, 1.5e-7, 0.999_999_999_99, f64::INFINITY]
            .map(|x| number(x, DIGITS));
        assert_eq!(written, ["0.793125", "46.12781235", "0", "1200", "1.5e-7", "1", "Inf"]);
        assert_eq!([999, 1000, 199_990_005].map(count), ["999", "1,000", "199,990,005"]);
    }

    #[test]
    fn a_p_value_below_the_doubles_is_written_right() {
        // On two degrees of freedom the tail is exp(-x / 2), and exp(-1000) is 5.075958898e-435.
        assert_eq!(p_value(PValue::chi_square(2000.0, 2), DIGITS), "5.075958898e-435");
        assert_eq!(p_value(PValue::chi_square(2.0, 2), 3), "0.368");
    }

    #[test]
    fn users_text_stays_text() {
        let cells = ["=1+1", "@x", "-2+3", "-9", "rs1\t\u{1b}[2J", "é"].map(cell);
        assert_eq!(cells, ["'=1+1", "'@x", "'-2+3", "-9", "rs1\\t\\u{1b}[2J", "é"]);
    }
}
