//! Writes the validation page and its plots from the studies' tables. Every verdict is computed from the figures.

mod audit;
mod calibration;
mod claim;
mod family_wise;
mod lee;
mod markdown;
mod plots;
mod rates;
mod rows;
mod type_one;
mod yang;

use std::{fs, path::Path};

use self::rows::Rows;
use crate::data::{Audited, Calibration, Detection, FamilyWise, Result, TypeOne, load};

/// Reads the tables in the folder, and writes the plots beside them. The page takes the folder's name, with `.md`.
pub fn write(folder: &Path) -> Result<()> {
    let yang_table: Vec<Detection> = load(&folder.join("yang.tsv"))?;
    let lee_table: Vec<Detection> = load(&folder.join("lee.tsv"))?;
    let type_one_rows: Vec<TypeOne> = load(&folder.join("type-one.tsv"))?;
    let calibration_rows: Vec<Calibration> = load(&folder.join("calibration.tsv"))?;
    let family_wise_rows: Vec<FamilyWise> = load(&folder.join("family-wise.tsv"))?;
    let audit_rows: Vec<Audited> = load(&folder.join("audit.tsv"))?;
    let yang_rows = Rows::new(&yang_table);
    let lee_rows = Rows::new(&lee_table);

    fs::write(folder.join("yang.svg"), yang::plot(&yang_rows).svg().into_string())?;
    fs::write(folder.join("lee.svg"), lee::plot(&lee_rows).svg().into_string())?;
    fs::write(folder.join("calibration.svg"), calibration::plot(&calibration_rows).svg().into_string())?;

    let mut lee_claims = lee::claims(&lee_rows);
    lee_claims.extend(type_one::claims(&type_one_rows));
    let page = format!(
        include_str!("page/template.md"),
        alike = rates::ALIKE,
        yang_claims = claim::table(&yang::claims(&yang_rows)),
        yang_rates = yang::rates_table(&yang_rows),
        lee_claims = claim::table(&lee_claims),
        type_one = type_one::table(&type_one_rows),
        excess = calibration::excess(&calibration_rows),
        by_setting = calibration::by_setting(&calibration_rows),
        by_frequency = calibration::by_frequency(&calibration_rows),
        family_wise = family_wise::table(&family_wise_rows),
        audit = audit::table(&audit_rows),
    );
    fs::write(folder.with_extension("md"), page)?;
    Ok(())
}
