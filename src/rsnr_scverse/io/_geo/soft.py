"""GEO's SOFT files: DataSets (GDS), and the annotation of platforms (GPL)."""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import chain, takewhile
from pathlib import Path

from .._files import Options, open_text
from .._matrix import Matrix, frame_of
from .._tables.cells import NumberStyle, annotation_column
from .._tables.delimited import tab_cells, tab_grid
from .._tables.values import read_values

TRUNCATED = "The GEO file is truncated: it has no line '{}'. Download it again."
ENTRY = re.compile(r"([\^!#][^=]*?)\s*=(.*)")
TABLE_BEGIN = re.compile(r"(?i)!(\w+)_table_begin")
DATASET_FIELDS = {
    "title": "!dataset_title",
    "geo_accession": "^dataset",
    "pubmed_id": "!dataset_pubmed_id",
    "platform_id": "!dataset_platform",
}
NO_MATRIX = {
    "series": "It is the SOFT file of a whole GEO series. Download the Series Matrix File, and pass this one as var=.",
    "platform": (
        "It is a GEO platform annotation, which describes probes and has no expression values. Read the Series "
        "Matrix File, and pass this one as var=."
    ),
    "sample": "It is a GEO SOFT file of one sample. Download the Series Matrix File of its series, which has them all.",
}

Entries = list[tuple[str, str]]


@contextmanager
def open_geo(path: Path, options: Options) -> Iterator[Iterator[str]]:
    """Yield the lines of a GEO file, with a space for each carriage return that a submitter left in a cell."""
    # Submitters' free text comes in mixed encodings, and users cannot save the file again.
    with open_text(path, options.encoding, errors="replace", newline="") as pieces:
        yield _whole_lines(pieces)


def _whole_lines(pieces: Iterator[str]) -> Iterator[str]:
    first = next(pieces, "")
    line_end, line = "\r" if first.endswith("\r") else "\n", ""
    for piece in chain([first], pieces):
        if piece.endswith(line_end):
            yield line + piece.rstrip("\r\n") + "\n"
            line = ""
        else:
            line += piece.replace("\r", " ").replace("\n", " ")
    if line:
        yield line


def table_lines(lines: Iterator[str], kind: str) -> Iterator[str]:
    """Yield the lines of a table up to its end mark, which must be there."""
    end = f"!{kind}_table_end"
    for line in lines:
        if line.lstrip('" \t').lower().startswith(end):
            return
        if not line.endswith("\n"):
            break
        if line.strip():
            yield line
    raise ValueError(TRUNCATED.format(end))


def read_dataset(path: Path, options: Options) -> Matrix:
    """Read a DataSet, whose subsets become the samples' annotations."""
    with open_geo(path, options) as lines:
        entries, kind, table = _first_table(lines)
        if kind != "dataset":
            is_series = any(key == "^series" for key, _ in entries)
            raise ValueError(NO_MATRIX["series" if is_series else kind if kind in NO_MATRIX else "platform"])
        header = tab_cells(next(table, "").rstrip())
        samples = [position for position, name in enumerate(header) if re.fullmatch(r"(?i)GSM\d+", name)]
        annotations = [position for position in range(1, len(header)) if position not in samples]
        matrix = read_values(tab_grid(header, table), 0, annotations, samples, options)
    ids, fields = list(matrix.columns.index), dict(entries)
    columns = _subsets(entries, ids)
    descriptions = [fields.get(f"#{sample.lower()}", "").removeprefix(f"Value for {sample}: ") for sample in ids]
    if any(descriptions):
        columns.append(("description", descriptions))
    style = NumberStyle(missing=options.missing)
    return replace(
        matrix,
        columns=frame_of([(name, annotation_column(name, cells, style)) for name, cells in columns], ids),
        genes_in_rows=True,
        source={name: fields.get(key, "") for name, key in DATASET_FIELDS.items()},
    )


def read_platforms(path: Path, options: Options) -> Iterator[tuple[list[str], list[list[str]]]]:
    """Yield the header and the rows of each platform's table. The file of a whole series may have several."""
    with open_geo(path, options) as lines:
        _, kind, table = _first_table(lines)
        if kind != "platform":
            raise ValueError(f"It is a GEO SOFT file of a {kind}, not the annotation of a platform (GPL).")
        yield _platform_table(table)
        for line in takewhile(lambda line: not line.upper().startswith("^SAMPLE"), lines):
            if TABLE_BEGIN.match(line):
                yield _platform_table(table_lines(lines, kind))


def _platform_table(lines: Iterator[str]) -> tuple[list[str], list[list[str]]]:
    header = tab_cells(next(lines, "").rstrip())
    # Submitters leave out the empty cells at the end of a row.
    padded = (line.rstrip("\n") + "\t" * (len(header) - 1 - line.count("\t")) + "\n" for line in lines)
    return header, list(tab_grid(header, padded).rows())


def _first_table(lines: Iterator[str]) -> tuple[Entries, str, Iterator[str]]:
    """Return the entries above the first table, what the table is of, and its lines."""
    entries: Entries = []
    for line in lines:
        if begin := TABLE_BEGIN.match(line.strip()):
            return entries, begin[1].lower(), table_lines(lines, begin[1].lower())
        if entry := ENTRY.match(line.strip()):
            entries.append((entry[1].lower(), entry[2].strip()))
        elif line.startswith("ID\t") and all(key.startswith("#") for key, _ in entries):
            return entries, "platform", chain([line], lines)  # "Download full table" gives no marks
    if found := [kind for kind in NO_MATRIX if any(key == f"^{kind}" for key, _ in entries)]:
        raise ValueError(f"It is the GEO record of a {found[0]}, without a table. Download the Series Matrix File.")
    raise ValueError(TRUNCATED.format("!dataset_table_begin"))


def _subsets(entries: Entries, ids: list[str]) -> list[tuple[str, list[str]]]:
    subsets: list[dict[str, str]] = [{}]
    for key, value in entries:
        if key.startswith("^"):
            subsets.append({})
        subsets[-1][key] = value
    labels: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for subset in subsets:
        for sample in re.findall(r"\w+", subset.get("!subset_sample_id", "")):
            labels[subset.get("!subset_type", "subset")][sample].append(subset.get("!subset_description", ""))
    return [(name, ["; ".join(of_sample[sample]) for sample in ids]) for name, of_sample in labels.items()]
