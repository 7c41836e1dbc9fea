"""Times are Unix seconds inside, and ISO 8601 in UTC wherever people see or type them."""

import time

from anchorwatch.source.errors import BadInput

DAY = 86400
_UNIT_SECONDS = {"h": 3600, "d": DAY, "w": 7 * DAY, "m": 30 * DAY, "y": 365 * DAY}


def iso_time(seconds: float) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(seconds))


def iso_date(seconds: float) -> str:
    return time.strftime("%Y-%m-%d", time.gmtime(seconds))


def parse_period(text: str) -> int | None:
    """The seconds in `12h`, `30d`, `2w`, `6m` or `1y`; None for any other text."""
    count, unit = text[:-1].strip(), text[-1:].lower()
    is_period = count.isdecimal() and len(count) < 5 and unit in _UNIT_SECONDS
    return int(count) * _UNIT_SECONDS[unit] if is_period else None


def parse_time(value: object, field: str, future: bool = False) -> float:
    """Read a date, a time, Unix seconds, or a period from now (back, or ahead with `future`)."""
    from datetime import UTC, datetime

    text = str(value).strip()
    if (period := parse_period(text)) is not None:
        return time.time() + (period if future else -period)
    if text.isdecimal() and len(text) in (9, 10):  # a date without dashes has eight digits
        return float(text)
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        raise BadInput(
            f"{field} is not a date: {text[:60]!r}.",
            "Send a date (2027-03-01), a time (2027-03-01T09:30:00Z) or a period (30d, 2w, 6m).",
        ) from None
    return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
