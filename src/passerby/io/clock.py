"""Clock times and durations as users type them."""

import re
from datetime import date, datetime, time

from passerby.errors import InputError

_UNITS_S = {
    "": 1,
    "s": 1,
    "sec": 1,
    "second": 1,
    "m": 60,
    "min": 60,
    "minute": 60,
    "h": 3600,
    "hr": 3600,
    "hour": 3600,
    "d": 86400,
    "day": 86400,
}
UNDATED = date(1970, 1, 1)
"""Stands in when only a time of day is given."""


def as_clock(given: str | datetime | None) -> datetime | None:
    if given is None or isinstance(given, datetime):
        return given
    text = re.sub(r"(?<![\d:+-])(\d:\d\d)", r"0\1", given.strip().upper(), count=1)
    try:
        return datetime.combine(UNDATED, time.fromisoformat(text)) if text[2:3] == ":" else datetime.fromisoformat(text)
    except ValueError:
        raise InputError(f"--start-time {given}: is not a time; give it as 2026-05-04T09:30:00, or 09:30") from None


def clock_text(moment: datetime) -> str:
    text = moment.isoformat(timespec="milliseconds" if moment.microsecond else "seconds")
    return text[11:] if moment.year == UNDATED.year else text


def as_seconds(given: str | float) -> float:
    found = re.fullmatch(r"(\d+[.,]?\d*|\.\d+) ?([a-z]*?)", str(given).strip().lower())
    unit_s = (
        _UNITS_S.get(found[2]) or (len(found[2]) > 2 and _UNITS_S.get(found[2].removesuffix("s"))) if found else None
    )
    if not found or not unit_s or not (seconds := float(found[1].replace(",", ".")) * unit_s):
        raise InputError(f"--every {given}: is not a length of time; give it as 30s, 15min or 1h")
    return seconds
