"""Matching IDs that a program has respelled."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import product

# Where a shared start or end may be cut: at a separator, or where a word such as STAR's "Aligned" begins.
BOUNDARY = re.compile(r"(?<=[\W_])|(?=[\W_])|(?<=[a-z\d])(?=[A-Z][a-z])")
LONGEST_PATH = 400


def r_name(name: str) -> str:
    """Spell a name as R's `make.names` does when it reads a header."""
    return re.sub(r"[^\w.]", ".", name if re.match(r"[^\W\d_]|\.(?!\d)", name) else f"X{name}")


def loose_name(name: str) -> str:
    """Spell a name so that neither R's renaming nor letter case counts."""
    return r_name(name).casefold()


SPELLINGS: dict[str, Callable[[str], str]] = {
    "": str,
    "allowing for R's renaming (an X in front, dots for other signs)": r_name,
    "ignoring letter case": str.casefold,
    "allowing for R's renaming and ignoring letter case": loose_name,
}


@dataclass(frozen=True)
class Match:
    """For each ID of the matrix the table's spelling, and what it took to find it."""

    ids: list[str]
    how: str


def match_loosely(ids: Sequence[str], cells: Sequence[str]) -> Match | None:
    """Find each ID among a column's cells, one to one, or return `None`."""
    ours, theirs = list(dict.fromkeys(ids)), list(dict.fromkeys(filter(None, cells)))
    if len(ours) > len(theirs):
        return None
    # One side stays whole: cut on both, ctl_1 and ctl_2 would match trt_1 and trt_2.
    for whole, cut in ((theirs, ours), (ours, theirs)):
        for respelling, spell in SPELLINGS.items():
            spelled = list(map(spell, whole))
            for removal, shortened in _shortenings(cut):
                mine, others = (map(spell, shortened), spelled) if cut is ours else (spelled, map(spell, shortened))
                if (found := _one_to_one(iter(mine), list(others), theirs)) is not None:
                    spelling = dict(zip(ours, found, strict=True))
                    return Match([spelling[name] for name in ids], " and ".join(filter(None, (removal, respelling))))
    return None


def _one_to_one(wanted: Iterator[str], spelled: list[str], originals: list[str]) -> list[str] | None:
    unclaimed: dict[str, str | None] = {}
    for name, original in zip(spelled, originals, strict=True):
        unclaimed[name] = None if name in unclaimed else original
    found = []
    for name in wanted:
        if (claimed := unclaimed.pop(name, None)) is None:
            return None
        found.append(claimed)
    return found


def _shortenings(names: list[str]) -> Iterator[tuple[str, Iterator[str]]]:
    """Yield the names less each start and end that all share, the least first, and then less their folders too."""
    files = [re.split(r"[/\\]", name)[-1] for name in names]
    for folders, group in [([], names), *([(["the folders"], files)] if files != names else [])]:
        first, shortest = group[0], min(map(len, group))
        cuts = [cut.start() for cut in BOUNDARY.finditer(first)] if len(first) <= LONGEST_PATH else []
        heads = [first[:cut] for cut in cuts if not first[cut - 1].isalnum()]
        tails = [first[cut:] for cut in cuts if first[cut - 1].isalnum()]
        starts = {0, *(len(head) for head in heads if all(name.startswith(head) for name in group))}
        ends = {0, *(len(tail) for tail in tails if all(name.endswith(tail) for name in group))}
        for start, end in sorted(product(starts, ends), key=lambda lengths: (sum(lengths), lengths)):
            if start + end < shortest:
                parts = folders + [repr(part) for part in (first[:start], first[len(first) - end :]) if part]
                yield f"removing {' and '.join(parts)}" if parts else "", _cut(group, start, end)


def _cut(names: list[str], start: int, end: int) -> Iterator[str]:
    return (name[start : len(name) - end] for name in names)
