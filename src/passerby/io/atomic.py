"""Files that appear whole or not at all."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from passerby.errors import InputError

UNFINISHED_SUFFIX = ".part"


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Turn a failure to write at `path` into one clear line."""
    try:
        yield
    except OSError as error:
        reason = error.strerror or str(error)
        raise InputError(f"{path}: cannot be written ({reason}); choose another place, or free some space") from error


@contextmanager
def whole_file(path: Path, lasting: bool = True) -> Iterator[Path]:
    """Give a draft to write, which takes the place of `path` only if the block ends well.

    A file that is not `lasting` can be made again, so it need not reach the disk before a power cut.
    """
    draft = path.with_name(f".{path.name}.{os.getpid()}{UNFINISHED_SUFFIX}")
    with writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        draft.touch()
        try:
            yield draft
            if lasting:
                with draft.open("rb+") as file:
                    os.fsync(file.fileno())
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)


def check_free(path: Path, overwrite: bool, suffixes: Sequence[str] = ()) -> None:
    """Refuse a result's place before the work is done."""
    if path.is_dir():
        raise InputError(f"{path}: is a folder; give the name of a file")
    if suffixes and path.suffix.lower() not in suffixes:
        raise InputError(f"{path}: the name does not say which format to write; end it in {' or '.join(suffixes)}")
    if path.exists() and not overwrite:
        raise InputError(f"{path}: already exists; give --overwrite to replace it, or another -o")
