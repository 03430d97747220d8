"""Expression values for plots, from the matrix and classes that a ranking used."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from anndata import AnnData

from .._blocks import open_genes
from .._checks import listed, read_column
from .._genes.naming import gene_ids
from .._inputs.expression import choose_matrix
from .._inputs.labels import read_classes, read_term_as_classes
from .._results.ranking import RANKING, StoredRanking
from ._groups import is_labelled, sample_colors
from ._style import label


class ShownValues:
    """The labelled samples of `adata`. Arguments that are `None` follow the ranking under `key`.

    `within` keeps the samples of one cell type, of a ranking by type.
    """

    def __init__(
        self,
        adata: AnnData,
        key: str,
        groupby: str | None,
        layer: str | None,
        use_raw: bool | None,
        within: str | None = None,
    ) -> None:
        self.as_ranked = groupby is None and layer is None and use_raw is None
        """Whether the classes and the matrix are left to the ranking."""
        needs_ranking = groupby is None or key in adata.uns
        params = RANKING.read(adata, key)["params"] if needs_ranking else {}
        if layer is None and use_raw is None:
            layer, use_raw = params.get("layer"), params.get("use_raw")
        if groupby is not None:
            params = {**params, "groupby": groupby, "labelled": True}
        groupby, self.params = params["groupby"], params
        self.adata = adata
        self.matrix, var = choose_matrix(adata, layer, bool(use_raw))
        self.var_names = var.index
        if not self.var_names.is_unique:
            raise ValueError("var_names are not unique. Call adata.var_names_make_unique() first.")
        self.labelled = is_labelled(params)
        columns = [groupby] if self.labelled else list(params["tested_columns"])
        self.labels = read_classes(adata, groupby) if self.labelled else read_term_as_classes(adata, columns)
        if within is not None:
            stored = StoredRanking(adata, key, within)
            stored.need_one_type()
            of_type = (read_column(adata.obs, params["within"], "obs").astype(str) == stored.type).to_numpy()
            own = self.labels.keep_rows(self.labels.rows[of_type[self.labels.rows]])
            self.labels = own.keep(np.unique(own.codes).tolist())
        self.grouped_by = "" if self.labelled else label(", ".join(columns))
        """What the groups' names are values of, unless they speak for themselves."""
        if not self.labels.names:
            raise ValueError(f"No sample has a label in adata.obs[{groupby!r}]. Choose another groupby.")
        colors = sample_colors(adata, params, self.labels.names)
        self.colors = [colors[name] for name in self.labels.names]

    def find(self, genes: Iterable[str], gene_symbols: str | None) -> list[str]:
        """Return the `var_names` that names or symbols stand for; a symbol gives all its probes."""
        genes = [str(gene) for gene in genes]
        symbols = gene_ids(self.adata, self.var_names, gene_symbols)
        probes = symbols[symbols.isin(genes)].pipe(lambda found: found.index.groupby(found.to_numpy()))
        if absent := [gene for gene in genes if gene not in self.var_names and gene not in probes]:
            raise KeyError(
                f"adata has no gene {listed(absent, 5)}. Give var_names, such as "
                f"{listed(self.var_names[:2])}, or entries of the column passed as gene_symbols."
            )
        return list(dict.fromkeys(name for gene in genes for name in probes.get(gene, [gene])))

    def read(self, names: list[str]) -> np.ndarray:
        """Return samples × genes, with infinite values as missing."""
        positions = self.var_names.get_indexer(pd.Index(names))
        distinct, order = np.unique(positions, return_inverse=True)
        values = open_genes(self.matrix, self.labels.rows, distinct).columns(order)
        return np.where(np.isfinite(values), values, np.nan)
