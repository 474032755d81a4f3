"""What a scan returns, and how it is saved, loaded and applied."""

import gc
from pathlib import Path

import polars
import pyarrow
import pytest
from conftest import SURVIVAL, assert_same_tables, cells, program

import mdrscan

STORED = Path(__file__).parents[2] / "tests" / "stored"


def assert_has_the_files_values(table, path):
    rows = cells(path)
    assert (len(table), table.column_names) == (len(rows), list(rows[0]))
    for name, values in pyarrow.table(table).to_pydict().items():
        assert values == table[name]
        for value, row in zip(values, rows, strict=True):
            assert row[name] == "NA" if value is None else type(value)(row[name]) == value


def test_tables_have_the_files_values_in_types_that_suit_them(survival_run, disease_run):
    for run in [survival_run, disease_run]:
        for name in ["models", "interactions", "samples"]:
            assert_has_the_files_values(getattr(mdrscan.load(run), name), run / f"{name}.tsv")
    models = mdrscan.load(disease_run).models
    schema = polars.DataFrame(models).schema
    assert [schema[name] for name in ["chr1", "pos1", "lr"]] == [polars.String, polars.Int64, polars.Float64]
    assert list(models.to_pandas()["snp1"]) == models["snp1"]


def test_the_verdict_is_the_programs(cohort, tmp_path):
    printed = program("run", "--bfile", cohort.bfile, "--out", tmp_path).stdout
    sentences = mdrscan.scan(bfile=cohort.bfile).verdict.splitlines()
    assert len(sentences) > 2
    assert all(sentence in printed for sentence in sentences[1:])


def test_a_saved_run_is_whole_and_replaces_no_other(cohort, disease_run, tmp_path):
    result = mdrscan.scan(bfile=cohort.bfile)
    for _ in range(2):
        result.save(tmp_path)
    assert_same_tables(tmp_path, disease_run)
    assert (tmp_path / "figures" / "qq.svg").exists()
    assert "resuming" in program("run", "--bfile", cohort.bfile, "--out", tmp_path).stderr
    assert mdrscan.load(tmp_path).verdict == result.verdict

    other = mdrscan.scan(bfile=cohort.bfile, by_chr=True, method="interaction")
    with pytest.raises(mdrscan.InputError, match="another analysis"):
        other.save(tmp_path)
    earlier = mdrscan.load(tmp_path)
    other.save(tmp_path, overwrite=True)
    assert len(mdrscan.load(tmp_path / "chr2").interactions) == 45
    with pytest.raises(AttributeError, match="makes only"):
        _ = mdrscan.load(tmp_path).models
    with pytest.raises(mdrscan.InputError, match="another run"):
        earlier.save(tmp_path / "copy")


def test_the_temporary_directory_goes_with_the_result(cohort):
    result = mdrscan.scan(bfile=cohort.bfile)
    directory, models = result.directory, result.models
    del result
    gc.collect()
    assert not directory.exists()
    assert models["rank"][0] == 1


def test_a_run_of_the_first_release_loads_and_an_unfinished_one_says_so(tmp_path):
    assert len(mdrscan.load(STORED / "finished-1-momdr").models) == 20
    with pytest.raises(mdrscan.IncompleteError):
        mdrscan.load(STORED / "journal-1-momdr")
    with pytest.raises(mdrscan.InputError, match="not a run directory"):
        mdrscan.load(tmp_path)


def test_many_traits_each_have_a_result(cohort, frame, disease_run, tmp_path):
    mdrscan.scan(bfile=cohort.bfile, pheno=frame, pheno_name=["disease", "level"], top=1000).save(tmp_path)
    result = mdrscan.load(tmp_path)
    assert list(result.traits) == ["disease", "level"]
    assert set(result.leaders["trait"]) == {"disease", "level"}
    assert_same_tables(result.traits["disease"].directory, disease_run)


def test_a_result_shows_itself_with_hostile_names_as_text(cohort, frame, variants, tmp_path):
    genes = tmp_path / "genes.txt"
    genes.write_text("".join(f"{number} 1 999999999 <i>{number}\n" for number in range(1, 5)))
    hostile = variants.assign(id="=<b>" + variants["id"])
    result = mdrscan.scan(genotypes=cohort.genotypes(), trait=frame["disease"], variants=hostile, genes=genes)
    assert result.gene_pairs["snp1"][0].startswith("=<b>snp")
    assert "=<b>snp" in repr(result)
    for page in [result._repr_html_(), result.report._repr_html_()]:
        assert "lt;b&" in page
        assert "<b>" not in page and "<i>" not in page


def test_apply_gives_the_programs_table_from_files_and_from_arrays(cohort, frame, variants, survival_run, tmp_path):
    options = ["--bfile", cohort.bfile, "--pheno", cohort.pheno, "--time", "years", "--event", "died", "--top", 5]
    assert program("apply", survival_run, *options, "--keep-shared", "--out", tmp_path).returncode == 0
    given = {"pheno": frame, "time": SURVIVAL["time"], "event": SURVIVAL["event"], "top": 5, "keep_shared": True}
    for genotypes in [{"bfile": cohort.bfile}, {"genotypes": cohort.genotypes(), "variants": variants}]:
        replication = mdrscan.apply(mdrscan.load(survival_run), **genotypes, **given)
        assert_has_the_files_values(replication.models, tmp_path / "models.tsv")
        assert "Applied 5 of 5" in repr(replication)


def test_two_cohorts_without_ids_are_not_taken_for_the_same_people(cohort, frame):
    counts, status = cohort.genotypes(), frame["disease"].to_numpy()
    result = mdrscan.scan(genotypes=counts[::2], trait=status[::2])
    numbers = range(1, counts.shape[1] + 1)
    replication = mdrscan.apply(result, genotypes=counts[1::2], variants=numbers, trait=status[1::2], top=1)
    assert (len(replication.risk), replication.models["replicated"]) == (201, [1])
