import numpy as np
import pytest
from plain_statistics import labelled

import rsnr_scverse as rs


def counts(depth, seed):
    rng = np.random.default_rng(seed)
    means = np.tile(np.random.default_rng(0).lognormal(5, 1, 500), (40, 1))
    means[20:, :20] *= 2
    return labelled(rng.poisson(depth * means * rng.gamma(20, 0.05, means.shape)), (20, 20))


@pytest.fixture(scope="module")
def trained():
    adata = rs.pp.normalize_counts(counts(1, 1), copy=True)
    rs.tl.fit_panel(adata, "label", mask_var=np.arange(500) < 25)
    return adata


@pytest.mark.parametrize("depth", [0.3, 1, 3])
@pytest.mark.parametrize("samples", [slice(None), slice(1), slice(39, None)])
def test_counts_of_another_depth_are_predicted_alike(trained, depth, samples):
    new = rs.pp.normalize_counts(counts(depth, 2)[samples], copy=True)
    rs.tl.predict(new, trained)
    assert new.obs["predicted"].tolist() == new.obs["label"].tolist()


@pytest.mark.parametrize("depth", [0.3, 3])
def test_a_few_genes_of_another_depth_are_predicted_alike(trained, depth):
    new = rs.pp.normalize_counts(counts(depth, 2), copy=True)[:, :50].copy()
    rs.tl.predict(new, trained)
    assert new.obs["predicted"].tolist() == new.obs["label"].tolist()
