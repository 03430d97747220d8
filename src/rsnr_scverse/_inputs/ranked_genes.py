"""A ranking, this package's or scanpy's, as enrichment reads it: only the genes that could be tested."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from anndata import AnnData

from .._blocks import open_genes
from .._results.ranking import StoredRanking
from .._results.scanpy_ranking import ScanpyRanking, is_scanpys
from .expression import choose_matrix
from .survey import find_varying


@dataclass(frozen=True)
class RankedGenes:
    """Each group's genes by falling absolute score, and the genes that they were chosen from."""

    table: pd.DataFrame
    tested: dict[str, pd.Index]
    """By group. It has more genes than the table where scanpy has filtered or cut the ranking."""
    groupby: str | None
    """The column of `obs` whose classes the groups are, if they are classes."""
    directed: bool = True

    @property
    def all_tested(self) -> pd.Index:
        """The genes that were tested in any group."""
        return pd.Index(pd.unique(np.concatenate([np.asarray(genes, object) for genes in self.tested.values()])))


def read_ranked_genes(adata: AnnData, key: str, method: str | None, group: str | None) -> RankedGenes:
    """Read one method's ranking, for one group or each."""
    if is_scanpys(adata.uns.get(key)):
        return _from_scanpy(adata, ScanpyRanking(adata, key), method, group)
    if key not in adata.uns and is_scanpys(adata.uns.get("rank_genes_groups")):
        raise KeyError(
            f"adata.uns has no {key!r}. Run rs.tl.rank_genes_robust first, or pass key='rank_genes_groups' to take "
            "scanpy's ranking."
        )
    stored = StoredRanking(adata, key)
    table = _by_strength(stored.by_rank(method, group).dropna(subset="signed_scores"))
    tested = {str(name): pd.Index(names) for name, names in table.groupby("group", sort=False, observed=True)["names"]}
    return RankedGenes(table, tested, stored.params["groupby"] if stored.has_classes else None, stored.directed)


def varying_genes(
    adata: AnnData, layer: str | None = None, use_raw: bool = False, rows: np.ndarray | None = None
) -> pd.Index:
    """Name the genes that a test could have selected: those that are neither constant nor all missing."""
    if not use_raw and (adata.X is None if layer is None else layer not in adata.layers):
        return adata.var_names
    matrix, var = choose_matrix(adata, layer, use_raw)
    return var.index[find_varying(open_genes(matrix, rows))]


def _from_scanpy(adata: AnnData, ranking: ScanpyRanking, method: str | None, group: str | None) -> RankedGenes:
    table, params = ranking.table(method, group), ranking.params
    rows = None
    if params["reference"] != "rest" and params["groupby"] in adata.obs:
        compared = adata.obs[params["groupby"]].astype(str).isin([*ranking.groups, str(params["reference"])])
        rows = np.flatnonzero(compared) if compared.any() else None
    # scanpy lists constant genes too, with p = 1.
    tested = varying_genes(adata, params.get("layer"), bool(params.get("use_raw")) and adata.raw is not None, rows)
    if (listed := ranking.all_tested()) is not None:
        tested = tested[tested.isin(listed)]
    table = _by_strength(table[table["names"].isin(tested)])
    return RankedGenes(table, dict.fromkeys(table["group"].unique(), tested), params["groupby"])


def _by_strength(table: pd.DataFrame) -> pd.DataFrame:
    """Order each group by score alone: the greedy subset often holds genes with no effect."""
    if table.empty:
        raise ValueError("The ranking has no gene that could be tested. Rank data whose genes vary.")
    return table.iloc[np.lexsort((-table["signed_scores"].abs(), pd.factorize(table["group"])[0]))]
