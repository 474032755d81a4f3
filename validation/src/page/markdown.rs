//! Writes Markdown tables.

/// The header and each line have their cells separated by `|`. The first `text_columns` are aligned to the left, and
/// the others hold numbers and are aligned to the right.
pub fn table(header: &str, text_columns: usize, lines: impl IntoIterator<Item = String>) -> String {
    let mut table = format!("| {header} |\n|");
    for column in 0..header.split('|').count() {
        table += if column < text_columns { "---|" } else { "--:|" };
    }
    for line in lines {
        table += &format!("\n| {line} |");
    }
    table
}
