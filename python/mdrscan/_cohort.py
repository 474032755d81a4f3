"""Sorts a call's keywords into genotypes, tables in memory, and plain options."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from mdrscan import _native
from mdrscan._arguments import items
from mdrscan._errors import InputError
from mdrscan._frames import Frame, as_text, columns_of, is_categorical, is_frame, is_from, is_path, table_text, texts_of
from mdrscan._genotypes import Genotypes

# The options that name a column. Each may be given the column itself, and `trait` stands for `pheno_name`.
COLUMN_KEYWORDS = ("trait", "time", "event", "entry", "baseline_strata", "offset", "env", "strata", "fold_name")
NAMING_KEYWORDS = (*COLUMN_KEYWORDS, "pheno_name", "covar_name", "covar_factor", "id_column")
SAMPLE_LISTS = ("keep", "remove")
VARIANT_LISTS = ("extract", "exclude", "set_a", "set_b")


def _may_hold_ids(name: str) -> bool:
    return _native.is_id_column(name) or any(word in name.lower() for word in ("id", "barcode"))


def _labels(value: Any) -> list[str] | None:
    """A pandas index, where it holds IDs and does not merely number the rows."""
    if not is_from("pandas", value) or not hasattr(value, "index"):
        return None
    index = value.index
    if index.nlevels > 1:
        raise InputError("a frame's index has several levels; make them columns with reset_index()")
    return None if index.name is None and index.dtype.kind in "iu" else texts_of(index)


def _row_numbers(value: Any) -> list[int] | None:
    """A pandas index that numbers the rows. It shows whether some have been dropped or put in another order."""
    if is_from("pandas", value) and hasattr(value, "index") and _labels(value) is None:
        return list(value.index)
    return None


def _are_aligned(first: list[int] | None, second: list[int] | None) -> bool:
    """Whether two sets of row numbers are the same, or one says nothing and the other is in order."""
    telling = [numbers for numbers in (first, second) if numbers and numbers != list(range(len(numbers)))]
    if len(telling) == 2:
        return first == second
    return all(numbers == sorted(numbers) for numbers in telling)


@dataclass
class Rows:
    """A frame or a column, with whatever says which samples its rows are."""

    name: str
    is_frame: bool
    columns: dict[str, Any]
    ids: list[str] | None
    has_id_column: bool
    row_numbers: list[int] | None

    @classmethod
    def of(cls, keyword: str, value: Any, id_column: str | None) -> "Rows":
        if is_frame(value):
            columns = columns_of(value)
        elif keyword != "covar" or getattr(value, "ndim", 1) == 1:
            columns = {keyword: value}
        else:
            columns = {f"covar{index + 1}": value[:, index] for index in range(value.shape[1])}
        id_names = [name for name in columns if name == id_column] or list(filter(_native.is_id_column, columns))
        ids = texts_of(columns[id_names[0]]) if id_names else _labels(value)
        name = f"the {keyword} frame" if is_frame(value) else keyword
        return cls(name, is_frame(value), columns, ids, bool(id_names), _row_numbers(value))


class Cohort:
    """What a scan or a replication is given. `options` is left with the keywords that are plain options."""

    def __init__(self, keywords: Mapping[str, Any], id_prefix: str = "") -> None:
        self.options = {keyword: value for keyword, value in keywords.items() if value is not None}
        self.frames: list[Frame] = []
        self._given_genotypes = self.options.pop("genotypes", None)
        self._samples = self.options.pop("samples", None)
        self._variants = self.options.pop("variants", None)
        self._id_column = self.options.get("id_column")
        self._genotypes: Genotypes | None = None
        self._sample_ids: list[str] | None = None
        self._has_own_ids = True
        self._table_in_other_order: Rows | None = None

        columns = self._take_columns()
        pheno = self._take_tables("pheno")
        covars = self._take_tables("covar")
        if self._given_genotypes is not None:
            self._identify_samples([*pheno, *columns, *covars], id_prefix)
        elif self._samples is not None or self._variants is not None:
            raise InputError("samples and variants name the rows and the columns of genotypes, which is not given")
        if columns:
            self._add_columns(columns, has_pheno=bool(pheno) or "pheno" in self.options)
        for rows in pheno:
            self._add_table("pheno", rows)
        for rows in covars:
            self._add_table("covar", rows)
        self._take_lists()

    def has_unnamed_variants(self) -> bool:
        return self._genotypes is not None and self._genotypes.variant_ids is None and self._variants is None

    def packed_genotypes(self) -> _native.Genotypes | None:
        if self._genotypes is None or self._sample_ids is None:
            return None
        return self._genotypes.packed(self._sample_ids, self._variants, self.options.get("threads"))

    def _take_columns(self) -> list[Rows]:
        columns = []
        for keyword in COLUMN_KEYWORDS:
            if not isinstance(self.options.get(keyword, ""), str):
                if is_frame(self.options[keyword]):
                    raise InputError(f"{keyword} takes one column or its name; give a whole frame as pheno")
                columns.append(Rows.of(keyword, self.options[keyword], None))
                self.options[keyword] = keyword
        if "trait" in self.options:
            if "pheno_name" in self.options:
                raise InputError("trait cannot be used with pheno_name")
            self.options["pheno_name"] = self.options.pop("trait")
        return columns

    def _take_tables(self, keyword: str) -> list[Rows]:
        given = self.options.pop(keyword, [])
        is_several = isinstance(given, list | tuple) and all(is_path(item) or is_frame(item) for item in given)
        tables = list(given) if is_several else [given]
        if len(tables) > 1 and keyword == "pheno":
            raise InputError("pheno takes one table")
        if paths := [table for table in tables if is_path(table)]:
            self.options[keyword] = paths
        return [Rows.of(keyword, table, self._id_column) for table in tables if not is_path(table)]

    def _identify_samples(self, tables: list[Rows], id_prefix: str) -> None:
        """Genotypes that have no IDs of their own take those of the first table, row by row."""
        self._genotypes = Genotypes(self._given_genotypes, self._id_column)
        own = self._genotypes.sample_ids or _labels(self._given_genotypes)
        given = None if self._samples is None else texts_of(self._samples)
        if given and own and given != own and not set(given).isdisjoint(own):
            raise InputError("samples differs from the genotypes' own IDs, or is in another order; leave it out")
        self._sample_ids = given or own or self._ids_by_position(self._genotypes.samples, tables, id_prefix)
        in_other_order = (rows for rows in tables if rows.ids is not None and rows.ids != self._sample_ids)
        self._table_in_other_order = next(in_other_order, None)

    def _ids_by_position(self, samples: int, tables: list[Rows], id_prefix: str) -> list[str]:
        self._has_own_ids = False
        if tables:
            self._check_in_order(tables[0], samples)
            if tables[0].ids is not None:
                return tables[0].ids
        # The rows get mere numbers, which other IDs could match by chance.
        with_ids = [rows.name for rows in tables if rows.ids is not None]
        with_ids += [keyword for keyword in ("pheno", "covar", *SAMPLE_LISTS) if keyword in self.options]
        if with_ids:
            raise InputError(f"{with_ids[0]} has IDs, and the genotypes have none; name them with samples")
        return [f"{id_prefix}{row + 1}" for row in range(samples)]

    def _check_in_order(self, rows: Rows, samples: int) -> None:
        for column in rows.columns.values():
            if len(column) != samples:
                raise InputError(
                    f"{rows.name} has {len(column)} rows, and the genotypes have {samples} samples; they must be "
                    "samples x variants"
                )
        if not _are_aligned(rows.row_numbers, _row_numbers(self._given_genotypes)):
            raise InputError(
                f"an index shows that the rows of {rows.name} or of the genotypes were reordered; give both IDs or, "
                "if they are in one order, call reset_index(drop=True)"
            )

    def _ids_of(self, rows: Rows) -> list[str]:
        if rows.ids is not None:
            return rows.ids
        if self._sample_ids is None:
            raise InputError(
                f"{rows.name} has no IDs by which to match the genotype file; give a series with an index of them"
            )
        if self._table_in_other_order is not None:
            raise InputError(
                f"{rows.name} has no IDs, and could be in the order of the genotypes or in that of "
                f"{self._table_in_other_order.name}; give it an index of IDs"
            )
        self._check_in_order(rows, len(self._sample_ids))
        return self._sample_ids

    def _add_columns(self, columns: list[Rows], has_pheno: bool) -> None:
        if has_pheno:
            raise InputError(f"with pheno, {columns[0].name} must be the name of one of its columns")
        ids = self._ids_of(columns[0])
        cells = {"IID": ids}
        for rows in columns:
            if self._ids_of(rows) != ids:
                raise InputError(f"{rows.name} and {columns[0].name} differ in their IDs; put them in one pheno frame")
            cells[rows.name] = texts_of(rows.columns[rows.name])
        self.frames.append(Frame("pheno", "the given columns", table_text(cells)))

    def _names_given(self, keyword: str) -> list[str]:
        return [name.strip() for item in items(self.options.get(keyword)) for name in as_text(item).split(",")]

    def _wanted(self, keyword: str, columns: dict[str, Any]) -> list[str]:
        """A wide frame is slow to convert, so its other columns are left out where every name is exactly one of its."""
        own = ("covar_name",) if keyword == "covar" else ("pheno_name", "time")
        named = {name for option in NAMING_KEYWORDS for name in self._names_given(option)}
        if not any(option in self.options for option in own) or not named <= set(columns):
            return list(columns)
        return [name for index, name in enumerate(columns) if name in named or index == 0 or _may_hold_ids(name)]

    def _add_table(self, keyword: str, rows: Rows) -> None:
        cells = {}
        if rows.ids is None and rows.is_frame and self._has_own_ids:
            # Its IDs may be under an unusual name, which the library finds.
            if not any(map(_may_hold_ids, rows.columns)):
                raise InputError(f"{rows.name} has no IDs to match the samples'; give it a column IID or an index")
        elif not rows.has_id_column:
            cells["IID"] = self._ids_of(rows)
        for name in self._wanted(keyword, rows.columns):
            cells[name] = texts_of(rows.columns[name])
        if len({len(column) for column in cells.values()}) > 1:
            raise InputError(f"the columns of {rows.name} differ in their lengths")
        self.frames.append(Frame(keyword, rows.name, table_text(cells)))
        self._keep_categories(keyword, rows)

    def _keep_categories(self, keyword: str, rows: Rows) -> None:
        """A categorical covariate is a factor, even if its levels are numbers."""
        covariates = self._names_given("covar_name")
        if keyword == "covar" and not covariates:
            covariates = [name for name in rows.columns if not _native.is_id_column(name)]
        factors = self._names_given("covar_factor")
        for name in covariates:
            if name in rows.columns and is_categorical(rows.columns[name]) and name not in factors:
                factors.append(name)
        self.options["covar_factor"] = factors

    def _take_lists(self) -> None:
        for keyword in (*SAMPLE_LISTS, *VARIANT_LISTS):
            if is_path(self.options.get(keyword, "")):
                continue
            given = self.options.pop(keyword)
            if keyword in VARIANT_LISTS:
                text = "\n".join(texts_of(sorted(given) if isinstance(given, set) else given))
            elif is_frame(given):
                text = table_text({name: texts_of(column) for name, column in columns_of(given).items()})
            else:
                ids = texts_of(sorted(given) if isinstance(given, set) else given)
                text = table_text({"IID": ids, "listed": ["1"] * len(ids)})
            self.frames.append(Frame(keyword, f"the {keyword} list", text))
