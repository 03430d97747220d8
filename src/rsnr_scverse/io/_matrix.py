"""What every reader returns, and its way into an AnnData."""

import re
import warnings
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any

import pandas as pd
from anndata import AnnData
from scipy import sparse

from .._checks import listed
from .._results.recorded_scale import Scale, record_scale

# Columns that describe a row even when they hold numbers. Compared in lower case, without punctuation.
ANNOTATION_NAME = re.compile(
    r"(gene|transcript|tx|exon|effective|eff|cds)?(length|len|width|start|end|stop)(position|pos|bp)?"
    r"|chr|chrom|chromosome(name)?|seqnames?|strand|(gene)?(description|symbol|name|biotype|type)s?"
    r"|(ncbi|entrez)?(gene|probe|probeset|transcript|protein|tax|hgnc|sample|patient)?ids?|entrez(gene)?"
    r"|gene|probe|sample|gccontent|percentagegenegccontent|gweight|label|class|group|condition|target|outcome|batch|age|sex"
)


@dataclass
class Matrix:
    """Values with their row and column annotations, as laid out in the file. IDs may still repeat."""

    values: Any
    rows: pd.DataFrame
    columns: pd.DataFrame
    genes_in_rows: bool = False
    """Whether the format settles that the rows are genes."""
    scale: Scale | None = None
    layers: dict[str, Any] = field(default_factory=dict)
    embeddings: dict[str, Any] = field(default_factory=dict)
    source: dict[str, str] = field(default_factory=dict)

    def transposed(self) -> "Matrix":
        """Swap the rows and columns of a plain table."""
        return replace(self, values=self.values.T, rows=self.columns, columns=self.rows)

    def to_anndata(self) -> AnnData:
        """Make the columns samples and the rows genes."""
        if 0 in self.values.shape:
            raise ValueError(f"Its matrix is empty: it has the shape {self.values.shape}.")
        if self.columns.index.has_duplicates:
            repeated = self.columns.index[self.columns.index.duplicated()].unique()
            warnings.warn(
                f"Repeated sample IDs were numbered, and kept in obs['original_id']: {listed(repeated, 5)}.",
                stacklevel=3,
            )
        adata = AnnData(
            _by_sample(self.values),
            _with_unique_ids(self.columns),
            _with_unique_ids(self.rows),
            layers={storable(name): _by_sample(layer) for name, layer in self.layers.items()},
            obsm={storable(name): embedding for name, embedding in self.embeddings.items()},
            uns={"source": self.source} if self.source else None,
        )
        if self.scale is not None:
            record_scale(adata, self.scale)
        return adata


def _by_sample(values: Any) -> Any:
    return sparse.csr_matrix(values.T) if sparse.issparse(values) else values.T


def is_annotation_name(name: str) -> bool:
    """Whether a column's name shows that it is not a measurement."""
    return ANNOTATION_NAME.fullmatch(re.sub(r"[\W_]", "", name).lower()) is not None


def storable(name: str) -> str:
    """Avoid what h5ad and zarr cannot have in a key."""
    return "index" if name == "_index" else name.replace("/", "_")


def frame_of(columns: Iterable[tuple[str, Any]], ids: Iterable[str]) -> pd.DataFrame:
    """Make a data frame that can be saved, with a distinct name for each column."""
    pairs = list(columns)
    names = unique_names([storable(name) for name, _ in pairs])
    index = pd.Index(list(ids), dtype=str)
    return pd.DataFrame({name: column for name, (_, column) in zip(names, pairs, strict=True)}, index=index)


def unique_names(names: Iterable[str]) -> list[str]:
    """Add numbers to repeated names as anndata does (A, A-1, A-2), avoiding the names that exist."""
    originals = [name or "unnamed" for name in names]
    taken = set(originals)
    last_number: dict[str, int] = {}
    unique = []
    for name in originals:
        new = name
        if name in last_number:
            while new in taken:
                last_number[name] += 1
                new = f"{name}-{last_number[name]}"
            taken.add(new)
        last_number.setdefault(name, 0)
        unique.append(new)
    return unique


def _with_unique_ids(frame: pd.DataFrame) -> pd.DataFrame:
    if frame.index.is_unique and "" not in frame.index:
        return frame
    columns = [(str(name), column.array) for name, column in frame.items()]
    return frame_of([*columns, ("original_id", frame.index.to_numpy())], unique_names(frame.index))
