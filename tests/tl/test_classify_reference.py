import pandas as pd
import pytest
from support import microarray, shared_path

import rsnr_scverse as rs


def test_mean_errors_are_those_of_the_protocol_in_r():
    """benchmarks/protocol.py makes the same comparison on all five sets."""
    methods = ["rsnr_mad", "rsnr_iqr", "pos"]
    reference = pd.read_csv(shared_path("reference/cv_errors.csv"))
    expected = reference[(reference["data"] == "colon") & reference["method"].isin(methods)]
    adata = microarray("colon")
    rs.tl.classify(adata, "label", methods=methods, classifiers=["rf", "svm", "knn"], n_splits=200, preprocess=None)
    ours, theirs = (table.groupby("classifier")["error"].mean() for table in (rs.get.cv_summary(adata), expected))
    assert ours.to_dict() == pytest.approx(theirs.to_dict(), abs=0.025)
