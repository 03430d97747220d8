"""GEO series matrix files."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from ..._checks import listed
from .._files import Options
from .._matrix import Matrix, frame_of
from .._tables.cells import NumberStyle, annotation_column
from .._tables.delimited import tab_cells, tab_grid
from .._tables.values import read_values
from .soft import TRUNCATED, open_geo, table_lines

KEY = re.compile(r'\s*"?![A-Za-z]+_\w+')
# GEO puts quotes around a cell and escapes nothing within it.
CELL = re.compile(r'\t *(?:"(.*?)" *(?=\t|$)|([^\t]*))', re.DOTALL)
SAMPLE_FIELDS = ("title", "source_name_ch1", "source_name_ch2", "organism_ch1", "description", "platform_id")
SERIES_FIELDS = ("title", "geo_accession", "pubmed_id", "platform_id")

Fields = dict[str, list[list[str]]]


def read_series(path: Path, options: Options) -> Matrix:
    """Read the table, with the samples' characteristics."""
    with open_geo(path, options) as lines:
        fields = _read_fields(lines)
        table = table_lines(lines, "series_matrix")
        header = tab_cells(next(table, ""))
        grid = tab_grid(header, table)
        if not grid.preview:
            files = [row[0].rsplit("/", 1)[-1] for row in fields["!Series_supplementary_file"] if row]
            raise ValueError(
                "This GEO series has an empty expression table, as sequencing series do. Download its matrix "
                f"from the supplementary files ({listed(files, 5)}) or NCBI's counts from its GEO page, and "
                f"read that with obs={path.name!r} to add the samples' characteristics."
            )
        matrix = read_values(grid, 0, [], [column for column in range(1, len(header)) if header[column]], options)
    samples = _samples(fields, options)
    if not samples.index.equals(matrix.columns.index):
        raise ValueError("The table's columns differ from the line !Sample_geo_accession. Download it again.")
    series = {key: "; ".join(row[0] for row in fields[f"!Series_{key}"] if row) for key in SERIES_FIELDS}
    return Matrix(matrix.values, matrix.rows, samples, genes_in_rows=True, source=series)


def read_series_samples(path: Path, options: Options) -> pd.DataFrame:
    """Read only the samples' characteristics."""
    with open_geo(path, options) as lines:
        return _samples(_read_fields(lines), options)


def _read_fields(lines: Iterator[str]) -> Fields:
    records: list[list[str]] = [[]]
    for line in lines:
        if line.lstrip('" \t').startswith("!series_matrix_table_begin"):
            break
        # A line without a key goes on with a cell that holds a line break.
        if KEY.match(line):
            records.append([])
        records[-1].append(line.rstrip("\n"))
    else:
        raise ValueError(TRUNCATED.format("!series_matrix_table_begin"))
    fields: Fields = defaultdict(list)
    for record in map(" ".join, records):
        cells = [(quoted.replace('""', '"') or bare).strip() for quoted, bare in CELL.findall(f"\t{record.strip()}")]
        fields[cells[0]].append(cells[1:])
    return fields


def _samples(fields: Fields, options: Options) -> pd.DataFrame:
    if not fields["!Sample_geo_accession"]:
        raise ValueError("It has no line !Sample_geo_accession. Download the series matrix again.")
    ids = list(filter(None, fields["!Sample_geo_accession"][0]))
    entries: dict[str, list[list[str]]] = defaultdict(lambda: [[] for _ in ids])
    for channel, suffix in (("ch1", ""), ("ch2", "_ch2")):
        # A line may hold a different characteristic for each sample, so each cell is placed by its own key.
        for row in fields[f"!Sample_characteristics_{channel}"]:
            for sample, cell in enumerate(row[: len(ids)]):
                key, colon, value = cell.partition(": " if ": " in cell else ":")
                if cell:
                    name = key.strip() if colon else "characteristics"
                    entries[name + suffix][sample].append(value.strip() if colon else cell)
    columns = [(name, ["; ".join(dict.fromkeys(cell)) for cell in cells]) for name, cells in entries.items()]
    for name in SAMPLE_FIELDS:
        if rows := [(row + [""] * len(ids))[: len(ids)] for row in fields[f"!Sample_{name}"]]:
            cells = ["; ".join(filter(None, parts)) for parts in zip(*rows, strict=True)]
            columns.append((name.removesuffix("_ch1"), cells))
    style = NumberStyle(missing=options.missing)
    return frame_of([(name, annotation_column(name, cells, style)) for name, cells in columns], ids)
