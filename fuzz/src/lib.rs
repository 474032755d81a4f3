//! What the fuzz targets do with their bytes. An input holds a format's files, with [`BETWEEN`] between them.

use std::{
    fs,
    path::{Path, PathBuf},
    sync::LazyLock,
};

use formats::{
    Cohort, Folds, Format, Request, Selection, Source, TraitRequest,
    genotypes::{Content, code_of},
};

const BETWEEN: &[u8] = b"\n@@next@@\n";

/// The prefix of this process's files. Work stays on the fuzzer's own thread.
static PREFIX: LazyLock<PathBuf> = LazyLock::new(|| {
    rayon::ThreadPoolBuilder::new()
        .num_threads(1)
        .use_current_thread()
        .build_global()
        .expect("no pool is built before");
    std::env::temp_dir().join(format!("mdrscan-fuzz-{}", std::process::id()))
});

/// Writes the files, and returns their paths.
fn write(extensions: &[&str], mut data: &[u8]) -> Vec<PathBuf> {
    let file = |extension: &&str| {
        let (length, path) =
            (data.windows(BETWEEN.len()).position(|own| own == BETWEEN), PREFIX.with_extension(extension));
        fs::write(&path, &data[..length.unwrap_or(data.len())]).expect("the temporary directory is writable");
        data = length.map_or(&[], |length| &data[length + BETWEEN.len()..]);
        path
    };
    extensions.iter().map(file).collect()
}

pub fn genotypes(format: Format, extensions: &[&str], data: &[u8]) {
    let paths = write(extensions, data);
    let is_filled = |path: &&PathBuf| format == Format::Bgen && path.metadata().is_ok_and(|own| own.len() > 0);
    let path = if matches!(format, Format::Vcf | Format::Bgen | Format::Table) { &paths[0] } else { &*PREFIX };
    let Ok(file) = Source { format, path: path.clone(), samples: paths.get(1).filter(is_filled).cloned() }.open()
    else {
        return;
    };
    let last = file.roster.samples.len() - 1;
    let mut check = |records: Vec<formats::genotypes::Record>| {
        for record in records {
            if let Content::Calls(calls, _) = record.content {
                assert!(calls.len() == last / 32 + 1 && code_of(&calls, last) < 4, "every sample has a call");
            }
        }
        Ok(())
    };
    file.reader.pass(&|index, _| index % 5 != 4, &mut check).ok();
}

/// Tables of traits, covariates and penetrances, and lists of samples and variants, against the fixtures' genotypes.
pub fn traits(data: &[u8]) {
    let paths = write(&["pheno", "keep", "extract"], data);
    let given = |k: usize| paths[k].metadata().is_ok_and(|own| own.len() > 0).then(|| paths[k].clone());
    formats::read_penetrances(&paths[0]).ok();
    let target = match data.len() % 3 {
        0 => TraitRequest::Survival {
            time: "years".into(),
            event: "died".into(),
            event_value: None,
            censored_values: Vec::new(),
        },
        kind => TraitRequest::Column {
            name: Some(["disease", "level"][kind - 1].into()),
            case_value: None,
            control_value: None,
            quantitative: false,
        },
    };
    let request = Request {
        genotypes: Source {
            format: Format::Bed,
            path: Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/formats/small"),
            samples: None,
        },
        selection: Selection { keep: given(1), extract: given(2), ..Selection::default() },
        pheno: Some(paths[0].clone()),
        target,
        covar: None,
        covar_names: vec!["age-sex".into()],
        covar_factors: Vec::new(),
        fold_name: None,
        strata: None,
    };
    Cohort::read(&request).and_then(|cohort| cohort.into_study(Folds::Drawn { count: 2, seed: 1 }, true)).ok();
}
