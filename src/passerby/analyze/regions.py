"""Lines, zones and ground points, from flags or from one small file. docs/counting.md describes the file."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import numpy as np

from passerby.errors import InputError
from passerby.io.json_files import check_version, read_json
from passerby.limits import MAX_CORNERS, MAX_REGIONS
from passerby.polygons import as_polygon, typed_numbers
from passerby.tables import Array

Named = Mapping[str, Any] | Sequence[str] | str
"""Points by name; or texts such as 'door:10,20,10,200', whose name may be left out."""
_FORMAT_VERSION = 1
_KEYS = ("lines", "zones", "ground_points", "view", "ground", "format_version", "kind")


@dataclass(frozen=True)
class Regions:
    lines: dict[str, Array] = field(default_factory=dict)
    zones: dict[str, Array] = field(default_factory=dict)
    ground_points: Array | None = None
    """(n, 4): pixels, and their places in metres."""
    view: str | None = None
    """In a scene, the view in whose pixels they are. None is the map, in metres."""
    ground: int = 0

    @classmethod
    def read(cls, path: Path, source_name: str) -> Self:
        """The file may also hold the regions of several sources, under their names."""
        content = read_json(path)
        if isinstance(content, dict) and content and not {key.lower() for key in content} & set(_KEYS):
            if source_name not in content:
                raise InputError(
                    f"{path}: has no lines or zones, and nothing for {source_name}; it has {', '.join(content)}"
                )
            content = content[source_name]
        if not isinstance(content, dict):
            raise InputError(f'{path}: has no lines or zones; give {{"lines": {{"door": [[x, y], [x, y]]}}}}')
        content = {key.lower(): value for key, value in content.items()}
        check_version(path, content, _FORMAT_VERSION)
        if unknown := [key for key in content if key not in _KEYS]:
            raise InputError(f"{path}: has '{unknown[0]}'; give lines, zones, ground_points or view")
        ground, view = content.get("ground", 0), content.get("view")
        bare = cls(view=None if view is None else str(view), ground=ground if isinstance(ground, int) else 0)
        return bare.with_more(
            content.get("lines") or (), content.get("zones") or (), content.get("ground_points"), f"{path}: "
        )

    def with_more(self, lines: Named, zones: Named, ground_points: object, place: str = "--") -> Self:
        points = self.ground_points
        if ground_points is not None:
            texts = isinstance(ground_points, (list, tuple)) and all(isinstance(point, str) for point in ground_points)
            typed = ",".join(ground_points) if texts else ground_points  # type: ignore[arg-type]
            values = typed_numbers(typed.replace("=", ",") if isinstance(typed, str) else typed)
            if len(values) < 16 or len(values) % 4:
                raise InputError(f"{place}ground-point: give four or more, each as X,Y in pixels and X,Y in metres")
            points = values.reshape(-1, 4)
        all_lines = _shapes(self.lines, lines, f"{place}line", _as_line, "X1,Y1,X2,Y2 of two different ends")
        all_zones = _shapes(
            self.zones, zones, f"{place}zone", _as_zone, "X,Y,WIDTH,HEIGHT, or X,Y of 3 corners or more"
        )
        return type(self)(all_lines, all_zones, points, self.view, self.ground)


def _as_line(given: object) -> Array | None:
    values = typed_numbers(given)
    return values.reshape(2, 2) if len(values) == 4 and (values[:2] != values[2:]).any() else None


def _as_zone(given: object) -> Array | None:
    """Two points are no rectangle: they might as well be its corners."""
    is_two_points = isinstance(given, (list, tuple, np.ndarray)) and len(given) == 2
    return None if is_two_points else as_polygon(given)


def _shapes(
    known: Mapping[str, Array], given: Named, place: str, read: Callable[[object], Array | None], remedy: str
) -> dict[str, Array]:
    shapes, kind = dict(known), place[-4:]
    listed = [given] if isinstance(given, str) or not isinstance(given, (Mapping, Sequence, np.ndarray)) else given
    named = listed.items() if isinstance(listed, Mapping) else map(_name_and_points, listed)
    for name, points in named:
        name = str(name).strip() or f"{kind} {len(shapes) + 1}"
        if (shape := read(points)) is None:
            raise InputError(f"{place} {name}: is not a {kind}; give {remedy}")
        if name in shapes:
            raise InputError(f"{place} {name}: is given twice; give each its own name")
        if len(shapes) >= MAX_REGIONS or len(shape) > MAX_CORNERS:
            raise InputError(f"{place} {name}: is over the limit of {MAX_REGIONS} {kind}s or {MAX_CORNERS} corners")
        shapes[name] = shape
    return shapes


def _name_and_points(given: object) -> tuple[str, object]:
    if not isinstance(given, str):
        return "", given
    at = max(given.rfind(":"), given.rfind("="))
    return given[: max(at, 0)], given[at + 1 :]
