"""Over-representation of selected genes in gene sets."""

from collections.abc import Iterable, Sequence
from os import PathLike

import pandas as pd
from anndata import AnnData

from .._checks import check_choice, check_count, listed
from .._genes.gene_sets import GeneSets, is_from_service, source_name
from .._genes.identifiers import matching_form
from .._genes.naming import gene_ids
from .._genes.over_representation import score_sets
from .._genes.service import GeneService
from .._inference.fdr import benjamini_hochberg
from .._inputs.ranked_genes import read_ranked_genes, varying_genes
from .._results.enrichment import ENRICHMENT, write_enrichment
from .._results.ranking import RANKING, contrast_name
from .._warn import warn
from ._enrich_query import DIRECTIONS, Query, given_query, ranked_queries
from ._enrich_sets import look_up_genes, match_local_sets, match_service_sets


def enrich(
    adata: AnnData,
    gene_sets: GeneSets | Sequence[str | PathLike[str]],
    *,
    genes: str | Iterable[str] | None = None,
    method: str | None = None,
    group: str | None = None,
    within: str | Sequence[str] | None = None,
    n_genes: int | None = None,
    pval_cutoff: float = 0.05,
    direction: str = "separate",
    gene_symbols: str | None = None,
    background: str = "tested",
    min_size: int = 2,
    max_size: int | None = None,
    id_type: str = "auto",
    species: str | int = "human",
    url: str | None = None,
    cache: bool | str | PathLike[str] = True,
    timeout: float = 60,
    key: str = "rank_genes_robust",
    key_added: str | None = None,
    copy: bool = False,
) -> AnnData | None:
    """Test which gene sets hold more of the selected genes than chance would put there.

    Raised and lowered genes are tested apart, by the one-sided hypergeometric test. Benjamini–Hochberg adjusts
    over both directions within each group and collection.
    Several probes of one gene count once, features without an ID not at all, and IDs match
    regardless of case.

    Parameters
    ----------
    adata
        Holds a result of :func:`~rsnr_scverse.tl.rank_genes_robust` or of scanpy's `rank_genes_groups`, unless
        `genes` is given.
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
    within
        Of a ranking by cell type, one or several types; by default each in turn, against its own background.
    n_genes
        Take this many features in each direction, by falling absolute score, instead of the significant ones.
    pval_cutoff
        Genes with an adjusted p-value below this are significant.
    direction
        ``"separate"`` tests the genes that are higher in the group, and those that are lower, each on their own.
        ``"up"`` and ``"down"`` test one of these lists, and ``"both"`` pools them. Given `genes` and joint tests
        have no direction.
    gene_symbols
        Column of `var` with the IDs to use instead of `var_names`.
    background
        ``"tested"`` is every gene that the ranking could test (without a ranking, every gene that varies);
        ``"annotated"`` keeps those that are in some set of the collection.
    min_size, max_size
        Test only sets with this many genes in the background.
    id_type, species, url, cache, timeout
        For MyGene.info, as in :func:`~rsnr_scverse.pp.annotate_genes`.
    key
        Where in `uns` the ranking is. scanpy's is under ``"rank_genes_groups"``.
    key_added
        Where in `uns` to write, instead of ``"enrich"``.
    copy
        Return a changed copy and leave `adata` as it is.

    Returns
    -------
    `None`, or the copy, with

    ``uns["enrich"]``
        `params`, the `shape` of the data, and the `table` that :func:`~rsnr_scverse.get.enrichment` returns.

    See Also
    --------
    rsnr_scverse.get.enrichment : Gives the result as a table.
    rsnr_scverse.pl.enrichment : Draws the most enriched sets.
    rsnr_scverse.get.gsea_ranks : Gives scores for GSEA or decoupler, which need no cut-off.

    References
    ----------
    Benjamini and Hochberg (1995), Controlling the false discovery rate: a practical and powerful approach to multiple
    testing, Journal of the Royal Statistical Society B 57:289–300.

    Examples
    --------
    >>> import rsnr_scverse as rs
    >>> adata = rs.datasets.all_bcrabl()
    >>> rs.tl.rank_genes_robust(adata, "label", n_perms=0)
    >>> rs.tl.enrich(adata, {"ABL1 probes": ["1635_at", "1636_g_at", "39730_at"]}, n_genes=20)
    >>> rs.get.enrichment(adata)[["direction", "overlap"]].to_numpy().tolist()
    [['up', 3], ['down', 0]]
    """
    result_key = ENRICHMENT.claim(adata, key_added, copy=copy)
    service = GeneService(species, url, cache, timeout)
    sources = _name_sources(gene_sets)
    check_choice(direction, DIRECTIONS, "direction")
    check_choice(background, ("tested", "annotated"), "background")
    check_count(min_size, "min_size", 1)
    sizes = (min_size, float("inf") if max_size is None else check_count(max_size, "max_size", min_size))
    if not 0 < pval_cutoff <= 1:
        raise ValueError(f"pval_cutoff must be above 0 and at most 1, not {pval_cutoff!r}.")
    if not adata.var_names.is_unique:
        raise ValueError("var_names are not unique. Call adata.var_names_make_unique() first.")

    params: dict[str, object] = {"gene_sets": list(sources), "background": background}
    if genes is None:
        ranking = read_ranked_genes(adata, key, method, group, within)
        tested = ranking.all_tested
        top = None if n_genes is None else check_count(n_genes, "n_genes", 1)
        queries = ranked_queries(ranking, top, pval_cutoff, direction)
        params |= {"method": ranking.method, "direction": direction, "key": key}
        params["groupby"] = ranking.groupby
        params |= {"pval_cutoff": pval_cutoff} if top is None else {"n_genes": top}
    else:
        if n_genes is not None or direction in ("up", "down"):
            raise ValueError("n_genes and direction choose from the ranking. Leave them out, or leave out genes.")
        if key in adata.uns or key != RANKING.default_key or any(each is not None for each in (method, group, within)):
            tested = read_ranked_genes(adata, key, method, group, within).all_tested
            params["key"] = key
        else:
            tested = varying_genes(adata)
        queries = [given_query(adata, genes, tested, gene_symbols)]
        params["genes"] = genes if isinstance(genes, str) else "list"
    params |= {"gene_symbols": gene_symbols, "min_size": min_size, "max_size": max_size}

    ids = gene_ids(adata, tested, gene_symbols)
    found = look_up_genes(ids, id_type, service) if any(map(is_from_service, sources.values())) else pd.DataFrame()
    tables = []
    for name, source in sources.items():
        if is_from_service(source):
            sets, spellings = match_service_sets(name, found, service)
        else:
            sets, spellings = match_local_sets(adata, source, ids)
        if background == "annotated":
            spellings = spellings[matching_form(spellings).isin(sets["gene"])]
        tables.append(_test_collection(name, sets, spellings, queries, sizes))
    table = pd.concat(tables)
    # Set against all the others, a class is known by what is raised in it.
    table["later"] = (table["reference"] == "rest") & (table["direction"] == "down")
    table = table.sort_values(["order", "later", "pvals", "term"]).drop(columns=["order", "later"])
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
    tables, skipped, any_fits = [], [], False
    for order, query in enumerate(queries):
        genes = matching_form(spellings[spellings.index.isin(query.tested)])
        own = sets[sets["gene"].isin(genes)]
        own = own[own.groupby("term")["gene"].transform("size").between(*sizes)]
        any_fits |= not own.empty
        sides = []
        for side, features in query.chosen.items():
            chosen = genes.reindex(features).dropna().drop_duplicates()
            if len(chosen) and len(own):
                table = score_sets(own, spellings[chosen.index].set_axis(chosen.to_numpy()), genes.nunique())
                sides.append(table.assign(source=name, group=query.group, reference=query.reference, direction=side))
        if not sides:
            skipped.append(contrast_name(query.within, query.group))
            continue
        table = pd.concat(sides)
        # Sets without a hit count too: leaving them out would choose the tests by their outcome.
        table.insert(table.columns.get_loc("pvals") + 1, "pvals_adj", benjamini_hochberg(table["pvals"].to_numpy()))
        if query.within is not None:
            table.insert(table.columns.get_loc("group"), "within", query.within)
        tables.append(table.assign(order=order))
    if not any_fits:
        raise ValueError(
            f"No set of {name!r} has between {sizes[0]} and {sizes[1]} of the tested genes. "
            "Change min_size or max_size."
        )
    if not tables:
        features = pd.Index([feature for query in queries for side in query.chosen.values() for feature in side])
        raise ValueError(
            f"No selected feature ({listed(features, 5)}) has a gene in the background of {name!r}. "
            "Select more with n_genes, or annotate more with pp.annotate_genes."
        )
    if skipped:
        warn(
            f"No gene to test against {name!r} for {listed(skipped)}. Pass n_genes to take the top genes.",
        )
    return pd.concat(tables)
