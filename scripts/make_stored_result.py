"""Write the file by which later releases prove that they open this one's results. Never replace an existing one.

python scripts/make_stored_result.py tests/stored/schema_N.h5ad
"""

import sys

import anndata as ad
import h5py
import numpy as np
import pandas as pd

import rsnr_scverse as rs

# Enough genes for a panel to store a reference, of which few are ranked to keep the file small.
N_GENES, N_RANKED = 210, 20

rng = np.random.default_rng(0)
obs = pd.DataFrame(
    {
        "label": pd.Categorical(np.repeat(["NEG", "BCR/ABL"], 8), ["NEG", "BCR/ABL"]),
        "patient": np.repeat(list("abcdefgh"), 2),
        "cell_type": np.tile(["B", "T"], 8),
    }
)
means = rng.lognormal(5, 1, N_GENES) * rng.uniform(1, 2, (16, 1)) * rng.lognormal(0, 0.2, (16, N_GENES))
means[8:, :5] *= 3
means[0, 7] *= 100
cells = ad.AnnData(
    rng.poisson(np.repeat(means, 10, axis=0) / 10), obs.loc[obs.index.repeat(10)].set_axis(list(map(str, range(160))))
)
cells.var_names = [f"g{gene}" for gene in range(N_GENES)]
adata = rs.pp.pseudobulk(cells, "patient", within="cell_type")

ranked = np.arange(N_GENES) < N_RANKED
rs.tl.rank_genes_robust(adata, "label", design="~ cell_type + label", independent=True, mask_var=ranked)
rs.tl.rank_genes_robust(adata, "label", within="cell_type", methods="robust_t", mask_var=ranked, key_added="by_type")
rs.tl.enrich(adata, {"first": adata.var_names[:8], "last": adata.var_names[12:N_RANKED]}, n_genes=5)
rs.tl.classify(
    adata, "label", methods="robust_sam", classifiers=["lda", "knn"], n_genes=5, n_splits=4, split_by="patient"
)
rs.tl.fit_panel(adata, "label", n_genes=4, cv=2, split_by="patient", key_added="ensemble")
rs.tl.predict(adata, adata, key="ensemble", key_added="ensemble")
rs.tl.predict(adata, adata, key="ensemble", align="cohort", key_added="cohort")
few = rs.tl.fit_panel(adata[:, ranked], "label", classifier="svm", n_genes=4, cv=None, key_added="svm", copy=True)
adata.uns["svm"] = few.uns["svm"]
rs.tl.predict(adata, adata, key="svm", key_added="svm")

# Each call is a getter's name, followed by its arguments.
calls = ["ranking", "outliers", "sam", "cv_results", "cv_summary", "cv_predictions", "stability", "enrichment"]
calls += ["ranking key=by_type", "overview key=by_type", "panel key=ensemble", "cv_summary key=ensemble"]
calls += ["validation groupby=label key=ensemble"]
adata.uns["expected"] = {}
for call in calls:
    name, *arguments = call.split()
    adata.uns["expected"][call] = getattr(rs.get, name)(adata, **dict(each.split("=") for each in arguments)).to_csv()
# This layout of HDF5 takes less room for many small entries than that of write_h5ad.
with h5py.File(sys.argv[1], "x", libver=("v110", "v110")) as file:
    ad.io.write_elem(file, "/", adata, dataset_kwargs={"compression": "gzip"})
