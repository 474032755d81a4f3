"""A finished scan."""

from __future__ import annotations

import html
import os
import tempfile
from pathlib import Path

from mdrscan import _native
from mdrscan._errors import IncompleteError, InputError
from mdrscan._table import Table

# Why a run may lack each table.
TABLES = {
    "models": 'method="interaction" makes only the table interactions',
    "interactions": "only a scan of pairs makes it, unless no_interactions is given",
    "gene_pairs": "give genes to the scan",
    "folds": "only a cross-validated method makes it, and with by_chr only for each chromosome",
    "samples": "",
    "excluded": "",
}
UNRECORDED = "This run's release recorded its verdict only in its report."


class Report:
    """The text of `report.html`. It shows itself in a notebook."""

    def __init__(self, text: str) -> None:
        self.html = text

    def _repr_html_(self) -> str:
        style = "width: 100%; height: 45rem; border: 1px solid #ccc"
        return f'<iframe sandbox="allow-scripts" style="{style}" srcdoc="{html.escape(self.html)}"></iframe>'


class Result:
    """The tables, the verdict and the report of a scan, as they were when it ended or was loaded.

    Attributes:
        directory: The run directory. Unless the scan had `out`, it is removed with the last reference to the result.
        verdict: What was scanned, what was found, and any warnings about the input.
        report: The report, with its figures.
        traits: After a scan of several traits, the result of each that could be analysed.
    """

    def __init__(self, directory: Path, scratch: tempfile.TemporaryDirectory[str] | None = None) -> None:
        self.directory = directory.absolute()
        self.traits: dict[str, Result] = {}
        self._scratch = scratch
        self._tables: dict[str, Table] = {}
        traits = _native.traits(directory)
        if traits is None:
            self.verdict = self._read_one()
        else:
            self.verdict = self._read_many(traits)
        page = directory / "report.html"
        self.report = Report(page.read_text(encoding="utf-8") if page.exists() else "")

    def _incomplete(self) -> IncompleteError:
        return IncompleteError(f"{self.directory} holds a run that is not complete; the same scan resumes it")

    def _read_one(self) -> str:
        sentences = _native.verdict(self.directory)
        if sentences is None:
            raise self._incomplete()
        self._record = (self.directory / "run.json").read_bytes()
        for name in TABLES:
            if (self.directory / f"{name}.tsv").exists():
                self._tables[name] = Table(self.directory, name)
        return "\n".join(sentences) or UNRECORDED

    def _read_many(self, traits: list[tuple[str, str, str | None]]) -> str:
        if not (self.directory / "traits.tsv").exists():
            raise self._incomplete()
        leaders = self._tables["leaders"] = Table(self.directory, "traits")
        sentences = [f"After correction for all the traits, {sum(leaders['significant'])} of the leaders hold."]
        for name, folder, refusal in traits:
            if refusal is None:
                self.traits[name] = Result(self.directory / folder, self._scratch)
            else:
                sentences.append(f"{name} was not analysed: {refusal}")
        return "\n".join(sentences)

    def _table(self, name: str) -> Table:
        if name in self._tables:
            return self._tables[name]
        cause = "each of its traits has its own, in traits" if self.traits else TABLES.get(name, "it has one trait")
        raise AttributeError(f"this run has no table {name}: {cause}")

    @property
    def models(self) -> Table:
        """The method's best models, by their joint association with the trait."""
        return self._table("models")

    @property
    def interactions(self) -> Table:
        """The best pairs by interaction. Those that are called interactions have 1 in the column `interaction`."""
        return self._table("interactions")

    @property
    def gene_pairs(self) -> Table:
        """Each pair of genes, with its best model."""
        return self._table("gene_pairs")

    @property
    def folds(self) -> Table:
        """The models that won each fold."""
        return self._table("folds")

    @property
    def samples(self) -> Table:
        """The samples that were analysed."""
        return self._table("samples")

    @property
    def excluded(self) -> Table:
        """The samples and the variants that were left out, with the reasons."""
        return self._table("excluded")

    @property
    def leaders(self) -> Table:
        """After a scan of several traits, the best models of them all."""
        return self._table("leaders")

    def save(self, directory: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        """Writes the run directory that the program would have. Another analysis there is kept, unless `overwrite`."""
        if any(result._is_replaced() for result in self.traits.values() or [self]):
            raise InputError(f"{self.directory} has been given another run since this result was read")
        _native.copy_run(self.directory, Path(directory), overwrite)

    def _is_replaced(self) -> bool:
        return (self.directory / "run.json").read_bytes() != self._record

    def _shown_tables(self) -> dict[str, Table]:
        return {name: self._tables[name] for name in ("leaders", "interactions", "models") if name in self._tables}

    def __repr__(self) -> str:
        return "\n\n".join([self.verdict, *(f"{name}:\n{table!r}" for name, table in self._shown_tables().items())])

    def _repr_html_(self) -> str:
        parts = [f"<p>{html.escape(sentence)}</p>" for sentence in self.verdict.splitlines()]
        parts += [f"<h4>{name}</h4>{table._repr_html_()}" for name, table in self._shown_tables().items()]
        return "".join(parts) + "<p>The attribute <code>report</code> shows the figures.</p>"
