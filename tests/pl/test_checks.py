"""The plots that check samples and p-values show what independent calculations give."""

import numpy as np
import pytest
from kinds_of_result import result_of, study
from sklearn.decomposition import PCA
from toy_cells import patients_cells

import rsnr_scverse as rs


def points(ax):
    return np.concatenate([cloud.get_offsets() for cloud in ax.collections])


def legend(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def test_components_equal_scikit_learns():
    adata = result_of("classes")
    ax, pca = rs.pl.samples(adata), PCA(2).fit(adata.X[:, :98])
    np.testing.assert_allclose(np.abs(points(ax)), np.abs(pca.transform(adata.X[:, :98])), atol=1e-8)
    assert ax.get_xlabel() == f"Component 1 ({pca.explained_variance_ratio_[0]:.0%} of the variance)"


def test_side_panel_sets_outliers_against_depth():
    adata = result_of("counts")
    shares = rs.get.outliers(adata, by="sample").set_index("sample")["share"][adata.obs_names]
    expected = np.column_stack([adata.layers["counts"].sum(axis=1), shares])
    np.testing.assert_allclose(points(rs.pl.samples(adata).child_axes[0]), expected)


def test_a_bad_sample_is_named_and_the_designs_batches_have_shapes():
    adata = study()
    adata.X[7, 50:90] += 6
    rs.tl.rank_genes_robust(adata, "strain", design="~ strain + age + stage", n_perms=0, scale="log2")
    ax = rs.pl.samples(adata)
    assert [text.get_text() for text in ax.texts] == ["s7"]
    assert legend(ax) == ["wild", "mutant", "stage I", "stage II", "stage III", "many outliers"]
    assert [len(cloud.get_offsets()) for cloud in ax.collections] == [12, 12, 12]
    with pytest.raises(ValueError, match="36 values, but shapes can tell only 13"):
        rs.pl.samples(adata, batch_key="age")


def test_histogram_counts_the_tested_genes():
    adata = result_of("slope")
    heights = np.reshape([bar.get_height() for bar in rs.pl.pvalues(adata).patches], (2, 20))
    table = rs.get.ranking(adata).dropna(subset="pvals")
    np.testing.assert_array_equal(heights.sum(axis=0), np.histogram(table["pvals"], 20, (0, 1))[0])
    assert heights[0].sum() == (table["pvals_adj"] < 0.05).sum()
    with pytest.raises(ValueError, match="no p-values"):
        rs.pl.pvalues(rs.tl.rank_genes_robust(study(), "strain", methods="pos", n_perms=0, scale="log2", copy=True))


@pytest.mark.parametrize("kind", ["classes", "slope"])
def test_ma(kind):
    adata = result_of(kind)
    table = rs.get.ranking(adata).dropna(subset="rank")
    drawn = points(rs.pl.ma(adata))
    drawn, table = drawn[np.argsort(drawn[:, 1])], table.sort_values("logfoldchanges")
    np.testing.assert_allclose(drawn[:, 1], table["logfoldchanges"])
    # The classes' means leave out the one outlier.
    np.testing.assert_allclose(drawn[:, 0], adata[:, table["names"]].X.mean(axis=0), atol=0.2)


def test_a_ranking_by_cell_type():
    bulk = rs.pp.pseudobulk(patients_cells(), "patient", within="cell_type")
    rs.tl.rank_genes_robust(bulk, "condition", within="cell_type", n_perms=0)
    assert legend(rs.pl.samples(bulk))[2:5] == ["cell_type B", "cell_type T/NK", "cell_type mono"]
    depths = points(rs.pl.samples(bulk, within="B").child_axes[0])[:, 0]
    np.testing.assert_array_equal(depths, np.ravel(bulk[bulk.obs["cell_type"] == "B"].layers["counts"].sum(axis=1)))
    table = rs.get.ranking(bulk, within="mono").dropna(subset="rank")
    assert sorted(points(rs.pl.ma(bulk, within="mono"))[:, 1]) == sorted(table["logfoldchanges"])
    assert sum(bar.get_height() for bar in rs.pl.pvalues(bulk, within="mono").patches) == len(table)
