"""GCT matrices and CLS class files, the formats of GSEA and GenePattern."""

import warnings
from dataclasses import replace
from pathlib import Path

import pandas as pd

from .._checks import listed
from ._files import Options, open_text
from ._matrix import Matrix, frame_of
from ._tables.cells import NumberStyle, annotation_column
from ._tables.delimited import tab_cells, tab_grid
from ._tables.grid import fit_row
from ._tables.values import read_values


def read_gct(path: Path, options: Options) -> Matrix:
    """Read version 1.2, or 1.3 with its row and column annotations."""
    with open_text(path, options.encoding) as stream:
        lines = (line for line in stream if not line.isspace())
        version, sizes = next(lines).strip(), next(lines, "").split()
        if version == "#1.2":
            sizes += ["1", "0"]
        if len(sizes) != 4 or not all(size.isdecimal() for size in sizes):
            raise ValueError(
                "A GCT file begins with a line '#1.2' and one with the numbers of rows and samples, or with "
                "'#1.3' and those and the numbers of row and sample annotations. Correct its first two lines."
            )
        n_genes, n_samples, n_gene_fields, n_sample_fields = map(int, sizes)
        options.check_size(8 * n_genes * n_samples)
        header = tab_cells(next(lines, "").rstrip())
        first = 1 + n_gene_fields
        _check_count(len(header) - first, n_samples, "samples")
        style = NumberStyle(missing=options.missing)
        fields = [fit_row(tab_cells(line), header) for _, line in zip(range(n_sample_fields), lines, strict=False)]
        samples = [(row[0], annotation_column(row[0], row[first:], style)) for row in fields if row]
        grid = tab_grid(header, stream)
        matrix = read_values(grid, 0, list(range(1, first)), list(range(first, len(header))), options)
    _check_count(len(matrix.rows), n_genes, "rows")
    return replace(matrix, columns=frame_of(samples, header[first:]), genes_in_rows=True)


def _check_count(found: int, declared: int, what: str) -> None:
    if found != declared:
        raise ValueError(
            f"It declares {declared:,} {what} but holds {max(found, 0):,}. It is truncated, or was edited "
            "without correcting the sizes at its top."
        )


def read_cls(path: Path, options: Options) -> pd.Categorical:
    """Read class labels. The format has no IDs: labels follow the order of the matrix's samples."""
    with open_text(path, options.encoding) as stream:
        lines = [line.strip() for line in stream if line.strip()]
    sizes = lines[0].split() if lines else []
    if len(lines) < 3 or len(sizes) < 2 or not (sizes[0] + sizes[1]).isdecimal() or lines[1][0] != "#":
        raise ValueError(
            "A CLS file of classes has three lines: 'samples classes 1', '# name name ...' and a label for "
            "each sample. Numeric CLS files hold no classes; use a sample table for those."
        )
    names, labels = lines[1][1:].split(), " ".join(lines[2:]).split()
    if len(names) != int(sizes[1]) and "\t" in lines[1]:
        names = lines[1][1:].strip().split("\t")
    _check_count(len(labels), int(sizes[0]), "labels")
    _check_count(len(set(names)), int(sizes[1]), "class names")
    seen = list(dict.fromkeys(labels))
    codes = [str(code) for code in range(len(names))]
    if set(seen) <= set(names):
        return pd.Categorical(labels, categories=names)
    if not set(seen) <= set(codes):
        _check_count(len(seen), len(names), "classes")
        codes = seen
    if seen != sorted(seen, key=lambda code: (len(code), code)) and all(map(str.isdecimal, seen)):
        pairs = listed(f"{code} = {name}" for code, name in zip(codes, names, strict=True))
        warnings.warn(
            f"The labels of {path.name} are read as {pairs}. GenePattern and GSEA disagree on files whose "
            "codes do not first appear in rising order; write class names in place of the codes to be sure.",
            stacklevel=2,
        )
    return pd.Categorical(labels, categories=codes).rename_categories(names)
