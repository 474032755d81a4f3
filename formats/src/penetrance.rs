//! A user's table of penetrances.

use std::path::Path;

use crate::{
    error::{Error, Location, quoted},
    table::parse_number,
    text,
};

/// Reads the numbers row by row. Rows and columns may be labelled with words, such as `Aa`, and `#` starts a comment.
pub fn read_penetrances(path: &Path) -> Result<Vec<f64>, Error> {
    let text = text::read(path)?;
    let location = Location::file(path);
    let commas_separate = text.lines().map(without_comment).any(has_separating_commas);
    let mut penetrances = Vec::new();
    for (line, row) in text::lines(&text) {
        let cells = cells_after_label(without_comment(row), commas_separate);
        if !cells.len().is_multiple_of(3) {
            let problem =
                format!("has {} values after its label, and each row needs 3, or a multiple of 3", cells.len());
            return Err(location.line(line).error(problem));
        }
        for cell in cells {
            let Some(penetrance @ 0.0..=1.0) = parse_number(cell) else {
                return Err(location.line(line).error(format!(
                    "{} is not a penetrance from 0 to 1; label rows and columns with words, or not at all",
                    quoted(cell)
                )));
            };
            penetrances.push(penetrance);
        }
    }
    Ok(penetrances)
}

fn without_comment(line: &str) -> &str {
    line.split_once('#').map_or(line, |(content, _)| content)
}

/// Whether a row has a comma that cannot be a decimal mark, because the same word has a point or another comma.
fn has_separating_commas(row: &str) -> bool {
    let mut words = row.split([' ', '\t', ';']);
    words.any(|word| word.contains(',') && (word.contains('.') || word.matches(',').count() > 1))
}

fn cells_after_label(row: &str, commas_separate: bool) -> Vec<&str> {
    let is_separator = |c: char| c.is_whitespace() || ";|\"".contains(c) || (c == ',' && commas_separate);
    let cells = row.split(is_separator).filter(|cell| !cell.is_empty());
    cells.skip_while(|cell| parse_number(cell).is_none()).collect()
}
