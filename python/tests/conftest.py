import csv
import subprocess
import sys
from pathlib import Path

import pandas
import pytest

import mdrscan

SURVIVAL = {"time": "years", "event": "died", "covar_name": ["age", "sex"], "null_permutations": 20}


def program(*arguments):
    """Runs the program that was installed with the module."""
    command = [Path(sys.executable).with_name("mdrscan"), *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def cells(path):
    with open(path, newline="") as file:
        return list(csv.DictReader(file, delimiter="\t"))


def assert_same_tables(directory, other):
    for name in ["models.tsv", "interactions.tsv"]:
        assert (directory / name).read_text() == (other / name).read_text()


@pytest.fixture(scope="session")
def cohort():
    traits = ["case-control", "survival", "quantitative"]
    design = {"samples": 403, "variants": 40, "chromosomes": 4, "missing": 0.02, "covariates": ["age", "sex"]}
    return mdrscan.simulate(model="velez-1", trait=traits, alpha=1.5, gamma=0.5, **design)


@pytest.fixture
def frame(cohort):
    return pandas.read_csv(cohort.pheno, sep="\t")


@pytest.fixture(scope="session")
def variants(cohort):
    return pandas.read_csv(f"{cohort.bfile}.bim", sep="\t", names=["chr", "id", "cm", "pos", "a1", "a2"])


def run_by_program(tmp_path_factory, *options):
    directory = tmp_path_factory.mktemp("program")
    finished = program("run", "--out", directory, *options)
    assert finished.returncode == 0, finished.stderr
    return directory


@pytest.fixture(scope="session")
def disease_run(cohort, tmp_path_factory):
    return run_by_program(tmp_path_factory, "--bfile", cohort.bfile)


@pytest.fixture(scope="session")
def survival_run(cohort, tmp_path_factory):
    options = ["--time=years", "--event=died", "--covar-name=age,sex", "--null-permutations=20"]
    return run_by_program(tmp_path_factory, "--bfile", cohort.bfile, "--pheno", cohort.pheno, *options)
