"""Bioconductor's containers, recognised by their slots so that their subclasses are read too."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from ..._inputs.arguments import check_choice, listed
from ..._inputs.recorded_scale import Scale
from .._files import Options
from .._matrix import Matrix, frame_of, is_annotation_name, unique_names
from .._tables.cells import cell_text
from .._tables.grid import ID_NAME
from .frames import (
    dimnames,
    frame_columns,
    is_frame,
    is_matrix,
    read_frame,
    read_matrix,
    read_vector,
    row_names,
)
from .value import RValue

Reader = Callable[[RValue, Options], Matrix]

# The component that holds the values, the one that describes the samples, and the scale
LIMMA_LISTS: dict[str, tuple[str, str, Scale | None]] = {
    "EList": ("E", "targets", "log2"),
    "EListRaw": ("E", "targets", "linear"),
    "MAList": ("M", "targets", "log2"),
    "DGEList": ("counts", "samples", None),
}
EMBEDDING_NAMES = {"PCA": "X_pca", "TSNE": "X_tsne", "UMAP": "X_umap"}


def read_r_matrix(root: RValue, options: Options) -> Matrix:
    """Read the expression data in an R file."""
    try:
        value = choose_object(root, options.object_name, _is_container, is_matrix, is_frame)
        reader = _container_reader(value) or (_plain_matrix if is_matrix(value) else _plain_frame)
        return reader(value, options)
    except (AttributeError, IndexError, TypeError) as error:
        raise ValueError(
            "The R object is not laid out as its class prescribes. Check it in R with validObject(), or save "
            "its matrix and sample table on their own."
        ) from error


def read_r_samples(root: RValue) -> pd.DataFrame:
    """Read the one data frame in an R file as a sample table."""
    frame = choose_object(root, None, is_frame)
    ids = row_names(frame)
    table = read_frame(frame, ids or _numbered(_count_rows(frame)))
    return table if ids else table.reset_index(drop=True)


def choose_object(root: RValue, name: str | None, *kinds: Callable[[RValue], bool]) -> RValue:
    """Pick the named object, or the only one of the first kind that occurs, from a workspace or a list."""
    if name is None and any(is_kind(root) for is_kind in kinds):
        return root
    members = root.items() if root.kind in ("LIST", "VEC") else []
    objects = dict(zip(unique_names(key or str(n) for n, (key, _) in enumerate(members, 1)), members, strict=True))
    if name is not None:
        check_choice(name, objects, "R object")
        return choose_object(objects[name][1], None, *kinds)
    for is_kind in kinds:
        found = [key for key, (_, value) in objects.items() if is_kind(value)]
        if len(found) > 1:
            raise ValueError(f"It holds several data sets: {listed(found)}. Choose one with object_name=.")
        if found:
            return objects[found[0]][1]
    if len(members) == 1:  # such as a workspace with the list that getGEO() returns
        return choose_object(members[0][1], None, *kinds)
    held = [f"{key} ({_describe(value)})" for key, (_, value) in objects.items()] or [_describe(root)]
    raise ValueError(
        f"It holds {listed(held, 10)}, but no ExpressionSet, SummarizedExperiment, SingleCellExperiment, "
        "EList, DGEList, numeric matrix or data frame. Convert the data in R (for Seurat, with "
        "as.SingleCellExperiment) and save it with saveRDS."
    )


def _describe(value: RValue) -> str:
    plain = {"STR": "character", "REAL": "numeric", "INT": "integer", "VEC": "list", "CLO": "function"}
    return (value.classes or [plain.get(value.kind, "R object")])[0]


def _is_container(value: RValue) -> bool:
    return _container_reader(value) is not None


def _container_reader(value: RValue) -> Reader | None:
    if value.attribute("phenoData") and (value.attribute("assayData") or value.attribute("exprs")):
        return _expression_set
    if value.attribute("colData") and value.attribute("assays"):
        return _summarized_experiment
    if not LIMMA_LISTS.keys().isdisjoint(value.classes):
        return _limma_list
    if value.kind == "VEC" and value.member("assays") and value.member("colData"):
        return _exported_list
    return None


def _numbered(count: int) -> list[str]:
    return [str(number) for number in range(1, count + 1)]


def _assemble(
    assays: list[tuple[str, RValue]],
    options: Options,
    genes: tuple[RValue, list[str]],
    samples: tuple[RValue, list[str]],
    *,
    main_is_layer: bool = False,
) -> Matrix:
    """Combine assays, the main one first, with each axis's data frame and IDs (by default the matrix's)."""
    names = unique_names(name or f"assay{number}" for number, (name, _) in enumerate(assays, 1))
    stored = {name: _unwrapped(value) for name, (_, value) in zip(names, assays, strict=True)}
    if not stored:
        raise ValueError("The object has no assay.")
    main = options.assay or names[0]
    check_choice(main, stored, "assay")
    if not is_matrix(stored[main]):
        raise ValueError(
            f"The assay {main!r} is a {_describe(stored[main])}, not a numeric matrix stored in the file. "
            f"Choose one of {listed(stored)} with assay=, or convert it in R with as.matrix()."
        )
    values = read_matrix(stored[main], options)
    frames = []
    for axis, (frame, ids) in enumerate((genes, samples)):
        ids = ids or dimnames(stored[main], axis) or row_names(frame) or _numbered(values.shape[axis])
        if len(ids) != values.shape[axis]:
            raise ValueError(f"The object has {len(ids)} IDs for a matrix of shape {values.shape}. Repair it in R.")
        frames.append(read_frame(frame, ids))
    layers = {
        name: values.copy() if name == main else read_matrix(value, options)
        for name, value in stored.items()
        if is_matrix(value) and (name != main or (main_is_layer and name != "X"))
    }
    layers = {name: layer for name, layer in layers.items() if layer.shape == values.shape}
    scale: Scale | None = "log2" if main == "logcounts" else None
    return Matrix(values, frames[0], frames[1], genes_in_rows=True, scale=scale, layers=layers)


def _unwrapped(assay: RValue) -> RValue:
    """Take the seed of a DelayedMatrix that has no pending operation."""
    return assay.attribute("seed") if is_matrix(assay.attribute("seed")) else assay


def _expression_set(value: RValue, options: Options) -> Matrix:
    assays = value.attribute("assayData").items() or [("exprs", value.attribute("exprs"))]
    assays.sort(key=lambda assay: assay[0] != "exprs")
    samples = value.attribute("phenoData", "data") or value.attribute("phenoData", "pData")
    matrix = _assemble(assays, options, (value.attribute("featureData", "data"), []), (samples, []))
    if platform := "".join(value.attribute("annotation").names()):
        matrix.source["platform"] = platform
    return matrix


def _summarized_experiment(value: RValue, options: Options) -> Matrix:
    holder = value.attribute("assays")
    # Before Bioconductor 3.10 the assays were a field of a reference class.
    assays = holder.attribute("data") or holder.member(".->data") or holder.member("data") or holder
    ranges = value.attribute("rowRanges") or value.attribute("rowData")
    gene_ids = (
        value.attribute("NAMES") or ranges.attribute("ranges", "NAMES") or ranges.attribute("partitioning", "NAMES")
    )
    genes = (ranges or value).attribute("elementMetadata")
    samples = value.attribute("colData")
    matrix = _assemble(
        assays.items(), options, (genes, gene_ids.names()), (samples, row_names(samples)), main_is_layer=True
    )
    for name, column in _positions(ranges).items():
        if name not in matrix.rows:
            matrix.rows[name] = column.array
    embeddings = value.attribute("int_colData").member("reducedDims") or value.attribute("reducedDims")
    for name, embedding in embeddings.items():
        if is_matrix(embedding):
            matrix.embeddings[name] = read_matrix(embedding, options)
            if name in EMBEDDING_NAMES:  # where scanpy's plots look
                matrix.embeddings[EMBEDDING_NAMES[name]] = matrix.embeddings[name].copy()
    return matrix


def _positions(ranges: RValue) -> pd.DataFrame:
    """Return each gene's place; for a list of exons, their span on the first exon's chromosome."""
    parts = ranges.attribute("unlistData") or ranges
    start, width = (parts.attribute("ranges", slot).numbers() for slot in ("start", "width"))
    if not len(start):
        return pd.DataFrame()
    seqnames, strand = (read_vector(parts.attribute(slot)) for slot in ("seqnames", "strand"))
    places = pd.DataFrame({"seqnames": seqnames, "start": start, "end": start + width - 1, "strand": strand})
    if parts is ranges:
        return places
    ends = ranges.attribute("partitioning", "end").numbers()
    gene = np.searchsorted(ends, np.arange(len(places)), side="right")
    chromosome = places["seqnames"].cat.codes
    on_first = (chromosome == chromosome.groupby(gene).transform("first")).to_numpy()
    summaries = {"seqnames": "first", "start": "min", "end": "max", "strand": "first"}
    return places[on_first].groupby(gene[on_first]).agg(summaries).reindex(range(len(ends)))


def _limma_list(value: RValue, options: Options) -> Matrix:
    main, samples, scale = next(LIMMA_LISTS[name] for name in value.classes if name in LIMMA_LISTS)
    assays = [(name, part) for name, part in value.items() if is_matrix(part) and name not in (main, "design")]
    assays = [(main, value.member(main)), *assays, *value.member("other").items()]
    matrix = _assemble(assays, options, (value.member("genes"), []), (value.member(samples), []))
    matrix.scale = scale if options.assay in (None, main) else None
    return matrix


def _exported_list(value: RValue, options: Options) -> Matrix:
    """Read what `io.write_rds` writes."""
    genes, samples = value.member("rowData"), value.member("colData")
    return _assemble(value.member("assays").items(), options, (genes, []), (samples, []), main_is_layer=True)


def _plain_matrix(value: RValue, options: Options) -> Matrix:
    values = read_matrix(value, options)
    rows, columns = (frame_of([], dimnames(value, axis) or _numbered(values.shape[axis])) for axis in (0, 1))
    return Matrix(values, rows, columns)


def _count_rows(frame: RValue) -> int:
    if frame.attribute("nrows"):
        return int(frame.attribute("nrows").numbers()[0])
    count = len(row_names(frame)) or int(np.abs(frame.attribute("row.names").numbers()[1:]).sum())
    Options().check_size(100 * count)
    return count


def _plain_frame(value: RValue, options: Options) -> Matrix:
    n_rows = _count_rows(value)
    columns = list(frame_columns(value, n_rows))
    for name in options.annotation:
        check_choice(name, dict(columns), "annotation column")
    numeric: list[tuple[str, Any]] = []
    annotations: list[tuple[str, Any]] = []
    for position, (name, column) in enumerate(columns):
        describes = (
            name in options.annotation or is_annotation_name(name) or (position == 0 and ID_NAME.fullmatch(name))
        )
        all_missing = column.dtype.kind == "b" and pd.isna(column).all()  # R's NA alone is logical
        is_numeric = (column.dtype.kind in "iuf" or all_missing) and not describes
        (numeric if is_numeric else annotations).append((name, column))
    if not numeric:
        raise ValueError(f"The data frame has no numeric columns, only {listed(dict(columns), 8)}.")
    ids = row_names(value)
    # Integer row names are left over from subsetting, so a column of IDs takes precedence.
    if not ids or value.attribute("row.names").kind == "INT":
        for position, (name, column) in enumerate(annotations):
            is_text = column.dtype.kind not in "iufb"
            if ID_NAME.fullmatch(name) or (is_text and 2 * pd.Series(column).nunique() > n_rows):
                ids = ["" if pd.isna(cell) else cell_text(cell) for cell in column]
                del annotations[position]
                break
    values = np.stack([pd.Series(column).to_numpy(np.float64, na_value=np.nan) for _, column in numeric], axis=1)
    rows = frame_of(annotations, ids or _numbered(n_rows))
    return Matrix(values, rows, frame_of([], [name for name, _ in numeric]))
