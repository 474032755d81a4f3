//! Compares column names, and recognises those of ID columns.

// These names are in the form that `simplified` gives. The earliest that a table has is used.
const FAMILY_NAMES: [&str; 4] = ["fid", "familyid", "famid", "id1"];
const INDIVIDUAL_NAMES: [&str; 13] = [
    "iid",
    "id",
    "sampleid",
    "sample",
    "individualid",
    "subjectid",
    "patientid",
    "usubjid",
    "eid",
    "subject",
    "patient",
    "id2",
    "sid",
];

/// The indices of the columns that hold the FID and the IID.
#[derive(Clone, Copy, Debug)]
pub struct IdColumns {
    pub family: Option<usize>,
    pub individual: usize,
}

impl IdColumns {
    pub fn find(names: &[String]) -> Option<Self> {
        let individual = *usual_id_columns(names).first()?;
        Some(Self { family: family_column(names, individual), individual })
    }
}

/// The columns that have one of some known names, in the order of those.
fn columns_among(known: &[&str], names: &[String]) -> Vec<usize> {
    let place_of = |(column, name): (usize, &String)| {
        let name = simplified(name);
        Some((known.iter().position(|known| name == *known)?, column))
    };
    let mut found: Vec<(usize, usize)> = names.iter().enumerate().filter_map(place_of).collect();
    found.sort_unstable();
    found.into_iter().map(|(_, column)| column).collect()
}

pub fn usual_id_columns(names: &[String]) -> Vec<usize> {
    columns_among(&INDIVIDUAL_NAMES, names)
}

pub fn is_usual_id(name: &str) -> bool {
    INDIVIDUAL_NAMES.contains(&simplified(name).as_str())
}

/// Whether a name could be that of the samples' IDs, as `Record ID`, `PatID` and `bcr_patient_barcode` could.
pub fn is_unusual_id(name: &str) -> bool {
    let last_word = name.rsplit([' ', '_', '-', '.']).next().unwrap_or_default().to_lowercase();
    let is_id = matches!(last_word.as_str(), "id" | "eid" | "barcode") || name.ends_with("ID") || name.ends_with("Id");
    is_id && !is_usual_id(name) && !FAMILY_NAMES.contains(&simplified(name).as_str())
}

/// ID_1 is a family only beside ID_2, as in a .sample file.
pub fn family_column(names: &[String], individual: usize) -> Option<usize> {
    let family = *columns_among(&FAMILY_NAMES, names).first()?;
    let is_family = simplified(&names[family]) != "id1" || simplified(&names[individual]) == "id2";
    (is_family && family != individual).then_some(family)
}

/// Whether two column names differ only in letter case and in how words are joined.
pub fn same_name(a: &str, b: &str) -> bool {
    let words = |name: &str| name.trim().to_lowercase().replace(|c: char| c.is_whitespace() || c == '-', "_");
    words(a) == words(b)
}

fn simplified(name: &str) -> String {
    name.chars().filter(|c| !c.is_whitespace() && !"#_-.".contains(*c)).flat_map(char::to_lowercase).collect()
}
