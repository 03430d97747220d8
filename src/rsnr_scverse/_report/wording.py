"""Numbers and lists in sentences."""

from collections.abc import Iterable

from .._results.entries import Entry

MOST_NAMED = 5


def counted(number: int, noun: str, plural: str | None = None) -> str:
    """Give "1 gene" or "1,200 genes"."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def joined(items: Iterable[object], most: int | None = None) -> str:
    """Give "a, b and c", or with `most` "a, b and 7 more". Semicolons part names that hold commas."""
    texts = [str(item) for item in items]
    if most is not None and len(texts) > most:
        texts = [*texts[:most], f"{len(texts) - most:,} more"]
    comma = "; " if any(", " in text for text in texts) else ", "
    return " and ".join(filter(None, [comma.join(texts[:-1]), *texts[-1:]]))


def software(params: Entry) -> str:
    """Name the release that stored a result. The first did not record its number."""
    return f"rsnr_scverse {params.get('version', '0.1.0')}"
