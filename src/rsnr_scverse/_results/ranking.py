"""The entry of `tl.rank_genes_robust`, set against what the AnnData holds now. `ranking_layout` builds it."""

from collections.abc import Sequence

import pandas as pd
from anndata import AnnData

from .._checks import check_choice, listed
from .._genes.naming import symbols_of
from .._methods import METHODS
from .entries import Kind
from .staleness import Changes

RANKING = Kind("rank_genes_robust", "rank_genes_robust")
_SIGNED = ["signed_scores", "logfoldchanges"]


class StoredRanking:
    """Follows renamed classes, leaves out genes that are gone, and warns where the result is out of date."""

    def __init__(self, adata: AnnData, key: str) -> None:
        self._adata = adata
        self.entry = RANKING.read(adata, key)
        self.params = self.entry["params"]
        self.methods = [str(method) for method in self.params["methods"]]
        self.genes = self.entry["table"]["names"].cat.categories.astype(str)
        changes = Changes(adata)
        self.gene_present = changes.find_genes(self.genes, use_raw=self.params["use_raw"])
        if not self.gene_present.any():
            raise ValueError(
                f"None of the genes ranked in adata.uns[{key!r}] ({listed(self.genes, 3)}) is in var_names. "
                "If they were renamed, run tl.rank_genes_robust again; gene_symbols= shows other names."
            )
        self.names = changes.follow_labels(
            self.params["groupby"], self.entry["samples"]["label"], all_were_used=self.params["paired_by"] is None
        )
        changes.report(key, RANKING.tool)
        contrasts = self.entry["contrasts"].drop_duplicates("group")
        against_rest = len(self.names) > 2 and self.params["reference"] == "rest"
        self._contrasts = [
            (self.names[group], "rest" if against_rest else self.names[reference])
            for group, reference in zip(contrasts["group"], contrasts["reference"], strict=True)
        ]

    def choose_methods(self, method: str | Sequence[str] | None) -> list[str]:
        """Return the methods asked for, by default the lead."""
        methods = self.methods[:1] if method is None else [method] if isinstance(method, str) else list(method)
        for name in methods or [""]:
            check_choice(name, self.methods, "method")
        return methods

    def tables(self, method: str, group: object) -> list[pd.DataFrame]:
        """Return one method's rows in gene order, for one group or each. Two classes can be read either way."""
        views = {own: (index, other, False) for index, (own, other) in enumerate(self._contrasts)}
        wanted = list(views)
        if len(self._contrasts) == 1 and (len(self.names) == 2 or self.params["reference"] != "rest"):
            views.setdefault(self._contrasts[0][1], (0, self._contrasts[0][0], True))
        if group is not None:
            wanted = [str(name) for name in group] if isinstance(group, list | tuple) else [str(group)]
        tables = []
        for name in wanted:
            check_choice(name, views, "group")
            index, reference, mirrored = views[name]
            first = (index * len(self.methods) + self.methods.index(method)) * len(self.genes)
            table = self.entry["table"].iloc[first : first + len(self.genes)].reset_index(drop=True)
            table = table.assign(names=self.genes, group=name, method=method)
            table.insert(2, "reference", reference)
            if mirrored:
                signed = [*_SIGNED, "scores"] if METHODS[method].unsigned is None else _SIGNED
                table[signed] = 0.0 - table[signed]
                table["expected"] = -table["expected"].to_numpy()[::-1]
            tables.append(table)
        return tables

    def by_rank(self, method: str | None, group: object) -> pd.DataFrame:
        """Return the present genes of each group, in the order in which one method selects them."""
        if method is not None and not isinstance(method, str):
            raise TypeError(f"method must be the name of one method, not {method!r}.")
        tables = self.tables(self.choose_methods(method)[0], group)
        return pd.concat([table[self.gene_present].sort_values("rank") for table in tables], ignore_index=True)

    def by_strength(self, method: str | None, group: object) -> pd.DataFrame:
        """Order each group by score alone: the greedy subset often holds genes with no effect."""
        table = self.by_rank(method, group)
        keys = pd.DataFrame({"group": pd.factorize(table["group"])[0], "weakness": -table["signed_scores"].abs()})
        return table.loc[keys.sort_values(["group", "weakness"]).index]

    def with_symbols(self, table: pd.DataFrame, gene_symbols: str | None) -> pd.DataFrame:
        """Add a column of `var` after `names`."""
        if gene_symbols is not None:
            symbols = symbols_of(self._adata, table["names"], gene_symbols).to_numpy()
            if gene_symbols in table:
                raise ValueError(
                    f"gene_symbols={gene_symbols!r} is also a column of the result. Rename it in adata.var."
                )
            table.insert(table.columns.get_loc("names") + 1, gene_symbols, symbols)
        return table
