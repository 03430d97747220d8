"""One call from any supported file to an AnnData."""

import codecs
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Literal, TypeAlias

import pandas as pd
from anndata import AnnData

from .._inputs.arguments import check_choice
from ._files import Options
from ._formats import detect_format, read_matrix_file, read_sample_file, reading
from ._joins.table import SampleTable, with_columns
from ._matrix import Matrix
from ._stores import read_h5ad, read_zarr

Samples: TypeAlias = SampleTable | pd.Categorical

# The formats to which an option applies
TABLES = ("text", "xlsx", "R")
APPLIES_TO = {
    "backed": ("h5ad", "zarr"),
    "annotation": TABLES,
    "sheet": ("xlsx",),
    "object_name": ("R",),
    "assay": ("R",),
}


def read(
    path: str | os.PathLike[str],
    *,
    obs: str | os.PathLike[str] | pd.DataFrame | None = None,
    genes: Literal["rows", "columns"] | None = None,
    annotation: str | Iterable[str] = (),
    missing: str | Iterable[str] = (),
    decimal: Literal[".", ","] | None = None,
    encoding: str = "utf-8",
    sheet: str | None = None,
    object_name: str | None = None,
    assay: str | None = None,
    backed: bool = False,
    max_gb: float = 4,
) -> AnnData:
    r"""Read expression data from R, GEO, GCT, a text table, a workbook, h5ad or zarr.

    The format is told from the content, and gzip, bzip2 and xz are unpacked. R is not needed, and nothing in
    an R file is executed.

    Parameters
    ----------
    path
        An ``.rds``, ``.rda`` or ``.RData`` file (ExpressionSet, SummarizedExperiment, SingleCellExperiment,
        EList, DGEList, matrix or data frame), a GEO series matrix, a GCT file, a CSV, TSV or xlsx table, an
        h5ad file or a zarr folder.
    obs
        A sample table (text, xlsx, R data frame, GEO series matrix or DataFrame), which is joined by
        sample ID and must have a row for every sample; or a CLS file, which becomes ``obs["label"]``.
    genes
        Where a plain table or matrix has its genes. By default the IDs in ``obs`` decide, or else ``"rows"``.
    annotation
        Columns of numbers that are not expression values. Columns of text, and those with usual names such
        as ``Length`` or ``entrez``, are recognised.
    missing
        Ways of writing a missing value besides the usual ones (empty, ``NA``, ``NaN``, ``null``, ...).
    decimal
        The decimal mark, where the numbers do not show it.
    encoding
        The encoding of text files.
    sheet
        The worksheet. By default the first that holds a table. If ``obs`` names the same workbook, the
        sample table is the first other one.
    object_name
        The object to read, if an R file holds several.
    assay
        The assay of an R object that becomes ``X``. By default the first.
    backed
        Leave ``X`` of an h5ad file or zarr folder on disk.
    max_gb
        Refuse a file that unpacks to, or claims to hold, more gigabytes than this.

    Returns
    -------
    Samples × genes, with annotations in ``obs`` and ``var``, assays in ``layers`` and reduced dimensions in
    ``obsm``. Repeated IDs are numbered (``A``, ``A-1``), with the originals in a column ``original_id``.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> import rsnr_scverse as rs
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "expression.csv")
    ...     _ = path.write_text("gene;007;008\nTP53;1,5;2,25\nMYC;NA;4\n")
    ...     rs.io.read(path).to_df()
         TP53  MYC
    007  1.50  NaN
    008  2.25  4.0
    """
    check_choice(genes, ("rows", "columns", None), "value of genes")
    check_choice(decimal, (".", ",", None), "decimal mark")
    try:
        codecs.lookup(encoding)
    except LookupError:
        raise ValueError(f"Unknown encoding {encoding!r}. Usual ones are 'utf-8', 'cp1252' and 'utf-16'.") from None
    options = Options(_texts(annotation), _texts(missing), decimal, encoding, sheet, object_name, assay, max_gb)
    samples: Samples | None = None
    if isinstance(obs, pd.DataFrame):
        samples = SampleTable.from_frame(obs)
    elif obs is not None:
        with reading(obs) as file:
            samples = read_sample_file(file, options, file.resolve() == Path(path).expanduser().resolve())

    with reading(path) as file:
        file_format = detect_format(file, options)
        given = vars(options) | {"backed": backed}
        for name, formats in APPLIES_TO.items():
            if given[name] and file_format not in formats:
                raise ValueError(f"{name}= applies to {' and '.join(formats)} files, but this is {file_format}.")
        if file_format in ("h5ad", "zarr"):
            adata = (read_h5ad if file_format == "h5ad" else read_zarr)(file, options, backed)
            adata.obs = _annotated(adata.obs, samples)
            return adata
        matrix = read_matrix_file(file, file_format, options)
        if genes == "columns" and matrix.genes_in_rows:
            raise ValueError("This format always has its genes in rows. Leave genes= out.")
        if genes == "columns" or (genes is None and _samples_are_rows(matrix, samples)):
            matrix = matrix.transposed()
        matrix.columns = _annotated(matrix.columns, samples)
        return matrix.to_anndata()


def _texts(values: str | Iterable[str]) -> tuple[str, ...]:
    return (values,) if isinstance(values, str) else tuple(map(str, values))


def _samples_are_rows(matrix: Matrix, samples: Samples | None) -> bool:
    if samples is None or matrix.genes_in_rows:
        return False
    if isinstance(samples, pd.Categorical):
        return len(samples) == len(matrix.rows) != len(matrix.columns)
    # By shares, so that a few wrong IDs are reported for the axis that was meant.
    return samples.share_found(matrix.rows.index) > samples.share_found(matrix.columns.index)


def _annotated(obs: pd.DataFrame, samples: Samples | None) -> pd.DataFrame:
    if samples is None:
        return obs
    if isinstance(samples, SampleTable):
        return samples.joined_to(obs)
    if len(samples) != len(obs):
        raise ValueError(
            f"It has {len(obs)} samples, but the CLS file has {len(samples)} labels. Pass its own CLS file."
        )
    return with_columns(obs, pd.DataFrame({"label": samples}, index=obs.index))
