import anndata as ad
import numpy as np
import pytest
from scipy import sparse, stats
from support import run_r

import rsnr_scverse as rs
from rsnr_scverse._inputs import size_factors


def simulate(depths, n_genes=600, log_mean=2.0, seed=0):
    rng = np.random.default_rng(seed)
    means = np.outer(depths, np.exp(rng.normal(log_mean, 2, n_genes)))
    return rng.poisson(means * rng.gamma(10, 0.1, means.shape))


def normalized(counts, **options):
    return rs.pp.normalize_counts(ad.AnnData(counts), copy=True, **options)


def test_size_factors_equal_edger_rle(tmp_path):
    counts = simulate([1, 2, 0.5, 3, 1.2])
    np.savetxt(tmp_path / "counts.txt", counts.T)
    code = """
    counts <- as.matrix(read.table("counts.txt"))
    cat(format(calcNormFactors(counts, method = "RLE") * colSums(counts), digits = 15))
    """
    expected = np.array(run_r(code, tmp_path, ["edgeR"]).split(), float)
    ratio = normalized(counts).obs["size_factor"] / expected
    # edgeR takes the median of ratios, not of their logs, which differs when it lies between two genes.
    np.testing.assert_allclose(ratio, ratio.mean(), rtol=1e-5)


def test_values_are_log1p_of_scaled_counts():
    counts = simulate([1, 2, 0.5, 3])
    complete = counts[:, (counts > 0).all(axis=0)]
    factors = np.exp(np.median(np.log(complete / stats.gmean(complete)), axis=1))
    expected = np.log1p(counts / factors[:, None])
    adata = normalized(counts)
    np.testing.assert_allclose(adata.X, expected)
    np.testing.assert_array_equal(adata.layers["counts"], counts)
    assert adata.uns["expression_scale"]["scale"] == "log1p"


def test_estimated_counts_are_taken_as_they_are():
    counts = simulate([1, 2, 0.5, 3]) * 0.93
    adata = normalized(counts)
    np.testing.assert_allclose(np.expm1(adata.X) * adata.obs["size_factor"].to_numpy()[:, None], counts)


def test_counts_in_a_layer_leave_the_old_x_in_another():
    counts = simulate([1, 2, 0.5, 3])
    adata = ad.AnnData(np.sqrt(counts), layers={"reads": counts})
    with pytest.raises(ValueError, match="name it as layer=: 'reads'"):
        rs.pp.normalize_counts(ad.AnnData(np.log1p(counts), layers={"reads": counts}))
    rs.pp.normalize_counts(adata, layer="reads")
    np.testing.assert_array_equal(adata.X, normalized(counts).X)
    np.testing.assert_array_equal(adata.layers["original"], np.sqrt(counts))


def test_no_gene_counted_in_every_sample():
    depths = np.repeat([1.0, 3.0], 30)
    counts = np.random.default_rng(0).poisson(np.outer(depths, np.full(4000, 0.3)))
    counts[:30, 0] = 5000  # would make the shallow samples look deep by library size
    assert not (counts > 0).all(axis=0).any()
    factors = normalized(sparse.csr_matrix(counts)).obs["size_factor"].to_numpy()
    assert factors[30:].mean() / factors[:30].mean() == pytest.approx(3, rel=0.05)
    np.testing.assert_allclose(normalized(np.diag([2, 8])).obs["size_factor"], [0.5, 2])


@pytest.mark.parametrize("storage", [sparse.csr_matrix, sparse.csc_array, np.asfortranarray])
def test_storage_and_block_size_do_not_matter(storage, monkeypatch):
    counts = simulate([1, 2, 0.5, 3])
    expected = normalized(counts).X
    monkeypatch.setattr(size_factors, "BLOCK_VALUES", 100)
    stored = storage(counts.astype(np.float32))
    result = normalized(stored).X
    assert type(result) is type(stored)
    np.testing.assert_array_equal(result.toarray() if sparse.issparse(result) else result, expected)


@pytest.mark.parametrize("storage", [np.array, sparse.csr_matrix])
def test_a_view_leaves_its_parent_alone_and_can_be_saved(storage, tmp_path):
    counts = simulate([1, 2, 0.5, 3])
    parent = ad.AnnData(storage(counts))
    view = parent[:3]
    rs.pp.normalize_counts(view)
    assert parent.X.sum() == counts.sum()
    assert "counts" not in parent.layers
    view.write_h5ad(tmp_path / "view.h5ad")
    assert ad.read_h5ad(tmp_path / "view.h5ad").layers["counts"].sum() == counts[:3].sum()


def test_a_second_application_is_refused():
    adata = normalized(simulate([1, 2]))
    with pytest.raises(ValueError, match="already normalised"):
        rs.pp.normalize_counts(adata)


def test_a_layer_is_never_overwritten():
    counts = simulate([1, 2])
    adata = ad.AnnData(counts, layers={"counts": counts + 1})
    with pytest.raises(ValueError, match="counts_layer="):
        rs.pp.normalize_counts(adata)
    rs.pp.normalize_counts(adata, counts_layer="reads")
    np.testing.assert_array_equal(adata.layers["counts"], counts + 1)
    np.testing.assert_array_equal(adata.layers["reads"], counts)


@pytest.mark.parametrize(
    ("row", "message"),
    [([1.5, 2], "raw counts"), ([-1, 2], "raw counts"), ([np.nan, 2], "raw counts"), ([0, 0], "no counts")],
)
def test_other_values_are_refused(row, message):
    adata = ad.AnnData(np.array([[3.0, 4.0], row]))
    with pytest.raises(ValueError, match=message):
        rs.pp.normalize_counts(adata)
    np.testing.assert_array_equal(adata.X[1], row)
    assert "counts" not in adata.layers
