"""Hands an array or a frame of genotypes to the library, with no copy wider than a small block."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from mdrscan import _native
from mdrscan._errors import InputError
from mdrscan._frames import column_names, columns_of, is_frame, is_from, texts_of

# What cannot be read where it lies is converted this many calls at a time, or one variant's.
BLOCK_CALLS = 1 << 18
TYPES_READ_IN_PLACE = ("int8", "uint8", "int16", "int32", "int64", "float32", "float64")
# These follow the IDs in PLINK's .raw, and their values would pass for calls.
PEDIGREE_COLUMNS = ("PAT", "MAT", "SEX", "PHENOTYPE")
# The names that each column of `variants` may have, in any letter case.
VARIANT_COLUMNS = {
    "id": ("id", "snp", "rsid", "name", "variant"),
    "chromosome": ("chr", "chrom", "#chrom", "chromosome"),
    "position": ("pos", "position", "bp"),
    "counted_allele": ("a1", "allele1", "alt", "counted"),
    "other_allele": ("a2", "allele2", "ref", "other"),
}


class Variant(NamedTuple):
    """As in PLINK's files, 0 stands for an unknown chromosome or position."""

    id: str
    chromosome: str = "0"
    position: int = 0
    counted_allele: str = ""
    other_allele: str = ""


def _is_readable(block: Any) -> bool:
    is_plain = block.dtype.name in TYPES_READ_IN_PLACE and block.dtype.isnative and block.flags.aligned
    return bool(is_plain and block.itemsize in block.strides and not hasattr(block, "mask"))


def _converted(block: Any) -> Any:
    import numpy

    try:
        return numpy.ma.filled(block.astype(numpy.float64, order="F"), numpy.nan)
    except (TypeError, ValueError) as error:
        raise InputError(f"genotypes must be counts of an allele ({error})") from None


def _blocks_of_array(array: Any) -> Iterator[Any]:
    if _is_readable(array):
        yield array
        return
    width = max(1, BLOCK_CALLS // max(1, len(array)))
    for first in range(0, array.shape[1], width):
        yield _converted(array[:, first : first + width])


def _block_of_frame(frame: Any, keys: list[Any]) -> Any:
    """Some columns as an array, in which a missing value is NaN."""
    import numpy

    if not is_from("pandas", frame):
        return numpy.stack([numpy.asarray(frame[key]) for key in keys]).T
    block = frame[keys].to_numpy()
    return frame[keys].to_numpy(dtype=object, na_value=numpy.nan) if block.dtype == object else block


class Genotypes:
    """Samples x variants. A frame names its variants by its columns, and may have a column of IDs."""

    def __init__(self, given: Any, id_column: str | None) -> None:
        import numpy

        self.sample_ids: list[str] | None = None
        self.variant_ids: list[str] | None = None
        self._keys: list[Any] | None = None
        if not is_frame(given):
            self._calls = given if numpy.ma.isMaskedArray(given) else numpy.asarray(given)
            if self._calls.ndim != 2:
                raise InputError(f"genotypes must be samples x variants, and have the shape {self._calls.shape}")
            self.samples = len(self._calls)
            return
        self._calls = given
        names = column_names(given)
        self.samples = len(given[next(iter(names.values()))]) if names else 0
        # The IDs come first, and perhaps after the families.
        for name in list(names)[:2]:
            if name == id_column or _native.is_id_column(name):
                self.sample_ids = texts_of(given[names.pop(name)])
            elif name.upper().lstrip("#") == "FID":
                del names[name]
        if tuple(names)[: len(PEDIGREE_COLUMNS)] == PEDIGREE_COLUMNS:
            for name in PEDIGREE_COLUMNS:
                del names[name]
        self.variant_ids = list(names)
        self._keys = list(names.values())

    def _blocks(self) -> Iterator[Any]:
        if self._keys is None:
            yield from _blocks_of_array(self._calls)
            return
        width = max(1, BLOCK_CALLS // max(1, self.samples))
        for first in range(0, len(self._keys), width):
            yield from _blocks_of_array(_block_of_frame(self._calls, self._keys[first : first + width]))

    def packed(self, sample_ids: list[str], variants: Any, threads: int | None) -> _native.Genotypes:
        if len(sample_ids) != self.samples:
            raise InputError(f"there are {len(sample_ids)} sample IDs, and the genotypes have {self.samples} samples")
        packed = _native.Genotypes(sample_ids, threads)
        for block in self._blocks():
            packed.add(block)
        if variants is not None:
            packed.name_variants(self._in_order(_variants(variants)))
        elif self.variant_ids is not None:
            packed.name_variants([Variant(name) for name in self.variant_ids])
        return packed

    def _in_order(self, variants: list[Variant]) -> list[Variant]:
        """Where a frame's columns are named after the variants, the names decide and not the order."""
        if self.variant_ids is None:
            return variants
        by_id = {variant.id: variant for variant in variants}
        absent = [name for name in self.variant_ids if name not in by_id]
        if len(absent) == len(self.variant_ids):
            return variants
        if absent:
            raise InputError(f"variants has no row for the column {absent[0]!r} of the genotypes")
        return [by_id[name] for name in self.variant_ids]


def _variants(given: Any) -> list[Variant]:
    if not is_frame(given):
        return [Variant(name) for name in texts_of(given)]
    columns = {name.lower(): column for name, column in columns_of(given).items()}
    fields: dict[str, list[Any]] = {}
    for field, names in VARIANT_COLUMNS.items():
        present = [name for name in names if name in columns]
        if present:
            fields[field] = texts_of(columns[present[0]])
    if "id" not in fields or ("position" in fields) != ("chromosome" in fields):
        raise InputError(
            f"variants needs a column id and, for positions, both chr and pos; it has {', '.join(columns)}"
        )
    if "position" in fields:
        try:
            fields["position"] = [0 if text == "NA" else int(text) for text in fields["position"]]
        except ValueError as error:
            raise InputError(f"the positions in variants must be whole numbers ({error})") from None
    return [Variant(**dict(zip(fields, row, strict=True))) for row in zip(*fields.values(), strict=True)]
