"""Named arrays and a JSON header in one versioned file, with no pickle in it."""

import json
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from passerby.errors import InputError
from passerby.io.atomic import whole_file
from passerby.tables import Array, Table

AnyTable = TypeVar("AnyTable", bound=Table)


def write_archive(
    path: Path,
    kind: str,
    version: int,
    header: Mapping[str, Any],
    arrays: Mapping[str, Array],
    *,
    lasting: bool = True,
    packed: bool = True,
) -> None:
    text = json.dumps({"kind": kind, "format_version": version, **header})
    contents: dict[str, Any] = {"header": np.array(text), **arrays}
    with whole_file(path, lasting) as draft, draft.open("wb") as file:
        (np.savez_compressed if packed else np.savez)(file, **contents)


def read_archive(path: Path, kind: str, version: int) -> tuple[dict[str, Any], dict[str, Array]]:
    try:
        with path.open("rb") as file:
            arrays = dict(np.lib.npyio.NpzFile(file, allow_pickle=False))
        header = json.loads(str(arrays.pop("header")))
    except (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(f"{path}: is missing, damaged or not a {kind}; give a file that passerby saved") from error
    if header.get("kind") != kind:
        raise InputError(f"{path}: is not a {kind}; give a file that passerby saved as one")
    if header["format_version"] > version:
        raise InputError(f"{path}: was saved by a newer passerby; upgrade to open it")
    return header, arrays


def table_to_arrays(name: str, table: Table) -> dict[str, Array]:
    """A table's columns as plain arrays. A column of optional vectors becomes a matrix and the rows that have one."""
    arrays = {}
    for key, column in table.columns().items():
        if column.dtype == object:
            arrays[f"{name}.{key}.present"] = present = np.array([value is not None for value in column], bool)
            column = np.array(column[present].tolist())
        arrays[f"{name}.{key}"] = column
    return arrays


def table_from_arrays(name: str, kind: type[AnyTable], arrays: Mapping[str, Array]) -> AnyTable:
    columns = {}
    for key in kind.__dataclass_fields__:
        columns[key] = values = arrays[f"{name}.{key}"]
        if (present := arrays.get(f"{name}.{key}.present")) is not None:
            columns[key] = np.empty(len(present), object)
            columns[key][present] = np.fromiter(values, object, len(values))
    return kind(**columns)
