import os

import anndata as ad
import dask.array as da
import pandas as pd
from distributed import Client, LocalCluster
from sklearn.naive_bayes import GaussianNB
from toy_cohorts import cohort

import rsnr_scverse as rs


def test_a_cluster_fits_the_models_and_gives_the_same_result(tmp_path):
    class Witness(GaussianNB):
        def fit(self, X, y):
            (tmp_path / "fitted" / str(os.getpid())).touch()
            return super().fit(X, y)

    def scores(adata):
        classifiers = {"witness": Witness(), "rf": "rf", "svm": "svm"}
        rs.tl.classify(adata, "label", methods="t_test", classifiers=classifiers, n_genes=[3, 6], n_splits=10)
        return rs.get.cv_predictions(adata, per="class")

    (tmp_path / "fitted").mkdir()
    adata = cohort(missing=0.02)
    cluster = LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0")
    with cluster, Client(cluster) as client:
        found = scores(ad.AnnData(da.from_array(adata.X, chunks=(10, -1)), adata.obs, adata.var))
        assert {int(path.name) for path in (tmp_path / "fitted").iterdir()} == set(client.run(os.getpid).values())
    pd.testing.assert_frame_equal(found, scores(adata))
