"""Small invented single-cell studies."""

import anndata as ad
import numpy as np
import pandas as pd
from scipy import sparse

TYPES = ["B", "T/NK", "mono"]


def patients_cells(n_patients=8, conditions=("healthy", "ill"), n_cells=20, n_genes=150):
    """Patients take the conditions in turn. In the last, B cells raise g0 to g4 and lower g5 to g9.

    Each type has ten markers from g20 on, and only monocytes express the last ten genes.
    """
    rng = np.random.default_rng(0)
    patient, kind = np.indices((n_patients, len(TYPES), n_cells))[:2].reshape(2, -1)
    condition = patient % len(conditions)
    logs = rng.normal(1.5, 0.5, n_genes) + rng.normal(0, 0.15, (n_patients, n_genes))[patient]
    logs[(kind == 0) & (condition == len(conditions) - 1), :10] += np.repeat([2, -2], 5)
    for code in range(len(TYPES)):
        logs[kind == code, 20 + 10 * code : 30 + 10 * code] += 2
    logs[kind != 2, -10:] = -np.inf
    counts = rng.poisson(np.exp(logs + rng.normal(0, 0.2, (len(kind), 1))))
    obs = pd.DataFrame(
        {
            "patient": pd.Categorical([f"p{i}" for i in patient]),
            "condition": pd.Categorical.from_codes(condition, conditions),
            "cell_type": pd.Categorical.from_codes(kind, TYPES),
            "age": rng.uniform(20, 80, n_patients)[patient],
            "sex": np.where(patient // len(conditions) % 2, "f", "m"),
            "total": counts.sum(axis=1),
        },
        index=[f"c{i}" for i in range(len(kind))],
    )
    var = pd.DataFrame({"symbol": [f"S{i}" for i in range(n_genes)]}, index=[f"g{i}" for i in range(n_genes)])
    return ad.AnnData(sparse.csr_matrix(counts.astype(np.float32)), obs, var)


def genes(*bounds):
    return {f"g{i}" for i in range(*bounds)}
