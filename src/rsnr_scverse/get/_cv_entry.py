"""Reading what `tl.classify` stored, for the getters."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from anndata import AnnData

from .._inputs.arguments import check_choice
from .._warn import warn
from ._stored import stored_entry

SETTING = ["method", "classifier", "n_genes"]


class StoredValidation:
    """An entry of `uns`, checked against the data as they are now."""

    def __init__(self, adata: AnnData, key: str) -> None:
        entry = stored_entry(adata, key, "classify")
        self.entry: Mapping[str, Any] = entry
        self.params: Mapping[str, Any] = entry["params"]
        self.codes: np.ndarray = entry["samples"]["code"].to_numpy()
        self.classes, changes = self._current_classes(adata)
        genes = adata.raw.var_names if self.params["use_raw"] and adata.raw is not None else adata.var_names
        if gone := len(set(entry["genes"]) - set(genes.tolist())):
            changes.append(f"{gone} of the chosen genes are no longer in adata")
        if changes:
            warn(
                f"adata.uns[{key!r}] describes the data as they were when rs.tl.classify ran, but "
                f"{' and '.join(changes)}. Run it again for the present data.",
            )

    def _current_classes(self, adata: AnnData) -> tuple[list[str], list[str]]:
        """Follow a renaming of the classes, and list the changes that cannot be followed."""
        stored = [str(name) for name in self.entry["classes"]]
        samples, groupby = self.entry["samples"].index, self.params["groupby"]
        if gone := int((~samples.isin(adata.obs_names)).sum()):
            return stored, [f"{gone} of its {len(samples)} samples are no longer in adata"]
        if groupby not in adata.obs:
            return stored, []
        column = adata.obs[groupby]
        if column.index.is_unique:
            column = column.loc[samples]
        elif len(column) != len(samples) or (column.index != samples).any():
            return stored, []  # Repeated names cannot be matched.
        now, names = pd.factorize(column)
        pairs = np.unique(self.codes * (len(names) + 1) + now + 1)
        if (now < 0).any() or not len(pairs) == len(names) == len(stored):
            return stored, [f"the labels in obs[{groupby!r}] have changed"]
        return [str(name) for name in names[pairs % (len(names) + 1) - 1]], []

    def settings(
        self, method: str | None = None, classifier: str | None = None, n_genes: int | str | None = None
    ) -> pd.DataFrame:
        """List the matching combinations, indexed by their place in the stored arrays."""
        levels = [
            [str(name) for name in self.params["methods"]],
            [str(name) for name in self.params["classifiers"]],
            ["auto"] if self.params["auto"] else [int(size) for size in self.params["n_genes"]],
        ]
        table = pd.MultiIndex.from_product(levels, names=SETTING).to_frame(index=False)
        for column, level, wanted in zip(SETTING, levels, (method, classifier, n_genes), strict=True):
            if wanted is not None:
                check_choice(wanted, level, column)
                table = table[table[column] == wanted]
        return table

    def by_setting(self, name: str) -> np.ndarray:
        """Give a stored array with one leading axis for the combinations."""
        array = np.asarray(self.entry[name])
        return array.reshape(-1, *array.shape[3:])

    def named(self, codes: np.ndarray) -> pd.Categorical:
        """Turn class numbers into labels."""
        return pd.Categorical.from_codes(codes.astype(np.int32), self.classes)


def repeat_rows(settings: pd.DataFrame, times: int | np.ndarray) -> pd.DataFrame:
    """Repeat each combination, to stand beside its results."""
    return settings.iloc[np.repeat(np.arange(len(settings)), times)].reset_index(drop=True)
