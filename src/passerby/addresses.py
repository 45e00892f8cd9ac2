"""Addresses of streams. Only the host of one is ever shown, since passwords and tokens hide in all its other parts."""

import re
import zlib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

_SCHEMES = "rtsps?|https?|rtmps?|srt"
# A path made of an address has lost one of its two slashes.
_ADDRESS = re.compile(rf"({_SCHEMES}):[/\\]+(\S*)", re.IGNORECASE)
_HOST = re.compile(r"(?:[^/\\?#]*@)?([\w.-]+|\[[\da-f:]+\])(:\d{1,5})?(?:[/\\?#][^@]*|:?)", re.IGNORECASE)
_WEBCAM = re.compile(r"(?:/dev/video|webcam:)(\d+)|webcam:(.+)|(\d{1,2})", re.IGNORECASE)


def without_secrets(text: str) -> str:
    return _ADDRESS.sub(lambda found: _shown(found[1], found[2]) + ":" * found[2].endswith(":"), text)


def _shown(scheme: str, rest: str) -> str:
    host = _HOST.fullmatch(rest)
    return f"{scheme.lower()}://{host[1]}{host[2] or ''}" if host else f"{scheme.lower()}://camera"


@dataclass(frozen=True)
class Address:
    shown: str
    target: str = field(repr=False)
    """The whole address, or the webcam's number or name."""
    is_webcam: bool = False

    @classmethod
    def of(cls, source: object) -> Self | None:
        """None for a file. A bare number is a webcam only as text, and if no file has that name."""

        text = str(source).strip()
        if found := _ADDRESS.match(text):
            rest = text[found.start(2) :]
            return cls(_shown(found[1], rest), f"{found[1].lower()}://{rest}")
        found = _WEBCAM.fullmatch(text)
        if not found or (found[3] and (not isinstance(source, (str, int)) or Path(text).exists())):
            return None
        device = found[1] or found[2] or found[3]
        return cls(f"webcam {device}", device, is_webcam=True)

    @property
    def name(self) -> str:
        """Fit for a file. Four digits tell one recorder's cameras apart, and are too few to give a secret away."""
        host = re.sub(r"[^\w.]+", "-", self.shown.rpartition("//")[2]).strip("-.")
        place = self.target.rpartition("@")[2].removeprefix(self.target.partition("//")[0] + "//")
        return host if self.is_webcam else f"{host}-{zlib.crc32(place.encode(errors='replace')) % 10_000:04}"
