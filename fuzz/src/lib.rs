//! What the fuzz targets do with their bytes.
//!
//! One input holds all the files of a format, with `FILE_SEPARATOR` between them. A reader may refuse any input, so
//! an error is not a failure. Only a panic, a hang or too much memory is.

use std::{
    fs,
    path::{Path, PathBuf},
    sync::LazyLock,
};

use formats::{
    Cohort, Error, Format, GroupColumns, Input, Request, Scrutiny, Source,
    genotypes::{Content, HardCalls, Record, Rounding, code_of},
    options::{SelectionOptions, TraitOptions},
};
use shared::folds::Folds;

const FILE_SEPARATOR: &[u8] = b"\n@@next@@\n";

/// The prefix of this process's files. Its first use also confines all parallel work to the fuzzer's thread.
static PREFIX: LazyLock<PathBuf> = LazyLock::new(|| {
    rayon::ThreadPoolBuilder::new()
        .num_threads(1)
        .use_current_thread()
        .build_global()
        .expect("no thread pool has been built yet");
    std::env::temp_dir().join(format!("mdrscan-fuzz-{}", std::process::id()))
});

/// Reads the input as genotype files with these extensions.
pub fn genotypes(format: Format, extensions: &[&str], data: &[u8]) {
    let paths = write_files(extensions, data);
    let path = match format {
        Format::Vcf | Format::Bgen | Format::Table => paths[0].clone(),
        Format::Bed | Format::Pgen | Format::Ped | Format::Tped => PREFIX.clone(),
    };
    let samples = if format == Format::Bgen { unless_empty(&paths[1]) } else { None };
    allow_refusal(read_genotypes(&Source { format, path, samples }));
}

fn read_genotypes(source: &Source) -> Result<(), Error> {
    let file = source.open(Rounding::default())?;
    let last_sample = file.sample_list.samples.len() - 1;
    let mut check = |records: Vec<Record>| {
        for record in records {
            if let Content::Calls(HardCalls { packed: calls, .. }) = record.content {
                assert!(
                    calls.len() == last_sample / 32 + 1 && code_of(&calls, last_sample) < 4,
                    "every sample has a call"
                );
            }
        }
        Ok(())
    };
    // Every fifth variant is not wanted, so that the code that skips variants is run too.
    file.reader.pass(&|index, _| index % 5 != 4, &mut check)
}

/// Reads the input as a table of traits and covariates, a list of samples and a list of variants, which go with the
/// genotypes in the tests' fixtures. The table is also read as one of penetrances.
pub fn traits(data: &[u8]) {
    let paths = write_files(&["pheno", "keep", "extract"], data);
    let [pheno, keep, extract] = &paths[..] else { unreachable!("there is a path for each extension") };
    allow_refusal(formats::read_penetrances(pheno));
    let input = Input::bfile(Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/formats/small"));
    let selection = SelectionOptions {
        keep: unless_empty(keep).map(Into::into),
        extract: unless_empty(extract).map(Into::into),
        ..Default::default()
    };
    let traits =
        TraitOptions { pheno: Some(pheno.clone().into()), covar_name: vec!["age-sex".into()], ..trait_columns(data) };
    let request = Request::new(&input, &traits, &selection, GroupColumns::default(), Scrutiny::Fresh)
        .expect("the options go together");
    if let Ok(cohort) = Cohort::read(&request) {
        allow_refusal(cohort.into_study(Folds::Drawn { count: 2, seed: 1 }, true));
    }
}

/// The input's length chooses between a survival, a case-control and a quantitative trait.
fn trait_columns(data: &[u8]) -> TraitOptions {
    match data.len() % 3 {
        0 => TraitOptions { time: Some("years".into()), event: Some("died".into()), ..Default::default() },
        1 => TraitOptions { pheno_name: Some("disease".into()), ..Default::default() },
        _ => TraitOptions { pheno_name: Some("level".into()), ..Default::default() },
    }
}

/// Reads the input as a file of genes, under a name that is a BED's and under one that is not.
pub fn genes(data: &[u8]) {
    for extension in ["bed", "txt"] {
        allow_refusal(formats::GeneList::read(&write_files(&[extension], data)[0]));
    }
}

fn allow_refusal<T>(_result: Result<T, Error>) {}

/// Writes a file for each extension, and returns their paths. If the input has too few files, the rest are empty.
fn write_files(extensions: &[&str], mut data: &[u8]) -> Vec<PathBuf> {
    let mut paths = Vec::new();
    for extension in extensions {
        let (contents, rest) = split_first_file(data);
        let path = PREFIX.with_extension(extension);
        fs::write(&path, contents).expect("the temporary directory is writable");
        paths.push(path);
        data = rest;
    }
    paths
}

fn split_first_file(data: &[u8]) -> (&[u8], &[u8]) {
    match data.windows(FILE_SEPARATOR.len()).position(|window| window == FILE_SEPARATOR) {
        Some(end) => (&data[..end], &data[end + FILE_SEPARATOR.len()..]),
        None => (data, &[]),
    }
}

/// An empty file stands for an option that is not given.
fn unless_empty(path: &Path) -> Option<PathBuf> {
    let has_contents = path.metadata().is_ok_and(|metadata| metadata.len() > 0);
    has_contents.then(|| path.into())
}
