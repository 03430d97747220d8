"""Seurat objects, versions 3 to 5."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from ..._checks import check_choice, listed
from .._files import Options
from .._matrix import Matrix
from .frames import dimnames, is_matrix, read_frame, read_matrix, read_vector, row_names
from .value import RValue


class Piece(NamedTuple):
    """A matrix with the IDs of its rows and columns. Version 5 may split a layer into one for each sample."""

    values: RValue
    genes: list[str]
    cells: list[str]


def read_seurat(value: RValue, options: Options) -> Matrix:
    """Read one assay: its normalised values as `X` if it has them, and its counts as a layer."""
    assays = dict(value.attribute("assays").items())
    name = options.assay or _default_assay(assays, "".join(value.attribute("active.assay").names()))
    check_choice(name, assays, "assay")
    assay = assays[name]
    whole = assay.attribute("data")
    genes = dimnames(assay.attribute("features") or whole, 0)
    cells = dimnames(assay.attribute("cells"), 0) or dimnames(whole, 1)
    joined = {layer: _joined(_pieces(assay, layer), genes, cells, options) for layer in ("data", "counts")}
    layers = {layer: values for layer, values in joined.items() if values is not None}
    if not layers:
        raise ValueError(
            f"The assay {name!r} has no counts or data for all its cells that are stored in the file. Choose one of "
            f"{listed(assays)} with assay=, or load its layers into memory in R, as dgCMatrix."
        )

    described = value.attribute("meta.data")
    samples = read_frame(described, row_names(described))
    identities = value.attribute("active.ident")
    if "ident" not in samples and identities.attribute("names"):
        samples["ident"] = pd.Series(read_vector(identities), identities.attribute("names").names())
    features = read_frame(assay.attribute("meta.features") or assay.attribute("meta.data"), genes)
    values = next(iter(layers.values())).copy()
    matrix = Matrix(values, features, samples.reindex(cells), genes_in_rows=True, layers=layers)
    for reduction_name, reduction in value.attribute("reductions").items():
        embedding = reduction.attribute("cell.embeddings")
        rows = pd.Index(dimnames(embedding, 0)).get_indexer(pd.Index(cells))
        if is_matrix(embedding) and (rows >= 0).all():
            matrix.embeddings[f"X_{reduction_name}"] = read_matrix(embedding, options)[rows]
    return matrix


def _default_assay(assays: dict[str, RValue], active: str) -> str:
    """Pass over an active assay without counts: integrated values are for clustering, not for comparing genes."""
    in_order = sorted(assays, key=lambda name: name != active)
    return next((name for name in in_order if _pieces(assays[name], "counts")), active)


def _pieces(assay: RValue, layer: str) -> list[Piece]:
    if not assay.attribute("layers"):
        values = assay.attribute(layer)
        return [Piece(values, dimnames(values, 0), dimnames(values, 1))] if dimnames(values, 0) else []
    layers = dict(assay.attribute("layers").items())
    names = [layer] if layer in layers else [name for name in layers if name.startswith(f"{layer}.")]
    genes, cells = assay.attribute("features"), assay.attribute("cells")
    return [Piece(layers[name], _members(genes, name), _members(cells, name)) for name in names]


def _members(membership: RValue, layer: str) -> list[str]:
    """Read a layer's IDs from a logical matrix of IDs × layers."""
    ids, layers = dimnames(membership, 0), dimnames(membership, 1)
    belongs = membership.numbers().reshape(len(layers), len(ids))[layers.index(layer)]
    return [name for name, is_member in zip(ids, belongs, strict=True) if is_member]


def _joined(pieces: list[Piece], genes: list[str], cells: list[str], options: Options) -> Any:
    """Put the pieces side by side, with zeros for genes that one lacks; `None` unless they have each cell once."""
    stacked = [cell for piece in pieces for cell in piece.cells]
    if not pieces or sorted(stacked) != sorted(cells) or not all(is_matrix(piece.values) for piece in pieces):
        return None
    if len(pieces) == 1 and (pieces[0].genes, stacked) == (genes, cells):
        return read_matrix(pieces[0].values, options)
    blocks = []
    for piece in pieces:
        block = sparse.csc_matrix(read_matrix(piece.values, options))
        rows = pd.Index(genes).get_indexer(pd.Index(piece.genes))
        if (rows < 0).any():
            return None
        indices = rows.astype(np.int32)[block.indices]
        blocks.append(sparse.csc_matrix((block.data, indices, block.indptr), (len(genes), len(piece.cells))))
    return sparse.hstack(blocks, "csc")[:, pd.Index(stacked).get_indexer(pd.Index(cells))]
