"""Write the file by which later releases prove that they open this one's results. Never replace an existing one.

python scripts/make_stored_result.py tests/stored/schema_N.h5ad
"""

import sys

import anndata as ad
import numpy as np
import pandas as pd

import rsnr_scverse as rs

rng = np.random.default_rng(0)
means = rng.lognormal(5, 1, 40) * rng.uniform(1, 2, (16, 1))
means[8:, :5] *= 3
means[0, 7] *= 100
obs = pd.DataFrame({"label": pd.Categorical(np.repeat(["NEG", "BCR/ABL"], 8), ["NEG", "BCR/ABL"])})
adata = ad.AnnData(rng.poisson(means), obs=obs.rename(index="s{}".format))
adata.var_names = [f"g{gene}" for gene in range(40)]
rs.pp.normalize_counts(adata)
rs.tl.rank_genes_robust(adata, "label")
rs.tl.classify(adata, "label", methods="robust_sam", classifiers=["lda", "knn"], n_genes=5, n_splits=4)
rs.tl.enrich(adata, {"first": adata.var_names[:8], "last": adata.var_names[30:]}, n_genes=5)
for classifier in ["ensemble", "svm", "svm_rbf", "knn", "lda", "nb"]:
    rs.tl.fit_panel(adata, "label", classifier=classifier, n_genes=4, key_added=classifier)
    rs.tl.predict(adata, adata, key=classifier, key_added=classifier)

getters = ["ranking", "outliers", "sam", "cv_results", "cv_summary", "cv_predictions", "stability", "enrichment"]
adata.uns["expected"] = {name: getattr(rs.get, name)(adata).to_csv() for name in getters}
adata.write_h5ad(sys.argv[1])
