"""Small pieces of wording that every door needs."""


def plural(count: int, noun: str, nouns: str = "") -> str:
    return f"{count:,} {noun if count == 1 else nouns or noun + 's'}"


def shortened(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"


def clipped(text: str, length: int) -> str:
    """Shortened, and on one line."""
    return shortened(" ".join(text.split()), length)
