"""Settings that can be changed by name, as `--set GROUP.NAME=VALUE` does, and the ranges that they accept."""

import difflib
import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, fields, replace
from functools import cache
from typing import Annotated, Any, Literal, Self, get_args, get_origin, get_type_hints

from passerby.errors import InputError

_USUAL_RANGE = (0, 1000)
Share = Annotated[float, 0, 1]
Positive = Annotated[float, 0.001, 1000]
Signed = Annotated[float, -1000, 1000]
Seed = Annotated[int, 0, 2**32]


@dataclass(frozen=True)
class Settable:
    def named(self, prefix: str = "") -> Iterator[tuple[str, Any]]:
        """Each setting's full name and value."""
        for field in fields(self):
            value = getattr(self, field.name)
            if isinstance(value, Settable):
                yield from value.named(f"{field.name}.")
            else:
                yield prefix + field.name, value

    def changed(self, changes: Mapping[str, object]) -> Self:
        """A copy with the named settings replaced. Values may be text, as typed after --set."""
        settings, known = self, dict(self.named())
        for key, value in changes.items():
            if key not in known:
                like = [name for name in known if name.endswith(f".{key}")] or difflib.get_close_matches(key, known, 1)
                remedy = f"did you mean {like[0]}?" if like else "docs/settings.md lists them"
                raise InputError(f"there is no setting '{key}'; {remedy}")
            group, _, name = key.rpartition(".")
            owner: Any = getattr(settings, group) if group else settings
            owner = replace(owner, **{name: _checked(key, _kinds(owner.__class__)[name], value)})
            settings = replace(settings, **{group: owner}) if group else owner
        return settings


@cache
def _kinds(group: type) -> dict[str, Any]:
    return get_type_hints(group, include_extras=True)


def _checked(key: str, kind: Any, value: object) -> Any:
    text = str(value).strip()
    if get_origin(kind) is tuple:
        parts = value if isinstance(value, (list, tuple)) and value else text.split(",")
        return tuple(_checked(key, get_args(kind)[0], part) for part in parts)
    if kind is bool or get_origin(kind) is Literal:
        choices = {str(choice).lower(): choice for choice in get_args(kind) or (True, False)}
        if text.lower() not in choices:
            raise InputError(f"{key} is '{text}'; give one of {', '.join(choices)}")
        return choices[text.lower()]
    kind, least, most = get_args(kind) or (kind, *_USUAL_RANGE)
    try:
        number = kind(text)
    except ValueError:
        number = math.nan
    if not least <= number <= most:
        raise InputError(f"{key} is '{text}'; give a {'whole ' * (kind is int)}number from {least} to {most:,}")
    return number
