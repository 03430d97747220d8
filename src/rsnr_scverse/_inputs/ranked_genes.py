"""A ranking, this package's or scanpy's, as enrichment reads it: only the genes that could be tested."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from anndata import AnnData

from .._blocks import open_genes
from .._results.ranking import StoredRanking, contrast_name
from .._results.scanpy_ranking import ScanpyRanking, is_scanpys
from .expression import choose_matrix
from .survey import find_varying


@dataclass(frozen=True)
class GeneList:
    """One contrast's genes by falling absolute score, and the genes that they were chosen from."""

    table: pd.DataFrame
    tested: pd.Index
    """It has more genes than the table where scanpy has filtered or cut the ranking."""
    group: str
    reference: str
    within: str | None = None

    @property
    def name(self) -> str:
        """The group, after its cell type if there is one."""
        return contrast_name(self.within, self.group)


@dataclass(frozen=True)
class RankedGenes:
    """The lists of one method."""

    lists: list[GeneList]
    method: str
    groupby: str | None
    """The column of `obs` whose classes the groups are, if they are classes."""
    directed: bool = True

    @property
    def all_tested(self) -> pd.Index:
        """The genes that were tested in any list."""
        return pd.Index(pd.unique(np.concatenate([np.asarray(each.tested, object) for each in self.lists])))


def read_ranked_genes(adata: AnnData, key: str, method: str | None, group: str | None, within: object) -> RankedGenes:
    """Read one method's ranking, for one group and cell type or for each."""
    if is_scanpys(adata.uns.get(key)):
        if within is not None:
            raise ValueError(f"adata.uns[{key!r}] is scanpy's ranking, which is not by cell type. Leave out within.")
        return _from_scanpy(adata, ScanpyRanking(adata, key), method, group)
    if key not in adata.uns and is_scanpys(adata.uns.get("rank_genes_groups")):
        raise KeyError(
            f"adata.uns has no {key!r}. Run rs.tl.rank_genes_robust first, or pass key='rank_genes_groups' to take "
            "scanpy's ranking."
        )
    stored, lists = StoredRanking(adata, key, within), []
    method = stored.choose_method(method)
    for part, groups in stored.parts(group):
        for table in part.tables(method, groups):
            tested = part.gene_present & table["rank"].notna() & table["signed_scores"].notna()
            own = _by_strength(table[tested & part.shown(table)].sort_values("rank"))
            lists.append(
                GeneList(own, part.genes[tested], table["group"].iloc[0], table["reference"].iloc[0], part.type)
            )
    return _collect(lists, method, stored.params["groupby"] if stored.has_classes else None, stored.directed)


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
    lists = [
        GeneList(_by_strength(rows), tested, str(name), str(params["reference"]))
        for name, rows in table[table["names"].isin(tested)].groupby("group", sort=False)
    ]
    return _collect(lists, str(params["method"]), params["groupby"], True)


def _collect(lists: list[GeneList], method: str, groupby: str | None, directed: bool) -> RankedGenes:
    if all(each.table.empty for each in lists):
        raise ValueError("The ranking lists no gene that could be tested. Rank data whose genes vary, or filter less.")
    return RankedGenes(lists, method, groupby, directed)


def _by_strength(table: pd.DataFrame) -> pd.DataFrame:
    """Order by score alone: the greedy subset often holds genes with no effect."""
    return table.sort_values("signed_scores", key=lambda scores: -scores.abs(), kind="stable")
