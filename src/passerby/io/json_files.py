"""Small JSON files."""

import json
from pathlib import Path
from typing import Any

from passerby.errors import InputError
from passerby.io.atomic import whole_file
from passerby.limits import MAX_JSON_BYTES


def read_json(path: Path) -> Any:
    try:
        if path.stat().st_size > MAX_JSON_BYTES:
            raise InputError(f"{path}: is over the limit of {MAX_JSON_BYTES >> 20} MB; check that it is the right file")
        return json.loads(
            path.read_bytes(), parse_int=lambda digits: int(digits) if len(digits) < 19 else float(digits)
        )
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror}); check the name") from error
    except json.JSONDecodeError as error:
        raise InputError(f"{path}, line {error.lineno}: is not JSON ({error.msg}); mend it there") from error
    except (UnicodeDecodeError, RecursionError) as error:
        raise InputError(f"{path}: is not JSON in UTF-8; save it as that") from error


def write_json(path: Path, content: object) -> None:
    with whole_file(path) as draft:
        draft.write_text(json.dumps(content, indent=1, ensure_ascii=False) + "\n", encoding="utf-8")


def check_version(path: Path, content: dict[str, Any], version: int) -> None:
    given = content.get("format_version", version)
    if not isinstance(given, int) or given > version:
        raise InputError(f"{path}: was saved by a newer passerby; upgrade to open it")
