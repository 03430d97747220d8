"""How a ranking is laid out in `var` and `uns`."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from anndata import AnnData

from .._checks import listed
from .._methods._orders import stable_order
from .._ranking import ContrastRanking
from .entries import var_columns
from .ranking import RANKING

_VAR_FIELDS = ("score", "pval", "padj", "rank")


@dataclass(frozen=True)
class Ranked:
    """One contrast with its names."""

    group: str
    reference: str
    n_group: int
    n_reference: int
    ranking: ContrastRanking
    logfoldchanges: np.ndarray


def claim_ranking(adata: AnnData, key_added: str | None, methods: list[str], *, copy: bool) -> tuple[str, str]:
    """Return the key in `uns` and the columns' prefix. A method's whole set of columns is an earlier result."""
    key, prefix = RANKING.claim(adata, key_added, copy=copy), f"{key_added}_" if key_added else ""
    of_others = {column for other in adata.uns if other != key for column in var_columns(adata, other)}
    for method in methods:
        names = [f"{prefix}{method}_{field}" for field in _VAR_FIELDS]
        present = [name for name in [*names, f"{prefix}{method}_group"] if name in adata.var]
        foreign = [name for name in present if name not in var_columns(adata, key)]
        if foreign and (not set(names) <= set(present) or of_others & set(foreign)):
            raise ValueError(
                f"adata.var already has {listed(foreign)}, which this call would overwrite. "
                "Pass key_added= to prefix the new columns, or rename yours."
            )
    return key, prefix


def build_var_columns(ranked: list[Ranked], tested: pd.Index, var_names: pd.Index, prefix: str) -> pd.DataFrame:
    """Give each gene the contrast that ranks it best; genes that were not tested get missing values."""
    genes = np.arange(len(tested))
    columns: dict[str, Any] = {}
    for method in ranked[0].ranking.methods:
        results = [each.ranking.methods[method] for each in ranked]
        best = np.argmin([result.rank for result in results], axis=0)
        by_contrast = zip(
            *((r.shown_scores, r.pvals, r.pvals_adj, r.rank) for each, r in zip(ranked, results, strict=True)),
            strict=True,
        )
        for field, values in zip(_VAR_FIELDS, by_contrast, strict=True):
            columns[f"{prefix}{method}_{field}"] = np.array(values)[best, genes]
        if len(ranked) > 1:
            columns[f"{prefix}{method}_group"] = pd.Categorical.from_codes(
                best, _texts([each.group for each in ranked])
            )
    frame = pd.DataFrame(columns, index=tested)
    return frame if tested.equals(var_names) else frame.reindex(var_names)


def build_entry(
    ranked: list[Ranked],
    outliers: list[np.ndarray],
    genes: pd.Index,
    labels: pd.Series,
    rows: np.ndarray,
    *,
    both_ways: bool,
) -> dict[str, Any]:
    """Build scanpy's record arrays and the flat tables. `both_ways` adds the mirror of a two-class contrast."""
    gene_type = pd.CategoricalDtype(_texts(genes))
    contrasts = pd.DataFrame(
        [
            (each.group, each.reference, each.n_group, each.n_reference, method, result.n_perms)
            for each in ranked
            for method, result in each.ranking.methods.items()
        ],
        columns=["group", "reference", "n_group", "n_reference", "method", "n_perms"],
    ).astype(dict.fromkeys(["group", "reference", "method"], object))
    for name in dict.fromkeys(name for result in ranked[0].ranking.methods.values() for name in result.constants):
        contrasts[name] = [r.constants.get(name, np.nan) for each in ranked for r in each.ranking.methods.values()]
    # A reference sample is judged once for each class that is compared with it.
    found = outliers[0] if len(outliers) == 1 else np.unique(np.concatenate(outliers), axis=0)
    return {
        **_record_arrays(ranked, gene_type.categories.to_numpy(), both_ways),
        "contrasts": contrasts,
        "table": _table(ranked, gene_type),
        "samples": pd.DataFrame({"label": labels, "row": rows}),
        "outliers": pd.DataFrame({"gene": found[:, 0], "sample": found[:, 1], "high": found[:, 2] > 0}),
    }


def _texts(values: Any) -> pd.Index:
    """Index text as Python strings, which every version of anndata writes."""
    return pd.Index(np.asarray(values, dtype=object), dtype=object)


def _table(ranked: list[Ranked], gene_type: pd.CategoricalDtype) -> pd.DataFrame:
    methods, n_genes = list(ranked[0].ranking.methods), len(gene_type.categories)
    parts = [(each, method, each.ranking.methods[method]) for each in ranked for method in methods]

    def labelled(codes: np.ndarray, names: list[str]) -> pd.Categorical:
        return pd.Categorical.from_codes(np.repeat(codes.astype(np.int16), n_genes), _texts(names), validate=False)

    unplotted = np.full(n_genes, np.nan, np.float32)
    columns = {
        "names": pd.Categorical.from_codes(np.tile(np.arange(n_genes, dtype=np.int32), len(parts)), dtype=gene_type),
        "group": labelled(np.arange(len(parts)) // len(methods), [each.group for each in ranked]),
        "method": labelled(np.arange(len(parts)) % len(methods), methods),
        "scores": np.concatenate([result.shown_scores for *_, result in parts]),
        "signed_scores": np.concatenate([result.scores for *_, result in parts]),
        "logfoldchanges": np.concatenate([each.logfoldchanges for each, *_ in parts]),
        "pvals": np.concatenate([result.pvals for *_, result in parts]),
        "pvals_adj": np.concatenate([result.pvals_adj for *_, result in parts]),
        "rank": np.concatenate([result.rank for *_, result in parts]),
        "greedy": np.concatenate([result.rank <= result.n_greedy for *_, result in parts]),
        "expected": np.concatenate([unplotted if result.expected is None else result.expected for *_, result in parts]),
    }
    return pd.DataFrame(columns, copy=False)


def _record_arrays(ranked: list[Ranked], names: np.ndarray, both_ways: bool) -> dict[str, np.recarray]:
    views = [(each.group, each, 1) for each in ranked]
    if both_ways:
        views.insert(0, (ranked[0].reference, ranked[0], -1))
    fields: dict[str, list[np.ndarray]] = {}
    for _, each, sign in views:
        lead = next(iter(each.ranking.methods.values()))
        scores = sign * lead.scores + 0.0
        tie_break = each.ranking.tie_break
        order = stable_order(-scores, -sign * tie_break)
        columns = (names, scores, sign * each.logfoldchanges, lead.pvals, lead.pvals_adj)
        for field, values in zip(("names", "scores", "logfoldchanges", "pvals", "pvals_adj"), columns, strict=True):
            fields.setdefault(field, []).append(values[order])
    groups = [group for group, *_ in views]
    return {
        field: np.rec.fromarrays(arrays, dtype=[(g, arrays[0].dtype) for g in groups])
        for field, arrays in fields.items()
    }
