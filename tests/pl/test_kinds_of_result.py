"""The plots of a ranking suit every kind of test, and genes that were not tested."""

import numpy as np
import pytest
from kinds_of_result import KINDS, UNTESTED, result_of, study
from matplotlib.text import Text

import rsnr_scverse as rs

PLOTS = [
    "ranking",
    "volcano",
    "sam",
    "overlap",
    "outliers",
    "heatmap",
    "gene",
    "enrichment",
    "samples",
    "pvalues",
    "ma",
]
NEED_A_DIRECTION = ["volcano", "ma"]


def texts(ax):
    return [text.get_text() for text in ax.findobj(Text)]


@pytest.mark.parametrize("name", PLOTS)
@pytest.mark.parametrize("kind", KINDS)
def test_draws_the_tested_genes_or_refuses(kind, name):
    plot = getattr(rs.pl, name)
    if name in NEED_A_DIRECTION and kind in ("joint interaction", "omnibus"):
        with pytest.raises(ValueError, match=r"joint test.*Use pl\.ranking"):
            plot(result_of(kind))
        return
    ax = plot(result_of(kind))
    assert ax.has_data()
    assert [
        text for text in texts(ax) if {"nan", *UNTESTED} & set(text.split()) or text.endswith((" vs ", " in "))
    ] == []


@pytest.mark.parametrize(
    ("kind", "title", "rising"),
    [
        ("counts", "Robust SAM: mutant vs wild", "higher in mutant"),
        ("slope", "Robust SAM: age", "rises with age"),
        ("interaction", "Robust SAM: strain[T.mutant]:age", "positive interaction"),
    ],
)
def test_volcano_says_what_a_direction_means(kind, title, rising):
    ax, table = rs.pl.volcano(result_of(kind)), rs.get.ranking(result_of(kind))
    assert ax.get_title() == title
    assert sum(len(cloud.get_offsets()) for cloud in ax.collections) == 98
    assert f"{rising} ({len(table.query('pvals_adj < 0.05 and effect > 0'))})" in texts(ax)


def test_a_slope_groups_the_samples_in_quarters():
    adata = result_of("slope")
    ax, youngest = rs.pl.gene(adata, "g20", use_raw=False), adata.obs["age"].nsmallest(9)
    assert (ax.get_ylabel(), len(ax.get_yticks())) == ("age", 4)
    assert ax.collections[3].get_segments()[0][0, 0] == np.median(adata[youngest.index, "g20"].X)
    assert [text.get_text() for text in rs.pl.gene(adata, "g0", groupby="strain").get_yticklabels()] == [
        "wild",
        "mutant",
    ]


def test_heatmap_of_an_omnibus_test_finds_where_each_gene_is_highest():
    ax = rs.pl.heatmap(result_of("omnibus"), n_genes=10)
    top_down = [text.get_text() for text in sorted(ax.get_yticklabels(), key=lambda text: text.get_position()[1])]
    assert set(top_down[top_down.index("highest in II") + 1 :][:5]) == {"g10", "g12", "g14", "g16", "g18"}


@pytest.mark.parametrize("name", ["ranking", "volcano", "overlap", "heatmap"])
def test_no_tested_gene_is_refused(name):
    adata = study()[:, UNTESTED].copy()
    with pytest.warns(UserWarning, match="No gene could be tested"):
        rs.tl.rank_genes_robust(adata, "strain", scale="log2")
    with pytest.raises(ValueError, match="No gene was tested"):
        getattr(rs.pl, name)(adata)
