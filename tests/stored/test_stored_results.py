"""Results stored by each release, made by scripts/make_stored_result.py, must read as they did then."""

import io
from pathlib import Path

import anndata as ad
import numpy as np
import pandas as pd
import pytest

import rsnr_scverse as rs


@pytest.fixture(params=["schema_1.h5ad"])
def stored(request):
    return ad.read_h5ad(Path(__file__).with_name(request.param))


def test_getters_give_what_they_gave(stored):
    assert len(stored.uns["expected"]) >= 8
    for name, text in stored.uns["expected"].items():
        then, now = (pd.read_csv(io.StringIO(table)) for table in (text, getattr(rs.get, name)(stored).to_csv()))
        assert len(then)
        pd.testing.assert_frame_equal(now[then.columns], then)


@pytest.mark.parametrize("panel", ["ensemble", "svm", "svm_rbf", "knn", "lda", "nb"])
def test_panels_predict_what_they_predicted(stored, panel):
    rs.tl.predict(stored, stored, key=panel, key_added="now")
    assert stored.obs["now"].tolist() == stored.obs[panel].tolist()
    np.testing.assert_allclose(stored.obsm["now_probabilities"], stored.obsm[f"{panel}_probabilities"], atol=1e-9)
