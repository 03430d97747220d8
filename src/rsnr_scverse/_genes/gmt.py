"""Read gene sets in the GMT format."""

import gzip
import re
import zlib
from collections.abc import Collection
from pathlib import Path

import pandas as pd

from .._checks import listed
from .._warn import warn
from .identifiers import matching_form

LAYOUT = "Each line of a GMT file is a name, a description (may be empty) and the genes, separated by tabs."
# Enrichr may append a weight, as in "TP53,1.0".
WEIGHT = re.compile(r",-?\d+(\.\d+)?$")
SEPARATOR = re.compile(r"[,;\s]+")

GeneSet = tuple[str, str, list[str]]


def read_gmt(path: Path, measured: Collection[str] = ()) -> list[GeneSet]:
    """Return the name, description and genes of each set. `measured` has the data's genes, in matching form."""
    opener = gzip.open if path.suffix == ".gz" else open
    try:
        with opener(path, "rt", encoding="utf-8-sig") as file:
            rows = {number: _cells(line) for number, line in enumerate(file, start=1)}
    except (UnicodeDecodeError, gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise ValueError(f"Cannot read {path} as UTF-8 text ({error}). {LAYOUT}") from error
    rows = {number: row for number, row in rows.items() if any(row) and not row[0].startswith("#")}
    sets, untabbed = [], []
    for number, row in rows.items():
        if len(row) < 2 or not row[0]:
            raise ValueError(f"Line {number} of {path} is no gene set: {listed([row[0][:60]])}. {LAYOUT}")
        genes = [WEIGHT.sub("", gene) for gene in row[2:] if gene]
        if len(genes) == 1 and SEPARATOR.search(genes[0]) and "///" not in genes[0]:
            untabbed.append(number)
            genes = list(filter(None, SEPARATOR.split(genes[0])))
        sets.append((row[0], row[1], genes))
    if untabbed:
        warn(
            f"The genes in line {', '.join(map(str, untabbed[:5]))}{' and others' * (len(untabbed) > 5)} of "
            f"{path.name} are not separated by tabs, so they were split at commas, semicolons and spaces."
        )
    if _descriptions_are_genes(sets, measured):
        warn(
            f"The second column of {path.name} holds genes ({listed([gene for _, gene, _ in sets], 3)}) where the "
            "format has descriptions, so they were counted as members. If they are not, empty that column."
        )
        sets = [(name, "", [first, *genes] if first else genes) for name, first, genes in sets]
    if any(genes for *_, genes in sets) and (empty := [name for name, _, genes in sets if not genes]):
        warn(f"These sets of {path.name} have no genes, and are left out: {listed(empty, 5)}. {LAYOUT}")
    return _with_distinct_names(sets, path)


def _cells(line: str) -> list[str]:
    """Split at every tab, as GSEA does, and remove the quotes that a spreadsheet puts around a cell."""
    cells = [cell.strip() for cell in line.split("\t")]
    return [cell[1:-1].replace('""', '"').strip() if re.fullmatch('".*"', cell) else cell for cell in cells]


def _descriptions_are_genes(sets: list[GeneSet], measured: Collection[str]) -> bool:
    """Whether most descriptions are genes of the data or of other sets, and not just the set's name or its member."""
    candidates = [text for name, text, genes in sets if text != name and text not in genes]
    members = pd.Series(list({gene for *_, genes in sets for gene in genes}), dtype=object)
    forms = matching_form(pd.Series(candidates, dtype=object))
    known = forms[forms.isin({*measured, *matching_form(members)} - {"NA"})]
    return 2 * len(known) > len(sets)


def _with_distinct_names(sets: list[GeneSet], path: Path) -> list[GeneSet]:
    """Keep a set that is listed twice once, and number different sets of the same name."""
    versions: dict[str, set[frozenset[str]]] = {name: set() for name, *_ in sets}
    distinct, repeated = [], {}
    for name, description, genes in sets:
        if versions[name]:
            repeated[name] = True
        if frozenset(genes) not in versions[name]:
            versions[name].add(frozenset(genes))
            number = len(versions[name])
            new = name if number == 1 else f"{name} ({number})"
            while number > 1 and new in versions:
                new += "'"
            distinct.append((new, description, genes))
    if repeated:
        warn(
            f"{path.name} repeats the names {listed(repeated, 10)}. A set with the same genes is kept once, and "
            "those with other genes are numbered, as in 'name (2)'."
        )
    return distinct
