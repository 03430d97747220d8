"""What the batches and covariates of a ranking mean for classifiers, which see expression alone."""

import pandas as pd
from anndata import AnnData

from .._inputs.terms import Formula, has_many_numbers
from .._results.ranking import RANKING

_MOST_EXPLAINED = 0.1
"""Of a class's variance. Two equal batches that are 65% and 35% of one class lie just under it."""


class OtherTerms:
    """The columns that the stored ranking allowed for, beside the classes of its samples."""

    def __init__(self, adata: AnnData) -> None:
        entry, obs = RANKING.read(adata, RANKING.default_key), pd.DataFrame(adata.obs)
        params = entry["params"]
        factors = [params[name] for name in ("paired_by", "batch_key") if params[name] is not None]
        columns = Formula(obs, params["groupby"], params["design"], factors).other_columns
        self._terms = obs[columns].iloc[entry["samples"]["row"]].reset_index(drop=True)
        self._classes = pd.Series(entry["samples"]["label"].to_numpy(object))

    def pairs(self) -> str | None:
        """Name a column, such as the patient, that joins samples of different classes and never two of one."""
        for name, column in self._terms.items():
            repeats = pd.concat([column, self._classes], axis=1).duplicated()
            if column.nunique() < 0.75 * len(column) and not repeats.any():
                return str(name)
        return None

    def confounders(self) -> list[str]:
        """Name the columns that go far to tell the classes, so that a panel would learn them instead."""
        members = pd.get_dummies(self._classes, dtype=float)
        return [str(name) for name, column in self._terms.items() if _explained(members, column) > _MOST_EXPLAINED]


def _explained(members: pd.DataFrame, column: pd.Series) -> float:
    """Give the largest R² of a class, adjusted, as many small batches explain much by chance."""
    if has_many_numbers(column):
        unexplained, n_fitted = 1 - members.corrwith(column.astype(float)) ** 2, 2
    else:
        residuals = members - members.groupby(column, observed=True).transform("mean")
        unexplained, n_fitted = residuals.var() / members.var(), column.nunique()
    return 1 - float(unexplained.min()) * (len(column) - 1) / max(len(column) - n_fitted, 1)
