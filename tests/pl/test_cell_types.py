import numpy as np
import pytest
from plain_statistics import labelled
from toy_cells import TYPES, genes, patients_cells

import rsnr_scverse as rs


@pytest.fixture(scope="module")
def bulk():
    cells = patients_cells()
    cells = cells[(cells.obs["cell_type"] != "T/NK") | (cells.obs["condition"] == "ill")]
    bulk = rs.pp.pseudobulk(cells, "patient", within="cell_type")
    with pytest.warns(UserWarning, match="Did not test 'T/NK'"):
        rs.tl.rank_genes_robust(bulk, "condition", within="cell_type", n_perms=0)
    rs.tl.enrich(bulk, {f"set {i}": sorted(genes(i, i + 10)) for i in range(0, 140, 10)}, n_genes=5)
    return bulk


def row_names(ax):
    return [text.get_text() for text in ax.get_yticklabels()]


@pytest.mark.parametrize("name", ["ranking", "volcano", "sam", "overlap", "outliers", "heatmap", "gene", "enrichment"])
def test_a_plot_names_the_type_that_it_shows(bulk, name):
    assert "mono" in getattr(rs.pl, name)(bulk, within="mono").get_title()


@pytest.mark.parametrize("name", ["volcano", "sam", "overlap", "outliers", "heatmap"])
def test_a_plot_of_one_contrast_does_not_mix_the_types(bulk, name):
    with pytest.raises(ValueError, match="Pass one as within=: 'B', 'mono'"):
        getattr(rs.pl, name)(bulk)


def test_plots_with_blocks_show_every_type(bulk):
    for plot in (rs.pl.ranking, rs.pl.enrichment):
        assert row_names(plot(bulk))[-2:] == ["B: ill vs healthy", "mono: ill vs healthy"]
    assert row_names(rs.pl.gene(bulk, "g0"))[-3:] == TYPES


def test_only_the_samples_of_the_type_are_drawn(bulk):
    assert rs.pl.heatmap(bulk, within="B").get_xlabel() == "8 samples"
    drawn = [x for points in rs.pl.gene(bulk, "g0", within="B").collections for x, _ in points.get_offsets() if x]
    np.testing.assert_allclose(sorted(drawn), np.sort(bulk[bulk.obs["cell_type"] == "B", "g0"].X.ravel()) / np.log(2))
    ax = rs.pl.gene(bulk, "g0", within="B")
    assert ax.get_xlabel().startswith("log2")
    assert [text.get_text() for text in ax.get_legend().get_texts()] == ["median"]


def test_overview_counts_each_side_and_marks_untested_types(bulk):
    ax = rs.pl.overview(bulk, pval_cutoff=0.001)
    assert row_names(ax) == TYPES
    assert [bar.get_width() for bar in ax.patches] == [5, 0, -5, 0]
    assert [text.xy[1] for text in ax.texts if text.get_text() == "not tested"] == [1]


def test_expressing_cells_of_a_mostly_silent_type_are_no_outliers():
    values = np.r_[np.zeros(80), np.linspace(1, 3, 20), np.zeros(70), np.geomspace(0.3, 3, 30)][:, None]
    ax = rs.pl.gene(labelled(values, (100, 100)), "g0", groupby="label")
    assert [text.get_text() for text in ax.get_legend().get_texts()] == ["median"]
    assert [len(points.get_offsets()) for points in ax.collections[::3]] == [100, 100]
    assert row_names(ax.child_axes[0]) == ["20%", "30%"]
