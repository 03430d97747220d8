"""Read gene sets in the GMT format."""

import csv
import gzip
import re
from pathlib import Path

from .._checks import listed

LAYOUT = "Each line of a GMT file is a name, a description (may be empty) and the genes, separated by tabs."
# Enrichr may append a weight, as in "TP53,1.0".
WEIGHT = re.compile(r",-?\d+(\.\d+)?$")


def read_gmt(path: Path) -> list[tuple[str, str, list[str]]]:
    """Return the name, description and genes of each set."""
    opener = gzip.open if path.suffix == ".gz" else open
    try:
        with opener(path, "rt", encoding="utf-8-sig", newline="") as file:
            # Spreadsheets quote the names that hold a comma.
            rows = [[cell.strip() for cell in row] for row in csv.reader(file, delimiter="\t", strict=True)]
    except (UnicodeDecodeError, csv.Error, gzip.BadGzipFile, EOFError) as error:
        raise ValueError(f"Cannot read {path} as UTF-8 text ({error}). {LAYOUT}") from error
    sets: dict[str, tuple[str, str, list[str]]] = {}
    for line, row in enumerate(rows, start=1):
        if not any(row) or row[0].startswith("#"):
            continue
        if len(row) < 2 or not row[0]:
            raise ValueError(f"Line {line} of {path} is no gene set: {listed([row[0][:60]])}. {LAYOUT}")
        if row[0] in sets:
            raise ValueError(f"Line {line} of {path} repeats the set {row[0]!r}. Give each set its own name.")
        sets[row[0]] = (row[0], row[1], [WEIGHT.sub("", gene) for gene in row[2:] if gene])
    return list(sets.values())
