"""Tables as people save them: delimited text with or without a header, or Parquet."""

import csv
import io
import itertools
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from passerby.errors import InputError
from passerby.limits import MAX_TABLE_BYTES
from passerby.tables import Array

_LINES_ABOVE_THE_TABLE = 50
_LEAST_COLUMNS = 4
_NUMBER = re.compile(r"[-+−]?(\d[\d.,]*(e[-+]?\d+)?|[.,]\d+|nan|inf)", re.IGNORECASE)
_PLACE = "place in file"


@dataclass(frozen=True)
class Sheet:
    """A table's cells, with enough of their origin to say where a bad one is."""

    path: Path
    cells: pl.DataFrame
    names: list[str] | None
    """The header, in the form of `plain_name`; None for a file that begins with numbers."""
    unit: str = "line"
    decimal_comma: bool = False

    @property
    def width(self) -> int:
        return self.cells.width - 1

    def fault(self, row: int, message: str) -> InputError:
        return InputError(f"{self.path}, {self.unit} {self.cells[_PLACE][int(row)]}: {message}")

    def find(self, *spellings: str) -> int | None:
        """The column with the first of these names that the header has."""
        for name in spellings:
            if self.names and name in self.names:
                if self.names.count(name) > 1:
                    raise InputError(f"{self.path}: two columns are called '{name}'; rename or remove one")
                return self.names.index(name)
        return None

    def texts(self, column: int) -> Array:
        return np.array(self.cells.to_series(column).cast(pl.String).str.strip_chars().fill_null("").to_list(), str)

    def numbers_or_nan(self, column: int) -> Array:
        cells = self.cells.to_series(column)
        values = cells.cast(pl.Float64, strict=False)
        if values.has_nulls() and cells.dtype == pl.String:
            tidy = cells.str.strip_chars().str.replace("−", "-", literal=True)
            values = (tidy.str.replace(",", ".") if self.decimal_comma else tidy).cast(pl.Float64, strict=False)
        return values.to_numpy(writable=True)

    def numbers(self, column: int, meaning: str) -> Array:
        cells, numbers = self.cells.to_series(column), self.numbers_or_nan(column)
        if not (finite := np.isfinite(numbers)).all():
            row = int(np.argmin(finite))
            found = "empty" if cells[row] is None else repr(str(cells[row])[:40])
            raise self.fault(row, f"the {meaning} is {found}; give a plain number, or remove the row")
        return numbers


def plain_name(name: str) -> str:
    """A column's name without its case, spacing, punctuation or bracketed unit."""
    return re.sub(r"[(\[].*?[)\]]|[\W_]", "", name.lower())


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: is not UTF-8 text; save it as UTF-8 (in a spreadsheet, 'CSV UTF-8')") from error
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror}); check the name and permissions") from error


def read_sheet(path: Path, is_header: Callable[[Sequence[str]], bool], wanted: str) -> Sheet:
    """Read a table. Lines above the first that is all numbers, or that `is_header` accepts, are titles.

    `wanted` is the remedy for a file that holds no table.
    """
    if path.is_file() and path.stat().st_size > MAX_TABLE_BYTES:
        raise InputError(f"{path}: is over the limit of {MAX_TABLE_BYTES >> 30} GiB for a table; split it")
    try:
        if path.suffix.lower() in (".parquet", ".pq") and path.is_file():
            cells = pl.read_parquet(path, glob=False)
            return Sheet(path, _numbered(cells, 1), [plain_name(name) for name in cells.columns], "row")
        return _read_delimited(path, is_header, wanted)
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, csv.Error, OSError) as error:
        raise InputError(
            f"{path}: is not a readable table ({str(error).splitlines()[0][:80]}); save it again"
        ) from error


def _numbered(cells: pl.DataFrame, first: int) -> pl.DataFrame:
    return cells.with_columns(pl.Series(_PLACE, np.arange(first, first + cells.height)))


def _read_delimited(path: Path, is_header: Callable[[Sequence[str]], bool], wanted: str) -> Sheet:
    text = read_text(path)
    skipped, separator, first, names = _find_table(path, text, is_header, wanted)
    skipped += names is not None
    body = "".join(text.split("\n", skipped)[skipped:])
    if separator == " ":
        body = re.sub(r"(?m)^ +", "", re.sub(r" +", " ", body))
    if "#" in body:  # comments, but not a spreadsheet's error values
        body = re.sub(r"(?m)^#(?![A-Z/0]+[!?]|N/A).*$", "", body)
    schema = dict.fromkeys(map(str, range(len(first))), pl.String)
    # The row of column numbers on top fixes the width, whatever the first line of the body holds.
    data = f"{separator.join(schema)}\n{body}".encode()
    if names is None:
        with suppress(pl.exceptions.PolarsError):  # clean MOT text is read in half the time as numbers
            cells = pl.read_csv(data, separator=separator, schema=dict.fromkeys(schema, pl.Float64))
            if not cells.to_series(1).has_nulls():
                return Sheet(path, _numbered(cells, skipped + 1), names)
    try:
        cells = pl.read_csv(data, separator=separator, schema=schema)
    except pl.exceptions.PolarsError:
        for number, row in enumerate(csv.reader(io.StringIO(body), delimiter=separator), skipped + 1):
            if any(cell.strip() for cell in row[len(first) :]):
                raise InputError(
                    f"{path}, line {number}: has {len(row)} values where the table has {len(first)} columns; "
                    "look for a stray separator or a decimal comma"
                ) from None
        cells = pl.read_csv(data, separator=separator, schema=schema, truncate_ragged_lines=True)
    cells = _numbered(cells, skipped + 1)
    if cells.to_series(1).has_nulls() or cells.to_series(1).str.len_bytes().min() == 0:
        cells = cells.filter(pl.any_horizontal(pl.exclude(_PLACE).str.strip_chars() != ""))
    return Sheet(path, cells, names, decimal_comma=separator != ",")


def _find_table(
    path: Path, text: str, is_header: Callable[[Sequence[str]], bool], wanted: str
) -> tuple[int, str, list[str], list[str] | None]:
    """The number of title lines, the separator, the first row's cells and, if they are a header, its names."""
    lines = text[: 2**16].split("\n")[:_LINES_ABOVE_THE_TABLE]
    unknown_header = None
    for (number, line), separator in itertools.product(enumerate(lines), ";\t|, "):
        cells = next(csv.reader([line.strip(" ")], delimiter=separator, skipinitialspace=True), [])
        filled = [cell.strip() for cell in cells if cell.strip()]
        if len(cells) < _LEAST_COLUMNS or len(filled) < _LEAST_COLUMNS - 1:
            continue
        if is_header(names := [plain_name(cell) for cell in cells]):
            return number, separator, cells, names
        # A first row with a bad value is still a row, and must not be passed over as a title.
        numeric = [bool(_NUMBER.fullmatch(cell)) for cell in filled]
        if sum(numeric) < max(_LEAST_COLUMNS - 1, len(filled) - (1 if separator == " " else 3)):
            if separator != " " and len(filled) >= _LEAST_COLUMNS and not line.startswith("#"):
                unknown_header = number, separator, cells, names
        elif unknown_header and unknown_header[1] == separator and len(unknown_header[2]) == len(cells):
            return unknown_header  # Its columns may be in any order, so the caller must judge the names.
        else:
            while len(cells) > _LEAST_COLUMNS and not cells[-1].strip():
                cells.pop()
            return number, separator, cells, None
    if unknown_header:
        return unknown_header
    if text.strip():
        raise InputError(f"{path}: holds no table; give {wanted}")
    return 0, ",", [""] * 10, None
