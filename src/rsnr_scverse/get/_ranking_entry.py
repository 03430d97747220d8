"""A stored ranking, set against what the AnnData holds now."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from anndata import AnnData

from .._inputs.arguments import check_choice, listed
from .._warn import warn
from ._stored import stored_entry, symbols_of

_SIGNED = ["signed_scores", "logfoldchanges"]


class RankingEntry:
    """Follows renamed classes, leaves out genes that are gone, and warns where the result is out of date."""

    def __init__(self, adata: AnnData, key: str) -> None:
        self._adata, self._key = adata, key
        self.entry = stored_entry(adata, key, "rank_genes_robust")
        self.params = self.entry["params"]
        self.methods = [str(method) for method in self.params["methods"]]
        self.genes = self.entry["table"]["names"].cat.categories.astype(str)
        self.gene_present = self._find_genes()
        self.names = self._follow_labels()
        contrasts = self.entry["contrasts"].drop_duplicates("group")
        against_rest = len(self.names) > 2 and self.params["reference"] == "rest"
        self._contrasts = [
            (self.names[group], "rest" if against_rest else self.names[reference])
            for group, reference in zip(contrasts["group"], contrasts["reference"], strict=True)
        ]

    def _find_genes(self) -> np.ndarray:
        adata = self._adata
        now = adata.raw.var_names if self.params["use_raw"] and adata.raw is not None else adata.var_names
        present = pd.Index(np.asarray(now), dtype=object).unique().get_indexer(np.asarray(self.genes)) >= 0
        if not present.any():
            raise ValueError(
                f"None of the genes ranked in adata.uns[{self._key!r}] ({listed(self.genes, 3)}) is in var_names. "
                "If they were renamed, run tl.rank_genes_robust again; gene_symbols= shows other names."
            )
        if not present.all():
            warn(
                f"{(~present).sum():,} of the {len(present):,} genes in adata.uns[{self._key!r}] are no longer "
                "in adata, and not shown. Ranks and adjusted p-values still count them; rank again to renew these."
            )
        return present

    def _follow_labels(self) -> dict[str, str]:
        """Map each stored class to its present name."""
        stored, obs, groupby = self.entry["samples"]["label"], self._adata.obs, self.params["groupby"]
        same = {name: name for name in stored.cat.categories}
        if groupby not in obs:
            return same
        now, rows = obs[groupby], self.entry["samples"]["row"].to_numpy()
        if rows[-1] < len(now) and np.array_equal(now.index[rows], stored.index):
            now = now.iloc[rows]
        else:
            now = now[~now.index.duplicated(keep=False)].reindex(stored.index)
        added = self.params["paired_by"] is None and obs[groupby].isin(now.dropna().unique()).sum() > len(stored)
        pairs = pd.DataFrame({"then": stored.array, "now": now.array}).dropna().drop_duplicates().astype(str)
        renamed = same | dict(zip(pairs["then"], pairs["now"], strict=True))
        consistent = pairs["then"].is_unique and len(set(renamed.values())) == len(same)
        if not consistent or added or now.isna().any():
            change = "were removed, added or renamed" if consistent else f"changed their class in obs[{groupby!r}]"
            warn(
                f"Samples {change} since adata.uns[{self._key!r}] was computed. It still describes the original "
                f"{len(stored):,} samples; run tl.rank_genes_robust again to renew it."
            )
        return renamed if consistent else same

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
                signed = _SIGNED if method == "pos" else [*_SIGNED, "scores"]
                table[signed] = 0.0 - table[signed]
                table["expected"] = -table["expected"].to_numpy()[::-1]
            tables.append(table)
        return tables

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
