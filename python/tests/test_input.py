"""Paths, arrays and frames all give the program's tables, or its refusals."""

import tracemalloc

import numpy
import pandas
import polars
import pyarrow
import pytest
from conftest import SURVIVAL, assert_same_tables

import mdrscan


def as_floats(counts):
    return numpy.where(counts < 0, numpy.nan, counts)


LAYOUTS = {
    "by variant": lambda counts: counts,
    "by sample": numpy.ascontiguousarray,
    "int64": lambda counts: counts.astype(numpy.int64),
    "float32": lambda counts: numpy.ascontiguousarray(as_floats(counts), dtype=numpy.float32),
    "float16": lambda counts: as_floats(counts).astype(numpy.float16),
    "big-endian": lambda counts: counts.astype(">i2"),
    "strided": lambda counts: counts.repeat(2, axis=0).repeat(2, axis=1)[::2, ::2],
    "reversed": lambda counts: numpy.ascontiguousarray(counts[::-1])[::-1],
    "masked": lambda counts: numpy.ma.masked_array(counts.clip(0), counts < 0),
    "lists": lambda counts: counts.tolist(),
    "pandas": lambda counts: pandas.DataFrame(as_floats(counts)),
    "nullable": lambda counts: pandas.DataFrame(as_floats(counts)).astype("Int8"),
    "polars": lambda counts: polars.from_numpy(as_floats(counts)).fill_nan(None).cast(polars.Int8),
    "arrow": lambda counts: pyarrow.table(pandas.DataFrame(as_floats(counts))),
}
FRAMES = {
    "pandas": lambda frame: frame,
    "indexed": lambda frame: frame.drop(columns="FID").set_index("IID").rename_axis(None),
    "categorical": lambda frame: frame.astype({"sex": "category", "died": bool}),
    "polars": polars.from_pandas,
    "arrow": lambda frame: pyarrow.Table.from_pandas(frame, preserve_index=False),
    "dict": lambda frame: frame.to_dict("list"),
}


def test_paths_give_the_programs_tables(cohort, survival_run):
    result = mdrscan.scan(bfile=cohort.bfile, pheno=cohort.pheno, **SURVIVAL)
    assert_same_tables(result.directory, survival_run)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_of_an_array_gives_the_programs_tables(cohort, frame, variants, disease_run, layout):
    genotypes = LAYOUTS[layout](cohort.genotypes())
    result = mdrscan.scan(genotypes=genotypes, trait=frame["disease"].to_numpy(), variants=variants)
    assert_same_tables(result.directory, disease_run)


@pytest.mark.parametrize("kind", FRAMES)
def test_a_shuffled_frame_is_matched_by_its_ids(cohort, frame, survival_run, kind):
    result = mdrscan.scan(bfile=cohort.bfile, pheno=FRAMES[kind](frame.sample(frac=1, random_state=1)), **SURVIVAL)
    assert_same_tables(result.directory, survival_run)


def test_columns_frames_and_named_genotypes_can_be_mixed(cohort, frame, variants, survival_run):
    counts = cohort.genotypes()
    shuffled = frame.sample(frac=1, random_state=1)
    named = pandas.DataFrame(counts, index=frame["IID"], columns=variants["id"])
    by_id = shuffled.set_index("IID")
    for given in [
        {"genotypes": counts, "pheno": frame, **SURVIVAL},
        {"genotypes": counts, "pheno": frame.drop(columns=["FID", "IID"]), **SURVIVAL},
        {"genotypes": counts, "samples": frame["IID"], "pheno": shuffled, **SURVIVAL},
        {"genotypes": named, "pheno": shuffled, **SURVIVAL, "variants": variants[::-1]},
        {"genotypes": named.reset_index(), "pheno": cohort.pheno, **SURVIVAL},
        {"genotypes": counts, "time": frame["years"], "event": list(frame["died"]), "covar": frame[["age", "sex"]]},
        {"genotypes": named, "time": by_id["years"], "event": by_id["died"], "covar": [by_id[["age"]], by_id[["sex"]]]},
    ]:
        result = mdrscan.scan(**{"variants": variants, "null_permutations": 20, **given})
        assert_same_tables(result.directory, survival_run)


def test_a_raw_files_pedigree_is_not_taken_for_variants(cohort, frame, variants, disease_run):
    pedigree = frame[["FID", "IID"]].assign(PAT=0, MAT=0, SEX=1 + frame.index % 2, PHENOTYPE=frame["disease"])
    raw = pedigree.join(pandas.DataFrame(cohort.genotypes(), columns=variants["id"]))
    result = mdrscan.scan(genotypes=raw, trait=raw["PHENOTYPE"], variants=variants)
    assert_same_tables(result.directory, disease_run)


def test_apply_does_not_match_variants_by_their_places(cohort, frame):
    counts = cohort.genotypes()
    run = mdrscan.scan(genotypes=counts, trait=frame["disease"])
    with pytest.raises(mdrscan.InputError, match="name the array's columns"):
        mdrscan.apply(run, genotypes=counts[:, 1:], trait=frame["disease"])


def test_a_categorical_covariate_is_a_factor_even_if_its_levels_are_numbers(cohort, frame):
    frame["site"] = frame.index % 3
    options = {"bfile": cohort.bfile, "pheno_name": "level", "covar_name": "site", "method": "interaction"}
    as_factor = mdrscan.scan(pheno=frame, covar_factor="site", **options).interactions["lr"]
    assert mdrscan.scan(pheno=frame.astype({"site": "category"}), **options).interactions["lr"] == as_factor
    assert mdrscan.scan(pheno=frame, **options).interactions["lr"] != as_factor


def test_lists_choose_samples_and_variants(cohort, frame):
    result = mdrscan.scan(bfile=cohort.bfile, keep=frame["IID"][:100], extract={"snp1", "snp2", "snp3"}, maf=0)
    assert (result.samples["IID"], len(result.models)) == (list(frame["IID"][:100]), 3)


def test_bad_data_is_refused_with_its_cause(cohort, frame):
    counts = cohort.genotypes()
    status = frame["disease"]
    dosages = as_floats(counts)
    dosages[4, 6] = 0.93
    negative = frame.assign(years=frame["years"].where(frame.index != 46, -3))
    shuffled = frame.sample(frac=1, random_state=1).reset_index(drop=True)
    numbered = pandas.DataFrame(counts)
    named = numbered.set_index(frame["IID"])
    for given, words in [
        ({"genotypes": counts, "pheno": cohort.pheno, **SURVIVAL}, "name them with samples"),
        ({"genotypes": counts, "trait": status, "remove": [0, 5]}, "name them with samples"),
        ({"genotypes": numbered[::-1], "trait": status}, "reordered"),
        ({"genotypes": numbered.drop(index=3), "trait": status.drop(index=9)}, "reordered"),
        ({"genotypes": named, "pheno": shuffled, "trait": "level", "covar": shuffled["age"]}, "could be in the order"),
        ({"genotypes": named, "samples": shuffled["IID"], "pheno": shuffled, **SURVIVAL}, "own IDs"),
        ({"genotypes": dosages, "trait": status}, "sample 5: variant 7 has the call 0.93"),
        ({"genotypes": counts.clip(0) - 1, "trait": status}, "add 1 to every call"),
        ({"genotypes": counts.T, "trait": status}, "samples x variants"),
        ({"genotypes": counts.astype(str) + "x", "trait": status}, "counts of an allele"),
        ({"genotypes": counts, "trait": status.sort_values()}, "reordered"),
        ({"genotypes": counts, "trait": status, "bfile": cohort.bfile}, "give one of them"),
        ({"bfile": cohort.bfile, "trait": status}, "no IDs"),
        ({"bfile": cohort.bfile, "pheno": frame.drop(columns=["FID", "IID"]), **SURVIVAL}, "no IDs"),
        ({"bfile": cohort.bfile, "pheno": negative, **SURVIVAL}, 'the pheno frame, row 47, column "years"'),
        ({"bfile": cohort.bfile, "pheno": pandas.concat([frame, frame[:1]]), **SURVIVAL}, "from row 1;"),
        ({"bfile": cohort.bfile, "pheno": frame, "pheno_name": "levle"}, '"level"'),
    ]:
        with pytest.raises(mdrscan.InputError) as refusal:
            mdrscan.scan(**given)
        assert words in str(refusal.value)


@pytest.mark.parametrize("layout", ["by sample", "float32", "strided", "pandas"])
def test_no_array_is_copied_in_python(layout):
    random = numpy.random.default_rng(1)
    counts = random.integers(0, 3, size=(8000, 4000), dtype=numpy.int8)
    genotypes = LAYOUTS[layout](counts)
    tracemalloc.start()
    result = mdrscan.scan(genotypes=genotypes, trait=counts[:, 7] > 0, order=1, top=1, folds=2)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < counts.size * 2 / 8
    assert result.models["snp1"] == ["7" if layout == "pandas" else "8"]
