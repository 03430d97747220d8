"""Over-representation of selected genes in gene sets."""

from collections.abc import Iterable, Sequence
from os import PathLike

import pandas as pd
from anndata import AnnData

from .._checks import check_choice, check_count, listed
from .._genes.gene_sets import GeneSets, source_name
from .._genes.identifiers import matching_form
from .._genes.naming import gene_ids
from .._genes.over_representation import score_sets
from .._genes.service import GeneService
from .._results.enrichment import ENRICHMENT, write_enrichment
from .._results.ranking import RANKING, StoredRanking
from .._warn import warn
from ._enrich_query import Query, given_query, ranked_queries
from ._enrich_sets import match_sets


def enrich(
    adata: AnnData,
    gene_sets: GeneSets | Sequence[str | PathLike[str]],
    *,
    genes: str | Iterable[str] | None = None,
    method: str | None = None,
    group: str | None = None,
    n_genes: int | None = None,
    pval_cutoff: float = 0.05,
    direction: str = "both",
    gene_symbols: str | None = None,
    background: str = "tested",
    min_size: int = 2,
    max_size: int | None = None,
    species: str | int = "human",
    url: str | None = None,
    cache: bool | str | PathLike[str] = True,
    timeout: float = 60,
    key: str = "rank_genes_robust",
    key_added: str | None = None,
    copy: bool = False,
) -> AnnData | None:
    """Test which gene sets hold more of the selected genes than chance would put there.

    The test is the one-sided hypergeometric test, adjusted by Benjamini–Hochberg within each group and
    collection. Several probes of one gene count once, features without an ID not at all, and IDs match
    regardless of case.

    Parameters
    ----------
    adata
        Holds a result of :func:`~rsnr_scverse.tl.rank_genes_robust`, unless `genes` is given.
    gene_sets
        ``"kegg"``, ``"go_bp"``, ``"go_cc"`` or ``"go_mf"``, which are fetched from MyGene.info; or, offline,
        a GMT file, a mapping of names to genes, or a frame with the columns `source` and `target`.
        A list of names and files tests each collection.
    genes
        The genes to ask about, by name or symbol, or a boolean column of `var` such as ``"panel"``.
        By default they come from the ranking: the significant ones, or the top `n_genes`.
    method
        Whose ranking to use; by default the first method's.
    group
        The class whose genes to use; by default each in turn.
    n_genes
        Take this many features, by falling absolute score, instead of the significant ones.
    pval_cutoff
        Genes with an adjusted p-value below this are significant.
    direction
        Take genes that are ``"up"`` in the group, ``"down"``, or ``"both"``.
    gene_symbols
        Column of `var` with the IDs to use instead of `var_names`.
    background
        ``"tested"`` is every gene of the ranking (without a ranking, of `adata`); ``"annotated"`` keeps those
        that are in some set of the collection.
    min_size, max_size
        Test only sets with this many genes in the background.
    species, url, cache, timeout
        For MyGene.info, as in :func:`~rsnr_scverse.pp.annotate_genes`.
    key
        Where in `uns` the ranking is.
    key_added
        Where in `uns` to write, instead of ``"enrich"``.
    copy
        Return a changed copy and leave `adata` as it is.

    Returns
    -------
    `None`, or the copy, with

    ``uns["enrich"]``
        `params`, the `shape` of the data, and the `table` that :func:`~rsnr_scverse.get.enrichment` returns.

    Examples
    --------
    >>> import rsnr_scverse as rs
    >>> adata = rs.datasets.all_bcrabl()
    >>> rs.tl.rank_genes_robust(adata, "label", n_perms=0)
    >>> rs.tl.enrich(adata, {"ABL1 probes": ["1635_at", "1636_g_at", "39730_at"]}, n_genes=20)
    >>> rs.get.enrichment(adata)["overlap"].tolist()
    [3]
    """
    result_key = ENRICHMENT.claim(adata, key_added, copy=copy)
    service = GeneService(species, url, cache, timeout)
    sources = _name_sources(gene_sets)
    check_choice(direction, ("both", "up", "down"), "direction")
    check_choice(background, ("tested", "annotated"), "background")
    check_count(min_size, "min_size", 1)
    sizes = (min_size, float("inf") if max_size is None else check_count(max_size, "max_size", min_size))
    if not 0 < pval_cutoff <= 1:
        raise ValueError(f"pval_cutoff must be above 0 and at most 1, not {pval_cutoff!r}.")
    if not adata.var_names.is_unique:
        raise ValueError("var_names are not unique. Call adata.var_names_make_unique() first.")

    params: dict[str, object] = {"gene_sets": list(sources), "background": background}
    if genes is None:
        stored = StoredRanking(adata, key)
        table = stored.by_strength(method, group)
        tested = pd.Index(table["names"].unique())
        top = None if n_genes is None else check_count(n_genes, "n_genes", 1)
        queries = ranked_queries(table, top, pval_cutoff, direction)
        params |= {"method": str(table["method"].iloc[0]), "direction": direction, "key": key}
        params["groupby"] = stored.params["groupby"]
        params |= {"pval_cutoff": pval_cutoff} if top is None else {"n_genes": top}
    else:
        if n_genes is not None or direction != "both":
            raise ValueError("n_genes and direction choose from the ranking. Leave them out, or leave out genes.")
        tested = adata.var_names
        if key in adata.uns or (key, method, group) != (RANKING.default_key, None, None):
            tested = pd.Index(StoredRanking(adata, key).by_rank(method, group)["names"].unique())
        queries = [given_query(adata, genes, tested, gene_symbols)]
        params["genes"] = genes if isinstance(genes, str) else "list"
    params |= {"gene_symbols": gene_symbols, "min_size": min_size, "max_size": max_size}

    ids = gene_ids(adata, tested, gene_symbols)
    tables = []
    for name, source in sources.items():
        sets, spellings = match_sets(adata, source, ids, service)
        if background == "annotated":
            spellings = spellings[matching_form(spellings).isin(sets["gene"])]
        tables.append(_test_collection(name, sets, spellings, queries, sizes))
    table = pd.concat(tables).sort_values(["order", "pvals", "term"]).drop(columns="order")
    return write_enrichment(adata, result_key, params, table, copy=copy)


def _name_sources(gene_sets: GeneSets | Sequence[str | PathLike[str]]) -> dict[str, GeneSets]:
    sources = list(gene_sets) if isinstance(gene_sets, list | tuple) else [gene_sets]
    names = [source_name(source) for source in sources]
    if not names or len(set(names)) < len(names):
        raise ValueError(f"gene_sets must list collections with different names, but has {listed(names)}.")
    return dict(zip(names, sources, strict=True))


def _test_collection(
    name: str, sets: pd.DataFrame, spellings: pd.Series, queries: list[Query], sizes: tuple[int, float]
) -> pd.DataFrame:
    sets = sets[sets.groupby("term")["gene"].transform("size").between(*sizes)]
    if sets.empty:
        raise ValueError(
            f"No set of {name!r} has between {sizes[0]} and {sizes[1]} of the tested genes. "
            "Change min_size or max_size."
        )
    genes = matching_form(spellings)
    tables, skipped = [], []
    for order, query in enumerate(queries):
        chosen = genes.reindex(query.chosen).dropna().drop_duplicates()
        if chosen.empty:
            skipped.append(query.group)
            continue
        table = score_sets(sets, spellings[chosen.index].set_axis(chosen.to_numpy()), genes.nunique())
        tables.append(table.assign(source=name, group=query.group, reference=query.reference, order=order))
    if not tables:
        features = [feature for query in queries for feature in query.chosen]
        raise ValueError(
            f"No selected feature ({listed(features, 5)}) has a gene in the background of {name!r}. "
            "Select more with n_genes, or annotate more with pp.annotate_genes."
        )
    if skipped:
        warn(
            f"No gene to test against {name!r} for {listed(skipped)}. Pass n_genes to take the top genes.",
        )
    return pd.concat(tables)
