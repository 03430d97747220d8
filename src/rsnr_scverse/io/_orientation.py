"""Whether a table that does not say so has its genes in the rows or in the columns."""

import pandas as pd

from .._checks import listed
from .._genes.identifiers import id_type_of
from .._warn import warn
from ._joins.samples import share_found
from ._joins.table import AnnotationTable
from ._matrix import Matrix

# Symbols, numbers and accessions are left out, because samples have such names too.
GENE_ID_TYPES = {"ensembl", "refseq", "probe", "locus"}
EXAMPLES = 100
# A table with this many columns, and ten for each row, is rarely a panel of few genes in many samples.
MANY_COLUMNS = 1_000


def samples_are_rows(matrix: Matrix, samples: AnnotationTable | pd.Categorical | None) -> bool:
    """Let the sample table decide, or else the form of the IDs."""
    if matrix.genes_in_rows:
        return False
    rows, columns = matrix.rows.index, matrix.columns.index
    if isinstance(samples, AnnotationTable):
        # By shares, so that a few wrong IDs are reported for the axis that was meant.
        return share_found(samples, rows) > share_found(samples, columns)
    if samples is not None:
        return len(samples) == len(rows) != len(columns)
    if _are_gene_ids(rows):
        return False
    if _are_gene_ids(columns):
        return True
    if len(columns) >= max(MANY_COLUMNS, 10 * len(rows)):
        warn(
            f"The {len(columns):,} columns ({listed(columns, 3)}) were read as samples, and the {len(rows):,} rows as "
            "genes. If the columns are the genes, pass genes='columns'; if not, genes='rows' ends this warning."
        )
    return False


def _are_gene_ids(ids: pd.Index) -> bool:
    examples = ids[:: 1 + len(ids) // EXAMPLES]
    return 2 * sum(id_type_of(name) in GENE_ID_TYPES for name in examples) > len(examples)
