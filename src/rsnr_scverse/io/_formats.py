"""Telling formats apart, and handing a file to its reader."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import pandas as pd

from ._files import PACKED_SUFFIXES, Options, check_unpacks, open_text, open_unpacked
from ._gct import read_cls, read_gct
from ._geo.series import read_series, read_series_samples
from ._geo.soft import read_dataset, read_platforms
from ._joins.table import AnnotationTable
from ._matrix import Matrix
from ._tables.delimited import text_grid
from ._tables.excel import excel_grid
from ._tables.grid import Grid
from ._tables.table import read_table

SIGNATURES = {
    "h5ad": rb"\x89HDF",
    "xlsx": rb"PK\x03\x04",
    "R": rb"RD[XAB][23]\r?\n|[XB]\n[\0\x02\x03]\0|A\r?\n[23]\r?\n",
    "GEO": rb'(\xef\xbb\xbf)?\s*"?!(Series|Sample)_',
    "SOFT": rb"(?i)(\xef\xbb\xbf)?\s*(\^(DATABASE|SERIES|PLATFORM|DATASET|SAMPLE|Annotation)\b|#ID =)",
    "GCT": rb"(\xef\xbb\xbf)?\s*#1\.[23]\s",
    "CLS": rb"(\xef\xbb\xbf)?\s*(\d+[ \t]+\d+[ \t]+1\s+#|#numeric)",
}
SUFFIXES = {
    ".h5ad": "h5ad",
    ".xlsx": "xlsx",
    ".rds": "R",
    ".rda": "R",
    ".rdata": "R",
    ".gct": "GCT",
    ".cls": "CLS",
}
UNSUPPORTED = {
    rb"\xd0\xcf\x11\xe0": "It is an old .xls or a password-protected workbook. Save it as plain .xlsx.",
    rb"(?i)\s*<(!doctype|html|\?xml)": "It is a web page or XML, not data. The download probably failed.",
    rb"version https://git-lfs": "It is a Git LFS pointer, not the data. Fetch the file with 'git lfs pull'.",
    rb"(\xef\xbb\xbf)?\s*<Header>": (
        "It is a NanoString RCC file, which holds one sample. Merge the files of all samples into one table "
        "first, as nSolver's export does."
    ),
    rb"(?i)(\s*+%.*\n)*+\s*@relation\s": "It is one of Weka's ARFF files. Save it as CSV.",
    rb"%%MatrixMarket": "It is a Matrix Market file, with no IDs. Use scanpy.read_10x_mtx on its folder.",
    rb"(?s).{257}ustar": "It is a tar archive. Unpack it and name the file with the matrix.",
    rb"PAR1|ARROW1|%PDF|\x89PNG": "It is neither a text table nor another supported format. Save it as CSV.",
    rb"\s*\Z": "The file is empty.",
}


@contextmanager
def reading(name: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield an existing path, and name it in any error about its content."""
    path = Path(name).expanduser()
    if not path.exists():
        raise FileNotFoundError(f"There is no file {str(name)!r}.")
    try:
        yield path
    except ValueError as error:
        raise ValueError(f"Cannot read {path.name}: {error}") from error.__cause__


def detect_format(path: Path, options: Options) -> str:
    """Name the format by the file's first bytes; a file with no signature is a text table."""
    if path.is_dir():
        if not any((path / marker).exists() for marker in ("zarr.json", ".zgroup")):
            raise ValueError("It is a folder, but not a zarr store. Name a file in it.")
        return "zarr"
    with path.open("rb") as raw:
        if re.match(SIGNATURES["h5ad"], raw.read(4)):
            return "h5ad"
    check_unpacks(path, options)
    with open_unpacked(path) as stream:
        start = stream.read(4096)
    for name, signature in SIGNATURES.items():
        if re.match(signature, start):
            if name in ("h5ad", "xlsx") and path.suffix in PACKED_SUFFIXES:
                raise ValueError(f"It is a compressed {name} file. Unpack it first.")
            return name
    for signature, message in UNSUPPORTED.items():
        if re.match(signature, start):
            raise ValueError(message)
    suffix = (Path(path.stem) if path.suffix in PACKED_SUFFIXES else path).suffix.lower()
    if suffix == ".gmt":
        raise ValueError("It is a GMT file, which holds gene sets and no expression values. Pass it to tl.enrich.")
    claimed = SUFFIXES.get(suffix)
    if claimed in ("GCT", "CLS"):
        return claimed
    if claimed is not None:
        raise ValueError(
            f"Its name ends in {suffix}, but its content is not in the {claimed} format: it begins "
            f"{start[:20]!r}. If it is a text table, rename it to .csv or .tsv."
        )
    return "text"


@contextmanager
def _text_grid(path: Path, options: Options) -> Iterator[Grid]:
    with open_text(path, options.encoding) as lines:
        yield text_grid(lines, options)


def read_matrix_file(path: Path, file_format: str, options: Options) -> Matrix:
    """Read any format but AnnData's own."""
    if file_format == "R":
        from ._r.objects import read_r_matrix
        from ._r.parser import parse_r_file

        return read_r_matrix(parse_r_file(path, options), options)
    if file_format == "GEO":
        return read_series(path, options)
    if file_format == "SOFT":
        return read_dataset(path, options)
    if file_format == "GCT":
        return read_gct(path, options)
    if file_format == "CLS":
        raise ValueError("It is a CLS file, which has labels only. Read the GCT file and pass this one as obs=.")
    with (excel_grid if file_format == "xlsx" else _text_grid)(path, options) as grid:
        return read_table(grid, path, options)


def read_sample_file(path: Path, options: Options, holds_matrix: bool) -> AnnotationTable | pd.Categorical:
    """Read a sample table, or the labels of a CLS file."""
    file_format = detect_format(path, options)
    if file_format == "CLS":
        return read_cls(path, options)
    if file_format == "GEO":
        return AnnotationTable.from_frame(read_series_samples(path, options))
    return _read_annotations(path, file_format, options, holds_matrix, "obs= takes a sample table or a CLS file")


def read_gene_file(path: Path, options: Options, holds_matrix: bool) -> list[AnnotationTable]:
    """Read a table of genes, or the annotation of each platform in a GEO file."""
    file_format = detect_format(path, options)
    if file_format == "SOFT":
        return [AnnotationTable.from_rows(*table, options) for table in read_platforms(path, options)]
    return [_read_annotations(path, file_format, options, holds_matrix, "var= takes a table or a GEO platform")]


def _read_annotations(
    path: Path, file_format: str, options: Options, holds_matrix: bool, takes: str
) -> AnnotationTable:
    if file_format == "R":
        from ._r.objects import read_r_table
        from ._r.parser import parse_r_file

        return AnnotationTable.from_frame(read_r_table(parse_r_file(path, options)))
    if file_format == "xlsx":
        options = options if holds_matrix else replace(options, sheet=None)
        with excel_grid(path, options, other_sheet=holds_matrix) as grid:
            return AnnotationTable.from_grid(grid, options)
    if file_format != "text":
        raise ValueError(f"{takes}, but this is in the {file_format} format.")
    with _text_grid(path, options) as grid:
        return AnnotationTable.from_grid(grid, options)
