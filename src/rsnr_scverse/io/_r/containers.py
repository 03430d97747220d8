"""Objects that hold a matrix with its annotations, recognised by their slots so that their subclasses are read too."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd

from ..._checks import check_choice, listed
from ..._results.recorded_scale import Scale
from .._files import Options
from .._matrix import Matrix, unique_names
from .frames import (
    count_rows,
    dimnames,
    is_assay,
    is_frame,
    is_matrix,
    numbered,
    read_assay,
    read_frame,
    read_matrix,
    read_vector,
    row_names,
)
from .seurat import read_seurat
from .value import NULL, RValue

Reader = Callable[[RValue, Options], Matrix]

# The component that holds the values, the one that describes the samples, and the scale
LIMMA_LISTS: dict[str, tuple[str, str, Scale | None]] = {
    "EList": ("E", "targets", "log2"),
    "EListRaw": ("E", "targets", "linear"),
    "MAList": ("M", "targets", "log2"),
    "DGEList": ("counts", "samples", None),
}
EMBEDDING_NAMES = {"PCA": "X_pca", "TSNE": "X_tsne", "UMAP": "X_umap"}


def container_reader(value: RValue) -> Reader | None:
    """Return the reader of an object that holds a matrix with its annotations, or `None` for other objects."""
    if value.attribute("meta.data") and value.attribute("active.assay"):
        return read_seurat
    if value.attribute("phenoData") and (value.attribute("assayData") or value.attribute("exprs")):
        return _expression_set
    if value.attribute("colData") and value.attribute("assays"):
        return _summarized_experiment
    if not LIMMA_LISTS.keys().isdisjoint(value.classes):
        return _limma_list
    if value.kind == "VEC" and value.member("assays") and value.member("colData"):
        return _exported_list
    if value.kind == "VEC" and is_matrix(value.member("counts")):
        return (
            None
            if any(member.kind == "S4" and container_reader(member) for _, member in value.items())
            else _counts_list
        )
    return None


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
    if not is_assay(stored[main]):
        raise ValueError(
            f"The assay {main!r} is a {stored[main].description}, not a numeric matrix stored in the file. "
            f"Choose one of {listed(stored)} with assay=, or convert it in R with as.matrix()."
        )
    values = read_assay(stored[main], options)
    frames = []
    for axis, (frame, ids) in enumerate((genes, samples)):
        ids = ids or dimnames(stored[main], axis) or row_names(frame) or numbered(values.shape[axis])
        if len(ids) != values.shape[axis]:
            raise ValueError(f"The object has {len(ids)} IDs for a matrix of shape {values.shape}. Repair it in R.")
        frames.append(read_frame(frame, ids))
    layers = {
        name: values.copy() if name == main else read_assay(value, options)
        for name, value in stored.items()
        if is_assay(value) and (name != main or (main_is_layer and name != "X"))
    }
    layers = {name: layer for name, layer in layers.items() if layer.shape == values.shape}
    return Matrix(values, frames[0], frames[1], genes_in_rows=True, layers=layers)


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


def _counts_list(value: RValue, options: Options) -> Matrix:
    """Read a plain list around a matrix of counts, as tximport and featureCounts return."""
    counts = value.member("counts")
    names = [dimnames(counts, axis) for axis in (0, 1)]
    alike = [
        (name, member)
        for name, member in value.items()
        if name != "counts" and is_matrix(member) and [dimnames(member, axis) for axis in (0, 1)] == names
    ]
    # Nothing keeps a list's members in step, so a data frame must show the IDs to be an annotation.
    frames = [member for _, member in value.items() if is_frame(member) and count_rows(member)]
    genes, samples = (
        next((frame for frame in frames if ids and ids in (row_names(frame), _first_column(frame))), NULL)
        for ids in names
    )
    matrix = _assemble([("counts", counts), *alike], options, (genes, []), (samples, []), main_is_layer=bool(alike))
    return replace(matrix, genes_in_rows=False)


def _first_column(frame: RValue) -> list[str]:
    return next((column.names() for _, column in frame.items()), [])
