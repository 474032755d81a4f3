//! A user's table of penetrances.

use std::path::Path;

use crate::{
    error::{Error, Place, quoted},
    table::Cell,
    text,
};

/// Reads the numbers row by row. Rows and columns may be labelled with words, such as `Aa`, and `#` starts a comment.
pub fn read_penetrances(path: &Path) -> Result<Vec<f64>, Error> {
    let (text, place) = (text::read(path)?, Place::file(path));
    let lines = || text::lines(&text).map(|(line, row)| (line, row.split('#').next().unwrap_or(row)));
    let commas_separate = lines()
        .flat_map(|(_, row)| row.split([' ', '\t', ';']))
        .any(|cell| cell.contains(',') && (cell.contains('.') || cell.matches(',').count() > 1));
    let mut penetrances = Vec::new();
    for (line, row) in lines() {
        let cells = row.split(|c: char| c.is_whitespace() || ";|\"".contains(c) || c == ',' && commas_separate);
        let cells = cells.filter(|text| !text.is_empty()).map(|text| Cell { line, text });
        let cells: Vec<Cell> = cells.skip_while(|cell| cell.number().is_none()).collect();
        if !cells.len().is_multiple_of(3) {
            let problem =
                format!("has {} values after its label, and each row needs 3, or a multiple of 3", cells.len());
            return Err(place.line(line).error(problem));
        }
        for cell in cells {
            penetrances.push(cell.number().filter(|chance| (0.0..=1.0).contains(chance)).ok_or_else(|| {
                let remedy = "label rows and columns with words, or not at all";
                place.line(line).error(format!("{} is not a penetrance from 0 to 1; {remedy}", quoted(cell.text)))
            })?);
        }
    }
    Ok(penetrances)
}
