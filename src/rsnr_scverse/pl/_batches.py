"""Values without the batches that a ranking allowed for, so that a plot does not contradict its table."""

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.linalg import lsqr

from .._inputs.terms import Formula, has_many_numbers
from ._style import label
from ._values import ShownValues


def without_batches(shown: ShownValues, values: np.ndarray, paired_by: str | None = None) -> tuple[np.ndarray, str]:
    """Level the batches of samples × genes as limma's removeBatchEffect does, and give the words for an axis.

    Values with many zeros stay as they are, since the zeros are what their plots show. So do pairs that lines join.
    """
    obs = pd.DataFrame(shown.adata.obs).iloc[shown.labels.rows]
    columns = [name for name in _batch_columns(shown, obs) if name != paired_by]
    if not columns or np.mean(values == 0) >= 0.25:
        return values, ""
    # Samples without a batch were not ranked, and form a batch of their own here.
    batches = sparse.hstack([_members(pd.factorize(obs[name], use_na_sentinel=False)[0]) for name in columns], "csr")
    design, levelled = sparse.hstack([batches, _members(shown.labels.codes)], "csr"), values.copy()
    for gene in levelled.T:
        if (known := np.flatnonzero(~np.isnan(gene))).size:
            fitted = lsqr(design[known], gene[known] - gene[known].mean(), atol=1e-10, btol=1e-10)[0]
            shifts = batches[known] @ fitted[: batches.shape[1]]
            gene[known] -= shifts - shifts.mean()
    return levelled, f", adjusted for {label(', '.join(columns))}"


def _batch_columns(shown: ShownValues, obs: pd.DataFrame) -> list[str]:
    """Name the ranking's other categorical terms. Several cell types share no batch effect, so they get none."""
    params = shown.params
    if not shown.as_ranked or (params.get("within") in obs and obs[params["within"]].nunique() > 1):
        return []
    try:
        names = Formula(obs, params["groupby"], params["design"], []).other_columns
    except KeyError:
        return []  # A column of the design has been removed since.
    return [
        name
        for name in dict.fromkeys([*names, params.get("batch_key", "")])
        if name in obs and not has_many_numbers(obs[name])
    ]


def _members(codes: np.ndarray) -> sparse.csr_array:
    return sparse.csr_array((np.ones(len(codes)), (np.arange(len(codes)), codes)))
