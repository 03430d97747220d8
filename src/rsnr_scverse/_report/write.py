"""One page for all results."""

import os
import warnings
from collections.abc import Callable
from pathlib import Path

import jinja2
from anndata import AnnData

from .._atomic import atomic_write
from .._checks import check_choice
from .._genes.naming import symbols_of
from .._results.enrichment import ENRICHMENT
from .._results.entries import VERSION, Kind
from .._results.panel import PANEL
from .._results.predictions import PREDICTIONS
from .._results.ranking import RANKING
from .._results.validation import VALIDATION
from .._warn import warn
from .classification import classify_part, panel_part, predictions_part
from .parts import Part, Table
from .pathways import pathways_part
from .ranking import ranking_part
from .references import cited_in

REPORTERS: list[tuple[Kind, Callable[[AnnData, str, str | None], Part]]] = [
    (RANKING, ranking_part),
    (ENRICHMENT, pathways_part),
    (PANEL, panel_part),
    (VALIDATION, classify_part),
    (PREDICTIONS, predictions_part),
]


def write_report(
    adata: AnnData,
    path: str | os.PathLike[str],
    *,
    title: str = "Gene expression report",
    gene_symbols: str | None = None,
) -> None:
    """Write all results that `adata` holds as one HTML file, which opens in any browser without a network.

    It has the findings in plain sentences, a check of the samples, tables that can be sorted and searched, figures,
    and a methods text with references. Each ranking is shown by its first method. The file names samples and holds
    some of their values, so share it as you would the data.

    Parameters
    ----------
    adata
        Holds results of the tools in `rs.tl`, under any keys.
    path
        A file name that ends in ``.html``. An existing file is replaced.
    title
        The heading of the page.
    gene_symbols
        Column of `var` with the names to show; by default ``"symbol"``, if there is one.

    See Also
    --------
    rsnr_scverse.io.write_table : Writes a whole table for a spreadsheet.

    Examples
    --------
    >>> import tempfile
    >>> import rsnr_scverse as rs
    >>> adata = rs.datasets.all_bcrabl()
    >>> rs.tl.rank_genes_robust(adata, "label", methods="robust_t", n_perms=0)
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     rs.write_report(adata, f"{folder}/report.html", title="BCR/ABL in adult leukaemia")
    """
    if not isinstance(adata, AnnData):
        raise TypeError(f"adata must be an AnnData, not {type(adata).__name__}. Call rs.write_report(adata, path).")
    check_choice(Path(path).suffix.lower(), (".html", ".htm"), "suffix of a report")
    if gene_symbols is not None:
        symbols_of(adata, [], gene_symbols)
    elif "symbol" in adata.var:
        gene_symbols = "symbol"
    with atomic_write(path) as temporary:
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", UserWarning)
            # The browser has letters that matplotlib's font lacks.
            warnings.filterwarnings("ignore", "Glyph .* missing from font")
            parts = _gather(adata, gene_symbols)
        # Whoever reads the report must learn of stale results too.
        notes = list(dict.fromkeys(str(each.message) for each in caught if each.category is UserWarning))
        for note in notes:
            warn(note)
        temporary.write_text(_render(adata, title, parts, notes), encoding="utf-8")


def _gather(adata: AnnData, gene_symbols: str | None) -> list[Part]:
    parts = []
    for kind, report in REPORTERS:
        keys = [key for key, entry in adata.uns.items() if kind.holds(entry)]
        for key in sorted(keys, key=lambda key: (key != kind.default_key, key)):
            part = report(adata, key, gene_symbols)
            if len(keys) > 1 and key != kind.default_key:
                part.findings = [f"({key}) {finding}" for finding in part.findings]
                for section in part.sections:
                    section.title += f" ({key})"
            parts.append(part)
    if not parts:
        raise ValueError("adata holds no result to report. Run rs.tl.rank_genes_robust or rs.tl.fit_panel first.")
    return parts


def _render(adata: AnnData, title: str, parts: list[Part], notes: list[str]) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.tests["table"] = lambda block: isinstance(block, Table)
    methods = [" ".join(part.methods) for part in parts if part.methods]
    return environment.get_template("report.html").render(
        title=title,
        shape=adata.shape,
        version=VERSION,
        notes=notes,
        findings=[finding for part in parts for finding in part.findings],
        sections=[section for part in parts for section in part.sections],
        methods=methods,
        references=cited_in(" ".join(methods)),
    )
